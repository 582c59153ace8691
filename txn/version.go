package txn

import (
	"sync"
	"sync/atomic"

	"github.com/google/btree"

	"dowse/sql/catalog"
	"dowse/storage"
	"dowse/txn/chunk"
)

// version is the database after one commit. It is immutable once published.
type version struct {
	number   uint64
	snapshot *storage.Snapshot
	catalog  *catalog.Catalog
	tables   *btree.BTreeG[tableEntry] // only the committer clones it
	indexes  indexStates
	// refs counts its views, and the database itself while it is the newest.
	refs atomic.Int64
}

// tableState is what a version knows of one table's storage.
type tableState struct {
	heap  *heap
	width int // its columns, dropped ones included
	tally
}

// tally describes a table's rows, or what a transaction did to them.
type tally struct {
	rows    int64
	end     int64 // above every row id
	changes int64 // rows written or deleted, since the database was opened
}

func (t tally) plus(other tally) tally {
	return tally{t.rows + other.rows, max(t.end, other.end), t.changes + other.changes}
}

// heap is what all versions and writers of one table's storage share.
type heap struct {
	lastID atomic.Int64
	chunks chunk.Table
	// deadRows is about how many rows were replaced or deleted since the last Vacuum.
	deadRows atomic.Int64
	sample   atomic.Pointer[sample]

	mu sync.Mutex // guards the rest, and makes checking and claiming unique keys one step
	// claims holds the writes of each open transaction that changed a unique key.
	claims map[*Tx]storage.Draft
	// watches serve the search indexes that are being built on the table.
	watches []*watch
}

type tableEntry struct {
	storage catalog.StorageID
	state   *tableState
}

func newTableTree() *btree.BTreeG[tableEntry] {
	return btree.NewG(8, func(a, b tableEntry) bool { return a.storage < b.storage })
}

var noTable = &tableState{}

// table returns a table's state, which is empty if its storage is not committed.
func (v *version) table(id catalog.StorageID) *tableState {
	if entry, found := v.tables.Get(tableEntry{storage: id}); found {
		return entry.state
	}
	return noTable
}

// acquire pins the newest version.
func (db *DB) acquire() *version {
	for {
		// At zero it has just been replaced, and is being freed.
		v := db.newest.Load()
		if refs := v.refs.Load(); refs > 0 && v.refs.CompareAndSwap(refs, refs+1) {
			return v
		}
		if v.refs.Load() == 0 && db.newest.Load() == v {
			panic("txn: the database is closed")
		}
	}
}

// retain pins a version that the caller has pinned already.
func (v *version) retain() *version {
	v.refs.Add(1)
	return v
}

func (v *version) release() {
	if v.refs.Add(-1) == 0 {
		v.snapshot.Close()
		v.indexes.release()
	}
}
