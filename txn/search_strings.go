package txn

import (
	"bytes"

	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
)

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
