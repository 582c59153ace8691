package txn

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

// covering reads columns out of a B-tree's entries, which spares fetching the rows.
type covering struct {
	keys   []catalog.IndexKey // the index's, up to the last that is read
	values []types.Column     // by key
	ids    types.Column
	batch  types.Batch
}

// Cover makes the scan read columns from the index's entries, and reports whether it
// can: each must be the row id or one of the leading keys that are whole numbers or times.
func (s *IndexScan) Cover(index *catalog.Index, columns []catalog.ColumnNumber) bool {
	readable := index.Keys
	if end := slices.IndexFunc(readable, func(key catalog.IndexKey) bool { return !types.HasIntKey(key.Expr.Type) }); end >= 0 {
		readable = readable[:end]
	}
	c := &covering{values: make([]types.Column, len(readable)), ids: types.Column{Type: types.Int8}}
	for i, key := range readable {
		c.values[i].Type = key.Expr.Type
	}
	for _, number := range columns {
		column := &c.ids
		if number != bound.RowID {
			place := slices.IndexFunc(readable, func(key catalog.IndexKey) bool { return key.Column() == number })
			if place < 0 {
				return false
			}
			column, c.keys = &c.values[place], readable[:max(len(c.keys), place+1)]
		}
		c.batch.Columns = append(c.batch.Columns, column)
	}
	s.covering = c
	return true
}

// Covered returns the columns given to Cover for the ids that Next last returned.
func (s *IndexScan) Covered() *types.Batch {
	c := s.covering
	c.ids.Ints, c.batch.Rows = s.ids, types.FirstRows(len(s.ids))
	return &c.batch
}

func (s *IndexScan) forgetEntries() {
	if s.ids = s.ids[:0]; s.covering != nil {
		for i := range s.covering.keys {
			s.covering.values[i].Resize(0)
		}
	}
}

func (s *IndexScan) addEntry(key []byte, id int64) {
	s.guesser.learn(key, id)
	if s.ids = append(s.ids, id); s.covering == nil {
		return
	}
	for i := range s.covering.keys {
		var v types.Value
		v, key = types.CutIntSortKey(key, s.covering.keys[i].Descending)
		s.covering.values[i].Append(v)
	}
}
