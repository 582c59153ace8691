package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
)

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
