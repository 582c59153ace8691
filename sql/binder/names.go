package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The schemas that need not be in the catalog.
const (
	systemSchema      = "pg_catalog"
	informationSchema = "information_schema"
	tempSchema        = "pg_temp"
)

// splitName returns the schema, if any, and the name of a dotted name.
func (b *binder) splitName(parts []string, at int32) (schema, name string) {
	switch len(parts) {
	case 1:
		return "", parts[0]
	case 2:
		return parts[0], parts[1]
	case 3:
		if parts[0] != b.env.Catalog.Object(b.env.Database).Head().Name {
			panic(b.errorAt(at, sqlerr.FeatureNotSupported, "cross-database references are not implemented: %s", strings.Join(parts, ".")))
		}
		return parts[1], parts[2]
	}
	panic(b.errorAt(at, sqlerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, ".")))
}

func dotted(schema, name string) string {
	if schema == "" {
		return name
	}
	return schema + "." + name
}

// lookupSchema returns the schema with a name, or nil.
func (b *binder) lookupSchema(name string) *catalog.Schema {
	if name == tempSchema {
		return catalog.Get[*catalog.Schema](b.env.Catalog, b.env.TempSchema)
	}
	schema, _ := b.env.Catalog.Named(catalog.Schemas, b.env.Database, name).(*catalog.Schema)
	return schema
}

func (b *binder) schemaNamed(name string, at int32) *catalog.Schema {
	schema := b.lookupSchema(name)
	if schema == nil {
		panic(b.errorAt(at, sqlerr.InvalidSchemaName, "schema %q does not exist", name))
	}
	return schema
}

// lookup returns the object that a name means, or nil.
func (b *binder) lookup(namespace catalog.Namespace, schema, name string) catalog.Object {
	if b.views.pinned != nil {
		if source := b.pinnedSource(namespace, schema, name); source != nil {
			return b.env.Catalog.Object(source.OID)
		}
		return nil
	}
	path := b.env.FullPath()
	if schema != "" {
		named := b.lookupSchema(schema)
		if named == nil {
			return nil
		}
		b.checkUsage(named)
		path = []types.OID{named.OID}
	}
	for _, parent := range path {
		if object := b.env.Catalog.Named(namespace, parent, name); object != nil {
			b.recordSource(schema, name, object)
			return object
		}
	}
	return nil
}

// lookupRelation returns the table, view, index or sequence with a name, or nil.
func (b *binder) lookupRelation(schema, name string) catalog.Object {
	return b.lookup(catalog.Relations, schema, name)
}

func (b *binder) checkDatabase(name *pg.RangeVar) {
	if name.Catalogname != "" {
		b.splitName([]string{name.Catalogname, name.Schemaname, name.Relname}, name.Location)
	}
}

// relationNamed returns the user's relation with a name.
func (b *binder) relationNamed(name *pg.RangeVar) catalog.Object {
	b.checkDatabase(name)
	b.refuseSystemRelation(name)
	object := b.lookupRelation(name.Schemaname, name.Relname)
	if object == nil {
		panic(b.errorAt(name.Location, sqlerr.UndefinedTable, "relation %q does not exist", dotted(name.Schemaname, name.Relname)))
	}
	return object
}

func (b *binder) columnNamed(relation catalog.Object, name string, at int32) *catalog.Column {
	column := catalog.ColumnNamed(relation, name)
	if column == nil {
		panic(b.wrap(at, catalog.ErrNoColumn(relation, name)))
	}
	return column
}

// checkRoutineSchema checks the schema before the name of a function, an
// operator or a type. Functions are all built in, so any schema has them.
func (b *binder) checkRoutineSchema(schema string, at int32) {
	if schema != "" && schema != systemSchema && schema != informationSchema && b.views.pinned == nil {
		b.schemaNamed(schema, at)
	}
}

// operatorName returns the symbol of an operator, which may have a schema.
func (b *binder) operatorName(name []*pg.Node, at int32) string {
	if len(name) == 1 {
		return name[0].GetString_().Sval
	}
	schema, symbol := b.splitName(identifiers(name), at)
	b.checkRoutineSchema(schema, at)
	return symbol
}
