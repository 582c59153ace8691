package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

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

// spellType is the inverse of typeName, whatever the search path.
func (b *binder) spellType(t *types.Type, modifier int32) string {
	if enum := catalog.Get[*catalog.Enum](b.env.Catalog, t.Base().OID); enum != nil {
		return parser.QuoteName(b.schemaName(enum)) + "." + parser.QuoteName(enum.Name) + strings.TrimPrefix(t.Display, enum.Name)
	}
	return types.FormatName(t, modifier)
}
