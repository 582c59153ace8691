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
	NumCandidates int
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

// recallDoublings is how many times Recall doubles the width, starting from k.
const recallDoublings = 6

// Recall measures graph searches of growing width against exact ones. A hit is
// right if it is as near as the k-th nearest row, so ties count either way.
func (w *Searcher) Recall(ctx context.Context, s *State, table Table, queries []RecallQuery, k int) (points []RecallPoint, err error) {
	run := func(query RecallQuery, strategy vector.Strategy, width int) ([]Hit, error) {
		q := Nearest{Query: query.Vector, K: k, Strategy: strategy, NumCandidates: width}
		if query.Row != 0 {
			q.K++
			q.NumCandidates++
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
	times := make([]time.Duration, len(queries))
	for width := k; wanted > 0 && width <= k<<recallDoublings && (width == k || width/2 < s.Len()); width *= 2 {
		right := 0
		for i, query := range queries {
			start := time.Now()
			hits, err := run(query, vector.Graph, width)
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
