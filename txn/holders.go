package txn

import (
	"errors"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
)

// Holders returns, by slot, the id of a row in the view that has that slot's key in
// one of the unique indexes, or else 0. It locks nothing, so it is only a forecast
// of what TryInsert will find.
func (w *Writer) Holders(view *View, batch *types.Batch, unique []*catalog.Index) ([]int64, error) {
	holders := make([]int64, batch.Rows[len(batch.Rows)-1]+1)
	for _, index := range unique {
		x, err := w.keysIn(index, batch)
		if err == nil {
			err = x.findHolders(view.source(), holders)
		}
		if err != nil {
			return nil, err
		}
	}
	return holders, nil
}

// SettledHolders is Holders for one index and all commits so far, as TryInsert sees
// them. It returns nil if that would wait for another transaction.
func (w *Writer) SettledHolders(batch *types.Batch, index *catalog.Index) ([]int64, error) {
	x, err := w.keysIn(index, batch)
	if err != nil {
		return nil, err
	}
	w.heap.mu.Lock()
	rival, err := w.tx.rivalFor(w.heap, x)
	w.heap.mu.Unlock()
	if rival != nil {
		return nil, err
	}
	latest := w.tx.Latest()
	defer latest.Release()
	holders := make([]int64, batch.Rows[len(batch.Rows)-1]+1)
	return holders, x.findHolders(latest.source(), holders)
}

// keysIn returns a unique index's indexer, with the batch's keys as its sorted edits.
func (w *Writer) keysIn(index *catalog.Index, batch *types.Batch) (_ *indexer, err error) {
	x := w.indexers[slices.IndexFunc(w.indexers, func(x *indexer) bool { return x.index.OID == index.OID })]
	noIDs := make([]int64, batch.Rows[len(batch.Rows)-1]+1)
	x.edits, err = x.appendEdits(x.edits[:0], x.pick(batch.Columns), batch.Rows, noIDs)
	x.edits = slices.DeleteFunc(x.edits, func(e edit) bool { return !e.addsUniqueKey() })
	sortEdits(x.edits)
	return x, err
}

func (x *indexer) findHolders(existing storage.Reader, holders []int64) error {
	if len(x.edits) == 0 {
		return nil
	}
	it := existing.Iter(entrySpace(x.index.Storage), x.edits[0].Key, storage.PrefixEnd(x.edits[len(x.edits)-1].Key))
	it.First()
	for _, e := range x.edits {
		if it.Find(e.Key) {
			value, err := it.Value()
			if err != nil {
				return errors.Join(err, it.Close())
			}
			holders[e.slot] = entryRowID(e.Key, value)
		}
	}
	return it.Close()
}
