package txn

import (
	"bytes"
	"context"
	"slices"

	"dowse/internal/progress"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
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

// Strings returns a reader of one column. It goes straight to the large values,
// past the rows, and keeps its place among them.
func (t TableRows) Strings(column catalog.ColumnNumber) search.StringReader {
	values := t.View.version.snapshot.Iter(valueSpace(t.Table.Storage, column), nil, nil)
	return &stringReader{TableRows: t, column: column, values: values}
}

type stringReader struct {
	TableRows
	column      catalog.ColumnNumber
	values      *storage.Iterator
	rows        *Reader // for small values and the transaction's own
	key, buffer []byte
}

func (r *stringReader) Read(id int64) (string, error) {
	r.key = appendRowKey(r.key[:0], id)
	if !r.View.wroteBetween(r.Table, id, id+1) && r.values.SeekGE(r.key) && bytes.Equal(r.values.Key(), r.key) {
		value, err := r.values.Value()
		r.buffer = append(r.buffer[:0], value...) // aligned for floats
		return types.Freeze(r.buffer), err
	}
	if r.rows == nil {
		r.rows = NewReader(r.Table, []catalog.ColumnNumber{r.column})
	}
	batch, err := r.rows.Fetch(r.View, []int64{id})
	if err != nil || len(batch.Rows) == 0 {
		return "", err
	}
	return batch.Columns[0].Get(0).Str, nil
}

func (r *stringReader) Close() error { return r.values.Close() }
