package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func cascades(behavior pg.DropBehavior) bool { return behavior == pg.DropBehavior_DROP_CASCADE }

func (d *definer) drop(n *pg.DropStmt) {
	kind := kindOf(n.RemoveType)
	d.Command = "DROP " + strings.ToUpper(kind)
	if n.Concurrent {
		d.StandAlone = "DROP INDEX CONCURRENTLY"
	}
	if kind == "extension" {
		d.dropExtensions(n)
		return
	}
	if kind == "policy" {
		d.dropPolicy(n)
		return
	}
	step := &bound.Drop{Cascade: cascades(n.Behavior)}
	for _, name := range n.Objects {
		object := d.objectOrSkip(kind, name, n.MissingOk)
		if object == nil {
			continue
		}
		if actual := catalog.KindOf(object); actual != kind {
			panic(d.wrongKind(object, kind).hint("Use DROP %s to remove %s.", strings.ToUpper(actual), withArticle(actual)))
		}
		step.Objects = append(step.Objects, object)
	}
	d.add(step)
}

// missingCodes are the errors that IF EXISTS excuses.
var missingCodes = []sqlerr.Code{sqlerr.UndefinedTable, sqlerr.UndefinedObject, sqlerr.InvalidSchemaName, sqlerr.InvalidCatalogName}

// objectOrSkip is objectNamed, but under IF EXISTS a missing object is a notice and nil.
func (d *definer) objectOrSkip(kind string, name *pg.Node, ifExists bool) (object catalog.Object) {
	d.skipping(ifExists, func() { object = d.objectNamed(kind, name) })
	return object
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
		if extension := name.GetString_().Sval; !slices.Contains(builtInExtensions, extension) {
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

func (d *definer) dropDatabase(n *pg.DropdbStmt) {
	d.Command, d.StandAlone = "DROP DATABASE", "DROP DATABASE"
	d.refuse(n.Options != nil, nowhere, "DROP DATABASE ... WITH (FORCE)")
	if database := d.objectOrSkip("database", pg.MakeStrNode(n.Dbname), n.MissingOk); database != nil {
		d.add(&bound.Drop{Objects: []catalog.Object{database}})
	}
}

func (d *definer) truncate(n *pg.TruncateStmt) {
	d.Command = "TRUNCATE TABLE"
	step := &bound.Truncate{Cascade: cascades(n.Behavior), RestartIdentity: n.RestartSeqs}
	for _, name := range n.Relations {
		step.Tables = append(step.Tables, as[*catalog.Table](d.binder, d.definedRelation(name.GetRangeVar())))
	}
	d.add(step)
}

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
