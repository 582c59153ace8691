// Package syscat shows the catalog as pg_catalog and information_schema, in the
// shape that PostgreSQL 15 gives them, with the functions that go with them.
//
// A system relation stores nothing. It is a set-returning function that derives
// its rows from the catalog, so any query can read it and none can change it.
// Most derive their rows object by object, which lets a query that asks about
// one object skip all the others: see Narrowed.
//
// An OID need only be unique within one relation, so a key constraint has its
// index's, and a view's rule the view's.
//
// Start with Relation here, then classes.go.
package syscat

import (
	"slices"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
)

// The system's schemas, which every database has.
var (
	SystemSchema      = &catalog.Schema{Header: catalog.Header{OID: 11, Name: "pg_catalog", Comment: "system catalog schema"}}
	InformationSchema = &catalog.Schema{Header: catalog.Header{OID: 13000, Name: "information_schema"}}
)

// Relation is a system table or view.
type Relation struct {
	catalog.Header
	Columns []catalog.Column
	// Func returns its rows.
	Func *function.Func
	// Secret is set if it shows passwords' verifiers, and so is not for everyone.
	Secret bool

	// constants holds the value of each column that is the same in all rows.
	constants []*types.Value
	// Its rows are those of whole, then those of perObject for each object.
	whole     func(r *rows)
	perObject func(r *rows, object catalog.Object)
	// concerns reports whether perObject may have rows for an object.
	concerns func(object catalog.Object) bool
	// keys are the columns of OIDs by which it can be narrowed.
	keys []string
}

var (
	// objects are the system's own, in order of declaration.
	objects = []catalog.Object{SystemSchema, InformationSchema}
	byOID   = map[types.OID]catalog.Object{SystemSchema.OID: SystemSchema, InformationSchema.OID: InformationSchema}
	byName  = map[[2]string]*Relation{}
	byFunc  = map[*function.Func]*Relation{}
)

// firstViewOID starts the OIDs of the relations that Postgres defines as views,
// and so gives no fixed ones.
const firstViewOID types.OID = 12000

// table declares a relation of pg_catalog under Postgres's OID for it. Columns
// lists "name type", or "name type = text" for a constant, where null is NULL.
// A row gives the values of the others, in order.
func table(oid types.OID, name, columns string) *Relation {
	return declare(SystemSchema, oid, name, columns)
}

// view is table for a relation that has no fixed OID.
func view(schema *catalog.Schema, name, columns string) *Relation {
	return declare(schema, firstViewOID+types.OID(len(objects)), name, columns)
}

func declare(schema *catalog.Schema, oid types.OID, name, columns string) *Relation {
	rel := &Relation{Header: catalog.Header{OID: oid, Parent: schema.OID, Name: name}}
	rel.Func = &function.Func{Name: name, Returns: types.Record, Volatility: function.Stable, OpenRows: rel.open}
	count := strings.Count(columns, ",") + 1
	rel.Columns, rel.Func.Columns, rel.constants = make([]catalog.Column, 0, count), make([]function.OutColumn, 0, count), make([]*types.Value, 0, count)
	for declaration := range strings.SplitSeq(columns, ",") {
		words := strings.Fields(declaration)
		t := function.TypeNamed(words[1])
		number := catalog.ColumnNumber(len(rel.Columns) + 1)
		rel.Columns = append(rel.Columns, catalog.Column{Number: number, Name: words[0], Type: t, Modifier: types.NoModifier})
		rel.Func.Columns = append(rel.Func.Columns, function.OutColumn{Name: words[0], Type: t})
		rel.constants = append(rel.constants, parseConstant(t, words[2:]))
	}
	objects, byOID[oid], byName[[2]string{schema.Name, name}], byFunc[rel.Func] = append(objects, rel), rel, rel, rel
	return rel
}

func parseConstant(t *types.Type, words []string) *types.Value {
	if len(words) == 0 {
		return nil
	}
	text := strings.Join(words[1:], " ")
	if text == "null" {
		return &types.Null
	}
	value, err := t.Parse(nil, text)
	if err != nil {
		panic(err)
	}
	return &value
}

// from gives a relation rows that belong to no object.
func (rel *Relation) from(whole func(r *rows)) *Relation {
	rel.whole = whole
	return rel
}

// fromEach gives a relation rows for each object of type T. In each of the key
// columns, a row must have the OID of its object or of one that the object refers to.
func fromEach[T catalog.Object](rel *Relation, add func(r *rows, object T), keys ...string) *Relation {
	rel.perObject = func(r *rows, object catalog.Object) {
		if object, ok := object.(T); ok {
			add(r, object)
		}
	}
	rel.concerns = func(object catalog.Object) bool {
		_, ok := object.(T)
		return ok
	}
	rel.keys = keys
	return rel
}

// Lookup returns the system relation that a name means, or nil. With no schema
// it looks in pg_catalog.
func Lookup(schema, name string) *Relation {
	if schema == "" {
		schema = SystemSchema.Name
	}
	return byName[[2]string{schema, name}]
}

// Object returns the system's or the catalog's object with an OID, or nil.
func Object(c *catalog.Catalog, oid types.OID) catalog.Object {
	if object := byOID[oid]; object != nil {
		return object
	}
	return c.Object(oid)
}

// Schema returns the system's or a database's schema with a name, or nil.
func Schema(c *catalog.Catalog, database types.OID, name string) catalog.Object {
	for _, schema := range []*catalog.Schema{SystemSchema, InformationSchema} {
		if schema.Name == name {
			return schema
		}
	}
	return c.Named(catalog.Schemas, database, name)
}

// IsRelation reports whether a function returns all the rows of a system relation.
func IsRelation(fn *function.Func) bool { return byFunc[fn] != nil }

// nameKeys are the columns that, in any relation, hold the name of a row's object
// or of one that the object refers to.
var nameKeys = []string{"relname", "tablename", "table_name", "indexname", "viewname", "sequencename", "sequence_name", "typname", "nspname"}

// Narrowed returns a function of an OID or a name, or of an array of them, whose
// result includes all the rows of fn that have it in a column, and few others. It
// returns nil if there is none.
func Narrowed(fn *function.Func, column int, argument *types.Type) *function.Func {
	rel := byFunc[fn]
	if name := rel.Columns[column].Name; rel.perObject == nil || !slices.Contains(rel.keys, name) && !slices.Contains(nameKeys, name) {
		return nil
	}
	narrowed := *fn
	narrowed.Args = []*types.Type{argument}
	return &narrowed
}
