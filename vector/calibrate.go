package vector

import (
	"context"
	"slices"
)

const (
	minCalibrated = 256 // nodes; a smaller graph is searched whole
	minSamples    = 48
	maxSamples    = 256
	// These many samples run at every reach, to measure its work. The others
	// stop at the first reach that finds all of their neighbours.
	steadySamples = 32
)

// sample is a row that serves as a query, left out of its own results.
type sample struct {
	row   uint32
	query []float32
	// kth is the true k-th distance at each anchor that the sample serves.
	kth []float64
}

// drawSamples picks nodes that are on the bottom level alone. A walk that skips
// one is then like a walk for a vector that the graph has never seen. It also
// returns profile.ScanRescored.
func (b *builder) drawSamples(ctx context.Context, s *Segment) ([]sample, float32, error) {
	rows := slices.DeleteFunc(slices.Clone(b.nodes), func(node uint32) bool { return b.graph.level(node) > 0 || node == b.graph.entry })
	if len(b.nodes) < minCalibrated || len(rows) < minSamples {
		return nil, 1, nil
	}
	samples := make([]sample, min(max(len(rows)/128, minSamples), maxSamples))
	rescored := make([]float32, len(samples))
	nodes := newBitset(b.n)
	for _, node := range b.nodes {
		nodes.add(node)
	}
	for _, w := range b.workers {
		w.others = slices.Clone(nodes)
	}
	b.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	err := b.parallel(ctx, len(samples), func(w *worker, i int) error {
		v, err := b.rows.at(rows[i], w.row)
		if err != nil {
			return err
		}
		// A search for many neighbours says more, so fewer of them are needed.
		ks := anchors[:1]
		if i < max(steadySamples, len(samples)/6) {
			ks = anchors[:]
		}
		req := Request{Query: slices.Clone(v), K: ks[len(ks)-1], Rows: b.rows, Allowed: w.others, Strategy: Scan}
		w.others.remove(rows[i])
		hits, stats, err := w.searcher.Search(s, &req)
		w.others.add(rows[i])
		if err != nil {
			return err
		}
		samples[i], rescored[i] = sample{row: rows[i], query: req.Query}, float32(stats.Rescored)/float32(req.K)
		for _, k := range ks {
			samples[i].kth = append(samples[i].kth, hits[k-1].Distance)
		}
		return nil
	})
	slices.Sort(rescored)
	return samples, rescored[len(rescored)/2], err
}

// calibrate measures the segment's recall and work at growing reaches.
func (b *builder) calibrate(ctx context.Context, s *Segment, samples []sample) error {
	for a, k := range anchors {
		samples := slices.DeleteFunc(slices.Clone(samples), func(q sample) bool { return len(q.kth) <= a })
		missed, stats, curve := make([]int, len(samples)), make([]Stats, len(samples)), &s.profile.Curves[a]
		for step := 0; step < len(reaches) && len(samples) > 0; step++ {
			err := b.parallel(ctx, len(samples), func(w *worker, i int) (err error) {
				if i < steadySamples || step == 0 || missed[i] > 0 {
					missed[i], stats[i], err = w.searcher.try(s, b.rows, &samples[i], a, reaches[step])
				}
				return err
			})
			if err != nil {
				return err
			}
			misses, t := 0, &curve.Trials[step]
			for _, m := range missed {
				misses += m
			}
			for _, st := range stats[:steadySamples] {
				t.Visits += float32(st.Visited) / steadySamples
				t.Rescored += float32(st.Rescored) / float32(k*steadySamples)
			}
			// Seeing no miss in a sample does not show that there are none.
			t.Missed = (float32(misses) + 0.5) / float32(k*len(samples))
			curve.Len++
			if misses == 0 && step >= safeStep || int(t.Visits) > hopelessVisits(b.n) {
				break
			}
		}
	}
	return nil
}

// hopelessVisits is the length of a walk that costs about as much as a scan.
func hopelessVisits(n int) int { return max(n/6, 4000) }

// try walks the graph for one sample, and counts the true neighbours that it misses.
func (w *Searcher) try(s *Segment, rows Rows, q *sample, anchor int, reach float32) (missed int, stats Stats, err error) {
	k := anchors[anchor]
	w.begin(s, &Request{Query: q.query, K: k, Rows: rows})
	defer w.end()
	if !w.prepare() { // such a query would be answered exactly
		return 0, Stats{Visited: s.n}, nil
	}
	w.walker.begin(&s.graph, &s.codes, &w.probe, s.n)
	w.walker.see(q.row)
	if done, err := w.walk(plan{width: k, reach: reach, budget: 2 * hopelessVisits(s.n)}); !done {
		return 0, w.stats, err // a search would go on to scan
	}
	missed = k
	for _, hit := range w.top.hits {
		if hit.Distance <= q.kth[anchor] {
			missed--
		}
	}
	return missed, w.stats, nil
}

// measure returns a calibrated segment on the builder's memory. Under Auto it
// tries Int8 too, if the error of Int4 causes much work.
func (b *builder) measure(ctx context.Context) (*Segment, error) {
	on := func(c codes) *Segment {
		s := &Segment{n: b.n, opts: b.opts, space: b.space, codes: c, graph: b.graph}
		s.opts.Quantization = c.quantization
		return s
	}
	s := on(b.fine)
	if b.coarse.Bits != 0 {
		s = on(b.coarse)
	}
	samples, scanRescored, err := b.drawSamples(ctx, s)
	if err != nil {
		return nil, err
	}
	s.profile.ScanRescored = scanRescored
	if err := b.calibrate(ctx, s, samples); err != nil || b.opts.Quantization != Auto || len(samples) == 0 {
		return s, err
	}
	req := &Request{K: anchors[0]}
	if effort, ok := s.profile.effortFor(float64(req.K), b.opts.TargetRecall); ok && effort.rescored < 2 {
		return s, nil
	}
	fine := on(b.fine)
	if samples, fine.profile.ScanRescored, err = b.drawSamples(ctx, fine); err != nil {
		return nil, err
	}
	if err := b.calibrate(ctx, fine, samples); err != nil {
		return nil, err
	}
	if a, c := fine.Cost(req, b.n), s.Cost(req, b.n); min(a.Graph, a.Scan) < min(c.Graph, c.Scan) {
		return fine, nil
	}
	return s, nil
}
