package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"dowse/internal/bitset"
	"dowse/lexical"
	"dowse/search/fusion"
	"dowse/sql/sqlerr"
)

// Match is a text search of columns that may lie in several indexes.
type Match struct {
	Queries []TextQuery
	// Sum adds up a row's scores in the queries; otherwise the best one counts.
	Sum bool
}

// TextQuery is the part of a Match that one index answers.
type TextQuery struct {
	state   *State
	query   lexical.Query
	columns []lexical.Column
	// eligible, if set, has the rows that meet the conditions taken out of query.
	eligible *RowSet
}

// TextColumn is one of an index's keys, by place, with its boost.
type TextColumn struct {
	Key   int
	Boost float64
}

// Parse sets the query. The options' Columns are taken from columns.
func (q *TextQuery) Parse(s *State, text string, columns []TextColumn, bigramWeight float64, options lexical.Options) {
	kind := s.index.kind.(*textKind)
	q.state, q.columns, q.eligible = s, q.columns[:0], nil
	for _, c := range columns {
		column := lexical.Column{Field: c.Key, Boost: float32(c.Boost)}
		if kind.recipe.Bigrams {
			column.BigramField, column.BigramWeight = len(kind.source.keys)+c.Key, float32(bigramWeight)
		}
		q.columns = append(q.columns, column)
	}
	options.Columns = q.columns
	q.query.Parse(text, kind.analyzer, options)
}

// Forget lets go of the state, and keeps the buffers.
func (q *TextQuery) Forget() { q.state, q.eligible = nil, nil }

// Reconcile must follow the queries' Parse. A required word may be in any column
// with the same analyzer, and an excluded one in none, whichever index has it.
// All row ids are below end.
func (w *Searcher) Reconcile(ctx context.Context, m *Match, end int64) error {
	for i := range m.Queries {
		lead := &m.Queries[i]
		if len(m.Queries) == 1 || !lead.query.HasConditions() {
			continue
		}
		var group []*TextQuery
		var sources []lexical.Source
		for j := i; j < len(m.Queries); j++ {
			if q := &m.Queries[j]; q.state.index.Analyzer().Name() == lead.state.index.Analyzer().Name() {
				group, sources = append(group, q), append(sources, lexical.Source{Index: q.state.text(), Columns: q.columns})
			}
		}
		rows, err := w.text.MatchAcross(ctx, &lead.query, sources, int(end))
		if err != nil {
			return textError(err)
		}
		eligible := new(RowSet)
		eligible.AddWords(0, rows)
		for _, q := range group {
			q.eligible = eligible
			q.query.Relax()
		}
	}
	return nil
}

func textError(err error) error {
	if errors.Is(err, lexical.ErrTooManyTerms) {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "%v", err)
	}
	return err
}

// within returns a query's index with only the given rows allowed, or all if nil.
func (w *Searcher) within(q *TextQuery, rows *RowSet) *lexical.Index {
	if rows == nil && q.eligible == nil {
		return q.state.text()
	}
	w.narrowed.Totals, w.narrowed.Parts = q.state.text().Totals, append(w.narrowed.Parts[:0], q.state.text().Parts...)
	for i, p := range q.state.parts {
		allowed, count := cmp.Or(rows, q.eligible).allow(p)
		if rows != nil && q.eligible != nil {
			eligible, _ := q.eligible.allow(p)
			allowed = slices.Clone(allowed)
			allowed.And(eligible)
			count = allowed.Count()
		}
		w.narrowed.Parts[i].Allowed, w.narrowed.Parts[i].AllowedCount = allowed, count
	}
	return &w.narrowed
}

// textHitCost is about how many nanoseconds each further hit adds to a top-k search.
const textHitCost = 200

// Top returns the k best matches that pass the filter, which may be nil, in rank order.
func (w *Searcher) Top(ctx context.Context, m *Match, k int, filter Filter) ([]Hit, error) {
	if filter != nil && !filter.Known() {
		estimate, err := filter.Estimate()
		if err != nil {
			return nil, err
		}
		if float64(estimate.candidates(k))*(textHitCost+estimate.KeepCost) < estimate.RowsCost {
			hits, ok, err := w.probe(k, filter, estimate, func(n int) ([]Hit, error) { return w.top(ctx, m, n, nil) })
			if ok || err != nil {
				return hits, err
			}
		}
	}
	few, err := w.fewMatch(ctx, m, filter)
	if err != nil {
		return nil, err
	}
	if few {
		hits, err := w.allTested(ctx, m, filter)
		slices.SortFunc(hits, fusion.Compare)
		return hits[:min(k, len(hits))], err
	}
	rows, err := rowsOf(filter)
	if err != nil {
		return nil, err
	}
	return w.top(ctx, m, k, rows)
}

func (w *Searcher) top(ctx context.Context, m *Match, k int, rows *RowSet) ([]Hit, error) {
	// A row with one of the best sums need not be among the best of any query.
	err := w.gather(m, func(q *TextQuery) ([]lexical.Hit, error) {
		if m.Sum && len(m.Queries) > 1 {
			return w.text.All(ctx, w.within(q, rows), &q.query)
		}
		return w.text.Top(ctx, w.within(q, rows), &q.query, k)
	})
	if len(m.Queries) > 1 {
		slices.SortFunc(w.hits, fusion.Compare)
	}
	return w.hits[:min(k, len(w.hits))], err
}

// gather sets w.hits to the queries' hits, with each row once.
func (w *Searcher) gather(m *Match, search func(*TextQuery) ([]lexical.Hit, error)) error {
	w.hits = w.hits[:0]
	for i := range m.Queries {
		hits, err := search(&m.Queries[i])
		if err != nil {
			return textError(err)
		}
		for _, hit := range hits {
			w.hits = append(w.hits, Hit{Row: int64(hit.RowID), Score: float64(hit.Score)})
		}
	}
	if len(m.Queries) == 1 {
		return nil
	}
	slices.SortStableFunc(w.hits, func(a, b Hit) int { return cmp.Compare(a.Row, b.Row) })
	combined := w.hits[:0]
	for _, hit := range w.hits {
		switch last := len(combined) - 1; {
		case last < 0 || combined[last].Row != hit.Row:
			combined = append(combined, hit)
		case m.Sum:
			combined[last].Score = float64(float32(combined[last].Score + hit.Score))
		default:
			combined[last].Score = max(combined[last].Score, hit.Score)
		}
	}
	w.hits = combined
	return nil
}

// countWorthCost is the cost of a filter from which it pays to count the matches first.
const countWorthCost = 50_000

// fewMatch reports whether testing every match costs less than listing the filter's rows.
func (w *Searcher) fewMatch(ctx context.Context, m *Match, filter Filter) (bool, error) {
	if filter == nil || filter.Known() {
		return false, nil
	}
	estimate, err := filter.Estimate()
	if err != nil || estimate.RowsCost < countWorthCost {
		return false, err
	}
	matches, err := w.Count(ctx, m, nil)
	return err == nil && float64(matches)*estimate.KeepCost < estimate.RowsCost, err
}

func (w *Searcher) allTested(ctx context.Context, m *Match, filter Filter) ([]Hit, error) {
	if _, err := w.All(ctx, m, nil); err != nil {
		return nil, err
	}
	return filter.Keep(w.hits)
}

// All returns every match that passes the filter, in no particular order.
func (w *Searcher) All(ctx context.Context, m *Match, filter Filter) ([]Hit, error) {
	few, err := w.fewMatch(ctx, m, filter)
	if err != nil {
		return nil, err
	}
	if few {
		return w.allTested(ctx, m, filter)
	}
	rows, err := rowsOf(filter)
	if err != nil {
		return nil, err
	}
	err = w.gather(m, func(q *TextQuery) ([]lexical.Hit, error) { return w.text.All(ctx, w.within(q, rows), &q.query) })
	return w.hits, err
}

// Matching sets found to the matches that pass the filter, without scoring them.
func (w *Searcher) Matching(ctx context.Context, m *Match, filter Filter, found *RowSet) error {
	few, err := w.fewMatch(ctx, m, filter)
	if err != nil {
		return err
	}
	found.Reset()
	if few {
		hits, err := w.allTested(ctx, m, filter)
		for _, hit := range hits {
			found.Add(hit.Row)
		}
		return err
	}
	rows, err := rowsOf(filter)
	for i := 0; i < len(m.Queries) && err == nil; i++ {
		q := &m.Queries[i]
		err = w.text.Matches(ctx, w.within(q, rows), &q.query, func(part int, ordinals []uint64) {
			for ordinal := range bitset.Set(ordinals).All() {
				found.Add(q.state.parts[part].rows[ordinal])
			}
		})
	}
	return textError(err)
}

// Count returns the number of matches that pass the filter.
func (w *Searcher) Count(ctx context.Context, m *Match, filter Filter) (int, error) {
	if len(m.Queries) > 1 || filter != nil && !filter.Known() {
		var found RowSet
		err := w.Matching(ctx, m, filter, &found)
		return found.Len(), err
	}
	rows, err := rowsOf(filter)
	if err != nil {
		return 0, err
	}
	count, err := w.text.Count(ctx, w.within(&m.Queries[0], rows), &m.Queries[0].query)
	return count, textError(err)
}
