package txn

import (
	"cmp"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/types"
	"dowse/storage"
)

// Delete removes existing rows, each at most once, up to types.BatchSize of them.
func (w *Writer) Delete(ids []int64) error { return w.withTargets(ids, bound.ForUpdate, w.delete) }

func (w *Writer) delete(t *targets) error {
	whole, err := w.needsWholeRows(t)
	if err != nil {
		return err
	}
	var old *types.Batch
	if !whole {
		old, err = w.indexedReader.Fetch(t.view, t.ids)
	} else if err = w.readTargets(t); err == nil {
		old, err = w.indexedReader.decodeAll(t.view.source(), t.ids, t.old)
	}
	if err != nil || len(old.Rows) < len(t.ids) {
		return cmp.Or(err, w.errGone())
	}
	for _, x := range w.indexers {
		for i, number := range x.columns {
			x.input[i] = old.Columns[slices.Index(w.indexed, number)]
		}
		if x.edits, err = x.appendEdits(x.edits[:0], x.input, old.Rows, t.ids); err != nil {
			return err
		}
		x.negateEdits()
		sortEdits(x.edits)
	}
	if whole {
		w.deleteLarge(t) // after all that can fail, or the next batch would take these writes
	}
	op, key := &operation{ids: t.sortedIDs(), deleted: true}, make([]byte, 0, rowKeySize)
	draft := w.withRows().WithEach(rowSpace(w.table.Storage), len(op.ids), len(op.ids)*rowKeySize, func(i int) storage.Entry {
		return storage.Entry{Key: appendRowKey(key, op.ids[i])}
	})
	_, err = w.finish(op, w.indexers, draft)
	return err
}

// needsWholeRows reports whether any of the rows may have a large value, which only the row
// can tell. Otherwise the indexed columns will do, and the scan has often cached them.
func (w *Writer) needsWholeRows(t *targets) (bool, error) {
	const rowsPerSeek = 16
	if len(t.ids) < rowsPerSeek*len(w.table.Columns) {
		return true, nil
	}
	low, high := t.span()
	for _, column := range w.table.Columns {
		it := t.view.source().Iter(valueSpace(w.table.Storage, column.Number), low, high)
		found := it.First()
		if err := it.Close(); found || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (w *Writer) deleteLarge(t *targets) {
	for _, place := range t.byID {
		_, fields := t.old[place].Split()
		for c := 0; len(fields) > 0; c++ {
			if fields.Next().IsLarge() {
				w.setLarge(c, t.ids[place], nil)
			}
		}
	}
}
