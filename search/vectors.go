package search

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"dowse/internal/cores"
	"dowse/memory"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

// vectorKind is an hnsw index. Rows with no vector, or one that has no distance
// under the metric, are left out.
type vectorKind struct{ *Index }

// Floats returns a value of a vector, halfvec or bit type as the vector library
// takes it, with its dimensions. The result is in buf, or shares the value's memory.
func Floats(t *types.Type, value string, buf []float32) (floats []float32, dims int) {
	switch t.OID {
	case types.Vector.OID:
		floats = types.Floats32(value)
	case types.Halfvec.OID:
		floats = types.AppendHalfvec(buf[:0], value)
	case types.Sparsevec.OID:
		sparse := types.ViewSparse(value)
		return sparse.Values, int(sparse.Dimensions)
	default:
		bits := types.Bits(value)
		return vector.PackBits(buf[:0], bits.Packed()), bits.Len()
	}
	return floats, len(floats)
}

func (k *vectorKind) width() int { return k.recipe.Vector.Metric.Width(k.vectorDims()) }

func (k *vectorKind) flushRows() int { return min(max((128<<10)/max(k.width(), 1), 128), 1024) }

func (k *vectorKind) derive(keys []*types.Column, row int32, into *entry) bool {
	value := keys[0].Get(row)
	if value.Null {
		return false
	}
	var dims int
	into.vector, dims = Floats(keys[0].Type, value.Str, into.vector)
	return k.admits(dims) && k.recipe.Vector.Metric.Eligible(into.vector)
}

func (k *vectorKind) newBuffer() func([]entry, *part) {
	var floats []float32
	return func(entries []entry, into *part) {
		for _, e := range entries {
			floats = append(floats, e.vector...)
		}
		into.floats = slices.Clip(floats)
	}
}

func (k *vectorKind) build(ctx context.Context, s *segment, table Table, ids []int64) error {
	err := k.adoptDims(ctx, table, ids)
	if err != nil || k.vectorDims() == 0 {
		return err
	}
	cache := s.newCache(len(ids), k.width())
	s.cache.Store(cache)
	s.rows, err = k.readAll(ctx, table, ids, cache)
	if err != nil || len(s.rows) == 0 {
		return err
	}
	if len(s.rows) < len(ids)*3/4 {
		// Many rows were left out, so start again with room for just the others.
		s.dropCache()
		return k.build(ctx, s, table, s.rows)
	}
	graph, err := vector.Build(ctx, len(s.rows), k.vectorsOf(ctx, s, cache, table), k.optionsFor(k.vectorDims()))
	return s.adopt(graph, err)
}

// rowsPerReader is the least that is worth reading on a core of its own.
const rowsPerReader = 8192

// readAll returns those of the rows that belong in the index, and puts their
// vectors in the cache, if there is one.
func (k *vectorKind) readAll(ctx context.Context, table Table, ids []int64, cache *vectorCache) ([]int64, error) {
	width, rows := k.width(), make([]int64, len(ids))
	counts := make([]int, max(1, min(cores.Count(), len(ids)/rowsPerReader)))
	start := func(reader int) int { return reader * len(ids) / len(counts) }
	err := inParallel(len(counts), func(reader int) error {
		return k.eachEntry(ctx, table, ids[start(reader):start(reader+1)], false, func(e *entry) error {
			at := start(reader) + counts[reader]
			if rows[at] = e.row; cache != nil {
				copy(cache.floats[at*width:], e.vector)
			}
			counts[reader]++
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	// Close the gaps that skipped rows have left.
	end := 0
	for reader, count := range counts {
		if from := start(reader); from != end {
			if copy(rows[end:], rows[from:from+count]); cache != nil {
				copy(cache.floats[end*width:], cache.floats[from*width:(from+count)*width])
			}
		}
		end += count
	}
	return rows[:end], nil
}

func (k *vectorKind) merge(ctx context.Context, s *segment, table Table, inputs []*part, ordinals [][]uint32) (err error) {
	cache := s.newCache(len(s.rows), k.width())
	s.cache.Store(cache)
	base := 0
	for i, p := range inputs {
		if p.segment != nil && (inputs[base].segment == nil || p.liveCount > inputs[base].liveCount) {
			base = i
		}
		if cache != nil {
			if err := k.copyVectors(ctx, p, table, cache, func(ordinal int) int { return int(ordinals[i][ordinal]) }); err != nil {
				return err
			}
		}
	}
	opts := k.optionsFor(k.vectorDims())
	if s.background {
		// With every core busy, Go looks at the network only each 10 ms.
		opts.Workers = max(1, cores.Count()-1)
	}
	var graph *vector.Segment
	if rows := k.vectorsOf(ctx, s, cache, table); inputs[base].segment == nil {
		graph, err = vector.Build(ctx, len(s.rows), rows, opts)
	} else {
		graph, err = vector.Merge(ctx, len(s.rows), rows, opts, inputs[base].segment.graph, ordinals[base])
	}
	return s.adopt(graph, err)
}

// copyVectors puts a part's live vectors in a cache, each at its new ordinal.
func (k *vectorKind) copyVectors(ctx context.Context, p *part, table Table, to *vectorCache, place func(ordinal int) int) error {
	width, floats := k.width(), p.floats
	if from := p.acquireCache(); from != nil {
		defer from.release()
		floats = from.floats
	}
	var unread []int64
	for ordinal := range p.liveOrdinals() {
		if floats == nil {
			unread = append(unread, p.rows[ordinal])
		} else {
			copy(to.floats[place(ordinal)*width:], floats[ordinal*width:][:width])
		}
	}
	return k.eachEntry(ctx, table, unread, false, func(e *entry) error {
		ordinal, _ := slices.BinarySearch(p.rows, e.row)
		copy(to.floats[place(ordinal)*width:], e.vector)
		return nil
	})
}

func (k *vectorKind) load(s *segment, sizes []int, fill func([]byte) error) error {
	if len(sizes) != 1 {
		return damaged("segment %d is not a vector segment", s.file)
	}
	graph, err := vector.Load(sizes[0], fill)
	if errors.Is(err, vector.ErrCorrupt) {
		return damaged("%v", err)
	}
	return s.adopt(graph, err)
}

// adopt makes a graph, unless making it failed, the segment's own.
func (s *segment) adopt(graph *vector.Segment, err error) error {
	if err != nil {
		return err
	}
	s.graph, s.blobs = graph, [][]byte{graph.Bytes()}
	if s.charge(len(graph.Bytes())) == nil {
		return nil
	}
	s.dropCache() // no version has the segment yet, so nobody else could ask for it
	return s.charge(len(graph.Bytes()))
}

// vectorsOf returns a segment's vectors, from the cache or else from the table.
func (k *vectorKind) vectorsOf(ctx context.Context, s *segment, cache *vectorCache, table Table) vector.Rows {
	if cache != nil {
		return vector.Rows{Flat: cache.floats[:len(s.rows)*k.width()]}
	}
	return vector.Rows{Read: func(ordinal uint32, buf []float32) (floats []float32, err error) {
		err = k.source.read(ctx, table, s.rows[ordinal:ordinal+1], func(_ []int64, keys []*types.Column, rows []int32) error {
			floats, _ = Floats(keys[0].Type, keys[0].Get(rows[0]).Str, buf)
			return nil
		})
		if err == nil && len(floats) != len(buf) {
			err = sqlerr.New(sqlerr.IndexCorrupted, "an hnsw index holds row %d, which has no vector", s.rows[ordinal]).
				WithHint("REINDEX the table.")
		}
		return floats, err
	}}
}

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
