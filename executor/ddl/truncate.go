package ddl

import (
	"slices"

	"dowse/executor"
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) truncate(s *bound.Truncate) error {
	tables := slices.Clone(s.Tables)
	for i := 0; i < len(tables); i++ {
		table := tables[i]
		if err := r.mayTruncate(table); err != nil {
			return err
		}
		if err := r.lock(table, lock.AccessExclusive); err != nil {
			return err
		}
		if err := r.env.Deferred.RefusePending("TRUNCATE", table); err != nil {
			return err
		}
		for _, other := range catalog.DependentsOf[*catalog.Table](r.catalog(), table.OID) {
			refers := slices.ContainsFunc(other.ForeignKeys, func(key catalog.ForeignKey) bool { return key.Table == table.OID })
			if !refers || slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.OID == other.OID }) {
				continue
			}
			if !s.Cascade {
				return sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, other.Name, table.Name).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, other.Name)
			}
			r.notify(sqlerr.New(sqlerr.SuccessfulCompletion, `truncate cascades to table "%s"`, other.Name))
			tables = append(tables, other)
		}
	}
	return each(tables, func(table *catalog.Table) error { return r.empty(table, s.RestartIdentity) })
}

// mayTruncate fails unless the current user may empty a table.
func (r *runner) mayTruncate(table *catalog.Table) error {
	if r.atCommit {
		return nil
	}
	return r.rights().Need(table, catalog.Truncate)
}

// empty moves a locked table and its indexes to new storages.
func (r *runner) empty(table *catalog.Table, restartSequences bool) error {
	if err := edit(r, table, func(t *catalog.Table) { t.Storage = r.tx.NewStorage() }); err != nil {
		return err
	}
	if err := each(r.catalog().Indexes(table.OID), r.buildIndex); err != nil || !restartSequences {
		return err
	}
	return each(r.catalog().OwnedSequences(table.OID, 0), func(sequence *catalog.Sequence) error {
		if err := r.rights().NeedOwner(sequence); err != nil {
			return err
		}
		return r.changeSequence(sequence, bound.SequenceOptions{Restart: bound.SequenceNumber{Named: true}})
	})
}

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

func (r *runner) hasRows(table *catalog.Table) bool {
	view := r.tx.Latest()
	defer view.Release()
	return view.RowCount(table) > 0
}
