package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

func (d *definer) rename(n *pg.RenameStmt) {
	step := &bound.Rename{Name: n.Newname}
	kind, name := n.RenameType, n.Object
	switch kind {
	case pg.ObjectType_OBJECT_ROLE:
		d.renameRole(n)
		return
	case pg.ObjectType_OBJECT_POLICY:
		d.renamePolicy(n)
		return
	case pg.ObjectType_OBJECT_COLUMN:
		d.checkColumnName(n.Newname)
		kind, step.Column = n.RelationType, n.Subname
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		kind, step.Constraint = pg.ObjectType_OBJECT_TABLE, n.Subname
	case pg.ObjectType_OBJECT_SCHEMA:
		d.checkSchemaName(n.Newname)
		name = pg.MakeStrNode(n.Subname)
	}
	if step.Object = d.altered(kind, n.Relation, name, n.MissingOk); step.Object == nil {
		return
	}
	if step.Constraint != "" {
		as[*catalog.Table](d.binder, step.Object)
	}
	d.add(step)
}

func (d *definer) setSchema(n *pg.AlterObjectSchemaStmt) {
	object := d.altered(n.ObjectType, n.Relation, n.Object, n.MissingOk)
	if _, isIndex := object.(*catalog.Index); isIndex {
		panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `cannot change schema of index "%s"`, object.Head().Name).
			hint("Change the schema of the table instead."))
	} else if object != nil {
		d.add(&bound.SetSchema{Object: object, Schema: catalog.Get[*catalog.Schema](d.Catalog, d.creationSchema(n.Newschema, nowhere))})
	}
}

func (d *definer) setOwner(n *pg.AlterOwnerStmt) {
	d.add(&bound.SetOwner{Object: d.altered(n.ObjectType, n.Relation, n.Object, false), Owner: d.role(n.Newowner)})
}

func (d *definer) comment(n *pg.CommentStmt) {
	kind := kindOf(n.Objtype)
	d.Command = "COMMENT ON " + strings.ToUpper(kind) // for the error, if the kind is not supported
	step := &bound.Comment{Text: n.Comment}
	switch kind {
	case "policy":
		d.commentOnPolicy(n)
		return
	case "column":
		step.Object, step.Column = d.member(identifiers(n.Object.GetList().Items))
	case "tabconstraint":
		step.Object, step.Constraint = d.member(identifiers(n.Object.GetList().Items))
		as[*catalog.Table](d.binder, step.Object)
	default:
		if extension := n.Object.GetString_().GetSval(); kind == "extension" && builtInExtensions[extension] != "" {
			d.Command = "COMMENT"
			d.notice(`extension "%s" is built in, and keeps its own comment`, extension)
			return
		}
		if step.Object = d.objectNamed(kind, n.Object); catalog.KindOf(step.Object) != kind {
			panic(d.wrongKind(step.Object, kind))
		}
	}
	d.Command = "COMMENT"
	d.add(step)
}
