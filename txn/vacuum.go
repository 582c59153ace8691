package txn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// Vacuum flushes and merges a table's search indexes. If a tenth of its rows have
// been deleted or updated, it also frees their space now, which Pebble otherwise
// does in its own time.
func (tx *Tx) Vacuum(ctx context.Context, table *catalog.Table) error {
	if err := tx.vacuumSearch(ctx, table); err != nil {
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

// vacuumSearch returns when each of a table's search indexes has flushed what
// was committed before the call, and merged it into one segment with no deletes.
func (tx *Tx) vacuumSearch(ctx context.Context, table *catalog.Table) error {
	for _, index := range tx.Catalog().Indexes(table.OID) {
		tx.db.upkeep.mu.Lock()
		k := tx.db.upkeep.keepers[index.Storage]
		tx.db.upkeep.mu.Unlock()
		if k == nil {
			continue
		}
		if err := k.vacuum(ctx); err != nil && !errors.Is(err, errIndexDropped) {
			return err
		}
	}
	return nil
}

func (k *keeper) vacuum(ctx context.Context) error {
	mu := &k.db.upkeep.mu
	mu.Lock()
	k.vacuums++
	err := k.flushNow(ctx, search.Thorough)
	if err == nil {
		err = k.await(ctx, func() bool { return len(k.running) == 0 && !k.flushing })
	}
	var m *search.Merge
	var view *View
	if err == nil {
		m, view = k.planMerge(search.Thorough)
	}
	k.vacuums--
	k.wake(search.Busy)
	mu.Unlock()
	if m != nil {
		err = sqlerr.Guard(func() error { return k.run(ctx, m, view) })
		k.end(func() {})
	}
	return err
}

// flushNow flushes the index if it needs that much effort. The flush is short, and the one
// that writers would be waiting for anyway. The lock is held on entry and on return.
func (k *keeper) flushNow(ctx context.Context, effort search.Effort) error {
	err := k.await(ctx, func() bool { return !k.flushing })
	if state := k.state(); err == nil && state != nil && state.NeedsFlush(effort) {
		k.flushing = true
		k.db.upkeep.mu.Unlock()
		err = sqlerr.Guard(func() error { return k.flush(ctx, search.Busy) })
		k.end(func() { k.flushing = false })
		k.db.upkeep.mu.Lock()
	}
	return err
}

// closingPatience bounds the work that a clean stop does to spare the next start.
const closingPatience = 3 * time.Second

// shortenLogs flushes what the next start would have to replay. It may fail: the logs hold it all.
func (db *DB) shortenLogs() {
	ctx, cancel := context.WithTimeout(context.Background(), closingPatience)
	defer cancel()
	db.upkeep.mu.Lock()
	for _, k := range slices.Collect(maps.Values(db.upkeep.keepers)) {
		k.vacuums++
		_ = k.flushNow(ctx, search.Idle)
	}
	db.upkeep.mu.Unlock()
	db.store.Flush(ctx)
}
