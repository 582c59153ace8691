package search

import (
	"context"
	"slices"
	"sync/atomic"

	"dowse/memory"
	"dowse/vector"
)

// vectorCache holds a segment's full-precision vectors by ordinal. Under memory
// pressure it goes before its segment does, so it counts its own users.
type vectorCache struct {
	refs   atomic.Int32
	floats []float32
	// missing is the number of entries that were dead when it was filled. Older
	// versions, to which some of them are live, cannot use it.
	missing int

	block  *vector.Memory
	budget *memory.Budget
}

// newCache returns a cache with one reference, or nil if there is no room.
func (s *segment) newCache(rows, width int) *vectorCache {
	size, budget := 4*rows*width, s.index.Budget
	// Leave a part of the budget for statements, which would only evict the cache again.
	if budget.Used()+int64(size) > budget.Limit()-budget.Limit()/8 || !budget.TryReserve(int64(size)) {
		return nil
	}
	c := &vectorCache{budget: budget}
	c.refs.Store(1)
	var err error
	if size < offHeapBytes {
		c.floats = make([]float32, rows*width)
	} else if c.block, err = vector.Alloc(size); err == nil {
		c.floats = c.block.Floats()
	} else {
		budget.Release(int64(size))
		return nil
	}
	return c
}

func (c *vectorCache) release() {
	if c != nil && c.refs.Add(-1) == 0 {
		c.block.Free()
		c.budget.Release(4 * int64(len(c.floats)))
	}
}

// acquireCache returns a cache of the part's live vectors, to be released, or nil.
func (p *part) acquireCache() *vectorCache {
	if p.segment == nil {
		return nil
	}
	c := p.segment.cache.Load()
	if c == nil || c.missing > len(p.rows)-p.liveCount-p.hidden {
		return nil
	}
	for {
		refs := c.refs.Load()
		if refs == 0 {
			return nil
		}
		if c.refs.CompareAndSwap(refs, refs+1) {
			return c
		}
	}
}

// dropCache gives up the segment's cache and returns its size.
func (s *segment) dropCache() int64 {
	c := s.cache.Swap(nil)
	if c == nil {
		return 0
	}
	defer c.release()
	return 4 * int64(len(c.floats))
}

// Shrink gives up cached vectors until about the given bytes are freed, and
// returns how many were. Searches then read the vectors from the rows.
func (s *State) Shrink(bytes int64) (freed int64) {
	for _, p := range slices.Backward(s.parts) {
		if p.segment != nil && freed < bytes {
			freed += p.segment.dropCache()
		}
	}
	return freed
}

// Uncached reports whether some segment's vectors are not in memory.
func (s *State) Uncached() bool { return slices.ContainsFunc(s.parts, (*part).uncached) }

func (p *part) uncached() bool {
	return p.segment != nil && p.segment.graph != nil && p.segment.cache.Load() == nil
}

// Cache reads the vectors of a committed state into memory, as far as there is room.
func (s *State) Cache(ctx context.Context, table Table) error {
	for _, p := range s.parts {
		if p.uncached() {
			if err := s.index.kind.(*vectorKind).fillCache(ctx, p, table); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *vectorKind) fillCache(ctx context.Context, p *part, table Table) error {
	c := p.segment.newCache(len(p.rows), k.width())
	if c == nil {
		return nil
	}
	c.missing = len(p.rows) - p.liveCount
	err := k.copyVectors(ctx, p, table, c, func(ordinal int) int { return ordinal })
	if err != nil || !p.segment.cache.CompareAndSwap(nil, c) {
		c.release()
	}
	return err
}
