package binder

import (
	"slices"
	"strconv"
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

// lookupType returns the type with a name, or nil. The vector types are in
// every schema, since applications install their extension where they please.
func (b *binder) lookupType(schema, name string) *types.Type {
	builtin := types.ByName(name)
	if builtin != nil && (schema == "" || schema == systemSchema) {
		return builtin
	}
	if enum, ok := b.lookup(catalog.Types, schema, name).(*catalog.Enum); ok {
		return enum.Type
	}
	if element, isArray := strings.CutPrefix(name, "_"); isArray {
		if enum, ok := b.lookup(catalog.Types, schema, element).(*catalog.Enum); ok {
			return enum.Type.Array
		}
	}
	if builtin != nil && builtin.OID >= types.FirstExtensionOID && (b.views.pinned != nil || b.lookupSchema(schema) != nil) {
		return builtin
	}
	return nil
}

// missingTypes are the types of Postgres that dowse lacks.
var missingTypes = strings.Fields(`money xml inet cidr macaddr macaddr8 point line lseg box path polygon circle
	int4range int8range numrange tsrange tstzrange daterange tid pg_lsn`)

// typeName resolves a type as written, with its modifier.
func (b *binder) typeName(n *pg.TypeName) (*types.Type, int32) {
	if n.Setof || n.PctType {
		panic(b.unsupported(n.Location, "SETOF or %%TYPE"))
	}
	schema, name := b.splitName(identifiers(n.Names), n.Location)
	t := b.lookupType(schema, name)
	if t == nil {
		panic(b.noSuchType(schema, name, n.Location))
	}
	if r := b.respelt(); r != nil && t.OID >= types.FirstExtensionOID {
		r.types[n.Location] = t
	}
	modifier := b.typeModifier(t, n)
	if len(n.ArrayBounds) > 0 && t.Category != types.ArrayCategory {
		if t = t.Array; t == nil {
			panic(b.errorAt(n.Location, sqlerr.UndefinedObject, "type %q does not exist", name+"[]"))
		}
	}
	return t, modifier
}

func (b *binder) noSuchType(schema, name string, at int32) failure {
	b.checkRoutineSchema(schema, at)
	if slices.Contains(missingTypes, name) {
		return b.unsupported(at, "type %s", name)
	}
	if len(columnNames(b.lookupRelation(schema, name))) > 0 {
		return b.unsupported(at, "a table's row type")
	}
	return b.errorAt(at, sqlerr.UndefinedObject, "type %q does not exist", dotted(schema, name))
}

// checkRoutineSchema checks the schema before the name of a function, an
// operator or a type. Functions are all built in, so any schema has them.
func (b *binder) checkRoutineSchema(schema string, at int32) {
	if schema != "" && schema != systemSchema && schema != informationSchema && b.views.pinned == nil {
		b.schemaNamed(schema, at)
	}
}

func (b *binder) typeModifier(t *types.Type, n *pg.TypeName) int32 {
	if len(n.Typmods) == 0 {
		return types.NoModifier
	}
	if t.Modifier == nil {
		panic(b.errorAt(n.Location, sqlerr.SyntaxError, "type modifier is not allowed for type %q", t.Name))
	}
	args := make([]int32, len(n.Typmods))
	for i, node := range n.Typmods {
		text, ok := constantText(node.GetAConst())
		if !ok {
			panic(b.errorAt(n.Location, sqlerr.SyntaxError, "type modifiers must be simple constants or identifiers"))
		}
		value, err := types.Int4.Parse(nil, text)
		if err != nil {
			panic(b.wrap(n.Location, err))
		}
		args[i] = int32(value.Int)
	}
	modifier, err := t.Modifier(args)
	if err != nil {
		panic(b.wrap(n.Location, err))
	}
	return modifier
}

// constantText returns a number or a string as it was written.
func constantText(n *pg.A_Const) (string, bool) {
	switch v := n.GetVal().(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(v.Ival.Ival)), true
	case *pg.A_Const_Fval:
		return v.Fval.Fval, true
	case *pg.A_Const_Sval:
		return v.Sval.Sval, true
	}
	return "", false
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
