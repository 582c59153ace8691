package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// newRelationName says where a table, a view or a sequence is to be created.
func (d *definer) newRelationName(name *pg.RangeVar, ifNotExists bool) bound.NewName {
	d.checkDatabase(name)
	schema := name.Schemaname
	switch name.Relpersistence {
	case "t":
		schema = cmp.Or(schema, tempSchema)
		if !d.schemaNamed(schema, name.Location).Temporary {
			panic(d.errorAt(name.Location, sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema"))
		}
	case "u":
		d.notice(`"%s" is as durable as any relation: UNLOGGED has no effect`, name.Relname)
	}
	return bound.NewName{Parent: d.creationSchema(schema, name.Location), Name: name.Relname, IfNotExists: ifNotExists}
}

// creationSchema returns the schema with a name, or with none the first on the path.
func (b *binder) creationSchema(name string, at int32) types.OID {
	switch {
	case name == systemSchema || name == informationSchema:
		panic(b.errorAt(at, sqlerr.InsufficientPrivilege, "permission denied to create in schema %s", name))
	case name == "" && len(b.env.SearchPath) == 0:
		panic(b.errorAt(at, sqlerr.InvalidSchemaName, "no schema has been selected to create in"))
	case name == "":
		return b.env.SearchPath[0]
	}
	schema := b.schemaNamed(name, at)
	if schema.Temporary && schema.OID != b.env.TempSchema {
		panic(b.errorAt(at, sqlerr.InvalidTableDefinition, "cannot create relations in temporary schemas of other sessions"))
	}
	return schema.OID
}

// existing returns the relation with a name. If there is none, it fails, or under
// IF EXISTS it says so and returns nil.
func (d *definer) existing(name *pg.RangeVar, ifExists bool) catalog.Object {
	if ifExists && d.lookupRelation(name.Schemaname, name.Relname) == nil {
		d.notice(`relation "%s" does not exist, skipping`, name.Relname)
		return nil
	}
	return d.definedRelation(name)
}

// definedRelation returns a relation that a user has created.
func (b *binder) definedRelation(name *pg.RangeVar) catalog.Object {
	if name.Schemaname != tempSchema {
		b.checkRoutineSchema(name.Schemaname, nowhere)
	}
	object := b.relationNamed(name)
	if object.Head().OID < types.FirstUserOID {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system catalog`, name.Relname))
	}
	return object
}

// as returns an object that must be a T.
func as[T catalog.Object](b *binder, object catalog.Object) T {
	wanted, ok := object.(T)
	if !ok {
		panic(b.wrongKind(object, catalog.KindOf(wanted)))
	}
	return wanted
}

func (b *binder) wrongKind(object catalog.Object, kind string) failure {
	return b.errorAt(nowhere, sqlerr.WrongObjectType, `"%s" is not %s`, object.Head().Name, withArticle(kind))
}

func withArticle(kind string) string {
	if kind == "index" {
		return "an " + kind
	}
	return "a " + kind
}

// kindOf returns the word for a kind of object: OBJECT_FOREIGN_TABLE is "foreign table".
func kindOf(kind pg.ObjectType) string {
	if kind == pg.ObjectType_OBJECT_MATVIEW {
		return "materialized view"
	}
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " "))
}

// objectNamed returns the object that DROP, COMMENT or ALTER names. A relation
// may be of another kind than the one wanted.
func (d *definer) objectNamed(kind string, name *pg.Node) catalog.Object {
	switch kind {
	case "table", "view", "sequence", "index":
		schema, relation := d.splitName(identifiers(name.GetList().Items), nowhere)
		if schema != tempSchema {
			d.checkRoutineSchema(schema, nowhere)
		}
		d.refuseSystemRelation(&pg.RangeVar{Schemaname: schema, Relname: relation})
		if d.lookupRelation(schema, relation) == nil {
			code := sqlerr.UndefinedTable
			if kind == "index" {
				code = sqlerr.UndefinedObject
			}
			panic(d.errorAt(nowhere, code, `%s "%s" does not exist`, kind, relation))
		}
		return d.definedRelation(&pg.RangeVar{Schemaname: schema, Relname: relation})
	case "type":
		if list := name.GetList(); list != nil {
			return d.enumNamed(list.Items)
		}
		d.refuse(name.GetTypeName().ArrayBounds != nil, nowhere, "changing an array type")
		return d.enumNamed(name.GetTypeName().Names)
	case "schema":
		schema := name.GetString_().Sval
		if schema == systemSchema || schema == informationSchema {
			panic(d.errorAt(nowhere, sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system schema`, schema))
		}
		return d.schemaNamed(schema, nowhere)
	case "role":
		role := d.roleNamed(name.GetString_().Sval)
		if role.IsPredefined() {
			d.checkRoleName(role.Name)
		}
		return role
	case "database":
		return d.databaseNamed(name.GetString_().Sval)
	case "extension":
		if extension := name.GetString_().Sval; builtInExtensions[extension] == "" {
			panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, extension))
		}
	}
	panic(d.unsupported(nowhere, "%s", d.Command))
}

func (b *binder) enumNamed(name []*pg.Node) *catalog.Enum {
	t, _ := b.typeName(&pg.TypeName{Names: name, Location: nowhere})
	if t.Category != types.EnumCategory {
		panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "%s is not an enum", t.Display))
	}
	return catalog.Get[*catalog.Enum](b.env.Catalog, t.OID)
}

func (b *binder) databaseNamed(name string) catalog.Object {
	database := b.env.Catalog.Named(catalog.Databases, 0, name)
	if database == nil {
		panic(b.errorAt(nowhere, sqlerr.InvalidCatalogName, `database "%s" does not exist`, name))
	}
	return database
}

// member splits a name such as table.column into the relation and the last part.
func (b *binder) member(name []string) (catalog.Object, string) {
	if len(name) == 1 {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "column name must be qualified"))
	}
	schema, relation := b.splitName(name[:len(name)-1], nowhere)
	return b.definedRelation(&pg.RangeVar{Schemaname: schema, Relname: relation, Location: nowhere}), name[len(name)-1]
}

// missingCodes are the errors that IF EXISTS excuses.
var missingCodes = []sqlerr.Code{sqlerr.UndefinedTable, sqlerr.UndefinedObject, sqlerr.InvalidSchemaName, sqlerr.InvalidCatalogName}

// skipping calls bind. Under IF EXISTS, a missing object is then a notice.
func (d *definer) skipping(ifExists bool, bind func()) {
	switch err := try(bind); {
	case err == nil:
	case ifExists && slices.Contains(missingCodes, err.Code):
		d.notice("%s, skipping", err.Message)
	default:
		panic(failure{err})
	}
}

// objectOrSkip is objectNamed, but under IF EXISTS a missing object is a notice and nil.
func (d *definer) objectOrSkip(kind string, name *pg.Node, ifExists bool) (object catalog.Object) {
	d.skipping(ifExists, func() { object = d.objectNamed(kind, name) })
	return object
}
