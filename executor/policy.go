package executor

import (
	"context"
	"slices"

	"dowse/planner"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// rowCheck enforces a bound.RowCheck. A nil one passes every row.
type rowCheck struct {
	*bound.RowCheck
	conditions []*expr.Predicate
	columns    []*types.Column
}

func (b *builder) rowCheck(n *bound.RowCheck) *rowCheck {
	if n == nil {
		return nil
	}
	row := mapSlice(n.Row, bound.ScanColumn.Output)
	return &rowCheck{RowCheck: n, conditions: mapSlice(n.Rules, func(r bound.RowRule) *expr.Predicate { return b.predicate(r.Condition, row) })}
}

// reads returns the columns that it needs.
func (c *rowCheck) reads() []catalog.ColumnNumber {
	if c == nil {
		return nil
	}
	return mapSlice(c.Row, func(column bound.ScanColumn) catalog.ColumnNumber { return column.Number })
}

// test fails unless all the rows pass. Row has the table's columns by number.
func (c *rowCheck) test(row []*types.Column, rows []int32) error {
	if c == nil {
		return nil
	}
	c.columns = appendWritten(c.columns[:0], c.Row, nil, row)
	for i, condition := range c.conditions {
		if passed, err := condition.Select(c.columns, rows); err != nil {
			return err
		} else if len(passed) < len(rows) {
			return c.Rules[i].Violation
		}
	}
	return nil
}

// permittedRows builds the filter of a search's policies, which EXPLAIN does not
// show a second time. It returns nil for nil.
func (b *builder) permittedRows(n *planner.Ranked) *searchFilter {
	if n == nil {
		return nil
	}
	shown := b.step
	b.step = nil
	defer func() { b.step = shown }()
	return b.searchFilter(n)
}

// permittedTable is a table with only the rows that policies permit.
type permittedTable struct {
	search.Table
	rows *search.RowSet
}

func (t permittedTable) RowIDs(context.Context) ([]int64, error) { return t.rows.AppendTo(nil), nil }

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

// describeWithin is describe for a search under policies. Its share is of the
// permitted rows, and is counted because the table's sample has hidden ones.
func (f *searchFilter) describeWithin(permitted *searchFilter, printer expr.Printer, analyzed bool) ([]string, error) {
	lines := f.describeCondition(printer)
	if !analyzed && f.probe == nil { // counting would call a volatile function
		return lines, nil
	}
	all, err := permitted.Rows()
	if err != nil {
		return nil, err
	}
	passing, err := f.Rows()
	if err != nil {
		return nil, err
	}
	share := percent(float64(passing.Len()) / float64(max(1, all.Len())))
	if analyzed {
		share += ", actual " + share
	}
	return append(lines, "Selectivity: estimated "+share), nil
}

// countPermitted tells EXPLAIN's estimator how many rows each policy permits.
func countPermitted(estimator *planner.Estimator, query *bound.Query, env *Env) error {
	var barriers []*bound.Barrier
	bound.Walk(query.Root, func(n bound.Node) {
		if barrier, ok := n.(*bound.Barrier); ok && barrier.Table != nil {
			barriers = append(barriers, barrier)
		}
	}, nil)
	// Of two over one table, the outer comes last and stands.
	for _, barrier := range slices.Backward(barriers) {
		if planner.FindDependencies(barrier).Volatile {
			estimator.KnowOnly(barrier, 1)
			continue
		}
		rows, err := countRows(&bound.Query{Root: &bound.Project{Input: barrier}, ColumnNames: query.ColumnNames}, env)
		if err != nil {
			return err
		}
		estimator.KnowOnly(barrier, rows)
	}
	return nil
}

func countRows(query *bound.Query, env *Env) (rows int64, _ error) {
	plan, err := planner.Plan(query, env.View)
	if err != nil {
		return 0, err
	}
	program, err := Compile(plan)
	if err != nil {
		return 0, err
	}
	program.attach(env)
	defer program.Close()
	err = drain(program.root, func(batch *types.Batch) error {
		rows += int64(len(batch.Rows))
		return nil
	})
	return rows, err
}

// isSetting reports whether e reads only a setting or a role's name, as a tenant's
// policy does. Such a value is cheap to compute, so a filter can watch it for changes.
func isSetting(e *expr.Expr) bool {
	return e.Func != nil && slices.Contains([]string{"current_setting", "current_user", "session_user"}, e.Func.Name) &&
		!slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Kind != expr.Const })
}

// followsFromArguments reports whether a call gives the same for the same arguments.
// A cast from text is only stable, but no setting changes how these types are read.
func followsFromArguments(e *expr.Expr) bool {
	return e.Func.Volatility == function.Immutable || e.Func.Syntax == function.CastSyntax && e.Args[0].Type.Category == types.StringCategory &&
		slices.Contains([]*types.Type{types.Int2, types.Int4, types.Int8, types.UUID, types.Bool, types.JSONB, types.Int4.Array, types.Int8.Array, types.Text.Array, types.UUID.Array}, e.Type)
}
