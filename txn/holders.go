package txn

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

// Holders returns, by slot, the id of a row in the view that has that slot's key in
// one of the unique indexes, or else 0. It locks nothing, so it is only a forecast
// of what TryInsert will find.
func (w *Writer) Holders(view *View, batch *types.Batch, unique []*catalog.Index) ([]int64, error) {
	holders := make([]int64, batch.Rows[len(batch.Rows)-1]+1)
	for _, x := range w.indexers {
		if !slices.ContainsFunc(unique, func(index *catalog.Index) bool { return index.OID == x.index.OID }) {
			continue
		}
		edits, err := x.appendEdits(nil, x.pick(batch.Columns), batch.Rows, holders)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.DeleteFunc(edits, func(e edit) bool { return !e.addsUniqueKey() }) {
			held, _, err := view.source().Get(nil, entrySpace(x.index.Storage), e.Key)
			if err != nil {
				return nil, err
			}
			if len(held) > 0 {
				holders[e.slot] = entryRowID(e.Key, held)
			}
		}
	}
	return holders, nil
}
