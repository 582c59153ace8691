package search

import (
	"context"
	"slices"

	"dowse/lexical"
)

// Explanation shows how a match's score came about. Its terms' scores add up to it.
type Explanation struct {
	Score float64     `json:"score"`
	Terms []TermScore `json:"terms"`
}

// TermScore is the library's account of a term, with its column named.
type TermScore struct {
	lexical.TermScore
	Column string `json:"column"`
}

// Explain explains hits of a match. Names has each query's columns.
func (w *Searcher) Explain(ctx context.Context, m *Match, hits []Hit, names [][]string) ([]Explanation, error) {
	explanations, best := make([]Explanation, len(hits)), make([]float32, len(hits))
	places, rows := make(map[int64]int, len(hits)), make([]int64, len(hits))
	for i, hit := range hits {
		explanations[i].Score, places[hit.Row], rows[i] = hit.Score, i, hit.Row
	}
	slices.Sort(rows)
	for i := range m.Queries {
		q := &m.Queries[i]
		var entries []lexical.Hit
		for n, p := range q.state.parts {
			for _, ordinal := range p.find(rows) {
				if q.eligible == nil || q.eligible.Has(p.rows[ordinal]) {
					entries = append(entries, lexical.Hit{RowID: uint64(p.rows[ordinal]), Part: uint32(n), Ord: uint32(ordinal)})
				}
			}
		}
		found, err := w.text.Explain(ctx, q.state.text(), &q.query, entries)
		if err != nil {
			return nil, textError(err)
		}
		for j, part := range found {
			place := places[int64(entries[j].RowID)]
			e := &explanations[place]
			if !m.Sum && e.Terms != nil && part.Score <= best[place] {
				continue
			}
			if best[place] = part.Score; !m.Sum {
				e.Terms = nil
			}
			for _, term := range part.Terms {
				e.Terms = append(e.Terms, TermScore{term, names[i][term.Column]})
			}
		}
	}
	return explanations, nil
}
