package txn

import (
	"bytes"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
	"dowse/txn/row"
)

// Update changes existing rows, each at most once. Like the batch's columns, ids
// is by slot. A nil column keeps its values, and costs its indexes nothing.
// Lock the rows with LockRows first, to learn whether they are still as read.
func (w *Writer) Update(ids []int64, batch *types.Batch) error {
	selected := make([]int64, len(batch.Rows))
	for i, slot := range batch.Rows {
		selected[i] = ids[slot]
	}
	return w.withTargets(selected, bound.ForNoKeyUpdate, func(t *targets) error { return w.update(t, batch) })
}

func (w *Writer) update(t *targets, batch *types.Batch) error {
	if err := w.readTargets(t); err != nil {
		return err
	}
	changed := make([]bool, len(w.table.Columns))
	rows := make([]row.Row, len(t.ids))
	var rekeyed []int64
	var fields []byte
	for _, place := range t.byID {
		id := t.ids[place]
		header, old := t.old[place].Split()
		var keyChanged bool
		if fields, keyChanged = w.appendUpdated(fields[:0], id, old, batch.Columns, batch.Rows[place], changed); keyChanged {
			header.KeyRevision, rekeyed = header.KeyRevision+1, append(rekeyed, id)
		}
		header.Revision++
		rows[place] = w.addRow(append(row.AppendHeader(appendRowKey(w.encoded, id), header), fields...))
	}
	draft := w.withRows()
	if err := w.tx.acquireRows(w.frame.Context.Ctx, w.table, rekeyed, bound.ForUpdate, bound.Wait, nil); err != nil {
		return err
	}

	op := &operation{ids: t.sortedIDs()}
	for c := range changed {
		if changed[c] {
			op.columns = append(op.columns, catalog.ColumnNumber(c+1))
		}
	}
	for _, x := range w.indexers {
		x.edits = x.edits[:0]
		if !slices.ContainsFunc(x.columns, func(number catalog.ColumnNumber) bool { return changed[number-1] }) {
			continue
		}
		if err := w.addEntries(x, t.view.source(), t.ids, t.old); err != nil {
			return err
		}
		x.negateEdits()
		if err := w.addEntries(x, storage.Reader{Snapshot: t.view.version.snapshot, Draft: draft}, t.ids, rows); err != nil {
			return err
		}
		sortEdits(x.edits)
		x.edits = withoutUnchanged(x.edits)
	}
	found, err := w.finish(op, w.indexers, draft)
	if found != nil {
		return w.errDuplicate(found)
	}
	return err
}

// appendUpdated appends a row's new fields and notes which columns changed.
func (w *Writer) appendUpdated(dst []byte, id int64, old row.Fields, columns []*types.Column, slot int32, changed []bool) (_ []byte, keyChanged bool) {
	for c := range w.table.Columns {
		definition, before, start := &w.table.Columns[c], old.Next(), len(dst)
		switch {
		case definition.Dropped:
			dst = row.AppendValue(dst, types.IntLayout, types.Null)
		case columns[c] != nil:
			dst = w.appendField(dst, c, id, columns[c].Get(slot))
			if before.IsLarge() || !bytes.Equal(before, dst[start:]) {
				changed[c], keyChanged = true, keyChanged || w.isKey[c]
			}
		case len(before) == 0:
			dst = w.appendField(dst, c, id, definition.Missing)
		default:
			dst = append(dst, before...)
		}
		if before.IsLarge() && !row.Field(dst[start:]).IsLarge() {
			w.setLarge(c, id, nil)
		}
	}
	return dst, keyChanged
}

func (w *Writer) addEntries(x *indexer, source storage.Reader, ids []int64, rows []row.Row) error {
	batch, err := x.reader.decodeAll(source, ids, rows)
	if err == nil {
		x.edits, err = x.appendEdits(x.edits, batch.Columns, batch.Rows, ids)
	}
	return err
}
