// Package vector finds nearest neighbours in immutable segments of vectors.
package vector

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// Segment indexes the ordinals 0..Len()-1. It is safe for concurrent searches.
type Segment struct{ data []byte }

// Dropped marks, in the ordinals given to Merge, a row that the new segment lacks.
const Dropped = math.MaxUint32

// Build indexes n rows, which must all be finite and Eligible.
func Build(ctx context.Context, n int, rows Rows, opts Options) (*Segment, error) {
	data := binary.LittleEndian.AppendUint32(nil, uint32(n))
	return &Segment{append(data, byte(opts.Metric))}, cmp.Or(opts.Validate(), ctx.Err())
}

// Merge is Build for rows of which many are in base: ordinals[i] is the new
// ordinal of base's row i, or Dropped.
func Merge(ctx context.Context, n int, rows Rows, opts Options, base *Segment, ordinals []uint32) (*Segment, error) {
	return Build(ctx, n, rows, opts)
}

// Load makes a segment from what Bytes returned; fill copies that into dst.
func Load(size int, fill func(dst []byte) error) (*Segment, error) {
	if size != 5 {
		return nil, ErrCorrupt
	}
	s := &Segment{make([]byte, size)}
	return s, fill(s.data)
}

// ErrCorrupt is wrapped by Load's error when the bytes are not a valid segment.
var ErrCorrupt = errors.New("vector segment is corrupt")

// Bytes returns the stored form, which is also all the memory that the segment holds.
func (s *Segment) Bytes() []byte { return s.data }

// Len returns the number of rows.
func (s *Segment) Len() int { return int(binary.LittleEndian.Uint32(s.data)) }

// Quantization returns the form of the codes, never Auto.
func (s *Segment) Quantization() Quantization { return None }

// Close frees the segment. No search may be running.
func (s *Segment) Close() { s.data = nil }

// Cost estimates a search from req's K, NumCandidates and TargetRecall.
func (s *Segment) Cost(req *Request, allowed int) Cost {
	return Cost{Graph: 1000 * float64(req.K) * float64(s.Len()) / float64(max(allowed, 1)), Scan: 10 * float64(allowed)}
}

// Searcher is the scratch space of one goroutine. The zero value is ready.
type Searcher struct{ hits []Hit }

// Search returns the min(K, allowed) nearest rows, valid until the next call.
func (w *Searcher) Search(s *Segment, req *Request) ([]Hit, Stats, error) {
	w.hits = w.hits[:0]
	buf := make([]float32, len(req.Query))
	for i := range uint32(s.Len()) {
		if req.Allowed != nil && req.Allowed[i/64]>>(i%64)&1 == 0 {
			continue
		}
		v, err := req.Rows.at(i, buf)
		if err != nil {
			return nil, Stats{}, err
		}
		if d := Metric(s.data[4]).Distance(v, req.Query); !req.Bounded || d <= req.Bound {
			w.hits = append(w.hits, Hit{i, d})
		}
	}
	slices.SortStableFunc(w.hits, func(a, b Hit) int { return cmp.Compare(a.Distance, b.Distance) })
	return w.hits[:min(req.K, len(w.hits))], Stats{Strategy: Scan, Rescored: len(w.hits)}, nil
}
