package rowset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"sync/atomic"

	"dowse/internal/hugepage"
	"dowse/internal/keysort"
	"dowse/memory"
	"dowse/sql/types"
)

// Direction is how one key sorts.
type Direction struct{ Descending, NullsFirst bool }

// Sorter orders rows by keys, and rows that tie by their arrival.
//
// Each row's keys are encoded once into bytes that sort the same way. With a
// limit it holds about twice that many rows, and most rows cost one comparison.
type Sorter struct {
	directions []Direction
	account    *memory.Account
	store      *Store
	entries    []keysort.Entry
	// tails holds what is past the first keysort.PrefixSize bytes of each row's key.
	tails []byte
	ends  []int // of each row's tail

	limit int    // negative for none
	worst []byte // the key of the limit'th row, once that many are known
	key   []byte
	kept  []int32
	order []int32
}

// NewSorter returns a sorter of rows with the given types, which has the
// account to itself.
func NewSorter(columnTypes []*types.Type, directions []Direction, account *memory.Account) *Sorter {
	return &Sorter{directions: directions, account: account, store: NewStore(columnTypes, account), limit: -1}
}

// Reset empties the sorter. From now on only the first limit rows matter, or
// all if limit is negative.
func (s *Sorter) Reset(limit int) {
	if len(s.entries) > types.BatchSize {
		s.entries, s.tails, s.ends, s.order = nil, nil, nil, nil
	}
	s.store.Reset()
	s.account.Clear()
	s.entries, s.tails, s.ends, s.worst, s.limit = s.entries[:0], s.tails[:0], s.ends[:0], s.worst[:0], limit
}

// Add takes the given rows of columns, with their keys.
func (s *Sorter) Add(ctx context.Context, columns, keys []*types.Column, rows []int32) error {
	s.kept = s.kept[:0]
	tails := len(s.tails)
	if s.limit < 0 || s.limit > types.BatchSize {
		s.entries, s.ends = hugepage.Grow(s.entries, len(rows)), hugepage.Grow(s.ends, len(rows))
	}
	for _, row := range rows {
		s.key = s.key[:0]
		for i, key := range keys {
			s.key = types.AppendSortKey(s.key, key.Type, key.Get(row), s.directions[i].Descending, s.directions[i].NullsFirst)
		}
		if len(s.worst) == 0 || bytes.Compare(s.key, s.worst) < 0 {
			s.kept = append(s.kept, row)
			s.addKey(s.key)
		}
	}
	if err := s.account.Grow(growthFactor * int64(len(s.tails)-tails+48*len(s.kept))); err != nil {
		return err
	}
	if err := s.store.Append(columns, s.kept); err != nil {
		return err
	}
	if s.limit > 0 && len(s.entries)/2 >= max(s.limit, 256) {
		return s.trim(ctx)
	}
	return nil
}

// addKey pads a short key with zeros, which is harmless: no key is a prefix of another.
func (s *Sorter) addKey(key []byte) {
	tail := key[min(len(key), keysort.PrefixSize):]
	s.tails = append(hugepage.Grow(s.tails, len(tail)), tail...)
	s.ends = append(s.ends, len(s.tails))
	s.entries = append(s.entries, keysort.NewEntry(key, int32(len(s.entries))))
}

func (s *Sorter) tail(row int32) []byte {
	if row == 0 {
		return s.tails[:s.ends[0]]
	}
	return s.tails[s.ends[row-1]:s.ends[row]]
}

// trim drops all but the first limit rows, and remembers the last one's key.
func (s *Sorter) trim(ctx context.Context) error {
	columns, order, err := s.Sorted(ctx)
	if err != nil {
		return err
	}
	old := *s
	s.account.Clear()
	s.entries, s.tails, s.ends = nil, nil, nil
	for _, entry := range old.entries[:len(order)] {
		s.worst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(s.worst[:0], entry.High), entry.Low)
		s.worst = append(s.worst, old.tail(entry.Index)...)
		s.addKey(s.worst)
	}
	s.store = &Store{account: s.account}
	for _, column := range columns {
		s.store.Columns = append(s.store.Columns, types.NewColumn(column.Type))
	}
	return s.store.Append(columns, order)
}

// Sorted returns the rows held and the order to read them in.
func (s *Sorter) Sorted(ctx context.Context) ([]*types.Column, []int32, error) {
	var done atomic.Bool
	keysort.Sort(s.entries, func(a, b int32) int {
		// Once cancelled, every pair is equal, and the sort soon ends.
		if (a^b)&0x3FF == 0 && ctx.Err() != nil {
			done.Store(true)
		}
		if done.Load() {
			return 0
		}
		return cmp.Or(bytes.Compare(s.tail(a), s.tail(b)), cmp.Compare(a, b))
	})
	if done.Load() {
		return nil, nil, context.Cause(ctx)
	}
	s.order = hugepage.Grow(s.order[:0], len(s.entries))
	for _, entry := range s.entries {
		if len(s.order) == s.limit {
			break
		}
		s.order = append(s.order, entry.Index)
	}
	return s.store.Columns, s.order, nil
}
