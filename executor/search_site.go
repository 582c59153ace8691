package executor

import (
	"sync"

	"dowse/memory"
	"dowse/planner"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/txn"
)

// searchers are shared by all programs: each holds scratch space in proportion
// to the largest index that it has searched.
var searchers = sync.Pool{New: func() any { return new(search.Searcher) }}

// ranker is one search function.
type ranker interface {
	// start evaluates the arguments and finds the indexes.
	start() error
	// rank returns hits in rank order, valid until its next call. It returns the
	// best k at least, or all if there are no more.
	rank(w *search.Searcher, k int) ([]search.Hit, error)
	// explain returns what to encode as JSON for the first n hits of the last rank.
	explain(w *search.Searcher, n int) ([]any, error)
	// describe returns its lines of EXPLAIN, after start.
	describe(printer expr.Printer, analyzed bool) ([]string, error)
}

func (b *builder) ranker(site *searchSite, call *bound.SearchCall, order *planner.DistanceOrder) ranker {
	switch call.Kind {
	case bound.Match:
		return b.textRanker(site, call)
	case bound.KNN:
		return b.vectorRanker(site, call, order)
	}
	return b.fusedRanker(site, call)
}

// searchSite is the table that a search's rankers share.
type searchSite struct {
	*Program
	table   *catalog.Table
	indexes []*catalog.Index
	filter  *searchFilter // nil if there is none
	// permitted is nil unless policies hide rows. It is filter if that has no other conditions.
	permitted *searchFilter
	account   *memory.Account
	source    txn.TableRows
}

func (b *builder) searchSite(table *catalog.Table, indexes []*catalog.Index) searchSite {
	return searchSite{Program: b.Program, table: table, indexes: indexes, account: b.newAccount()}
}

// rows returns the table as the statement sees it.
func (s *searchSite) rows() search.Table {
	s.source = txn.TableRows{View: s.env.View, Table: s.table}
	return &s.source
}

func (s *searchSite) rowCount() int { return int(s.env.View.RowCount(s.table)) }

// condition returns the filter, as an interface that is nil if there is none.
func (s *searchSite) condition() search.Filter {
	if s.filter == nil {
		return nil
	}
	return s.filter
}

// candidateIDs lists the rows that pass the filter.
func (s *searchSite) candidateIDs() (ids []int64, err error) {
	if s.filter == nil {
		ids, err = s.rows().RowIDs(s.ctx())
	} else {
		var set *search.RowSet
		if set, err = s.filter.Rows(); err == nil {
			ids = set.AppendTo(nil)
		}
	}
	if err != nil {
		return nil, err
	}
	return ids, s.account.Grow(8 * int64(len(ids)))
}

// keep copies hits out of a searcher.
func (s *searchSite) keep(dst, hits []search.Hit) ([]search.Hit, error) {
	return append(dst[:0], hits...), s.account.Grow(16 * int64(len(hits)))
}
