package syscat

import (
	"slices"
	"strings"
	"sync"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

func init() {
	fromEach(table(2610, "pg_index", `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool,
		indnullsnotdistinct bool, indisprimary bool, indisexclusion bool = f, indimmediate bool = t, indisclustered bool = f,
		indisvalid bool = t, indcheckxmin bool = f, indisready bool = t, indislive bool = t, indisreplident bool = f,
		indkey int2vector, indcollation oidvector, indclass oidvector, indoption int2vector, indexprs text, indpred text`),
		addIndex, "indexrelid", "indrelid")

	table(2601, "pg_am", `oid oid, amname name, amhandler regproc = 0, amtype char`).from(func(r *rows) {
		for _, m := range methods {
			r.add(m.oid, m.name, either(m.name == heapMethod, 't', 'i'))
		}
	})

	table(2616, "pg_opclass", `oid oid, opcmethod oid, opcname name, opcnamespace oid = 11, opcowner oid, opcfamily oid = 0,
		opcintype oid, opcdefault bool, opckeytype oid = 0`).from(func(r *rows) {
		for i, class := range opClasses() {
			r.add(firstOpClassOID+i, methodOID(class.method), class.name, r.systemOwner(), class.input.OID, class.isDefault)
		}
	})
}

const heapMethod catalog.Method = "heap"

// methods are the access methods. All have the system's OIDs, so that pg_dump
// does not try to create them.
var methods = []struct {
	oid  types.OID
	name catalog.Method
}{{2, heapMethod}, {403, catalog.BTree}, {2742, catalog.GIN}, {6001, catalog.HNSW}, {6002, catalog.BM25}}

func methodOID(method catalog.Method) types.OID {
	for _, m := range methods {
		if m.name == method {
			return m.oid
		}
	}
	return 0
}

type opClass struct {
	method    catalog.Method
	name      string
	input     *types.Type
	isDefault bool
}

const firstOpClassOID = 10000

// opClasses lists the operator classes.
var opClasses = sync.OnceValue(func() []opClass {
	classes := []opClass{
		{catalog.BTree, "array_ops", types.AnyArray, true},
		{catalog.BTree, "enum_ops", types.AnyEnum, true},
		{catalog.BM25, "text_ops", types.Text, true},
		{catalog.GIN, "array_ops", types.AnyArray, true},
		{catalog.GIN, "tsvector_ops", types.TSVector, true},
		{catalog.GIN, "jsonb_ops", types.JSONB, true},
		{catalog.GIN, "jsonb_path_ops", types.JSONB, false},
		{catalog.HNSW, "bit_hamming_ops", types.Bit, false},
		{catalog.HNSW, "bit_jaccard_ops", types.Bit, false},
	}
	for _, t := range types.All() {
		if t.Compare != nil && t.Elem == nil && t != types.Unknown && t.Category != types.PseudoCategory {
			classes = append(classes, opClass{catalog.BTree, t.Name + "_ops", t, true})
		}
	}
	for _, t := range []*types.Type{types.Text, types.Varchar, types.Bpchar} {
		classes = append(classes, opClass{catalog.BTree, t.Name + "_pattern_ops", t, false})
	}
	for _, t := range []*types.Type{types.Vector, types.Halfvec, types.Sparsevec} {
		for _, metric := range []string{"l2", "ip", "cosine", "l1"} {
			classes = append(classes, opClass{catalog.HNSW, t.Name + "_" + metric + "_ops", t, false})
		}
	}
	return classes
})

// opClassOf returns the place of a key's class in opClasses.
func opClassOf(method catalog.Method, key catalog.IndexKey) int {
	t := key.Expr.Type
	if t.Elem != nil {
		t = types.AnyArray
	} else if t.Category == types.EnumCategory {
		t = types.AnyEnum
	}
	best := 0
	for i, class := range opClasses() {
		switch {
		case class.method != method:
		case class.name == key.OpClass, key.OpClass == "" && class.isDefault && class.input == t:
			return i
		case class.isDefault && best == 0:
			best = i
		}
	}
	return best
}

func addIndex(r *rows, index *catalog.Index) {
	numbers := index.KeyColumns()
	var collations []types.OID
	var classes, options []int
	for _, key := range index.Keys {
		collations = append(collations, collationOf(key.Expr.Type))
		classes = append(classes, firstOpClassOID+opClassOf(index.Method, key))
		options = append(options, either(key.Descending, 1, 0)|either(key.NullsFirst, 2, 0))
	}
	r.add(index.OID, index.Table, len(index.Keys)+len(index.Included), len(index.Keys), index.Unique, index.NullsNotDistinct,
		index.Constraint == catalog.PrimaryKey, slices.Concat(numbers, index.Included), collations, classes, options,
		when(slices.Contains(numbers, 0), exprRef{keysRef, index.OID, 0}.String()),
		when(index.Predicate != nil, exprRef{predicateRef, index.OID, 0}.String()))
}

// indexColumns returns an index's keys and included columns as its own columns.
func indexColumns(index *catalog.Index, t *catalog.Table) (columns []catalog.Column) {
	add := func(name string, typ *types.Type, modifier int32) {
		columns = append(columns, catalog.Column{Number: catalog.ColumnNumber(len(columns) + 1), Name: name, Type: typ, Modifier: modifier})
	}
	for _, key := range index.Keys {
		switch e := key.Expr; {
		case key.Column() != 0:
			add(t.Column(key.Column()).Name, e.Type, t.Column(key.Column()).Modifier)
		case functionName(e) != "":
			add(functionName(e), e.Type, types.NoModifier)
		default:
			add("expr", e.Type, either(e.Kind == expr.Fit, e.Index, types.NoModifier))
		}
	}
	for _, number := range index.Included {
		add(t.Column(number).Name, t.Column(number).Type, t.Column(number).Modifier)
	}
	return columns
}

// indexDefinition returns the CREATE INDEX statement of an index.
func (e *env) indexDefinition(index *catalog.Index, pretty bool) string {
	t := e.tableOf(index)
	keys := make([]string, len(index.Keys))
	for i, key := range index.Keys {
		keys[i] = e.keyText(t, key, pretty)
		if class := opClasses()[opClassOf(index.Method, key)]; key.OpClass != "" && (class.name != key.OpClass || !class.isDefault) {
			keys[i] += " " + either(index.Method == catalog.HNSW, e.extensionName(key.OpClass), key.OpClass)
		}
		keys[i] += expr.DescribeOrder(key.Descending, key.NullsFirst)
	}
	text := "CREATE " + either(index.Unique, "UNIQUE ", "") + "INDEX " + quote(index.Name) +
		" ON " + either(pretty, e.shortName(t), e.qualifiedName(t)) + " USING " + string(index.Method) +
		" (" + strings.Join(keys, ", ") + ")" + includeClause(index, t) + nullsClause(index)
	if len(index.Options) > 0 {
		options := make([]string, len(index.Options))
		for i, option := range index.Options {
			options[i] = option.Name + "=" + either(quote(option.Value) == option.Value, option.Value, parser.QuoteString(option.Value))
		}
		text += " WITH (" + strings.Join(options, ", ") + ")"
	}
	if index.Predicate != nil {
		text += " WHERE " + e.print(t, index.Predicate, pretty)
	}
	return text
}

// keyText spells a key's expression, in parentheses where the grammar needs them.
func (e *env) keyText(t *catalog.Table, key catalog.IndexKey, pretty bool) string {
	text := e.print(t, key.Expr, pretty)
	return either(key.Column() != 0 || functionName(key.Expr) != "", text, "("+text+")")
}

func includeClause(index *catalog.Index, t *catalog.Table) string {
	return either(len(index.Included) > 0, " INCLUDE "+columnList(t, index.Included), "")
}

func nullsClause(index *catalog.Index) string {
	return either(index.NullsNotDistinct, " NULLS NOT DISTINCT", "")
}
