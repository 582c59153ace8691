// Package keysort orders many byte strings faster than comparing them does, by a
// radix sort of their first bytes.
package keysort

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"

	"dowse/internal/cores"
	"dowse/internal/hugepage"
)

// PrefixSize is how many of a key's bytes its Entry holds.
const PrefixSize = 16

// Entry stands for a key, which the caller keeps under Index.
type Entry struct {
	High, Low uint64
	Index     int32
}

// NewEntry pads a short key with zeros.
func NewEntry(key []byte, index int32) Entry {
	var prefix [PrefixSize]byte
	copy(prefix[:], key)
	return Entry{binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:]), index}
}

// fewEntries are sorted by comparing them, and manyEntries on all cores.
const (
	fewEntries  = 48
	manyEntries = 1 << 15
)

// Sort orders entries by their prefixes, and those with the same one by tie, which
// compares two indexes. That may be called by several goroutines at once.
func Sort(entries []Entry, tie func(a, b int32) int) {
	s := sorter{compare: func(a, b Entry) int {
		switch {
		case a.High != b.High:
			return cmp.Compare(a.High, b.High)
		case a.Low != b.Low:
			return cmp.Compare(a.Low, b.Low)
		}
		return tie(a.Index, b.Index)
	}}
	if !slices.IsSortedFunc(entries, s.compare) {
		s.sort(entries, nil)
	}
}

type sorter struct{ compare func(a, b Entry) int }

// sort deals entries out by the eight bits from the first in which they differ. spare
// is nil, or as long as entries.
func (s sorter) sort(entries, spare []Entry) {
	var high, low uint64
	if len(entries) > fewEntries {
		for _, e := range entries {
			high, low = high|(e.High^entries[0].High), low|(e.Low^entries[0].Low)
		}
	}
	if high|low == 0 {
		slices.SortFunc(entries, s.compare)
		return
	}
	shift := max(bits.Len64(cmp.Or(high, low))-8, 0)
	digit := func(e Entry) byte {
		if high != 0 {
			return byte(e.High >> shift)
		}
		return byte(e.Low >> shift)
	}
	var next [256]int
	for _, e := range entries {
		next[digit(e)]++
	}
	start := 0
	for d, count := range next {
		next[d], start = start, start+count
	}
	if spare == nil {
		spare = hugepage.Make[Entry](len(entries))
	}
	copy(spare, entries)
	for _, e := range spare {
		d := digit(e)
		entries[next[d]] = e
		next[d]++
	}
	if len(entries) >= manyEntries {
		s.sortInParallel(entries, spare, next)
		return
	}
	start = 0
	for _, end := range next {
		if end-start > 1 {
			s.sort(entries[start:end], spare[start:end])
		}
		start = end
	}
}

func (s sorter) sortInParallel(entries, spare []Entry, ends [256]int) {
	bounds := append([]int{0}, ends[:]...)
	var taken atomic.Int32
	err := cores.InParallel(cores.Count(), func(int) error {
		for i := taken.Add(1); int(i) < len(bounds); i = taken.Add(1) {
			s.sort(entries[bounds[i-1]:bounds[i]], spare[bounds[i-1]:bounds[i]])
		}
		return nil
	})
	if err != nil {
		panic(err) // as tie did
	}
}
