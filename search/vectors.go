package search

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"dowse/internal/cores"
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

// buildBytes is the memory that building a segment takes for each row.
func (k *vectorKind) buildBytes() int {
	const rowLists = 24 // ids and ordinals
	return vector.BuildBytes(k.optionsFor(k.vectorDims())) + rowLists
}

// begin charges for building a segment, and only then takes a cache if there is
// still room for one.
func (k *vectorKind) begin(s *segment, rows int) (*vectorCache, error) {
	if err := s.charge(rows * k.buildBytes()); err != nil {
		return nil, err
	}
	s.cache.Store(s.newCache(rows, k.width()))
	return s.cache.Load(), nil
}

// link builds the graph of a segment that begin has charged for, from base's if
// that is not nil.
func (k *vectorKind) link(ctx context.Context, s *segment, table Table, base *vector.Segment, ordinals []uint32) error {
	opts := k.optionsFor(k.vectorDims())
	if opts.Workers = cores.Count(); s.background {
		// With every core busy, Go looks at the network only each 10 ms.
		opts.Workers = max(1, opts.Workers-1)
	}
	rows, done := k.vectorsOf(ctx, s, s.cache.Load(), table, opts.Workers)
	graph, err := vector.Merge(ctx, len(s.rows), rows, opts, base, ordinals)
	closing := done()
	if s.charged > k.Budget.Limit()/8 {
		debug.FreeOSMemory() // the collector would take minutes to, and memory is short
	}
	return cmp.Or(s.adopt(graph, err), closing)
}

func (k *vectorKind) build(ctx context.Context, s *segment, table Table, ids []int64) error {
	cache, err := k.begin(s, len(ids))
	if err != nil {
		return err
	}
	s.rows, err = k.readAll(ctx, table, ids, cache)
	if err != nil || len(s.rows) == 0 {
		return err
	}
	if len(s.rows) < len(ids)*3/4 {
		// Many rows were left out, so start again with room for just the others.
		s.dropCache()
		s.refund(int(s.charged))
		return k.build(ctx, s, table, s.rows)
	}
	return k.link(ctx, s, table, nil, nil)
}

// rowsPerReader is the least that is worth reading on a core of its own.
const rowsPerReader = 8192

// readAll returns those of the rows that belong in the index, and puts their
// vectors in the cache, if there is one.
func (k *vectorKind) readAll(ctx context.Context, table Table, ids []int64, cache *vectorCache) ([]int64, error) {
	width, rows := k.width(), make([]int64, len(ids))
	shares := shareOut(ids, rowsPerReader)
	counts := make([]int, len(shares))
	start := func(reader int) int { return reader * len(ids) / len(shares) }
	err := cores.InParallel(len(shares), func(reader int) error {
		return k.eachEntry(ctx, table, shares[reader], func(e *entry) error {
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

func (k *vectorKind) merge(ctx context.Context, s *segment, table Table, inputs []*part, ordinals [][]uint32) error {
	cache, err := k.begin(s, len(s.rows))
	if err != nil {
		return err
	}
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
	if inputs[base].segment == nil {
		return k.link(ctx, s, table, nil, nil)
	}
	return k.link(ctx, s, table, inputs[base].segment.graph, ordinals[base])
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
	return k.eachEntry(ctx, table, unread, func(e *entry) error {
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

// adopt makes a graph, unless making it failed, the segment's own, and its size
// all that the segment is charged.
func (s *segment) adopt(graph *vector.Segment, err error) error {
	if err != nil {
		return err
	}
	s.graph, s.blobs = graph, [][]byte{graph.Bytes()}
	short := len(graph.Bytes()) - int(s.charged)
	if short <= 0 {
		s.refund(-short)
		return nil
	}
	if s.charge(short) == nil {
		return nil
	}
	s.dropCache() // no version has the segment yet, so nobody else could ask for it
	return s.charge(short)
}
