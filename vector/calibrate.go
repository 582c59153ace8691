package vector

import (
	"context"
	"slices"

	"dowse/vector/kernel"
)

// steadySamples run at every step, to measure its work. The others stop at the
// first step that finds all of their neighbours.
const steadySamples = 32

// calibrate measures the segment's recall and work at growing reaches, and at
// growing widths if the reaches leap.
func (b *builder) calibrate(ctx context.Context, s *Segment, samples []sample) error {
	if err := b.measureScan(ctx, s, samples); err != nil {
		return err
	}
	for a, k := range anchors {
		samples := slices.DeleteFunc(slices.Clone(samples), func(q sample) bool { return q.k < k })
		byReach, byWidth := &s.profile.ByReach[a], &s.profile.ByWidth[a]
		err := b.measureCurve(ctx, s, samples, k, byReach, func(step int) plan { return plan{width: k, reach: reaches[step]} })
		if err == nil && byReach.leaps() {
			err = b.measureCurve(ctx, s, samples, k, byWidth, func(step int) plan { return plan{width: widths[step]} })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measureCurve tries ever longer walks, until one misses nothing or costs as much as a scan.
func (b *builder) measureCurve(ctx context.Context, s *Segment, samples []sample, k int, c *curve, planAt func(step int) plan) error {
	missed, stats := make([]int, len(samples)), make([]Stats, len(samples))
	for step := 0; step < len(c.Trials) && len(samples) > 0; step++ {
		err := b.parallel(ctx, len(samples), func(w *worker, i int) (err error) {
			if i < steadySamples || step == 0 || missed[i] > 0 {
				missed[i], stats[i], err = w.searcher.try(s, b.rows, &samples[i], k, planAt(step))
			}
			return err
		})
		if err != nil {
			return err
		}
		misses, t := 0, &c.Trials[step]
		for _, m := range missed {
			misses += m
		}
		for _, st := range stats[:steadySamples] {
			t.Visits += float32(st.Visited) / steadySamples
			t.Rescored += float32(st.Rescored) / float32(k*steadySamples)
		}
		// Seeing no miss in a sample does not show that there are none.
		t.Missed = (float32(misses) + 0.5) / float32(k*len(samples))
		c.Len++
		if misses == 0 && step >= safeStep || int(t.Visits) > hopelessVisits(b.n) {
			break
		}
	}
	return nil
}

// measureScan sets the profile's ScanRescored.
func (b *builder) measureScan(ctx context.Context, s *Segment, samples []sample) error {
	rescored := make([]int, min(len(samples), 5))
	err := b.parallel(ctx, len(rescored), func(w *worker, i int) error {
		rescored[i] = w.searcher.inDoubt(s, samples[i].query, samples[i].nearest[anchors[0]-1].Distance)
		return nil
	})
	if s.profile.ScanRescored = 1; len(rescored) > 0 {
		slices.Sort(rescored)
		s.profile.ScanRescored = float32(rescored[len(rescored)/2]) / float32(anchors[0])
	}
	return err
}

// inDoubt counts the rows that a scan would rescore, given the k-th distance.
func (w *Searcher) inDoubt(s *Segment, query []float32, kth float64) (count int) {
	w.begin(s, &Request{Query: query})
	defer w.end()
	if !w.prepare() {
		return s.n
	}
	rows, limit := members{n: s.n}, w.limitAt(w.scanCutoff(), kth)
	for batch := rows.fill(w.batch[:]); len(batch) > 0; batch = rows.fill(w.batch[:]) {
		w.walker.found = w.scoreAhead(w.walker.found[:0], batch, limit)
		count += len(w.walker.found)
	}
	return count
}

// hopelessVisits is the length of a walk that costs about as much as a scan.
func hopelessVisits(n int) int { return max(n/6, 4000) }

// try walks the graph for one sample, and counts the true neighbours that it misses.
func (w *Searcher) try(s *Segment, rows Rows, q *sample, k int, walk plan) (missed int, stats Stats, err error) {
	w.begin(s, &Request{Query: q.query, K: k, Rows: rows})
	defer w.end()
	if !w.prepare() { // such a query would be answered exactly
		return 0, Stats{Visited: s.n}, nil
	}
	w.walker.begin(&s.graph, &s.codes, &w.probe, s.n)
	w.walker.see(q.row)
	walk.budget = 2 * hopelessVisits(s.n)
	candidates, cut, done, err := w.gather(walk)
	if !done {
		return 0, w.stats, err // a search would go on to scan
	}
	// Knowing the neighbours spares reading the rows, unless others may tie with the last.
	kth := q.nearest[k-1].Distance
	candidates = within(candidates, w.limitAt(cut, kth))
	missed = k
	for _, key := range candidates {
		row := kernel.RowOf(key)
		if slices.ContainsFunc(q.nearest[:k], func(h Hit) bool { return h.Ordinal == row }) {
			missed--
		} else if q.nearest[k].Distance == kth {
			v, err := rows.at(w.worker, row, w.row)
			if err != nil {
				return 0, Stats{}, err
			}
			if s.space.metric.Distance(v, q.query) <= kth {
				missed--
			}
		}
	}
	return max(0, missed), Stats{Visited: w.stats.Visited, Rescored: max(k, len(candidates))}, nil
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
	samples, err := b.drawSamples(ctx, on(b.fine))
	if err != nil {
		return nil, err
	}
	if err := b.calibrate(ctx, s, samples); err != nil || b.opts.Quantization != Auto || len(samples) == 0 {
		return s, err
	}
	req := &Request{K: anchors[0]}
	if effort, ok := s.profile.effortFor(float64(req.K), b.opts.TargetRecall); ok && effort.rescored < 2 {
		return s, nil
	}
	fine := on(b.fine)
	if err := b.calibrate(ctx, fine, samples); err != nil {
		return nil, err
	}
	if a, c := fine.Cost(req, b.n), s.Cost(req, b.n); min(a.Graph, a.Scan) < min(c.Graph, c.Scan) {
		return fine, nil
	}
	return s, nil
}
