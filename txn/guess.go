package txn

import (
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/txn/chunk"
)

// guesser finds rows by a unique number without its index. Keys from a sequence
// mostly lie a fixed distance from their rows' ids, and a cached row that has the
// key is the only one. That takes a tenth of the time of a lookup.
type guesser struct {
	table      *catalog.Table
	column     catalog.ColumnNumber
	descending bool
	offset     int64 // of the last row's id from its key
	// trusted says that the row before that had the same offset.
	trusted bool
}

// Guess lets the scan guess rows, if the index allows it. It then has the reader,
// unless that is nil, cache the key with its other columns.
func (s *IndexScan) Guess(table *catalog.Table, index *catalog.Index, reader *Reader) {
	key := index.Keys[0]
	if !index.Unique || len(index.Keys) > 1 || index.Predicate != nil || key.Column() == 0 || !types.HasIntKey(key.Expr.Type) {
		return
	}
	if s.guesser = (&guesser{table: table, column: key.Column(), descending: key.Descending}); reader != nil {
		reader.store(table.Column(key.Column()))
	}
}

func (g *guesser) learn(key []byte, id int64) {
	if g == nil {
		return
	}
	if value, _ := types.CutIntSortKey(key, g.descending); !value.Null {
		g.trusted, g.offset = id-value.Int == g.offset, id-value.Int
	}
}

// find returns the row of an entry's key, or false if only the index can tell.
func (g *guesser) find(view *View, key []byte) (id int64, sure bool) {
	if g == nil || !g.trusted || view.writes.table(g.table.Storage) != noWrites {
		return 0, false
	}
	value, _ := types.CutIntSortKey(key, g.descending)
	state, commit := view.version.table(g.table.Storage), view.version.number
	if id = value.Int + g.offset; value.Null || id <= 0 || id >= state.end || int(g.column) > state.width {
		return 0, false
	}
	number, slot := chunk.Locate(id)
	cached := state.heap.chunks.Chunk(number).State()
	present, keys := cached.Column(chunk.Presence.Number, commit), cached.Column(g.column, commit)
	return id, present != nil && keys != nil && cached.Patch(slot, commit) == nil && present.Marked.Has(slot) && keys.Values.Get(slot) == value
}
