package txn

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"dowse/search"
	"dowse/sql/catalog"
)

// indexStates is the search indexes of one version.
type indexStates struct {
	states map[catalog.StorageID]*search.State
	pin    *segmentPin
}

// segmentPin retains segments for a run of versions that all have the same
// ones, so that an ordinary commit counts one reference, not one per segment.
type segmentPin struct {
	versions atomic.Int64
	states   []*search.State
}

func (s *indexStates) release() {
	if s.pin != nil && s.pin.versions.Add(-1) == 0 {
		for _, state := range s.pin.states {
			state.Release()
		}
	}
}

// preparedIndexes is the search indexes that a commit is ready to change.
type preparedIndexes struct {
	catalog *catalog.Catalog // that they were listed from
	indexes []*catalog.Index
	// stale says that the committer found others, and left the transaction out.
	stale bool
	done  bool
}

// searchIndexes lists the search indexes that the transaction creates or whose
// tables it writes.
func (tx *Tx) searchIndexes(c *catalog.Catalog) (indexes []*catalog.Index) {
	add := func(index *catalog.Index) {
		if index != nil && search.IsIndex(index) && !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	for _, writes := range tx.writes.tables {
		for _, index := range c.Indexes(writes.table.OID) {
			add(index)
		}
	}
	for _, change := range tx.writes.changes {
		add(catalog.Get[*catalog.Index](c, change.OID))
	}
	return indexes
}

// prepareSearch analyses the transaction's rows and builds and stores its
// segments, so that the committer has only to append and to set bits.
func (tx *Tx) prepareSearch(ctx context.Context) error {
	objects := tx.Catalog()
	tx.indexed = preparedIndexes{catalog: objects, indexes: tx.searchIndexes(objects)}
	for _, index := range tx.indexed.indexes {
		if err := tx.db.awaitFlush(ctx, index.Storage); err != nil {
			return err
		}
		if err := tx.prepareIndex(ctx, index); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) prepareIndex(ctx context.Context, index *catalog.Index) error {
	view := tx.Latest()
	defer view.Release()
	if now := catalog.Get[*catalog.Index](view.catalog, index.OID); now == nil || now.Storage != index.Storage {
		return nil // the committer will find the list stale
	}
	state := view.version.indexes.states[index.Storage]
	if state == nil && tx.drafts[index.Storage] == nil {
		if err := tx.buildSearchIndex(ctx, index); err != nil {
			return err
		}
		return tx.prepareIndex(ctx, index)
	}
	table := catalog.Get[*catalog.Table](view.catalog, index.Table)
	d, err := view.draft(ctx, index, table)
	if err != nil {
		return err
	}
	// The replaced rows are locked, so they are the same in every version to come.
	committed := &View{db: tx.db, version: view.version, catalog: view.catalog}
	return d.Prepare(ctx, TableRows{committed, table}, int(committed.RowCount(table)))
}

// searchIsStale reports whether an index has been created, rebuilt or dropped
// since the transaction prepared, and notes it for the transaction to see.
func (c *commit) searchIsStale(tx *Tx) bool {
	if objects := tx.catalogOver(c.prev.catalog); objects != tx.indexed.catalog {
		tx.indexed.stale = !slices.EqualFunc(tx.searchIndexes(objects), tx.indexed.indexes,
			func(a, b *catalog.Index) bool { return a.Storage == b.Storage })
	}
	return tx.indexed.stale
}

// addSearch applies a transaction's drafts to the version under construction.
func (c *commit) addSearch(tx *Tx) error {
	for _, writes := range tx.writes.tables {
		if h := c.prev.table(writes.table.Storage).heap; h != nil {
			h.tellWatches(c.next.number, writes.journal)
		}
	}
	for id := range c.dropped {
		if c.next.indexes.states[id] != nil {
			c.setIndex(id, nil, true)
		}
	}
	for _, index := range tx.indexed.indexes {
		state, d := c.next.indexes.states[index.Storage], tx.drafts[index.Storage]
		if d.creates {
			// DDL commits alone, so this takes in the very last of the others' writes.
			ctx, view := c.db.upkeep.ctx, c.after(tx)
			table := catalog.Get[*catalog.Table](view.catalog, index.Table)
			if _, err := view.draft(ctx, index, table); err != nil {
				return err
			}
			if err := d.Prepare(ctx, TableRows{view, table}, 0); err != nil {
				return err
			}
			state = d.Index().Empty()
		}
		if !d.Empty() {
			c.setIndex(index.Storage, state.Apply(d.Draft, c.batch), d.HasSegments())
		}
	}
	return nil
}

// setIndex replaces an index's state, or with nil removes it.
func (c *commit) setIndex(id catalog.StorageID, state *search.State, segmentsChanged bool) {
	next := &c.next.indexes
	if len(c.changedIndexes) == 0 {
		next.states = make(map[catalog.StorageID]*search.State, len(next.states)+1)
		maps.Copy(next.states, c.prev.indexes.states)
	}
	if next.states[id] = state; state == nil {
		delete(next.states, id)
	}
	if !slices.Contains(c.changedIndexes, id) {
		c.changedIndexes = append(c.changedIndexes, id)
	}
	if segmentsChanged {
		next.pin = nil
	}
}

// retainSegments makes the next version hold its segments.
func (c *commit) retainSegments() {
	next := &c.next.indexes
	if next.pin == nil {
		next.pin = &segmentPin{states: slices.Collect(maps.Values(next.states))}
		for _, state := range next.pin.states {
			state.Retain()
		}
	}
	next.pin.versions.Add(1)
}

// deleteFiles removes segments that were stored ahead of a commit that did not
// happen. What a failure leaves behind goes at the next start.
func (db *DB) deleteFiles(id catalog.StorageID, files []uint64) {
	if len(files) == 0 {
		return
	}
	batch := db.store.NewBatch()
	for _, file := range files {
		batch.DeleteFile(uint64(id), file)
	}
	if err := batch.Commit(); err != nil {
		slog.Warn("could not delete unused segments", "error", err)
	}
}
