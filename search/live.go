package search

import (
	"slices"
	"sync"
	"sync/atomic"

	"dowse/internal/bitset"
)

// liveSet says which of a part's entries are live. It is immutable, and nil if all are.
//
// A commit only lists what it deletes. The bitmap, whose size follows the
// segment's, is copied when a search first wants it.
type liveSet struct {
	base    bitset.Set
	removed []int

	once sync.Once
	flat atomic.Pointer[bitset.Set] // base without removed
}

// mostRemoved bounds the list, which each commit copies and searches.
const mostRemoved = 128

func (l *liveSet) has(ordinal int) bool {
	return l == nil || l.base.Has(ordinal) && !slices.Contains(l.removed, ordinal)
}

// bits returns a read-only bitmap, or nil if all entries are live.
func (l *liveSet) bits() bitset.Set {
	if l == nil {
		return nil
	} else if l.removed == nil {
		return l.base
	}
	l.once.Do(func() {
		flat := slices.Clone(l.base)
		for _, ordinal := range l.removed {
			flat.Remove(ordinal)
		}
		l.flat.Store(&flat)
	})
	return *l.flat.Load()
}

// without takes some out of a set of size entries.
func (l *liveSet) without(ordinals []int, size int) *liveSet {
	next := &liveSet{removed: slices.Clone(ordinals)}
	if l == nil {
		next.base = bitset.Full(size)
	} else if flat := l.flat.Load(); flat != nil {
		next.base = *flat
	} else {
		next.base, next.removed = l.base, append(next.removed, l.removed...)
	}
	if len(next.removed) > mostRemoved {
		return &liveSet{base: next.bits()}
	}
	return next
}
