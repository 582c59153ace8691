package txn

import (
	"bytes"
	"errors"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
)

// Holders returns, by slot, the id of the row that has each row's key in a unique
// index, or 0. Like TryInsert it sees all commits, and locks nothing. It returns
// nil if that would mean waiting for another transaction.
func (w *Writer) Holders(batch *types.Batch, index *catalog.Index) (_ []int64, err error) {
	x := w.indexers[slices.IndexFunc(w.indexers, func(x *indexer) bool { return x.index.OID == index.OID })]
	holders := make([]int64, batch.Rows[len(batch.Rows)-1]+1)
	if x.edits, err = x.appendEdits(x.edits[:0], x.pick(batch.Columns), batch.Rows, holders); err != nil || len(x.edits) == 0 {
		return holders, err
	}
	sortEdits(x.edits)
	newest, err := w.acquireUnclaimed(x)
	if newest == nil {
		return nil, err
	}
	defer newest.release()
	existing := storage.Reader{Snapshot: newest.snapshot, Draft: w.tx.writes.pending()}
	it := existing.Iter(entrySpace(index.Storage), x.edits[0].Key, storage.PrefixEnd(x.edits[len(x.edits)-1].Key))
	it.First()
	for _, e := range x.edits {
		if e.addsUniqueKey() && it.Advance(e.Key) && bytes.Equal(it.Key(), e.Key) {
			value, err := it.Value()
			if err != nil {
				return nil, errors.Join(err, it.Close())
			}
			holders[e.slot] = entryRowID(e.Key, value)
		}
	}
	return holders, it.Close()
}

// acquireUnclaimed pins the newest version, unless another transaction has a claim on a key that x adds.
func (w *Writer) acquireUnclaimed(x *indexer) (*version, error) {
	w.heap.mu.Lock()
	defer w.heap.mu.Unlock()
	if rival, err := w.tx.rivalFor(w.heap, x); rival != nil || err != nil {
		return nil, err
	}
	return w.tx.db.acquire(), nil
}
