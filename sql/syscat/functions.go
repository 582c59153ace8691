package syscat

import (
	"slices"
	"strconv"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// caller is the env of a function's call, with what it keeps between rows.
type caller struct {
	*env
	call *function.Call
}

// define declares a stable function whose body returns a Go value, as a row holds them.
func define(declaration string, body func(c caller, args []types.Value) any) {
	function.Define(declaration+" stable", func(call *function.Call, rows []int32) error {
		c := caller{newEnv(call.Context), call}
		return function.General(func(_ *function.Call, args []types.Value) (types.Value, error) {
			result := body(c, args)
			return valueOf(call.Out.Type, result), c.err
		})(call, rows)
	})
}

// defineRows declares a set-returning function whose body returns all its rows.
func defineRows(declaration string, body func(e *env, args []types.Value) [][]any) *function.Func {
	f := function.Declare(declaration)
	f.OpenRows = func(ctx *function.Context, args []types.Value, _ []*types.Type) (function.Rows, error) {
		e := newEnv(ctx)
		rest := body(e, args)
		return func(out []*types.Column, limit int) (int, error) {
			n := min(limit, len(rest))
			for _, row := range rest[:n] {
				for i, column := range out {
					column.Append(valueOf(column.Type, row[i]))
				}
			}
			rest = rest[n:]
			return n, nil
		}, e.err
	}
	return f
}

func oidOf(v types.Value) types.OID { return types.OID(v.Int) }

func isTrue(v types.Value) bool { return v.Int != 0 }

// onObject makes the body of a function that is NULL unless its first argument is the OID of a T.
func onObject[T catalog.Object](body func(c caller, object T, args []types.Value) any) func(caller, []types.Value) any {
	return func(c caller, args []types.Value) any {
		if object, ok := c.object(oidOf(args[0])).(T); ok {
			return body(c, object, args)
		}
		return nil
	}
}

func onRoutine(body func(f *function.Func) any) func(caller, []types.Value) any {
	return func(_ caller, args []types.Value) any {
		if f := Routine(oidOf(args[0])); f != nil {
			return body(f)
		}
		return nil
	}
}

func (e *env) constraint(oid types.OID) (constraint, bool) {
	tables := slices.Collect(e.catalog.Constrained(oid))
	if index := get[*catalog.Index](e, oid); index != nil {
		tables = append(tables, e.tableOf(index))
	}
	for _, table := range tables {
		for _, constraint := range e.constraintsOf(table.(*catalog.Table)) {
			if constraint.oid == oid && e.inDatabase(table) {
				return constraint, true
			}
		}
	}
	return constraint{}, false
}

// named resolves a name as a type such as regclass reads it.
func (e *env) named(kind *types.Type, name string) catalog.Object {
	oid, err := e.ctx.Names.ObjectOID(kind, name)
	e.check(err)
	return e.object(oid)
}

func init() {
	defineDefinitions()
	defineComments()
	defineVisibility()
	defineSizes()

	define("pg_is_in_recovery() bool", func(caller, []types.Value) any { return false })
	define("pg_my_temp_schema() oid", func(c caller, _ []types.Value) any { return c.scope.TempSchema })
	define("pg_is_other_temp_schema(oid) bool", func(c caller, args []types.Value) any {
		schema := get[*catalog.Schema](c.env, oidOf(args[0]))
		return schema != nil && schema.Temporary && schema.OID != c.scope.TempSchema
	})
	define("pg_encoding_to_char(int4) name", func(_ caller, args []types.Value) any { return either(args[0].Int == utf8Encoding, "UTF8", "") })
	define("pg_char_to_encoding(name) int4", func(_ caller, args []types.Value) any {
		return either(strings.EqualFold(strings.ReplaceAll(args[0].Str, "-", ""), "UTF8"), utf8Encoding, -1)
	})
	define("getdatabaseencoding() name", func(caller, []types.Value) any { return "UTF8" })
	define("pg_get_userbyid(oid) name", func(c caller, args []types.Value) any {
		if role := get[*catalog.Role](c.env, oidOf(args[0])); role != nil {
			return role.Name
		}
		return "unknown (OID=" + strconv.FormatInt(args[0].Int, 10) + ")"
	})
	define("pg_get_serial_sequence(text, text) text", serialSequence)
	define("pg_sequence_last_value(regclass) int8", onObject(func(c caller, s *catalog.Sequence, _ []types.Value) any { return c.lastValue(s) }))

	defineRows("pg_options_to_table(text[]) (option_name text, option_value text)", func(_ *env, args []types.Value) (rows [][]any) {
		for option := range types.Array(args[0].Str).All() {
			name, value, hasValue := strings.Cut(option.Str, "=")
			rows = append(rows, []any{name, when(hasValue, value)})
		}
		return rows
	})
	defineRows("pg_get_keywords() (word text, catcode char, barelabel bool, catdesc text, baredesc text)", func(*env, []types.Value) (rows [][]any) {
		for _, k := range parser.Keywords() {
			rows = append(rows, []any{k.Word, k.Code, k.BareLabel, k.Category, either(k.BareLabel, "can be bare label", "requires AS")})
		}
		return rows
	})
	defineRows("_pg_expandarray(anyarray) (x anyelement, n int4)", func(_ *env, args []types.Value) (rows [][]any) {
		for element := range types.Array(args[0].Str).All() {
			rows = append(rows, []any{element, len(rows) + 1})
		}
		return rows
	})
}

// SequenceRow returns the one row of the sequence that its argument names, and
// SequenceColumns describes it.
var (
	SequenceRow = defineRows("pg_sequence_row(regclass) (last_value int8, log_cnt int8, is_called bool) volatile",
		func(e *env, args []types.Value) [][]any {
			s := get[*catalog.Sequence](e, oidOf(args[0]))
			if s == nil {
				return nil
			}
			if !e.rights().Has(s, catalog.Select) {
				e.check(catalog.Denied(s))
			}
			value, called, err := e.session.SequenceState(s)
			e.check(err)
			return [][]any{{value, 0, called}}
		})
	SequenceColumns = []catalog.Column{
		{Number: 1, Name: "last_value", Type: types.Int8, Modifier: types.NoModifier, NotNull: true},
		{Number: 2, Name: "log_cnt", Type: types.Int8, Modifier: types.NoModifier, NotNull: true},
		{Number: 3, Name: "is_called", Type: types.Bool, Modifier: types.NoModifier, NotNull: true},
	}
)

func serialSequence(c caller, args []types.Value) any {
	t, ok := c.named(types.RegClass, args[0].Str).(*catalog.Table)
	if !ok {
		return nil
	}
	column := t.ColumnNamed(args[1].Str)
	if column == nil {
		c.check(sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, args[1].Str, t.Name))
		return nil
	}
	if sequences := c.catalog.OwnedSequences(t.OID, column.Number); len(sequences) > 0 {
		return c.qualifiedName(sequences[0])
	}
	return nil
}

func defineDefinitions() {
	define("format_type(oid, int4) text nulls", func(c caller, args []types.Value) any {
		t := c.typeOf(oidOf(args[0]))
		switch {
		case args[0].Null:
			return nil
		case t == nil:
			return either(args[0].Int == 0, "-", "???")
		case args[1].Null && (t == types.Bpchar || t == types.Bit):
			return t.Display
		}
		return c.typeName(t, either(args[1].Null, types.NoModifier, int32(args[1].Int)))
	})
	define("pg_get_expr(text, oid, bool = false) text", func(c caller, args []types.Value) any {
		return c.printRef(args[0].Str, isTrue(args[2]))
	})
	define("pg_get_constraintdef(oid, bool = false) text", func(c caller, args []types.Value) any {
		if constraint, ok := c.constraint(oidOf(args[0])); ok {
			return c.constraintDefinition(constraint, isTrue(args[1]))
		}
		return nil
	})
	define("pg_get_indexdef(oid, int4 = 0, bool = false) text", onObject(func(c caller, index *catalog.Index, args []types.Value) any {
		switch place, pretty := int(args[1].Int)-1, isTrue(args[2]); {
		case place == -1:
			return c.indexDefinition(index, pretty)
		case place >= 0 && place < len(index.Keys):
			return c.keyText(c.tableOf(index), index.Keys[place], pretty)
		case place >= 0 && place < len(index.Keys)+len(index.Included):
			return quote(c.columnsOf(index)[place].Name)
		}
		return ""
	}))
	viewDefinition := onObject(func(c caller, v *catalog.View, _ []types.Value) any { return c.viewDefinition(v) })
	define("pg_get_viewdef(oid, bool = false) text", viewDefinition)
	define("pg_get_viewdef(oid, int4) text", viewDefinition)
	define("pg_get_viewdef(text, bool = false) text", func(c caller, args []types.Value) any {
		if v, ok := c.named(types.RegClass, args[0].Str).(*catalog.View); ok {
			return c.viewDefinition(v)
		}
		return nil
	})
	define("pg_get_ruledef(oid, bool = false) text", onObject(func(c caller, v *catalog.View, _ []types.Value) any {
		return `CREATE RULE "_RETURN" AS ON SELECT TO ` + c.qualifiedName(v) + " DO INSTEAD" + c.viewDefinition(v)
	}))
	define("pg_get_function_arguments(oid) text", onRoutine(func(f *function.Func) any { return describeArguments(f, true) }))
	define("pg_get_function_identity_arguments(oid) text", onRoutine(func(f *function.Func) any { return describeArguments(f, false) }))
	define("pg_get_function_result(oid) text", onRoutine(func(f *function.Func) any { return describeResult(f) }))
	define("pg_describe_object(oid, oid, int4) text", func(c caller, args []types.Value) any {
		if t := c.typeOf(oidOf(args[1])); oidOf(args[0]) == typeClass && t != nil {
			return "type " + c.typeName(t, types.NoModifier)
		} else if object := c.object(oidOf(args[1])); object != nil && addressOf(object).class == oidOf(args[0]) {
			return catalog.KindOf(object) + " " + quote(object.Head().Name)
		}
		return nil
	})
}

func defineComments() {
	comment := func(c caller, oid types.OID, class string, column int64) (found any) {
		owner := c.object(oid)
		if class == "pg_constraint" {
			constraint, ok := c.constraint(oid)
			return when(ok && constraint.comment != "", constraint.comment)
		} else if class == "pg_policy" {
			return c.policyComment(oid)
		} else if oid == vectorExtension {
			return vectorComment
		} else if owner == nil || class != "" && c.nameOf(addressOf(owner).class) != class {
			return nil
		}
		for _, c := range catalog.ColumnsOf(owner) {
			if int64(c.Number) == column {
				return when(c.Comment != "", c.Comment)
			}
		}
		return when(column == 0 && commentOn(owner) != "", commentOn(owner))
	}
	ofObject := func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), args[1].Str, 0) }
	define("obj_description(oid, name) text", ofObject)
	define("shobj_description(oid, name) text", ofObject)
	define("obj_description(oid) text", func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), "", 0) })
	define("col_description(oid, int4) text", func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), "pg_class", args[1].Int) })
}

func defineVisibility() {
	define("pg_table_is_visible(oid) bool", onObject(func(c caller, object catalog.Object, _ []types.Value) any {
		return when(kindOf(object) != 0, c.isVisible(object))
	}))
	define("pg_type_is_visible(oid) bool", func(c caller, args []types.Value) any {
		t := c.typeOf(oidOf(args[0]))
		if t == nil {
			return nil
		} else if enum := get[*catalog.Enum](c.env, t.OID); enum != nil {
			return c.isVisible(enum)
		}
		return c.isOnPath(c.schemaOfType(t))
	})
	// All of these are in pg_catalog.
	for kind := range strings.FieldsSeq("function operator opclass opfamily collation conversion statistics_obj ts_config ts_dict ts_parser ts_template") {
		define("pg_"+kind+"_is_visible(oid) bool", func(caller, []types.Value) any { return true })
	}
}

func defineSizes() {
	own := func(c caller, object catalog.Object) (size int64) {
		var err error
		switch o := object.(type) {
		case *catalog.Table:
			size, err = c.session.Size(o.Storage)
		case *catalog.Index:
			size, err = c.session.Size(o.Storage)
		}
		c.check(err)
		return size
	}
	ofIndexes := func(c caller, object catalog.Object) (size int64) {
		for _, index := range c.catalog.Indexes(object.Head().OID) {
			size += own(c, index)
		}
		return size
	}
	for name, size := range map[string]func(caller, catalog.Object) int64{
		"pg_relation_size": own, "pg_table_size": own, "pg_indexes_size": ofIndexes,
		"pg_total_relation_size": func(c caller, object catalog.Object) int64 { return own(c, object) + ofIndexes(c, object) },
	} {
		define(name+"(regclass) int8", onObject(func(c caller, object catalog.Object, _ []types.Value) any { return size(c, object) }))
	}
	ofDatabase := func(c caller, database *catalog.Database, _ []types.Value) any {
		var size int64
		if rights := c.rights(); !rights.Has(database, catalog.Connect) && !rights.Inherits(catalog.ReadAllStats) {
			c.check(catalog.Denied(database))
		}
		for schema := range c.catalog.Children(catalog.Schemas, database.OID) {
			for object := range c.catalog.Children(catalog.Relations, schema.Head().OID) {
				size += own(c, object)
			}
		}
		return size
	}
	define("pg_database_size(oid) int8", onObject(ofDatabase))
	define("pg_database_size(name) int8", func(c caller, args []types.Value) any {
		if database := c.databaseNamed(args[0].Str); database != nil {
			return ofDatabase(c, database, nil)
		}
		return nil
	})
}

func (e *env) databaseNamed(name string) *catalog.Database {
	database, _ := e.catalog.Named(catalog.Databases, 0, name).(*catalog.Database)
	if database == nil {
		e.check(sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name))
	}
	return database
}
