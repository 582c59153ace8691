package executor

import (
	"dowse/planner"
	"dowse/search"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// matchTest appends whether each row matches. It searches when the first row comes.
type matchTest struct {
	searchSite
	input  operator
	row    int // the ids' place in the input
	reads  *dependencies
	ranker *textRanker

	found  *search.RowSet
	column *types.Column
	out    types.Batch
}

func (b *builder) matchTest(n *planner.MatchTest) operator {
	m := &matchTest{
		searchSite: b.searchSite(n.Table, n.Indexes),
		input:      b.build(n.Input), row: expr.IndexOf(n.Input.Columns(), n.Row), column: types.NewColumn(types.Bool),
		reads: b.dependencies(planner.FindDependencies(&planner.Ranked{Call: n.Call})),
	}
	m.permitted = b.permittedRows(n.Permitted)
	m.ranker = b.textRanker(&m.searchSite, n.Call)
	if n.Latest {
		return &latestMatchTest{matchTest: m}
	}
	return m
}

func (m *matchTest) open() error {
	if m.reads.changed() {
		if err := m.start(); err != nil {
			return err
		}
	}
	return m.input.open()
}

func (m *matchTest) start() error {
	if m.found = nil; m.permitted != nil {
		m.permitted.start()
	}
	return m.ranker.start()
}

func (m *matchTest) search() (err error) {
	w := searchers.Get().(*search.Searcher)
	m.found, err = m.ranker.matching(w)
	searchers.Put(w)
	return err
}

func (m *matchTest) next() (*types.Batch, error) {
	batch, err := m.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	if m.found == nil {
		if err := m.search(); err != nil {
			return nil, err
		}
	}
	m.column.Resize(span(batch.Rows))
	for _, row := range batch.Rows {
		m.column.Ints[row] = types.BoolValue(m.found.Has(batch.Columns[m.row].Ints[row])).Int
	}
	m.out.Columns, m.out.Rows = append(append(m.out.Columns[:0], batch.Columns...), m.column), batch.Rows
	return &m.out, nil
}

func (m *matchTest) describe(printer expr.Printer, analyzed bool) (string, []string, error) {
	if !m.reads.current {
		if err := m.ranker.start(); err != nil {
			return "", nil, err
		}
	}
	lines, err := m.ranker.describe(printer, analyzed)
	return "Match Test by " + lines[0], lines[1:], err
}
