package catalog

import (
	"bytes"
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// goldenFile holds one object a line. Data folders hold the same bytes, so a new
// field may be added to it, but any other change needs a new format.
const goldenFile = "testdata/format1.jsonl"

// everyKind returns objects of all kinds, in OID order, with every field in use.
func everyKind() []Object {
	const (
		role = types.FirstUserOID + iota
		database
		schema
		enum
		enumArray
		table
		sequence
		index
		view
		check
		key
	)
	in := func(parent, oid types.OID, name string) Header {
		return Header{OID: oid, Parent: parent, Name: name, Owner: role, Comment: "about " + name}
	}
	call := func(f *function.Func, args ...*expr.Expr) *expr.Expr {
		return &expr.Expr{Kind: expr.Call, Type: f.Returns, Func: f, Args: args}
	}
	mood := Enum{Header: in(schema, enum, "mood"), ArrayOID: enumArray, Labels: []types.EnumLabel{{Name: "슬픔", Order: 0.5}}}.Typed()
	id := expr.Output{ID: 1, Type: types.Int8}.Ref()
	positive := call(function.Compare(function.Greater, types.Int8), id, expr.NewConst(types.Int8, types.Value{}))
	draw := call(function.Lookup("nextval")[0], expr.NewConst(types.RegClass, types.Value{Int: int64(sequence)}))
	cut := &expr.Expr{Kind: expr.Fit, Type: types.Varchar, Index: 9, Explicit: true, Args: []*expr.Expr{expr.NewConst(types.Varchar, types.Null)}}
	return []Object{
		&Role{Header: in(0, role, "admin"), Superuser: true, Verifier: "SCRAM-SHA-256$4096:salt$a:b"},
		&Database{Header: in(0, database, "shop")},
		&Schema{Header: in(database, schema, "pg_temp_1"), Temporary: true},
		mood,
		&Table{
			Header: in(schema, table, "items"), Storage: 1, Options: []Option{{"fillfactor", "90"}}, OnCommit: DeleteRows,
			Columns: []Column{
				{Number: 1, Name: "id", Type: types.Int8, Modifier: -1, NotNull: true, Default: draw, Identity: IdentityAlways, Comment: "the key"},
				{Number: 2, Type: types.Float8, Modifier: -1, Dropped: true, Missing: types.Value{Float: math.Inf(-1)}},
				{Number: 3, Name: "moods", Type: mood.Type.Array, Modifier: -1, Missing: types.Value{Str: "\x00\xff"}},
				{Number: 4, Name: "code", Type: types.Varchar, Modifier: 9, Generated: cut, Missing: types.Null},
			},
			Checks: []Check{{OID: check, Name: "positive", Condition: positive, NotValid: true, Comment: "no zero"}},
			ForeignKeys: []ForeignKey{{
				OID: key, Name: "itself", Columns: []ColumnNumber{1}, Table: table, Index: index, ReferencedColumns: []ColumnNumber{1},
				OnDelete: Cascade, OnUpdate: Restrict, MatchFull: true, Deferrable: true, Deferred: true, NotValid: true, Comment: "a loop",
			}},
		},
		&Sequence{
			Header: in(schema, sequence, "items_id_seq"), Storage: 2, Type: types.Int8,
			Start: 3, Increment: -1, Min: math.MinInt64, Max: math.MaxInt64, Cache: 4, Cycle: true, OwnerTable: table, OwnerColumn: 1,
		},
		&Index{
			Header: in(schema, index, "items_pkey"), Table: table, Storage: 3, Method: BTree,
			Keys:     []IndexKey{{Expr: id, OpClass: "int8_ops", Descending: true, NullsFirst: true}},
			Included: []ColumnNumber{4}, Predicate: positive, Options: []Option{{"fillfactor", "80"}},
			Unique: true, NullsNotDistinct: true, Constraint: PrimaryKey, ConstraintComment: "one each",
		},
		&View{
			Header: in(schema, view, "ids"), SQL: "SELECT id FROM items WHERE '슬픔' = ANY(moods)",
			Columns:  []Column{{Number: 1, Name: "id", Type: types.Int8, Modifier: -1}},
			Sources:  []ViewSource{{Schema: "s", Name: "items", OID: table, Columns: []string{"id", "", "moods"}, Used: []ColumnNumber{1, 3}}},
			Literals: []ViewLiteral{{Type: enum, Text: "슬픔", Value: types.Value{Float: 0.5}}},
		},
	}
}

func encodeAll(t *testing.T, objects []Object) string {
	var lines []byte
	for _, object := range objects {
		encoded, err := Encode(object)
		require.NoError(t, err)
		lines = append(append(lines, encoded...), '\n')
	}
	return string(lines)
}

func TestStoredFormIsStable(t *testing.T) {
	objects := everyKind()
	require.Len(t, objects, len(kinds))
	if *update {
		require.NoError(t, os.WriteFile(goldenFile, []byte(encodeAll(t, objects)), 0o644))
	}
	golden, err := os.ReadFile(goldenFile)
	require.NoError(t, err)
	require.Equal(t, string(golden), encodeAll(t, objects))

	c, err := Decode(bytes.Split(bytes.TrimSpace(golden), []byte("\n")))
	require.NoError(t, err)
	require.Equal(t, string(golden), encodeAll(t, slices.Collect(c.Objects())[len(predefinedRoles):]))

	// Types and functions come back as the live ones, not as bare numbers and names.
	written := objects[4].(*Table)
	table := Get[*Table](c, written.OID)
	require.Same(t, types.Int8, table.Column(1).Type)
	require.Equal(t, "슬픔", table.Column(3).Type.Elem.Labels[0].Name)
	require.True(t, expr.Equal(written.Checks[0].Condition, table.Checks[0].Condition))
	require.Equal(t, "items_id_seq", c.IdentitySequence(table, 1).Name)
}

func TestAccessRulesKeepTheirStoredForm(t *testing.T) {
	for _, stored := range []string{
		`{"Format":1,"Kind":"Role","Object":{"OID":17000,"Parent":0,"Name":"r","Owner":0,"Comment":"","Superuser":false,"CreateDB":true,` +
			`"CreateRole":true,"BypassRLS":true,"NoLogin":true,"NoInherit":true,"ConnectionLimit":0,"Verifier":"","ValidUntil":0,` +
			`"Memberships":[{"Role":6181,"Grantor":17001,"Admin":true,"Inherit":false,"Set":true}]}}`,
		// An empty list grants nothing, where a missing one stands for the initial grants.
		`{"Format":1,"Kind":"Database","Object":{"OID":17000,"Parent":0,"Name":"d","Owner":17001,"Comment":"","ACL":[],` +
			`"RoleSettings":{"17001":{"a.b":"c"}},"DefaultACLs":[{"Role":17001,"Class":"table","ACL":[]}],` +
			`"RoutineACLs":{"md5(text)":[{"Grantee":0,"Grantor":17001,"Privileges":"arwdDxtXUCTcm","Grantable":"X"}]}}}`,
		`{"Format":1,"Kind":"Table","Object":{"OID":17000,"Parent":0,"Name":"t","Owner":0,"Comment":"","Storage":1,"Columns":null,` +
			`"Checks":null,"ForeignKeys":null,"Options":null,"OnCommit":0,"RowSecurity":true,"ForceRowSecurity":true,` +
			`"Policies":[{"OID":17002,"Name":"p","Commands":"w","Restrictive":true,"Roles":[0],"Using":{"SQL":"SELECT true","Relation":"t",` +
			`"Sources":[{"Schema":"","Name":"","OID":17000,"Columns":null,"Used":null}]}}]}}`,
	} {
		c, err := Decode([][]byte{[]byte(stored)})
		require.NoError(t, err)
		require.Equal(t, stored+"\n", encodeAll(t, []Object{c.Object(17000)}))
	}
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	for _, stored := range []string{
		`{"Format":2,"Kind":"Schema","Object":{}}`,
		`{"Format":1,"Kind":"Trigger","Object":{}}`,
		`{"Format":1,"Kind":"Table","Object":{"Columns":[{"Type":999999}]}}`,
		`{"Format":1,"Kind":"Table"`,
	} {
		_, err := Decode([][]byte{[]byte(stored)})
		require.True(t, sqlerr.Is(err, sqlerr.DataCorrupted), "%s: %v", stored, err)
	}
}
