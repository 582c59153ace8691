package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"dowse/vector"
)

// RecallPoint is how well and how fast the graph searches at one width.
type RecallPoint struct {
	NumCandidates int // 0 for a search that is left to choose its own
	Recall        float64
	P50, P99      time.Duration
}

// RecallQuery is a vector to search for. If it is a row's own, that row is no hit.
type RecallQuery struct {
	Vector []float32
	Row    int64
}

// SampleQueries draws up to n of an hnsw index's rows, evenly spaced.
func (s *State) SampleQueries(ctx context.Context, table Table, n int) ([]RecallQuery, error) {
	var ids []int64
	total, seen := s.Len(), 0
	for _, p := range s.parts {
		for ordinal := range p.liveOrdinals() {
			if seen++; seen*n/total > len(ids) {
				ids = append(ids, p.rows[ordinal])
			}
		}
	}
	slices.Sort(ids)
	entries, err := s.index.entries(ctx, table, ids)
	queries := make([]RecallQuery, len(entries))
	for i, e := range entries {
		queries[i] = RecallQuery{e.vector, e.row}
	}
	return queries, err
}

// RecallWidths doubles k six times, or until a search would see every row.
func (s *State) RecallWidths(k int) []int {
	widths := []int{k}
	for width := k; width < k<<6 && width < s.Len(); width *= 2 {
		widths = append(widths, 2*width)
	}
	return widths
}

// RecallTest is what to measure. A width of 0 leaves the search to meet TargetRecall.
type RecallTest struct {
	Queries      []RecallQuery
	K            int
	Widths       []int
	TargetRecall float64
}

// Recall measures graph searches of each width against exact ones. A hit is
// right if it is as near as the k-th nearest row, so ties count either way.
func (w *Searcher) Recall(ctx context.Context, s *State, table Table, test RecallTest) (points []RecallPoint, err error) {
	queries, k := test.Queries, test.K
	run := func(query RecallQuery, strategy vector.Strategy, width int) ([]Hit, error) {
		q := Nearest{Query: query.Vector, K: k, Strategy: strategy, NumCandidates: width, TargetRecall: test.TargetRecall}
		if query.Row != 0 {
			q.K++
			q.NumCandidates += min(width, 1)
		}
		hits, err := w.Nearest(ctx, s, table, &q, nil)
		hits = slices.DeleteFunc(hits, func(hit Hit) bool { return hit.Row == query.Row })
		return hits[:min(k, len(hits))], cmp.Or(err, ctx.Err())
	}
	bars, wanted := make([]float64, len(queries)), 0
	for i, query := range queries {
		exact, err := run(query, vector.Scan, k)
		if err != nil {
			return nil, err
		}
		if wanted += len(exact); len(exact) > 0 {
			bars[i] = exact[len(exact)-1].Score
		}
	}
	if wanted == 0 {
		return nil, nil
	}
	times := make([]time.Duration, len(queries))
	for _, width := range test.Widths {
		right, strategy := 0, vector.Graph
		if width == 0 {
			strategy = vector.Cheapest
		}
		for i, query := range queries {
			start := time.Now()
			hits, err := run(query, strategy, width)
			if times[i] = time.Since(start); err != nil {
				return nil, err
			}
			right += len(slices.DeleteFunc(hits, func(hit Hit) bool { return hit.Score < bars[i] }))
		}
		slices.Sort(times)
		points = append(points, RecallPoint{width, float64(right) / float64(wanted), times[len(times)/2], times[len(times)*99/100]})
	}
	return points, nil
}
