package txn

import (
	"slices"

	"dowse/search"
	"dowse/search/valueindex"
	"dowse/sql/catalog"
	"dowse/storage"
	"dowse/txn/chunk"
)

// View is what one statement reads: a version, and its transaction's writes as
// they were when the view was taken. It never changes, and may be read by
// several goroutines. Release it when done, and do not read it after its
// transaction has ended.
type View struct {
	db      *DB
	tx      *Tx // nil outside a transaction
	version *version
	writes  *writeSet // nil if there are none
	catalog *catalog.Catalog
	// searched retains what SearchIndex made of the transaction's drafts, which
	// move on when another view searches.
	searched map[catalog.StorageID]*search.State
}

// Snapshot returns a view of everything committed so far.
func (db *DB) Snapshot() *View {
	v := db.acquire()
	return &View{db: db, version: v, catalog: v.catalog}
}

// Release unpins the view's version. Calling it again does nothing. Values that
// were read stay valid.
func (v *View) Release() {
	for _, state := range v.searched {
		state.Release()
	}
	v.searched = nil
	if v.version != nil {
		v.version.release()
		v.version = nil
	}
}

// Catalog returns the objects, with the transaction's own changes. The pointer
// stays the same for as long as no object changes.
func (v *View) Catalog() *catalog.Catalog { return v.catalog }

func (v *View) source() storage.Reader {
	return storage.Reader{Snapshot: v.version.snapshot, Draft: v.writes.pending()}
}

func (v *View) tally(table *catalog.Table) tally {
	return v.version.table(table.Storage).plus(v.writes.table(table.Storage).tally)
}

// RowCount returns the exact number of a table's rows.
func (v *View) RowCount(table *catalog.Table) int64 { return v.tally(table).rows }

// EndID returns a number above all of a table's row ids, which start at 1.
func (v *View) EndID(table *catalog.Table) int64 { return v.tally(table).end }

// ChunkStamp identifies the rows whose ids start at number*chunk.Size: any two
// views that get the same stamp for a table's storage see the same rows there.
// There is none if the transaction or a later commit has changed them.
func (v *View) ChunkStamp(table *catalog.Table, number int64) (stamp uint64, ok bool) {
	state, first := v.version.table(table.Storage), number*chunk.Size
	if first >= state.end || v.wroteBetween(table, first, first+chunk.Size) {
		return 0, false
	}
	stamp = state.heap.chunks.Chunk(number).Changed()
	return stamp, stamp <= v.version.number
}

// wroteBetween reports whether own writes may touch the row ids [low, high).
func (v *View) wroteBetween(table *catalog.Table, low, high int64) bool {
	return v.writes != nil && v.writes.draft.Touches(rowSpace(table.Storage), rowKey(low), rowKey(high))
}

// wroteAmong reports whether own writes may touch any of the rows.
func (v *View) wroteAmong(table *catalog.Table, ids []int64) bool {
	return len(ids) > 0 && v.writes.table(table.Storage) != noWrites && v.wroteBetween(table, slices.Min(ids), slices.Max(ids)+1)
}

// ValueIndexes returns the cache that the searches' filters share. ChunkStamp
// says which of its chunks hold for the view.
func (v *View) ValueIndexes() *valueindex.Cache { return v.db.values }

// Stamp identifies a table's contents: two views with equal stamps see the same rows.
type Stamp struct {
	storage catalog.StorageID
	changes int64
	journal *operation
}

// Stamp returns the stamp of a table.
func (v *View) Stamp(table *catalog.Table) Stamp {
	return Stamp{table.Storage, v.version.table(table.Storage).changes, v.writes.table(table.Storage).journal}
}
