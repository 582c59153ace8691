package vector

import (
	"context"
	"slices"
)

const (
	minCalibrated = 256 // nodes; a smaller graph is searched whole
	minSamples    = 48
	maxSamples    = 256
	// All samples scan this many bytes of codes before any goes on, so that the
	// codes come from memory once rather than once each.
	sampleBlockBytes = 512 << 10
)

// sample is a row that serves as a query, left out of its own results.
type sample struct {
	row     uint32
	query   []float32
	k       int   // the greatest anchor that it serves
	nearest []Hit // the k+1 nearest other nodes
}

// drawSamples picks nodes that are on the bottom level alone. A walk that skips
// one is then like a walk for a vector that the graph has never seen.
func (b *builder) drawSamples(ctx context.Context, s *Segment) ([]sample, error) {
	rows := slices.DeleteFunc(slices.Clone(b.nodes), func(node uint32) bool { return b.graph.level(node) > 0 || node == b.graph.entry })
	if len(b.nodes) < minCalibrated || len(rows) < minSamples {
		return nil, nil
	}
	b.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	samples := make([]sample, min(max(len(rows)/128, minSamples), maxSamples))
	for i := range samples {
		v, err := b.rows.at(0, rows[i], make([]float32, b.space.width))
		if err != nil {
			return nil, err
		}
		// A search for many neighbours says more, so fewer of them are needed.
		if samples[i] = (sample{row: rows[i], query: slices.Clone(v), k: anchors[0]}); i < max(steadySamples, len(samples)/6) {
			samples[i].k = anchors[1]
		}
	}

	nodes := newBitset(b.n)
	for _, node := range b.nodes {
		nodes.add(node)
	}
	step := roundUp(max(1, sampleBlockBytes/s.codes.Stride), 64)
	for first := 0; first < b.n; first += step {
		block := *s
		block.n, block.codes.Data = min(step, b.n-first), s.codes.Data[first*s.codes.Stride:]
		req := Request{Rows: b.rows.from(first, b.space.width), Allowed: nodes[first/64:], Strategy: Scan}
		if err := b.parallel(ctx, len(samples), func(w *worker, i int) error {
			return samples[i].scan(&w.searcher, &block, req, first)
		}); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// scan adds to the sample's nearest from a block, whose row 0 is the segment's first.
func (q *sample) scan(w *Searcher, block *Segment, req Request, first int) error {
	if req.Query, req.K = q.query, q.k+2; len(q.nearest) > q.k {
		req.Bounded, req.Bound = true, q.nearest[q.k].Distance
	}
	hits, _, err := w.Search(block, &req)
	for _, hit := range hits {
		if hit.Ordinal += uint32(first); hit.Ordinal != q.row {
			at, _ := slices.BinarySearchFunc(q.nearest, hit, compareHits)
			q.nearest = slices.Insert(q.nearest, at, hit)[:min(q.k+1, len(q.nearest)+1)]
		}
	}
	return err
}
