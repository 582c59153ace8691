package search

import (
	"cmp"
	"context"
	"math"

	"dowse/internal/bitset"
	"dowse/sql/types"
	"dowse/vector"
)

// Nearest asks an hnsw index for the K rows nearest to Query, which has the
// index's dimensions and is eligible under its metric. K is at least 1.
type Nearest struct {
	Query         []float32
	Value         types.Value // the query as SQL has it
	K             int
	Strategy      vector.Strategy
	NumCandidates int     // 0 to search until the target recall is met
	Oversample    float64 // 0 to rescore all within the codes' error
	TargetRecall  float64 // 0 for the one that the index was built with
}

func (q *Nearest) request(k int) vector.Request {
	r := vector.Request{Query: q.Query, K: k, Strategy: q.Strategy, Oversample: q.Oversample, TargetRecall: q.TargetRecall}
	if q.NumCandidates > 0 {
		// A search for more rows than were asked for keeps the same width per row.
		r.NumCandidates = int(min(float64(q.NumCandidates)*float64(k)/float64(q.K), math.MaxInt32))
	}
	return r
}

// Choice is how a search for nearest rows is expected to go.
type Choice struct {
	// Strategy is Graph or Scan, for the largest segment. Each other segment
	// takes what is cheapest for it.
	Strategy vector.Strategy
	// Probe says that the filter is tested on candidates, not on the table.
	Probe bool
}

// Choose picks the cheapest way by the estimate, whose selectivity is 1 if
// there is no filter.
func (s *State) Choose(q *Nearest, estimate Estimate) Choice {
	var scratch vector.Request
	return s.choose(q, estimate, &scratch)
}

func (s *State) choose(q *Nearest, estimate Estimate, scratch *vector.Request) Choice {
	if _, sparse := s.index.kind.(*sparseKind); sparse {
		return Choice{Strategy: vector.Scan}
	}
	choice := Choice{Strategy: q.Strategy}
	if len(s.parts) == 0 || s.parts[0].segment == nil || q.Strategy == vector.Scan {
		if q.Strategy == vector.Cheapest {
			choice.Strategy = vector.Scan
		}
		return choice
	}
	p := s.parts[0]
	*scratch = q.request(min(q.K, len(p.rows)))
	filtered := p.segment.graph.Cost(scratch, int(math.Ceil(estimate.Selectivity*float64(p.liveCount))))
	cost := filtered.Graph
	if q.Strategy == vector.Cheapest {
		choice.Strategy, cost = filtered.Cheapest(), min(filtered.Graph, filtered.Scan)
	}
	if n := estimate.candidates(q.K); estimate.RowsCost > 0 && n < p.liveCount/4 {
		*scratch = q.request(n)
		probing := p.segment.graph.Cost(scratch, p.liveCount).Graph + float64(n)*estimate.KeepCost
		if probing < estimate.RowsCost+cost {
			return Choice{Strategy: vector.Graph, Probe: true}
		}
	}
	return choice
}

// Nearest returns the min(K, eligible) nearest rows that pass the filter, which
// may be nil. A hit's score is its distance, negated. The table must be what
// the state indexes.
func (w *Searcher) Nearest(ctx context.Context, s *State, table Table, q *Nearest, filter Filter) ([]Hit, error) {
	if _, sparse := s.index.kind.(*sparseKind); sparse {
		return w.nearestSparse(ctx, s, table, q, filter)
	}
	if filter != nil {
		estimate, err := filter.Estimate()
		if err != nil {
			return nil, err
		}
		if s.choose(q, estimate, &w.request).Probe {
			hits, ok, err := w.probe(q.K, filter, estimate, func(n int) ([]Hit, error) { return w.nearestIn(ctx, s, table, q, n, nil) })
			if ok || err != nil {
				return hits, err
			}
		}
	}
	rows, err := rowsOf(filter)
	if err != nil {
		return nil, err
	}
	return w.nearestIn(ctx, s, table, q, q.K, rows)
}

// nearestIn searches part after part. The largest goes first, and its k-th
// distance cuts the others short.
func (w *Searcher) nearestIn(ctx context.Context, s *State, table Table, q *Nearest, k int, rows *RowSet) ([]Hit, error) {
	kind := s.index.kind.(*vectorKind)
	if w.ctx = ctx; w.interrupt == nil {
		w.interrupt = func() error { return w.ctx.Err() }
	}
	found := best{hits: w.hits[:0], k: k}
	for _, p := range s.parts {
		allowed, count := rows.allow(p)
		if count == 0 {
			continue
		}
		if p.segment == nil {
			kind.scanBuffer(p, allowed, q.Query, &found)
			w.Stats.Rescored += count
			continue
		}
		found.settle()
		w.request = q.request(min(k, count))
		w.request.Allowed, w.request.AllowedCount, w.request.Interrupt = allowed, count, w.interrupt
		w.request.Bounded, w.request.Bound = found.barred, -found.bar.Score
		hits, stats, err := w.searchSegment(ctx, kind, p, table)
		if err != nil {
			return nil, err
		}
		w.Stats.count(stats)
		for _, hit := range hits {
			found.offer(Hit{Row: p.rows[hit.Ordinal], Score: -hit.Distance})
		}
	}
	w.hits = found.settle()
	return w.hits, nil
}

// searchSegment runs w.request.
func (w *Searcher) searchSegment(ctx context.Context, kind *vectorKind, p *part, table Table) (_ []vector.Hit, _ vector.Stats, err error) {
	cache := p.acquireCache()
	rows, done := kind.vectorsOf(ctx, p.segment, cache, table, 1)
	defer func() {
		cache.release()
		w.request.Rows, err = vector.Rows{}, cmp.Or(err, done())
	}()
	w.request.Rows = rows
	return w.vectors.Search(p.segment.graph, &w.request)
}

func (k *vectorKind) scanBuffer(p *part, allowed bitset.Set, query []float32, found *best) {
	for ordinal, row := range p.rows {
		if allowed == nil || allowed.Has(ordinal) {
			distance := k.recipe.Vector.Metric.Distance(p.floats[ordinal*len(query):][:len(query)], query)
			found.offer(Hit{Row: row, Score: -distance})
		}
	}
}
