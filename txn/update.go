package txn

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
	"dowse/txn/row"
)

// targets are the rows that one call changes, in the order given.
type targets struct {
	ids    []int64
	byID   []int32 // places in ids, in the order of the ids
	old    []row.Row
	source storage.Reader // where old came from
}

func (t *targets) sortedIDs() []int64 {
	sorted := make([]int64, len(t.ids))
	for i, place := range t.byID {
		sorted[i] = t.ids[place]
	}
	return sorted
}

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

// Delete removes existing rows, each at most once, up to types.BatchSize of them.
func (w *Writer) Delete(ids []int64) error { return w.withTargets(ids, bound.ForUpdate, w.delete) }

// withTargets locks rows and reads their newest state.
func (w *Writer) withTargets(ids []int64, strength bound.LockStrength, change func(*targets) error) error {
	if len(ids) == 0 {
		return nil
	}
	if err := w.tx.acquireRows(w.frame.Context.Ctx, w.table, ids, strength, bound.Wait, nil); err != nil {
		return err
	}
	newest := w.tx.db.acquire()
	defer newest.release()
	t := &targets{
		ids: ids, byID: slices.Clone(types.FirstRows(len(ids))), old: make([]row.Row, len(ids)),
		source: storage.Reader{Snapshot: newest.snapshot, Draft: w.tx.writes.pending()},
	}
	slices.SortFunc(t.byID, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	if err := w.readTargets(t); err != nil {
		return err
	}
	for i, place := range t.byID {
		if len(t.old[place]) == 0 || i > 0 && ids[place] == ids[t.byID[i-1]] {
			return sqlerr.New(sqlerr.InternalError, "row %d of table %q is gone, or is changed twice", ids[place], w.table.Name)
		}
	}
	return change(t)
}

func (w *Writer) readTargets(t *targets) (err error) {
	space := rowSpace(w.table.Storage)
	if len(t.ids) == 1 {
		t.old[0], _, err = t.source.Get(nil, space, rowKey(t.ids[0]))
		return err
	}
	var arena row.Arena
	var key []byte
	it := t.source.Iter(space, rowKey(t.ids[t.byID[0]]), rowKey(t.ids[t.byID[len(t.ids)-1]]+1))
	it.First()
	for _, place := range t.byID {
		if key = appendRowKey(key[:0], t.ids[place]); it.Find(key) {
			value, err := it.Value()
			if err != nil {
				return errors.Join(err, it.Close())
			}
			t.old[place] = arena.Copy(value)
		}
	}
	return it.Close()
}

func (w *Writer) update(t *targets, batch *types.Batch) error {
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
		if err := w.removeEntries(x, t); err != nil {
			return err
		}
		if err := w.addEntries(x, storage.Reader{Snapshot: t.source.Snapshot, Draft: draft}, t.ids, rows); err != nil {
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

func (w *Writer) delete(t *targets) error {
	for _, place := range t.byID {
		w.addRow(appendRowKey(w.encoded, t.ids[place]))
		_, fields := t.old[place].Split()
		for c := 0; len(fields) > 0; c++ {
			if fields.Next().IsLarge() {
				w.setLarge(c, t.ids[place], nil)
			}
		}
	}
	draft := w.withRows()
	for _, x := range w.indexers {
		if err := w.removeEntries(x, t); err != nil {
			return err
		}
		sortEdits(x.edits)
	}
	_, err := w.finish(&operation{ids: t.sortedIDs(), deleted: true}, w.indexers, draft)
	return err
}

// removeEntries sets an indexer's edits to the removal of the old rows' entries.
func (w *Writer) removeEntries(x *indexer, t *targets) error {
	x.edits = x.edits[:0]
	err := w.addEntries(x, t.source, t.ids, t.old)
	for i := range x.edits {
		x.edits[i].Value = nil
	}
	return err
}

func (w *Writer) addEntries(x *indexer, source storage.Reader, ids []int64, rows []row.Row) error {
	batch, err := x.reader.decodeAll(source, ids, rows)
	if err == nil {
		x.edits, err = x.appendEdits(x.edits, batch.Columns, batch.Rows, ids)
	}
	return err
}
