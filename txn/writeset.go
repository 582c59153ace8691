package txn

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/storage"
)

// writeSet is all that a transaction has written up to some moment. It is
// immutable: each write makes a new one, and views and savepoints keep old ones.
type writeSet struct {
	draft   storage.Draft
	tables  []tableWrites
	changes []catalog.Change
}

// tableWrites is what a transaction did to one table's storage.
type tableWrites struct {
	table   *catalog.Table // as it was at the last write
	journal *operation     // the last one
	tally
}

// operation is one batch of writes in a table's journal.
type operation struct {
	before *operation
	// An insertion added the ids from first, count of them.
	first, count int64
	// Otherwise it deleted the rows with the sorted ids, or updated them if
	// columns lists any that changed.
	ids     []int64
	deleted bool
	columns []catalog.ColumnNumber
}

var noWrites = &tableWrites{}

// table returns the writes to a table's storage. w may be nil.
func (w *writeSet) table(id catalog.StorageID) *tableWrites {
	if w != nil {
		for i := range w.tables {
			if w.tables[i].table.Storage == id {
				return &w.tables[i]
			}
		}
	}
	return noWrites
}

// clone returns a copy to change. w may be nil.
func (w *writeSet) clone() *writeSet {
	if w == nil {
		return &writeSet{}
	}
	return new(*w)
}

func (w *writeSet) pending() storage.Draft {
	if w == nil {
		return storage.Draft{}
	}
	return w.draft
}

// after returns the set that follows an operation, given the resulting draft.
func (w *writeSet) after(table *catalog.Table, op *operation, draft storage.Draft) *writeSet {
	next := w.clone()
	next.draft, next.tables = draft, slices.Clone(next.tables)
	writes := next.table(table.Storage)
	if writes == noWrites {
		next.tables = append(next.tables, tableWrites{})
		writes = &next.tables[len(next.tables)-1]
	}
	delta := tally{rows: op.count, end: op.first + op.count, changes: op.count + int64(len(op.ids))}
	if op.deleted {
		delta.rows = -int64(len(op.ids))
	}
	op.before = writes.journal
	*writes = tableWrites{table: table, journal: op, tally: writes.plus(delta)}
	return next
}

// touchedRows gathers the rows that journals name, as an index on some columns sees them.
type touchedRows struct {
	columns []catalog.ColumnNumber
	// all are the rows inserted, changed or deleted; old leaves out the first kind.
	all, old []int64
}

// add takes the operations from last back to, but not including, stop. It
// reports whether it came to stop.
func (t *touchedRows) add(last, stop *operation) bool {
	watched := func(column catalog.ColumnNumber) bool { return slices.Contains(t.columns, column) }
	op := last
	for ; op != stop && op != nil; op = op.before {
		for id := op.first; id < op.first+op.count; id++ {
			t.all = append(t.all, id)
		}
		if op.deleted || slices.ContainsFunc(op.columns, watched) {
			t.all, t.old = append(t.all, op.ids...), append(t.old, op.ids...)
		}
	}
	return op == stop
}

func sortedSet(ids []int64) []int64 {
	slices.Sort(ids)
	return slices.Compact(ids)
}
