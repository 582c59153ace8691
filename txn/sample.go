package txn

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/txn/chunk"
	"dowse/txn/row"
)

// sample is a uniform choice of a table's rows, at most one batch of them. It is
// drawn again once a tenth of the table has changed.
type sample struct {
	tally // of the table when it was drawn
	ids   []int64
	picks []row.Row

	mu      sync.Mutex // guards columns
	columns map[catalog.ColumnNumber]*sampleColumn
}

type sampleColumn struct {
	definition *catalog.Column
	values     *types.Column
	statistics func() Statistics
}

// Statistics describes a column's values, by estimate.
type Statistics struct {
	Distinct     float64 // how many values besides NULL
	NullFraction float64
}

func isStale(then, now tally) bool {
	changes := now.changes - then.changes
	return 10*max(changes, -changes) > then.rows
}

// Sample returns chosen columns of a uniform sample of a table's rows: all of a
// small table's. It may be a little out of date, so it serves only estimates.
// The columns are shared and read-only.
func (v *View) Sample(table *catalog.Table, columns []catalog.ColumnNumber) (*types.Batch, error) {
	s, err := v.sampleOf(table)
	if err != nil {
		return nil, err
	}
	batch := &types.Batch{Columns: make([]*types.Column, len(columns)), Rows: types.FirstRows(len(s.ids))}
	for i, number := range columns {
		column, err := s.column(v, table, number)
		if err != nil {
			return nil, err
		}
		batch.Columns[i] = column.values
	}
	return batch, nil
}

// Statistics estimates a column's statistics from the sample.
func (v *View) Statistics(table *catalog.Table, number catalog.ColumnNumber) (Statistics, error) {
	s, err := v.sampleOf(table)
	if err != nil {
		return Statistics{}, err
	}
	column, err := s.column(v, table, number)
	if err != nil {
		return Statistics{}, err
	}
	return column.statistics(), nil
}

// sampleOf returns the sample that all share, or one of the transaction's own if
// it has written much of the table.
func (v *View) sampleOf(table *catalog.Table) (s *sample, err error) {
	committed, now := v.version.table(table.Storage), v.tally(table)
	if committed == noTable && v.tx == nil {
		return &sample{}, nil
	}
	if committed != noTable && !isStale(committed.tally, now) {
		if s = committed.heap.sample.Load(); s == nil || isStale(s.tally, committed.tally) {
			if s, err = (&View{version: v.version}).drawSample(table); err == nil {
				committed.heap.sample.Store(s)
			}
		}
		return s, err
	}
	if s = v.tx.samples[table.Storage]; s == nil || isStale(s.tally, now) {
		if s, err = v.drawSample(table); err == nil {
			if v.tx.samples == nil {
				v.tx.samples = map[catalog.StorageID]*sample{}
			}
			v.tx.samples[table.Storage] = s
		}
	}
	return s, err
}

// drawSample picks every row id with the same chance, by skipping a random
// distance between picks. The seed is fixed, so equal tables get equal plans.
func (v *View) drawSample(table *catalog.Table) (*sample, error) {
	of := v.tally(table)
	s := &sample{tally: of}
	random := rand.New(rand.NewPCG(1, 2))
	skip := func() int64 { return 0 }
	if of.rows > types.BatchSize {
		// Aim below a full batch, so that chance does not cut off the table's end.
		chance := 0.9 * types.BatchSize / float64(of.rows)
		skip = func() int64 { return int64(random.ExpFloat64() / -math.Log1p(-chance)) }
	}
	var arena row.Arena
	next := skip()
	it := v.source().Iter(rowSpace(table.Storage), rowKey(v.pastDeleted(table, next)), nil)
	for it.First(); len(s.ids) < types.BatchSize && it.Advance(rowKey(v.pastDeleted(table, next))); {
		id := rowIDOf(it.Key())
		if id > next {
			next = id + skip() // the pick fell in a gap
			continue
		}
		value, err := it.Value()
		if err != nil {
			return nil, errors.Join(err, it.Close())
		}
		s.ids, s.picks, next = append(s.ids, id), append(s.picks, arena.Copy(value)), id+1+skip()
	}
	return s, it.Close()
}

// pastDeleted returns the least id, from one on, that the cache does not know to lack
// a row. The store would step over each deleted row on the way there.
func (v *View) pastDeleted(table *catalog.Table, id int64) int64 {
	state := v.version.table(table.Storage)
	for id < state.end && v.writes.table(table.Storage) == noWrites {
		number, slot := chunk.Locate(id)
		rows, known := state.heap.chunks.Chunk(number).State().Rows(v.version.number)
		if !known {
			break
		}
		if i, _ := slices.BinarySearch(rows, slot); i < len(rows) {
			return number*chunk.Size + int64(rows[i])
		}
		id = (number + 1) * chunk.Size
	}
	return id
}

func (s *sample) column(v *View, table *catalog.Table, number catalog.ColumnNumber) (*sampleColumn, error) {
	var definition *catalog.Column
	if number != bound.RowID {
		definition = table.Column(number)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if column := s.columns[number]; column != nil && column.definition == definition {
		return column, nil
	}
	values, large := &types.Column{Type: types.Int8, Ints: s.ids}, false
	if definition != nil {
		values = types.NewColumn(definition.Type)
		for i, encoded := range s.picks {
			field := encoded.Field(int(number - 1))
			value := field.Value(definition.Missing)
			if field.IsLarge() {
				data, found, err := v.source().Get(nil, valueSpace(table.Storage, number), rowKey(s.ids[i]))
				if err != nil {
					return nil, err
				}
				value, large = types.Value{Str: types.Freeze(data), Null: !found}, true
			}
			values.Append(value)
		}
	}
	column := &sampleColumn{definition, values, sync.OnceValue(func() Statistics { return describe(values, s.rows) })}
	if large && values.Bytes(types.FirstRows(len(s.ids))) > maxLargeBytes {
		return column, nil // too much to keep outside the budget
	}
	if s.columns == nil {
		s.columns = map[catalog.ColumnNumber]*sampleColumn{}
	}
	s.columns[number] = column
	return column, nil
}

// describe uses the Duj1 estimator of distinct values (Haas and Stokes, 1998).
func describe(values *types.Column, tableRows int64) Statistics {
	counts := map[types.Value]int{}
	for _, slot := range types.FirstRows(values.Len()) {
		counts[values.Get(slot)]++
	}
	nulls := counts[types.Null]
	delete(counts, types.Null)
	if len(counts) == 0 {
		return Statistics{NullFraction: float64(min(nulls, 1))}
	}
	once := 0.0
	for _, count := range counts {
		if count == 1 {
			once++
		}
	}
	nullFraction := float64(nulls) / float64(values.Len())
	seen, total := float64(values.Len()-nulls), float64(tableRows)*(1-nullFraction)
	return Statistics{Distinct: seen * float64(len(counts)) / (seen - once + once*seen/total), NullFraction: nullFraction}
}
