package txn

import (
	"cmp"
	"slices"
	"sync"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/storage"
)

// committer puts commits in order. Each is applied to the store under a lock,
// waits for the log's sync outside it, where one sync serves all who wait, and
// is published only then.
type committer struct {
	applying sync.Mutex     // guards last, and keeps the steps in order
	last     *version       // the newest that is applied; nil before the first
	syncing  sync.WaitGroup // counts the commits that are applied but not published

	publishing  sync.Mutex // guards unpublished
	unpublished []*commit  // in order
}

// commit is the step from one version to the next. A transaction holds its locks
// until it is published, so no two unpublished commits touch the same row.
type commit struct {
	db         *DB
	batch      *storage.Batch
	prev, next *version

	dropped map[catalog.StorageID]bool
	patches []chunkPatches

	changedIndexes []catalog.StorageID
}

// install runs a step that belongs to no transaction.
func (db *DB) install(step func(*commit) error) error { return db.submit(step, true) }

// submit returns when a step is durable and published, or has failed. A step that
// reads rows or changes the catalog runs alone: after all earlier commits are
// published, and before any later one starts.
func (db *DB) submit(step func(*commit) error, alone bool) error {
	q := &db.committer
	q.applying.Lock()
	if alone {
		defer q.applying.Unlock()
		q.syncing.Wait()
	}
	c, err := db.apply(step)
	if !alone {
		q.applying.Unlock()
	}
	if err != nil {
		return err
	}
	defer q.syncing.Done()
	c.batch.AwaitSync()
	q.publishThrough(c.next.number)
	return nil
}

func (db *DB) apply(step func(*commit) error) (*commit, error) {
	q := &db.committer
	prev := cmp.Or(q.last, db.newest.Load())
	next := &version{number: prev.number + 1, catalog: prev.catalog, tables: prev.tables.Clone(), indexes: prev.indexes}
	c := &commit{db: db, batch: db.store.NewBatch(), prev: prev, next: next}
	// A panic must not leave the lock held.
	if err := sqlerr.Guard(func() error { return step(c) }); err != nil {
		c.batch.Discard()
		return nil, err
	}
	c.batch.Set(stateSpace(storage.System), countersKey,
		encodeNumbers(int64(next.number), int64(db.lastOID.Load()), int64(db.lastStorage.Load())))
	if err := c.batch.Apply(); err != nil {
		return nil, err
	}
	q.last, next.snapshot = next, db.store.Snapshot()
	c.retainSegments()
	q.syncing.Add(1)
	q.publishing.Lock()
	defer q.publishing.Unlock()
	q.unpublished = append(q.unpublished, c)
	return c, nil
}

// publishThrough publishes a durable commit and those before it, unless a later
// one has done so.
func (q *committer) publishThrough(number uint64) {
	q.publishing.Lock()
	defer q.publishing.Unlock()
	for len(q.unpublished) > 0 && q.unpublished[0].next.number <= number {
		q.unpublished[0].publish()
		q.unpublished = slices.Delete(q.unpublished, 0, 1)
	}
}

// before returns a view of the version that the commit starts from. Like the
// one from after, it is valid during the commit and needs no release.
func (c *commit) before() *View { return &View{db: c.db, version: c.prev, catalog: c.prev.catalog} }

// after returns a view of that version with one transaction's writes.
func (c *commit) after(tx *Tx) *View {
	return &View{db: c.db, tx: tx, version: c.prev, writes: tx.writes, catalog: c.next.catalog}
}

// add puts a transaction's writes in the batch and in the next version.
func (c *commit) add(tx *Tx) error {
	if c.searchIsStale(tx) {
		return nil
	}
	draft := tx.writes.draft
	if len(tx.writes.changes) > 0 {
		if err := c.addChanges(tx); err != nil {
			return err
		}
		draft = draft.Without(func(owner uint64) bool { return c.dropped[catalog.StorageID(owner)] })
	}
	c.batch.Add(draft)
	for _, writes := range tx.writes.tables {
		id := writes.table.Storage
		if c.dropped[id] {
			continue
		}
		state := new(*c.next.table(id))
		state.tally = state.plus(writes.tally)
		c.next.tables.ReplaceOrInsert(tableEntry{id, state})
		c.batch.Set(stateSpace(id), tallyKey, encodeNumbers(state.rows, state.end))
		state.heap.deadRows.Add(writes.changes - max(writes.rows, 0))
		c.db.chunks.Cover(&state.heap.chunks, state.end)
		if err := c.collectPatches(&state.heap.chunks, writes.journal, draft.Iter(rowSpace(id), nil, nil)); err != nil {
			return err
		}
	}
	return c.addSearch(tx)
}

// publish makes a durable commit visible.
func (c *commit) publish() {
	for _, p := range c.patches {
		p.commit(c.next.number)
	}
	c.db.newest.Store(c.next.retain())
	c.wakeKeepers()
	for id := range c.dropped {
		c.db.sequences.Delete(id)
		if state := c.prev.table(id); state != noTable {
			c.db.chunks.Drop(&state.heap.chunks)
		}
	}
	c.prev.release()
}
