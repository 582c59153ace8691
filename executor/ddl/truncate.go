package ddl

import (
	"slices"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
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
		for _, other := range r.catalog().Referrers(table.OID) {
			if slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.OID == other.OID }) {
				continue
			}
			if !s.Cascade {
				return sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, other.Name, table.Name).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, other.Name)
			}
			r.inform(`truncate cascades to table "%s"`, other.Name)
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
