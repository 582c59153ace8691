package txn

import (
	"context"
	"slices"

	"dowse/internal/progress"
	"dowse/search"
	"dowse/search/valueindex"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

// TableRows is a table as a view sees it. It implements search.Table.
type TableRows struct {
	View  *View
	Table *catalog.Table
}

var _ search.Table = TableRows{}

// RowIDs lists all rows in order.
func (t TableRows) RowIDs(ctx context.Context) ([]int64, error) {
	ids := make([]int64, 0, t.View.RowCount(t.Table))
	progress.Of(ctx).Enter(scanningPhase, cap(ids))
	r := NewReader(t.Table, []catalog.ColumnNumber{bound.RowID})
	for r.Scan(t.View); ctx.Err() == nil; {
		batch, err := r.Next()
		if batch == nil || err != nil {
			return ids, err
		}
		for _, slot := range batch.Rows {
			ids = append(ids, batch.Columns[0].Ints[slot])
		}
	}
	return nil, context.Cause(ctx)
}

// fetchRows bounds one Fetch, whose values may all be large.
const fetchRows = 512

// Read visits those of the rows that exist. It scans where they lie close
// together, and fetches the others one by one.
func (t TableRows) Read(ctx context.Context, columns []catalog.ColumnNumber, ids []int64, visit func(*types.Batch) error) error {
	r := NewReader(t.Table, append([]catalog.ColumnNumber{bound.RowID}, columns...))
	for len(ids) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		n, _ := slices.BinarySearch(ids, (ids[0]/types.BatchSize+1)*types.BatchSize)
		var err error
		if n > types.BatchSize/4 {
			err = t.scan(r, ids[:n], visit)
		} else {
			n = min(len(ids), fetchRows)
			var batch *types.Batch
			if batch, err = r.Fetch(t.View, ids[:n]); err == nil {
				err = visit(batch)
			}
		}
		if err != nil {
			return err
		}
		ids = ids[n:]
	}
	return nil
}

func (t TableRows) scan(r *Reader, ids []int64, visit func(*types.Batch) error) error {
	for r.ScanRange(t.View, ids[0], ids[len(ids)-1]+1); ; {
		batch, err := r.Next()
		if batch == nil || err != nil {
			return err
		}
		wanted := types.Batch{Columns: batch.Columns, Rows: make([]int32, 0, len(batch.Rows))}
		for _, slot := range batch.Rows {
			id := batch.Columns[0].Ints[slot]
			for ids[0] < id {
				ids = ids[1:]
			}
			if ids[0] == id {
				wanted.Rows = append(wanted.Rows, slot)
			}
		}
		if err := visit(&wanted); err != nil {
			return err
		}
	}
}

// ValueIndexes returns the cache that the searches' filters share. ChunkStamp
// says which of its chunks hold for the view.
func (v *View) ValueIndexes() *valueindex.Cache { return v.db.values }

// Stamp identifies a table's contents: two views with equal stamps see the same rows.
type Stamp struct {
	storage catalog.StorageID
	changes int64
	journal *operation
}

// Stamp returns the stamp of a table.
func (v *View) Stamp(table *catalog.Table) Stamp {
	return Stamp{table.Storage, v.version.table(table.Storage).changes, v.writes.table(table.Storage).journal}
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
