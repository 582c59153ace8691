package chunk

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"dowse/memory"
)

// idleTime is how long a chunk must go unused before it makes way for another.
// A scan larger than the cache thus keeps the part that fits.
const idleTime = 5 * time.Second

// Cache holds the chunks of all tables, in at most half of a memory budget.
type Cache struct {
	budget *memory.Budget
	bytes  atomic.Int64

	mu        sync.Mutex // guards the rest
	tables    map[*Table]struct{}
	lastSweep time.Time
}

// NewCache returns a cache that shrinks when the budget runs short.
func NewCache(budget *memory.Budget) *Cache {
	c := &Cache{budget: budget, tables: map[*Table]struct{}{}}
	budget.OnPressure(func(bytes int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sweep(c.sweep(bytes))
	})
	return c
}

// charge takes memory, or gives it back if bytes is negative.
func (c *Cache) charge(bytes int64) bool {
	if bytes <= 0 {
		c.budget.Release(-bytes)
	} else if c.bytes.Load()+bytes > c.budget.Limit()/2 || !c.budget.TryReserve(bytes) {
		return false
	}
	c.bytes.Add(bytes)
	return true
}

// sweep evicts chunks not used since the last sweep until the wanted bytes are
// free, and returns how many it fell short. The caller holds c.mu.
func (c *Cache) sweep(wanted int64) int64 {
	for table := range c.tables {
		for _, chunk := range table.all() {
			if wanted <= 0 {
				return 0
			}
			if !chunk.used.Swap(false) && chunk.state.Load().bytes > 0 {
				wanted -= chunk.evict(false)
			}
		}
	}
	return wanted
}

func (c *Cache) sweepIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lastSweep) > idleTime {
		c.lastSweep = time.Now()
		c.sweep(math.MaxInt64)
	}
}

// Table is one table's chunks. The zero Table has none.
type Table struct {
	chunks atomic.Pointer[[]*Chunk]
}

func (t *Table) all() []*Chunk {
	if chunks := t.chunks.Load(); chunks != nil {
		return *chunks
	}
	return nil
}

// Chunk returns a chunk that Cover has added.
func (t *Table) Chunk(number int64) *Chunk { return t.all()[number] }

// Cover gives a table chunks for all row ids below end. Calls must not overlap.
func (c *Cache) Cover(t *Table, end int64) {
	chunks := t.all()
	if int64(len(chunks))*Size >= end {
		return
	}
	for int64(len(chunks))*Size < end {
		chunk := &Chunk{cache: c}
		chunk.state.Store(&State{})
		chunks = append(chunks, chunk)
	}
	t.chunks.Store(new(chunks))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tables[t] = struct{}{}
}

// Drop frees a table's chunks. Those who still read it do so from the store.
func (c *Cache) Drop(t *Table) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tables, t)
	for _, chunk := range t.all() {
		chunk.evict(true)
	}
}
