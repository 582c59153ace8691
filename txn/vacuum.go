package txn

import (
	"context"

	"dowse/sql/catalog"
)

// Vacuum flushes and merges a table's search indexes. If a tenth of its rows have
// been deleted or updated, it also frees their space now, which Pebble otherwise
// does in its own time.
func (tx *Tx) Vacuum(ctx context.Context, table *catalog.Table) error {
	if err := tx.VacuumSearch(ctx, table); err != nil {
		return err
	}
	state := tx.db.newest.Load().table(table.Storage)
	if state == noTable || 10*state.heap.deadRows.Load() <= state.rows {
		return nil
	}
	state.heap.deadRows.Store(0)
	for _, id := range append(btreeStorages(tx.Catalog(), table), table.Storage) {
		if err := tx.db.store.Compact(ctx, uint64(id)); err != nil {
			return err
		}
	}
	return nil
}
