package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
)

func (d *definer) createEnum(n *pg.CreateEnumStmt) {
	d.Command = "CREATE TYPE"
	schema, name := d.splitName(identifiers(n.TypeName), nowhere)
	d.add(&bound.CreateEnum{NewName: bound.NewName{Parent: d.creationSchema(schema, nowhere), Name: name}, Labels: identifiers(n.Vals)})
}

func (d *definer) alterEnum(n *pg.AlterEnumStmt) {
	d.Command = "ALTER TYPE"
	enum := d.enumNamed(n.TypeName)
	// The tree does not tell an empty label from none.
	beforeLastLabel := d.stmt.LastButOne()
	if n.OldVal != "" || beforeLastLabel == pg.Token_TO {
		d.add(&bound.RenameLabel{Enum: enum, From: n.OldVal, To: n.NewVal})
		return
	}
	step := &bound.AddLabel{Enum: enum, Label: n.NewVal, After: n.NewValIsAfter, IfNotExists: n.SkipIfNewValExists}
	if n.NewValNeighbor != "" || !n.NewValIsAfter || beforeLastLabel == pg.Token_AFTER {
		step.Neighbor = &n.NewValNeighbor
	}
	d.add(step)
}
