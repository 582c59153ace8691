package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// setConstraints takes each name to mean all the constraints so named in the
// first schema that has any.
func (b *binder) setConstraints(n *pg.ConstraintsSetStmt) bound.Statement {
	set := &bound.SetConstraints{Deferred: n.Deferred}
	for _, node := range n.Constraints {
		name, path := node.GetRangeVar(), b.env.FullPath()
		if name.Schemaname != "" {
			path = []types.OID{b.schemaNamed(name.Schemaname, nowhere).OID}
		}
		var found map[types.OID]bool
		for i := 0; i < len(path) && len(found) == 0; i++ {
			found = b.constraintsNamed(path[i], name.Relname)
		}
		if len(found) == 0 {
			panic(b.errorAt(nowhere, sqlerr.UndefinedObject, "constraint %q does not exist", name.Relname))
		}
		for oid, deferrable := range found {
			if n.Deferred && !deferrable {
				panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "constraint %q is not deferrable", name.Relname))
			}
			set.Constraints = append(set.Constraints, oid)
		}
	}
	return set
}

// constraintsNamed says of each constraint with the name whether it is deferrable.
func (b *binder) constraintsNamed(schema types.OID, name string) map[types.OID]bool {
	found := map[types.OID]bool{}
	for object := range b.env.Catalog.Children(catalog.Relations, schema) {
		switch o := object.(type) {
		case *catalog.Index:
			if o.Name == name && o.Constraint != catalog.NoConstraint {
				found[o.OID] = false
			}
		case *catalog.Table:
			if i := slices.IndexFunc(o.Checks, func(c catalog.Check) bool { return c.Name == name }); i >= 0 {
				found[o.Checks[i].OID] = false
			}
			if i := slices.IndexFunc(o.ForeignKeys, func(k catalog.ForeignKey) bool { return k.Name == name }); i >= 0 {
				found[o.ForeignKeys[i].OID] = o.ForeignKeys[i].Deferrable
			}
		}
	}
	return found
}
