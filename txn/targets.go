package txn

import (
	"cmp"
	"errors"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn/row"
)

// targets are the rows that one call changes, in the order given.
type targets struct {
	ids  []int64
	byID []int32 // places in ids, in the order of the ids
	view *View   // the newest, taken after they were locked
	old  []row.Row
}

func (t *targets) sortedIDs() []int64 {
	sorted := make([]int64, len(t.ids))
	for i, place := range t.byID {
		sorted[i] = t.ids[place]
	}
	return sorted
}

// span returns the keys between which the rows lie.
func (t *targets) span() (low, high []byte) {
	return rowKey(t.ids[t.byID[0]]), rowKey(t.ids[t.byID[len(t.ids)-1]] + 1)
}

// withTargets locks rows for a change.
func (w *Writer) withTargets(ids []int64, strength bound.LockStrength, change func(*targets) error) error {
	if len(ids) == 0 {
		return nil
	}
	if err := w.tx.acquireRows(w.frame.Context.Ctx, w.table, ids, strength, bound.Wait, nil); err != nil {
		return err
	}
	t := &targets{ids: ids, byID: types.FirstRows(len(ids)), view: w.tx.Latest()}
	defer t.view.Release()
	if !slices.IsSorted(ids) {
		t.byID = slices.SortedFunc(slices.Values(t.byID), func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	}
	for i, place := range t.byID[1:] {
		if ids[place] == ids[t.byID[i]] {
			return sqlerr.New(sqlerr.InternalError, "row %d of table %q is changed twice", ids[place], w.table.Name)
		}
	}
	return change(t)
}

// readTargets sets t.old, which is valid until the next call.
func (w *Writer) readTargets(t *targets) (err error) {
	source, space := t.view.source(), rowSpace(w.table.Storage)
	if t.old = make([]row.Row, len(t.ids)); len(t.ids) == 1 {
		if t.old[0], _, err = source.Get(nil, space, rowKey(t.ids[0])); len(t.old[0]) == 0 {
			return cmp.Or(err, w.errGone())
		}
		return err
	}
	var key []byte
	w.replaced = w.replaced[:0]
	low, high := t.span()
	it := source.Iter(space, low, high)
	it.First()
	for _, place := range t.byID {
		if key = appendRowKey(key[:0], t.ids[place]); !it.Find(key) {
			return cmp.Or(it.Close(), w.errGone())
		}
		value, err := it.Value()
		if err != nil {
			return errors.Join(err, it.Close())
		}
		w.replaced = append(w.replaced, value...)
		t.old[place] = w.replaced[len(w.replaced)-len(value):]
	}
	return it.Close()
}

func (w *Writer) errGone() error {
	return sqlerr.New(sqlerr.InternalError, "a locked row of table %q is gone", w.table.Name)
}
