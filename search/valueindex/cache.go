package valueindex

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// maxIndexes bounds the list that every filter looks through.
const maxIndexes = 128

// Cache holds the value indexes of all tables. It is safe for concurrent use.
type Cache struct {
	budget *memory.Budget

	mu      sync.Mutex // guards what follows, and each index's used
	indexes []*Index
	clock   int64
}

// NewCache returns a cache that draws on a budget, and gives way under pressure.
func NewCache(budget *memory.Budget) *Cache {
	c := &Cache{budget: budget}
	budget.OnPressure(c.Shrink)
	return c
}

// Index returns the index of an immutable expression that reads a table's columns
// by number, or of its arrays' elements.
func (c *Cache) Index(table *catalog.Table, key *expr.Expr, elements bool) *Index {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock++
	for _, ix := range c.indexes {
		if ix.table == table && ix.Elements == elements && expr.Equal(ix.Key, key) {
			ix.used = c.clock
			return ix
		}
	}
	if len(c.indexes) == maxIndexes {
		c.evict()
	}
	ix := &Index{Key: key, Elements: elements, table: table, budget: c.budget, used: c.clock}
	c.indexes = append(c.indexes, ix)
	return ix
}

// evict drops the index that was used longest ago, of those that hold nothing if
// there are any, and returns its size.
func (c *Cache) evict() int64 {
	victim := slices.MinFunc(c.indexes, func(a, b *Index) int {
		return cmp.Or(cmp.Compare(min(a.bytes.Load(), 1), min(b.bytes.Load(), 1)), cmp.Compare(a.used, b.used))
	})
	c.indexes = slices.DeleteFunc(c.indexes, func(ix *Index) bool { return ix == victim })
	return victim.drop()
}

// Shrink frees about the given number of bytes, or all.
func (c *Cache) Shrink(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for bytes > 0 && len(c.indexes) > 0 {
		bytes -= c.evict()
	}
}

// Index is the sorted chunks of one expression.
type Index struct {
	Key      *expr.Expr
	Elements bool
	// Demand counts the rows that were found some slower way for want of the index.
	Demand atomic.Int64

	table  *catalog.Table
	budget *memory.Budget
	used   int64
	bytes  atomic.Int64
	sample atomic.Pointer[sortedSample]

	mu      sync.RWMutex // guards the rest
	entries []entry      // by chunk number
	full    bool         // it has been dropped, or refused memory
}

type entry struct {
	stamp uint64
	state entryState
	chunk *Chunk
}

type entryState uint8

const (
	unseen entryState = iota
	seen
	built // its chunk is nil if the key cannot be computed for some row
)

// Chunk returns a chunk as of a stamp, calling build the second time that it is
// asked to. It returns nil if the caller must test the chunk's rows itself.
func (ix *Index) Chunk(number int64, stamp uint64, build func() *Chunk) *Chunk {
	var e entry
	ix.mu.RLock()
	if number < int64(len(ix.entries)) {
		e = ix.entries[number]
	}
	full := ix.full
	ix.mu.RUnlock()
	switch {
	case e.state == built && e.stamp == stamp:
		return e.chunk
	case full || e.stamp > stamp:
		return nil
	case e.state == seen && e.stamp == stamp:
		e = entry{stamp, built, build()}
	default:
		e = entry{stamp: stamp, state: seen}
	}
	ix.put(number, e)
	return e.chunk
}

func (ix *Index) put(number int64, e entry) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.full {
		return
	}
	if short := int(number) + 1 - len(ix.entries); short > 0 {
		ix.entries = append(ix.entries, make([]entry, short)...)
	}
	growth := e.chunk.bytes() - ix.entries[number].chunk.bytes()
	if growth <= 0 {
		ix.budget.Release(-growth)
	} else if ix.full = !ix.budget.TryReserve(growth); ix.full {
		return
	}
	ix.bytes.Add(growth)
	ix.entries[number] = e
}

// Full reports whether the index has stopped growing for want of memory.
func (ix *Index) Full() bool {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.full
}

func (ix *Index) drop() int64 {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.entries, ix.full = nil, true
	bytes := ix.bytes.Swap(0)
	ix.budget.Release(bytes)
	return bytes
}

type sortedSample struct {
	of    *types.Column
	chunk *Chunk
}

// Sample returns the table's sample as a chunk. It calls build unless the last
// call had the same one of the sample's columns.
func (ix *Index) Sample(of *types.Column, build func() *Chunk) *Chunk {
	s := ix.sample.Load()
	if s == nil || s.of != of {
		s = &sortedSample{of, build()}
		ix.sample.Store(s)
	}
	return s.chunk
}
