package search

import (
	"context"
	"maps"
	"math"
	"slices"

	"dowse/internal/slab"
	"dowse/memory"
	"dowse/sql/types"
	"dowse/vector"
)

// sparseKind is an hnsw index on sparsevec. Such vectors share few dimensions,
// so it is an inverted index, and exact. A buffer holds only its rows' ids.
type sparseKind struct{ *Index }

// sparsePostings lists a segment's non-zero elements by dimension. Each array
// is a blob, little-endian, in this order.
type sparsePostings struct {
	dims     []int32  // increasing
	starts   []uint32 // where each dimension's postings start, and then where the last end
	ordinals []uint32
	values   []float32
	sizes    []float64 // by ordinal: see size
}

func (k *sparseKind) flushRows() int { return 128 }

func (k *sparseKind) derive(keys []*types.Column, row int32, into *entry) bool {
	value := keys[0].Get(row)
	if value.Null {
		return false
	}
	into.sparse = types.ViewSparse(value.Str)
	return k.recipe.Vector.Metric.Eligible(into.sparse.Values)
}

func (k *sparseKind) newBuffer() func([]entry, *part) { return func([]entry, *part) {} }

// size returns a vector's L1 norm under that metric, and else its squared length.
func (k *sparseKind) size(values []float32) (size float64) {
	for _, value := range values {
		if k.recipe.Vector.Metric == vector.L1 {
			size += math.Abs(float64(value))
		} else {
			size += float64(value) * float64(value)
		}
	}
	return size
}

func (k *sparseKind) build(ctx context.Context, s *segment, table Table, ids []int64) error {
	type list struct {
		ordinals []uint32
		values   []float32
	}
	lists, account := map[int32]*list{}, memory.Account{Budget: k.Budget}
	defer account.Clear()
	var p sparsePostings
	s.rows = make([]int64, 0, len(ids))
	err := k.eachEntry(ctx, table, ids, func(e *entry) error {
		for i, dim := range e.sparse.Indexes {
			l := lists[dim]
			if l == nil {
				l = new(list)
				lists[dim] = l
			}
			l.ordinals, l.values = append(l.ordinals, uint32(len(s.rows))), append(l.values, e.sparse.Values[i])
		}
		s.rows, p.sizes = append(s.rows, e.row), append(p.sizes, k.size(e.sparse.Values))
		return account.Grow(24 * int64(len(e.sparse.Indexes)))
	})
	if err != nil {
		return err
	}
	p.dims, p.starts = slices.Sorted(maps.Keys(lists)), []uint32{0}
	for _, dim := range p.dims {
		p.ordinals, p.values = append(p.ordinals, lists[dim].ordinals...), append(p.values, lists[dim].values...)
		p.starts = append(p.starts, uint32(len(p.ordinals)))
	}
	if len(p.ordinals) > math.MaxUint32 {
		return errSegmentTooLarge()
	}
	blobs := [][]byte{slab.Recast[byte](p.dims), slab.Recast[byte](p.starts), slab.Recast[byte](p.ordinals), slab.Recast[byte](p.values), slab.Recast[byte](p.sizes)}
	sizes, fill := copying(blobs)
	return k.load(s, sizes, fill)
}

// merge reads the rows again, since turning postings around would save little.
func (k *sparseKind) merge(ctx context.Context, s *segment, table Table, _ []*part, _ [][]uint32) error {
	return k.build(ctx, s, table, s.rows)
}

func (k *sparseKind) load(s *segment, sizes []int, fill func([]byte) error) error {
	if len(sizes) != 5 {
		return damaged("segment %d is not a sparse segment", s.file)
	}
	b, err := s.addBlobs(sizes, fill)
	if err != nil {
		return err
	}
	p := &sparsePostings{slab.Recast[int32](b[0]), slab.Recast[uint32](b[1]), slab.Recast[uint32](b[2]), slab.Recast[float32](b[3]), slab.Recast[float64](b[4])}
	if len(p.starts) != len(p.dims)+1 || !slices.IsSorted(p.dims) || !slices.IsSorted(p.starts) ||
		int(p.starts[len(p.dims)]) != len(p.ordinals) || len(p.values) != len(p.ordinals) || len(p.sizes) != len(s.rows) ||
		len(p.ordinals) > 0 && int(slices.Max(p.ordinals)) >= len(s.rows) {
		return damaged("the arrays of segment %d contradict each other", s.file)
	}
	s.sparse = p
	return nil
}

// nearestSparse ranks by the postings, then measures the best with the operator
// itself, whose rounding differs.
func (w *Searcher) nearestSparse(ctx context.Context, s *State, table Table, q *Nearest, filter Filter) ([]Hit, error) {
	rows, err := rowsOf(filter)
	if err != nil {
		return nil, err
	}
	k, query := s.index.kind.(*sparseKind), types.ViewSparse(q.Value.Str)
	metric, querySize := k.recipe.Vector.Metric, k.size(query.Values)
	found := best{hits: w.hits[:0], k: 2*q.K + 8}
	var ids []int64
	for _, p := range s.parts {
		allowed, count := rows.allow(p)
		if p.segment == nil {
			for ordinal, row := range p.rows {
				if allowed == nil || allowed.Has(ordinal) {
					ids = append(ids, row)
				}
			}
		} else if count > 0 {
			w.shared = p.segment.sparse.share(slab.Zeroed(w.shared, len(p.rows)), query, metric)
			w.Stats.Visited += count
			for ordinal, size := range p.segment.sparse.sizes {
				score := closeness(metric, w.shared[ordinal], size, querySize)
				// Nearly all rows fall short of the bar, and this spares them a call.
				if (!found.barred || score >= found.bar.Score) && (allowed == nil || allowed.Has(ordinal)) {
					found.offer(Hit{Row: p.rows[ordinal], Score: score})
				}
			}
		}
	}
	for _, hit := range found.settle() {
		ids = append(ids, hit.Row)
	}
	slices.Sort(ids)
	w.hits = found.hits
	w.Stats.Rescored += len(ids)
	measured, err := Measure(ctx, table, ids, DistanceTo(metric, k.source.keys[0], q.Value), q.K)
	return measured.Hits, err
}

// share adds up what each row has in common with a query: their inner product,
// or under L1 the length over which their elements overlap.
func (p *sparsePostings) share(shared []float64, query types.Sparse, metric vector.Metric) []float64 {
	for i, dim := range query.Indexes {
		n, ok := slices.BinarySearch(p.dims, dim)
		if !ok {
			continue
		}
		weight, values := float64(query.Values[i]), p.values[p.starts[n]:p.starts[n+1]]
		for j, ordinal := range p.ordinals[p.starts[n]:p.starts[n+1]] {
			if value := float64(values[j]); metric != vector.L1 {
				shared[ordinal] += weight * value
			} else if weight*value > 0 {
				shared[ordinal] += min(math.Abs(weight), math.Abs(value))
			}
		}
	}
	return shared
}

// closeness falls as the distance rises.
func closeness(metric vector.Metric, shared, size, querySize float64) float64 {
	switch metric {
	case vector.InnerProduct:
		return shared
	case vector.Cosine:
		return shared / math.Sqrt(size)
	}
	return 2*shared - size - querySize
}
