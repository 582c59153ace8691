package vector

import (
	"fmt"
	"math"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// pollEvery is the number of rows scored between calls of Request.Interrupt.
const pollEvery = 1 << 14

// A walk is reviewed after firstReview rows, and ever more rarely from then on. The
// few rows that it has seen are a rough guide, so it must look clearly worse to end.
const (
	firstReview  = 200
	reviewMargin = 1.25
)

// Rows are rescored if their scores lie within this many deviations of error
// of the k-th distance. A walk may lose about one borderline row in 200 that
// way. A scan, which also assumes the segment's noisiest code, loses fewer
// than one in a hundred million.
const (
	walkDeviations = 2.5
	scanDeviations = 5.7
)

// maxQueryNorm keeps the terms of the error model within float32.
const maxQueryNorm = 1e15

// Searcher is the scratch space of one goroutine, for any segments. The zero
// value is ready, and once it has grown, a search allocates nothing.
type Searcher struct {
	worker  int // for Rows.Read
	segment *Segment
	req     Request
	stats   Stats

	placer placer
	probe  probe
	norm   float32 // of the query's point, squared
	unit   float64 // for space.scoreOf
	walker walker
	top    topHits

	sorter  kernel.Queue
	batch   [256]uint32
	row     []float32
	touched byte // keeps the compiler from dropping the reads of touch
}

// Search returns the min(K, allowed) nearest allowed rows, nearest first, with
// ties to the lower ordinal. Only Bound makes them fewer. They are valid until
// the next call.
func (w *Searcher) Search(s *Segment, req *Request) ([]Hit, Stats, error) {
	width := s.space.width
	switch {
	case len(req.Query) != width:
		return nil, Stats{}, fmt.Errorf("the query has length %d, not %d", len(req.Query), width)
	case req.Allowed != nil && 64*len(req.Allowed) < s.n:
		return nil, Stats{}, fmt.Errorf("the allowed set covers %d of %d rows", 64*len(req.Allowed), s.n)
	}
	if err := req.Rows.check(s.n, width); err != nil {
		return nil, Stats{}, err
	}
	w.begin(s, req)
	defer w.end()
	if err := w.search(); err != nil {
		return nil, w.stats, err
	}
	return w.top.sorted(), w.stats, nil
}

func (w *Searcher) begin(s *Segment, req *Request) {
	w.segment, w.req, w.stats = s, *req, Stats{Strategy: Scan}
	if req.AllowedCount == 0 || req.Allowed == nil {
		w.req.AllowedCount = bitset(req.Allowed).count(s.n)
	}
	if !req.Bounded || math.IsNaN(req.Bound) {
		w.req.Bounded, w.req.Bound = false, math.Inf(1)
	}
	w.req.K = min(req.K, w.req.AllowedCount)
	w.top.reset(w.req.K, w.req.Bound)
	w.row = slab.Resized(w.row, s.space.width)
}

// end lets go of the caller's memory, as a Searcher may idle in a pool.
func (w *Searcher) end() { w.segment, w.req, w.walker.allowed = nil, Request{}, nil }

func (w *Searcher) search() error {
	req := &w.req
	if req.K <= 0 {
		return nil
	}
	// With most rows wanted, their codes could rule out only a few.
	if req.Strategy != Graph && req.AllowedCount <= 2*req.K || !w.prepare() {
		return w.scanFloats()
	}
	if req.Strategy == Scan {
		return w.scan()
	}
	plan := w.segment.plan(req, req.AllowedCount)
	if req.Strategy == Cheapest && plan.cost.Cheapest() == Scan {
		return w.scan()
	}
	w.stats.Strategy = Graph
	w.walker.begin(&w.segment.graph, &w.segment.codes, &w.probe, w.segment.n)
	if done, err := w.walk(plan); err != nil || done && (req.Bounded || w.top.full()) {
		return err
	}
	w.stats.Switched = true
	w.top.reset(req.K, req.Bound)
	return w.scan()
}

// prepare reports false for a query that the codes cannot rank: a zero vector
// that has no direction, or one so far out that all rows look alike.
func (w *Searcher) prepare() bool {
	s := w.segment
	var point []float32
	point, w.unit = w.placer.placeQuery(&s.space, w.req.Query)
	if !s.space.metric.onBits() {
		norm := kernel.Dot(point, point)
		if !(norm < maxQueryNorm) {
			return false
		}
		w.norm = float32(norm)
	}
	s.codes.prepare(&w.probe, point)
	return true
}

// walk searches the graph, and reports false if it ran out of budget.
func (w *Searcher) walk(plan plan) (bool, error) {
	candidates, cut, done, err := w.gather(plan)
	if !done {
		return false, err
	}
	return true, w.rescore(candidates, cut, true)
}

// gather is the part of walk that needs only the codes. Its candidates are in order.
func (w *Searcher) gather(plan plan) (candidates []kernel.Key, cut cutoff, done bool, err error) {
	s, walker := w.segment, &w.walker
	errors := s.codes.errors(w.norm, w.probe.noise, s.codes.noise.Mean)
	rule := walkRule{
		width: plan.width, reach: plan.reach, origin: s.space.origin, errors: errors, keep: walkDeviations,
		bound: float32(max(0, s.space.scoreOf(w.req.Bound, w.unit))), allowed: w.req.Allowed,
	}
	walker.descend(0)
	walker.start(rule, 0)
	for {
		walker.budget = min(plan.budget, walker.visited+min(max(walker.visited/2, firstReview), pollEvery))
		done = walker.run(0)
		if w.stats.Visited = walker.visited; done {
			break
		}
		if err := w.poll(); err != nil || walker.visited >= plan.budget || w.misjudged(plan) {
			return nil, cutoff{}, false, err
		}
	}

	limit := walker.limit
	if plan.rescore == 0 && !s.space.reduced() && walker.best.Len() >= w.req.K {
		// The k-th distance may be greater than the k-th score, by about one deviation.
		kth := kernel.ScoreOf(walker.best.At(w.req.K - 1))
		limit = min(limit, kth+(walkDeviations+1)*errors.deviation(kth))
	}
	candidates = within(walker.found, limit)
	if walker.allowed != nil {
		candidates = walker.onlyAllowed(candidates)
	}
	candidates = w.sort(candidates)
	if plan.rescore > 0 {
		return candidates[:min(plan.rescore, len(candidates))], cutoff{}, true, nil
	}
	return candidates, cutoff{errors, walkDeviations}, true, nil
}

// misjudged reports whether the filter keeps so much less around the query than
// on the whole that the rest of the walk would cost more than a scan.
func (w *Searcher) misjudged(p plan) bool {
	if w.req.Strategy != Cheapest || w.req.Allowed == nil {
		return false
	}
	passed := 0
	for _, key := range w.walker.found {
		if key <= w.walker.worst {
			passed++
		}
	}
	local := w.segment.planAt(&w.req, w.req.AllowedCount, float64(max(1, w.walker.best.Len()))/float64(max(1, passed)))
	return local.cost.Graph > p.cost.Scan*reviewMargin
}

func (w *Searcher) poll() error {
	if w.req.Interrupt == nil {
		return nil
	}
	return w.req.Interrupt()
}
