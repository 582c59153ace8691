package txn

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

const (
	// idleDelay is the pause in commits after which an index is tidied.
	idleDelay = time.Second
	// retryDelay follows a failed flush, or a look for memory that found none.
	retryDelay = 5 * time.Second
	// mergeRetryDelay is longer, since a merge may fail after much work.
	mergeRetryDelay = time.Minute
	// maxMerges lets small segments merge while large ones do.
	maxMerges = 2
)

// upkeep flushes and merges the search indexes in the background. A goroutine
// exists only while it has a job.
type upkeep struct {
	config search.Config
	ctx    context.Context // ends when the database closes
	cancel context.CancelFunc
	jobs   sync.WaitGroup
	// rebuilt names the indexes that could not be loaded when the database was opened.
	rebuilt []string

	// mu guards the keepers and all that is in them. The committer takes it, so
	// nobody waits for the committer while holding it.
	mu      sync.Mutex
	keepers map[catalog.StorageID]*keeper
	// opened is set once all indexes are loaded. Filling caches would slow that.
	opened bool
}

// keeper looks after one index.
type keeper struct {
	db     *DB
	id     catalog.StorageID
	ctx    context.Context // ends when the index is dropped
	cancel context.CancelFunc
	timer  *time.Timer

	running           []*search.Merge // the flush's too
	merges            int
	flushing, caching bool
	vacuums           int // waiting for the running jobs to end, so none starts

	jobEnded chan struct{} // closed and replaced when one does
	failure  error         // of the last flush; none starts until the timer fires
	// mergeAfter is when to merge again after a failure. Flushes go on meanwhile.
	mergeAfter time.Time
}

func (db *DB) startUpkeep(flushRows int) {
	u := &db.upkeep
	u.config = search.Config{Store: db.store, Budget: db.budget, FlushRows: flushRows}
	u.ctx, u.cancel = context.WithCancel(context.Background())
	u.keepers = map[catalog.StorageID]*keeper{}
	db.budget.OnPressure(db.shrinkIndexes)
}

func (db *DB) startCaching() {
	db.upkeep.mu.Lock()
	defer db.upkeep.mu.Unlock()
	db.upkeep.opened = true
	for _, k := range db.upkeep.keepers {
		k.startCaching(k.state())
	}
}

func (db *DB) stopUpkeep() {
	u := &db.upkeep
	u.mu.Lock()
	u.cancel()
	for _, k := range u.keepers {
		k.timer.Stop()
	}
	u.mu.Unlock()
	u.jobs.Wait()
}

// shrinkIndexes gives up cached vectors. They are read again when there is room.
func (db *DB) shrinkIndexes(bytes int64) {
	db.upkeep.mu.Lock()
	defer db.upkeep.mu.Unlock()
	for _, k := range db.upkeep.keepers {
		if state := k.state(); state != nil && bytes > 0 {
			bytes -= state.Shrink(bytes)
			k.timer.Reset(retryDelay)
		}
	}
}

// wakeKeepers follows the publication of a commit.
func (c *commit) wakeKeepers() {
	if len(c.changedIndexes) == 0 {
		return
	}
	u := &c.db.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, id := range c.changedIndexes {
		k, state := u.keepers[id], c.next.indexes.states[id]
		if state == nil {
			k.cancel()
			k.timer.Stop()
			delete(u.keepers, id)
			continue
		}
		if k == nil {
			k = c.db.newKeeper(id)
			k.startCaching(state)
		}
		if k.failure == nil {
			k.timer.Reset(idleDelay)
			k.wake(search.Busy)
		}
	}
}

func (db *DB) newKeeper(id catalog.StorageID) *keeper {
	k := &keeper{db: db, id: id, jobEnded: make(chan struct{})}
	k.ctx, k.cancel = context.WithCancel(db.upkeep.ctx)
	k.timer = time.AfterFunc(idleDelay, func() {
		db.upkeep.mu.Lock()
		defer db.upkeep.mu.Unlock()
		k.failure = nil
		k.startCaching(k.state())
		k.wake(search.Idle)
	})
	db.upkeep.keepers[id] = k
	return k
}

// state returns the index's newest state, whose segments are not retained, or
// nil if it has been dropped or the database closed.
func (k *keeper) state() *search.State {
	if k.ctx.Err() != nil {
		return nil
	}
	return k.db.newest.Load().indexes.states[k.id]
}

// rowsIn returns the indexed table in a view that has the index.
func (k *keeper) rowsIn(view *View) TableRows {
	return TableRows{view, catalog.Get[*catalog.Table](view.catalog, view.version.indexes.states[k.id].Index().Table())}
}

// wake starts the jobs that the index needs. It runs on timers and in commits, which
// a panic in planning them must not end.
func (k *keeper) wake(effort search.Effort) {
	_ = sqlerr.Guard(func() error {
		k.startJobs(effort)
		return nil
	})
}

func (k *keeper) startJobs(effort search.Effort) {
	state := k.state()
	if state == nil || k.vacuums > 0 || k.failure != nil {
		return
	}
	if !k.flushing && state.NeedsFlush(effort) {
		k.flushing = true
		k.start(func() error { return k.flush(k.ctx, effort) }, func(err error) {
			if k.flushing, k.failure = false, err; err != nil && k.state() != nil {
				k.timer.Reset(retryDelay)
			}
		})
	} else if k.merges < maxMerges && time.Now().After(k.mergeAfter) {
		if m, view := k.planMerge(effort); m != nil {
			k.merges++
			k.start(func() error { return k.run(k.ctx, m, view) }, func(err error) {
				if k.merges--; err != nil {
					k.mergeAfter = time.Now().Add(mergeRetryDelay)
				}
			})
		}
	}
}

func (k *keeper) startCaching(state *search.State) {
	if state == nil || k.caching || !k.db.upkeep.opened || k.ctx.Err() != nil || !state.Uncached() {
		return
	}
	k.caching = true
	k.start(func() error {
		view := k.db.Snapshot()
		defer view.Release()
		if state := view.version.indexes.states[k.id]; state != nil {
			return state.Cache(k.ctx, k.rowsIn(view))
		}
		return nil
	}, func(error) {
		k.caching = false
		if state := k.state(); state != nil && state.Uncached() {
			k.timer.Reset(retryDelay)
		}
	})
}

// start runs a job, and then ended under the lock.
func (k *keeper) start(job func() error, ended func(error)) {
	k.db.upkeep.jobs.Go(func() {
		err := sqlerr.Guard(job)
		if err != nil && k.ctx.Err() == nil && !errors.Is(err, errIndexDropped) {
			slog.Error("could not flush or merge a search index", "error", err)
		}
		k.end(func() { ended(err) })
	})
}

func (k *keeper) end(ended func()) {
	k.db.upkeep.mu.Lock()
	defer k.db.upkeep.mu.Unlock()
	ended()
	close(k.jobEnded)
	k.jobEnded = make(chan struct{})
	k.wake(search.Busy)
}

// planMerge returns a merge, now listed as running, and the view that it reads.
func (k *keeper) planMerge(effort search.Effort) (*search.Merge, *View) {
	view := k.db.Snapshot()
	if state := view.version.indexes.states[k.id]; state != nil {
		if m := state.PlanMerge(effort, k.running); m != nil {
			k.running = append(k.running, m)
			return m, view
		}
	}
	view.Release()
	return nil, nil
}

var errIndexDropped = errors.New("the index has been dropped")

func (k *keeper) flush(ctx context.Context, effort search.Effort) error {
	var m *search.Merge
	var view *View
	err := k.db.install(func(c *commit) error {
		state := c.prev.indexes.states[k.id]
		if state == nil {
			return errIndexDropped
		}
		c.setIndex(k.id, state.Sealed(), false)
		k.db.upkeep.mu.Lock()
		defer k.db.upkeep.mu.Unlock()
		m, view = state.PlanFlush(effort, k.running), c.before()
		view.version.retain()
		k.running = append(k.running, m)
		return nil
	})
	if err == nil {
		return k.run(ctx, m, view)
	}
	if m != nil {
		k.forget(m, view)
	}
	return err
}

// run carries out and installs a merge that is listed as running.
func (k *keeper) run(ctx context.Context, m *search.Merge, view *View) (err error) {
	defer k.forget(m, view)
	if err = m.Run(ctx, k.rowsIn(view)); err == nil {
		if state := k.state(); state != nil {
			err = m.CatchUp(ctx, state)
		}
	}
	if err == nil {
		err = k.db.install(func(c *commit) error {
			state := c.prev.indexes.states[k.id]
			if state == nil {
				return errIndexDropped
			}
			state, err := state.Install(ctx, m, c.batch)
			if err == nil {
				c.setIndex(k.id, state, true)
			}
			return err
		})
	}
	if err != nil {
		k.db.deleteFiles(k.id, m.Files())
	}
	return err
}

func (k *keeper) forget(m *search.Merge, view *View) {
	m.Release()
	view.Release()
	k.db.upkeep.mu.Lock()
	defer k.db.upkeep.mu.Unlock()
	k.running = slices.DeleteFunc(k.running, func(other *search.Merge) bool { return other == m })
}

// await waits, with the lock held on entry and on return, until done holds.
func (k *keeper) await(ctx context.Context, done func() bool) error {
	for !done() {
		ended := k.jobEnded
		k.db.upkeep.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
		}
		k.db.upkeep.mu.Lock()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// awaitFlush holds a writer back while an index's buffers are far too long. If
// they cannot be flushed, as for want of memory, it returns the reason.
func (db *DB) awaitFlush(ctx context.Context, id catalog.StorageID) error {
	if state := db.newest.Load().indexes.states[id]; state == nil || !state.Stalled() {
		return nil
	}
	db.upkeep.mu.Lock()
	defer db.upkeep.mu.Unlock()
	k := db.upkeep.keepers[id]
	if k == nil {
		return nil
	}
	stalled := func() bool { return k.state() != nil && k.state().Stalled() }
	if err := k.await(ctx, func() bool { return !stalled() || k.failure != nil }); err != nil || !stalled() {
		return err
	}
	return k.failure
}
