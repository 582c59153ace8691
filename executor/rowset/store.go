package rowset

import (
	"math"

	"dowse/memory"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Store keeps whole rows, numbered from 0 in the order that they came.
type Store struct {
	Columns []*types.Column
	account *memory.Account
	rows    int
}

// NewStore returns an empty store for columns of the given types.
func NewStore(columnTypes []*types.Type, account *memory.Account) *Store {
	return &Store{Columns: types.NewBatch(columnTypes).Columns, account: account}
}

// Len returns the number of rows.
func (s *Store) Len() int { return s.rows }

// Reset empties the store, and lets go of a large one's memory.
func (s *Store) Reset() {
	for _, column := range s.Columns {
		if s.rows > types.BatchSize {
			*column = types.Column{Type: column.Type}
		}
		clear(column.Strings)
		column.Resize(0)
	}
	s.rows = 0
}

// slotSize is about what a value takes in its column's slice.
const slotSize = 12

// Append adds the given rows of columns.
func (s *Store) Append(columns []*types.Column, rows []int32) error {
	if s.rows+len(rows) > math.MaxInt32 {
		return sqlerr.New(sqlerr.OutOfMemory, "a step of the statement holds more than %d rows", math.MaxInt32)
	}
	var size int64
	for _, column := range columns {
		size += column.Bytes(rows) + (growthFactor-1)*slotSize*int64(len(rows))
	}
	if err := s.account.Grow(size); err != nil {
		return err
	}
	for i, column := range s.Columns {
		column.AppendRows(columns[i], rows)
	}
	s.rows += len(rows)
	return nil
}

// Reader yields a store's rows as batches, without copying them.
type Reader struct {
	next  int
	batch types.Batch
}

// Rewind starts again from the first row.
func (r *Reader) Rewind() { r.next = 0 }

// Next returns the next rows of the store, or nil if there are none yet.
func (r *Reader) Next(s *Store) *types.Batch {
	n := min(s.rows-r.next, types.BatchSize)
	if n == 0 {
		return nil
	}
	for len(r.batch.Columns) < len(s.Columns) {
		r.batch.Columns = append(r.batch.Columns, new(types.Column))
	}
	for i, column := range s.Columns {
		*r.batch.Columns[i] = types.Column{
			Type: column.Type, Ints: window(column.Ints, r.next, n), Floats: window(column.Floats, r.next, n),
			Strings: window(column.Strings, r.next, n), Nulls: window(column.Nulls, r.next, n),
		}
	}
	r.next += n
	r.batch.Rows = types.FirstRows(n)
	return &r.batch
}

// Offset returns the number of the first row of the batch last returned.
func (r *Reader) Offset() int { return r.next - len(r.batch.Rows) }

func window[T any](values []T, start, n int) []T {
	if len(values) == 0 {
		return nil
	}
	return values[start : start+n : start+n]
}

// Gather fills dst with the given rows of src, in that order.
func Gather(dst, src []*types.Column, rows []int32) {
	for i, column := range dst {
		column.Resize(0)
		column.AppendRows(src[i], rows)
	}
}
