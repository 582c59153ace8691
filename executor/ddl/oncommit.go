package ddl

import (
	"slices"

	"dowse/executor"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

// BeforeCommit carries out the ON COMMIT clauses of a temporary schema's tables.
func BeforeCommit(env *executor.Env, schema types.OID) error {
	r := newRunner(env, env.Tx.Catalog())
	r.atCommit = true
	var dropped []part
	var emptied []*catalog.Table
	for object := range r.catalog().Children(catalog.Relations, schema) {
		table, ok := object.(*catalog.Table)
		if ok && table.OnCommit == catalog.DropTable {
			dropped = append(dropped, part{object: table.OID})
		} else if ok && table.OnCommit == catalog.DeleteRows {
			emptied = append(emptied, table)
		}
	}
	if err := r.dropSilently(dropped); err != nil || !slices.ContainsFunc(emptied, r.hasRows) {
		return err
	}
	return r.truncate(&bound.Truncate{Tables: emptied})
}
