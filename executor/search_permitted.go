package executor

import (
	"context"

	"dowse/planner"
	"dowse/search"
)

// permittedTable is a table with only the rows that policies permit.
type permittedTable struct {
	search.Table
	rows *search.RowSet
}

func (t permittedTable) RowIDs(context.Context) ([]int64, error) { return t.rows.AppendTo(nil), nil }

// permittedRows builds the filter of a search's policies. It returns nil for nil.
func (b *builder) permittedRows(n *planner.Ranked) *searchFilter {
	if n == nil {
		return nil
	}
	return unshown(b, func() *searchFilter { return b.searchFilter(n) })
}

// visibleRows is rows without those that are hidden.
func (s *searchSite) visibleRows() (search.Table, error) {
	if s.permitted == nil {
		return s.rows(), nil
	}
	rows, err := s.permitted.Rows()
	return permittedTable{s.rows(), rows}, err
}

// restriction is a text index with only the rows of one listing of a filter.
type restriction struct {
	whole, visible *search.State
	listing        int
}

// visibleState returns a text index without the hidden rows. It reuses last if that holds.
func (s *searchSite) visibleState(state *search.State, last *restriction) (*search.State, error) {
	if s.permitted == nil {
		return state, nil
	}
	rows, err := s.permitted.Rows()
	if err == nil && (last.whole != state || last.listing != s.permitted.listings) {
		*last = restriction{state, state.Restricted(rows), s.permitted.listings}
	}
	return last.visible, err
}

// condition leaves out a filter of policies alone, which the restricted indexes have
// applied. A leg that runs aside relies on that: it must not touch the shared filter.
func (t *textRanker) condition() search.Filter {
	if t.filter == t.permitted {
		return nil
	}
	return t.searchSite.condition()
}
