package lexical

import (
	"cmp"
	"context"
	"slices"

	"dowse/internal/bitset"
)

// A query's columns may lie in indexes that number their documents differently.
// Each index can score its own, but only MatchAcross can say which rows qualify.

// HasConditions reports whether a match takes more than any one term.
func (q *Query) HasConditions() bool {
	return q.options.MinShouldMatch > 1 || slices.ContainsFunc(q.clauses, func(c clause) bool { return c.occur != should })
}

// Relax drops the query's conditions. The documents that met them score as before.
func (q *Query) Relax() {
	q.clauses = slices.DeleteFunc(q.clauses, func(c clause) bool { return c.occur == mustNot })
	for i := range q.clauses {
		q.clauses[i].occur = should
	}
	q.options.MinShouldMatch, q.words = 1, q.words[:0]
}

// Source is some of a query's columns and the index that has them.
type Source struct {
	Index   *Index
	Columns []Column
}

// MatchAcross returns the rows that match a query when all the sources' columns
// count, as a bitset of row ids below end. It lasts until the next call.
func (s *Searcher) MatchAcross(ctx context.Context, query *Query, sources []Source, end int) ([]uint64, error) {
	var inner Searcher
	var err error
	s.ctx, s.query, s.units = ctx, query, s.units[:0]
	s.matcher.elsewhere = func(rows []uint64, i int) {
		one := Query{options: query.options, clauses: []clause{query.clauses[i]}, patterns: query.patterns, terms: query.terms, texts: query.texts, tooLong: query.tooLong}
		one.clauses[0].occur, one.options.MinShouldMatch = should, 1
		for _, source := range sources {
			if one.options.Columns = source.Columns; err != nil {
				return
			}
			err = inner.Matches(ctx, source.Index, &one, func(part int, ords []uint64) {
				for ord := range bitset.Set(ords).All() {
					bitset.Set(rows).Add(int(source.Index.Parts[part].RowIDs[ord]))
				}
			})
		}
	}
	defer func() { s.matcher.elsewhere = nil }()
	rows := s.matchAll(bitset.Words(end))
	return rows, cmp.Or(err, ctx.Err())
}
