// Package txn is the transactional store: tables, indexes and the catalog,
// read through immutable versions and changed by one committer.
//
// A statement reads a View: one version, and its transaction's writes as they
// were when it began. Reading takes no lock. A transaction keeps its writes to
// itself, and locks rows and waits for other writers as Postgres does. A commit
// is durable before anyone can see it.
//
// Start with Tx in tx.go, then Reader in reader.go, Writer in writer.go and the
// committer in commit.go.
package txn

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"dowse/internal/lock"
	"dowse/memory"
	"dowse/search/valueindex"
	"dowse/sql/catalog"
	"dowse/storage"
	"dowse/txn/chunk"
)

// defaultBudget is the memory budget when Options has none.
const defaultBudget = 1 << 30

// Options says where a database is and what it may use.
type Options struct {
	// Dir is the data folder. With neither Dir nor FS the database is in memory.
	Dir    string
	FS     storage.FS
	Budget *memory.Budget
	// FlushRows, if set, is the size at which search indexes make segments.
	FlushRows int
}

// DB is an open data folder. It is safe for concurrent use.
type DB struct {
	store  *storage.Store
	budget *memory.Budget
	chunks *chunk.Cache
	values *valueindex.Cache
	locks  lock.Manager

	newest    atomic.Pointer[version]
	committer committer
	upkeep    upkeep
	// loads counts the chunks that are loading in the background. warming is held for one that lookups asked for.
	loads   sync.WaitGroup
	warming sync.Mutex

	// The last OID and storage id given out.
	lastOID     atomic.Uint32
	lastStorage atomic.Uint64

	sequences sync.Map // of catalog.StorageID to *sequence
}

// Open opens a database, creating it if need be, with every commit that was
// acknowledged before it was last closed or killed. A new one has no objects.
func Open(o Options) (*DB, error) {
	if o.Budget == nil {
		o.Budget = memory.NewBudget(defaultBudget)
	}
	if err := o.Budget.Pin(storeShare(o.Budget)); err != nil {
		return nil, err
	}
	store, err := storage.Open(storage.Options{Dir: o.Dir, FS: o.FS, CacheBytes: storeShare(o.Budget)})
	if err != nil {
		o.Budget.Unpin(storeShare(o.Budget))
		return nil, err
	}
	db := &DB{store: store, budget: o.Budget, chunks: chunk.NewCache(o.Budget), values: valueindex.NewCache(o.Budget)}
	db.startUpkeep(o.FlushRows)
	if err := db.recover(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.startCaching()
	return db, nil
}

// storeShare is the part of the budget that is set aside for Pebble.
func storeShare(budget *memory.Budget) int64 { return budget.Limit() / 8 }

// Budget returns the memory budget that the database draws on.
func (db *DB) Budget() *memory.Budget { return db.budget }

// Close closes the database. End every transaction and release every view first.
func (db *DB) Close() error {
	db.shortenLogs()
	db.stopUpkeep()
	db.loads.Wait()
	db.values.Shrink(math.MaxInt64)
	err := db.saveSequences()
	if last := db.newest.Load(); last != nil {
		last.tables.Ascend(func(t tableEntry) bool {
			db.chunks.Drop(&t.state.heap.chunks)
			return true
		})
		last.release()
	}
	db.budget.Unpin(storeShare(db.budget))
	return errors.Join(err, db.store.Close())
}

// Size returns about how many bytes the committed contents of a storage take on disk.
func (db *DB) Size(id catalog.StorageID) (int64, error) { return db.store.Size(uint64(id)) }
