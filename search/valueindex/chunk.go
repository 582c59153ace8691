// Package valueindex keeps, for the columns and expressions that searches are
// filtered by, each chunk's rows sorted by value. A filter with a new value on
// every query then costs a binary search for each chunk, not a test of each row.
//
// Nobody declares these indexes. They live in memory alone, are built for a chunk
// when it is asked for a second time unchanged, and go when memory is short.
//
// Start with Cache in cache.go.
package valueindex

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"dowse/internal/bitset"
	"dowse/sql/function"
	"dowse/sql/types"
)

// Slots is a set of a chunk's rows, by their place in it.
type Slots [types.BatchSize / 64]uint64

// And keeps the slots that are in other too, and reports whether any is left.
func (s *Slots) And(other *Slots) bool {
	var left uint64
	for i := range s {
		s[i] &= other[i]
		left |= s[i]
	}
	return left != 0
}

// AppendTo appends the slots in order.
func (s *Slots) AppendTo(slots []int32) []int32 { return bitset.Set(s[:]).AppendTo(slots) }

// Chunk lists one chunk's slots by value. It is immutable. NULLs are left out.
type Chunk struct {
	keys  string   // the distinct values' sort keys, in order, end to end
	marks []mark   // where each one's key and slots start, and then where the last end
	slots []uint16 // in the order of their values
	// All keys start with prefix. A search goes by heads, the four bytes after it
	// in each, and compares keys only where those tie.
	prefix string
	heads  []uint32
}

type mark struct{ key, slot uint32 }

// NewChunk sorts rows by their values or, for elements, by each of their arrays' elements.
func NewChunk(values *types.Column, rows []int32, elements bool) *Chunk {
	type posting struct {
		value int32
		slot  uint16
	}
	var distinct []string
	var key []byte
	numbers, postings := map[string]int32{}, make([]posting, 0, len(rows))
	add := func(t *types.Type, v types.Value, row int32) {
		if v.Null {
			return
		}
		key = t.AppendKey(key[:0], v)
		number, ok := numbers[string(key)]
		if !ok {
			number, distinct = int32(len(distinct)), append(distinct, string(key))
			numbers[distinct[number]] = number
		}
		postings = append(postings, posting{number, uint16(row)})
	}
	for _, row := range rows {
		if v := values.Get(row); !elements || v.Null {
			add(values.Type, v, row)
		} else {
			for element := range types.Array(v.Str).All() {
				add(values.Type.Elem, element, row)
			}
		}
	}

	next := make([]uint32, len(distinct)) // first each value's count, then its next place
	for _, p := range postings {
		next[p.value]++
	}
	slices.Sort(distinct)
	c := &Chunk{keys: strings.Join(distinct, ""), marks: make([]mark, 1, len(distinct)+1), slots: make([]uint16, len(postings))}
	for i, key := range distinct {
		start, count := c.marks[i], &next[numbers[key]]
		c.marks = append(c.marks, mark{start.key + uint32(len(key)), start.slot + *count})
		*count = start.slot
	}
	for _, p := range postings {
		c.slots[next[p.value]] = p.slot
		next[p.value]++
	}
	c.setHeads(distinct)
	return c
}

func (c *Chunk) setHeads(sorted []string) {
	if len(sorted) == 0 {
		return
	}
	first, last, shared := sorted[0], sorted[len(sorted)-1], 0
	for shared < len(first) && first[shared] == last[shared] {
		shared++
	}
	c.prefix, c.heads = c.keys[:shared], make([]uint32, len(sorted))
	for i, key := range sorted {
		c.heads[i] = headOf(key[shared:])
	}
}

func headOf(rest string) uint32 {
	var head [4]byte
	copy(head[:], rest)
	return binary.BigEndian.Uint32(head[:])
}

// headsBelow counts the heads that are less than one, with no branch to mispredict.
func (c *Chunk) headsBelow(head int64) int {
	at := 0
	for n := len(c.heads); n > 1; n -= n / 2 {
		at += n / 2 & int((int64(c.heads[at+n/2-1])-head)>>63)
	}
	return at - int((int64(c.heads[at])-head)>>63)
}

// place counts the distinct values that are less than a key, and not greater.
func (c *Chunk) place(key string) (less, notGreater int) {
	rest, shares := strings.CutPrefix(key, c.prefix)
	switch {
	case len(c.heads) == 0 || !shares && key < c.prefix:
		return 0, 0
	case !shares:
		return len(c.heads), len(c.heads)
	}
	head := headOf(rest)
	from := c.headsBelow(int64(head))
	if from == len(c.heads) || c.heads[from] != head {
		return from, from
	}
	at, found := sort.Find(c.headsBelow(int64(head)+1)-from, func(i int) int {
		return strings.Compare(key, c.keys[c.marks[from+i].key:c.marks[from+i+1].key])
	})
	if found {
		return from + at, from + at + 1
	}
	return from + at, from + at
}

func (c *Chunk) bytes() int64 {
	if c == nil {
		return 0
	}
	return int64(len(c.keys) + 12*len(c.marks) + 2*len(c.slots) + 128)
}

// Test compares a value with a key from its type's AppendKey. It is never NotEqual.
type Test struct {
	Comparison function.Comparison
	Key        string
}

// passing returns the range of the distinct values that pass a test.
func (c *Chunk) passing(test Test) (from, to int) {
	count := len(c.heads)
	less, notGreater := c.place(test.Key)
	switch test.Comparison {
	case function.Less:
		return 0, less
	case function.LessOrEqual:
		return 0, notGreater
	case function.Greater:
		return notGreater, count
	case function.GreaterOrEqual:
		return less, count
	}
	return less, notGreater
}

// Select adds the slots with a value that passes all the tests, and reports
// whether there are any.
func (c *Chunk) Select(tests []Test, into *Slots) bool {
	from, to := 0, len(c.marks)-1
	for _, test := range tests {
		low, high := c.passing(test)
		from, to = max(from, low), min(to, high)
	}
	if from >= to {
		return false
	}
	for _, slot := range c.slots[c.marks[from].slot:c.marks[to].slot] {
		into[slot>>6%uint16(len(into))] |= 1 << (slot & 63)
	}
	return true
}
