package txn

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/storage"
	"dowse/txn/chunk"
)

// committer lets one goroutine at a time commit. Whoever finds it idle leads:
// it writes all that is queued in one synced batch, publishes the next version,
// and hands the lead to the first of those who queued meanwhile.
type committer struct {
	mu    sync.Mutex
	queue []*request // starts with the group being committed
}

type request struct {
	step  func(*commit) error
	alone bool // it shares its commit with no other

	wake chan struct{} // when it is done, or must lead
	done bool
	err  error
}

// commit is the step from one version to the next. The transactions in one hold
// their locks until it is published, so no two of them touch the same row.
type commit struct {
	db         *DB
	batch      *storage.Batch
	prev, next *version

	dropped map[catalog.StorageID]bool
	patches []chunkPatches

	changedIndexes []catalog.StorageID
}

// chunkPatches is what a transaction did to one chunk. It has no patches when
// there were too many to keep.
type chunkPatches struct {
	chunk   *chunk.Chunk
	patches []chunk.Patch
}

// install runs a step that belongs to no transaction, in a commit of its own.
func (db *DB) install(step func(*commit) error) error {
	return db.submit(&request{step: step, alone: true})
}

// submit returns when the request is durable and published, or has failed.
func (db *DB) submit(r *request) error {
	q := &db.committer
	q.mu.Lock()
	if q.queue = append(q.queue, r); len(q.queue) > 1 {
		r.wake = make(chan struct{})
		q.mu.Unlock()
		if <-r.wake; r.done {
			return r.err
		}
		q.mu.Lock()
	}
	size := 1
	for !r.alone && size < len(q.queue) && !q.queue[size].alone {
		size++
	}
	group := q.queue[:size]
	q.mu.Unlock()

	err := db.commitGroup(group)

	q.mu.Lock()
	defer q.mu.Unlock()
	for _, follower := range group[1:] {
		follower.done, follower.err = true, err
		close(follower.wake)
	}
	if q.queue = slices.Delete(q.queue, 0, size); len(q.queue) > 0 {
		close(q.queue[0].wake)
	}
	return err
}

func (db *DB) commitGroup(group []*request) error {
	prev := db.newest.Load()
	next := &version{number: prev.number + 1, catalog: prev.catalog, tables: prev.tables.Clone(), indexes: prev.indexes}
	c := &commit{db: db, batch: db.store.NewBatch(), prev: prev, next: next}
	for _, r := range group {
		if err := c.run(r); err != nil {
			c.batch.Discard()
			return err
		}
	}
	c.batch.Set(stateSpace(storage.System), countersKey,
		encodeNumbers(int64(next.number), int64(db.lastOID.Load()), int64(db.lastStorage.Load())))
	if err := c.batch.Commit(); err != nil {
		return err
	}
	c.publish()
	return nil
}

// run turns a step's panic into an error, or nobody would ever lead again.
func (c *commit) run(r *request) error {
	return sqlerr.Guard(func() error { return r.step(c) })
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
		if err := c.collectPatches(&state.heap.chunks, draft.Iter(rowSpace(id), nil, nil)); err != nil {
			return err
		}
	}
	return c.addSearch(tx)
}

// collectPatches notes, chunk by chunk, the rows that a transaction wrote.
func (c *commit) collectPatches(chunks *chunk.Table, rows *storage.Iterator) error {
	for ok := rows.First(); ok; {
		number, _ := chunk.Locate(rowIDOf(rows.Key()))
		end := (number + 1) * chunk.Size
		var patches []chunk.Patch
		for ; ok && rowIDOf(rows.Key()) < end && len(patches) <= chunk.MaxPatches; ok = rows.Next() {
			patch, err := patchAt(rows, bytes.Clone)
			if err != nil {
				return errors.Join(err, rows.Close())
			}
			patches = append(patches, patch)
		}
		if len(patches) > chunk.MaxPatches {
			patches, ok = nil, rows.SeekGE(rowKey(end))
		}
		c.patches = append(c.patches, chunkPatches{chunks.Chunk(number), patches})
	}
	return rows.Close()
}

// patchAt returns the write that an iterator over a draft's rows stands on.
func patchAt(rows *storage.Iterator, keep func([]byte) []byte) (patch chunk.Patch, err error) {
	_, patch.Slot = chunk.Locate(rowIDOf(rows.Key()))
	if !rows.Deleted() {
		var value []byte
		value, err = rows.Value()
		patch.Row = keep(value)
	}
	return patch, err
}

// publish makes a durable commit visible.
func (c *commit) publish() {
	c.next.snapshot = c.db.store.Snapshot()
	for _, p := range c.patches {
		p.chunk.Commit(c.next.number, p.patches)
	}
	c.retainSegments()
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
