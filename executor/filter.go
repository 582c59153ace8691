package executor

import (
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

type filter struct {
	input     operator
	condition *expr.Predicate
	out       types.Batch
}

func (b *builder) filter(n *bound.Filter) operator {
	if n.Condition.Kind == expr.Const && n.Condition.Value.Int == 0 {
		return b.values(&bound.Values{Outputs: n.Columns()})
	}
	return &filter{input: b.inputFor(n.Input, 0, n.Condition), condition: b.predicate(n.Condition, n.Input.Columns())}
}

func (f *filter) open() error { return f.input.open() }

func (f *filter) next() (*types.Batch, error) {
	return narrow(f.input, &f.out, func(batch *types.Batch) ([]int32, error) {
		return f.condition.Select(batch.Columns, batch.Rows)
	})
}

// A filter may need more rows than it returns, and then gets them one by one.
func (f *filter) pace(rows int64) { pace(f.input, rows) }

// lateFilter is an enclosing query's filter on a search that returns k rows.
type lateFilter struct {
	filter
	program *Program
	node    *planner.LateFilter
	told    bool
}

func (b *builder) lateFilter(n *planner.LateFilter) operator {
	f := &lateFilter{filter: filter{input: b.build(n.Input), condition: b.predicate(n.Condition, n.Input.Columns())}, program: b.Program, node: n}
	b.onClose(func() { f.told = false })
	return f
}

func (f *lateFilter) next() (*types.Batch, error) {
	return narrow(f.input, &f.out, func(batch *types.Batch) ([]int32, error) {
		rows, err := f.condition.Select(batch.Columns, batch.Rows)
		if err == nil && len(rows) < len(batch.Rows) && !f.told {
			f.told = true
			f.program.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "a condition outside the search dropped rows after they were ranked").
				WithHint("To rank only the rows that meet it, put it in the WHERE of the query that has the search function."))
		}
		return rows, err
	})
}

func (f *lateFilter) describe(printer expr.Printer, _ bool) (string, []string, error) {
	return "Filter after ranking: " + printer.List(f.node.Condition.Conjuncts(), " AND "), nil, nil
}
