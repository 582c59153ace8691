package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// aggregate groups by hashing, and returns groups in order of first appearance.
type aggregate struct {
	*Program
	input   operator
	groupBy exprList
	groups  *keySet
	keys    *store // a row for each group
	calls   []*aggregateCall

	done    bool
	reader  rowset.Reader
	zeros   []int32 // every row's group, when there is no GROUP BY
	results []*types.Column
	out     types.Batch
}

// aggregateCall feeds one aggregate function the rows that its clauses allow.
type aggregateCall struct {
	newState func() function.Aggregate
	state    function.Aggregate
	args     exprList
	filter   *expr.Predicate
	strict   bool
	present  []int32

	// DISTINCT and ORDER BY see the group as a first column before the arguments.
	seen    *keySet
	sorter  sorter
	grouped *types.Batch
}

func (b *builder) aggregate(n *bound.Aggregate) operator {
	input, columns := n.Input.Columns(), n.Columns()
	source := b.build(n.Input)
	a := &aggregate{
		Program: b.Program, groupBy: b.exprList(definitions(n.GroupBy), input),
		groups: b.newKeySet(), keys: b.newStore(columns[:len(n.GroupBy)]),
		results: types.NewBatch(typesOf(columns[len(n.GroupBy):])).Columns,
	}
	for _, call := range n.Calls {
		a.calls = append(a.calls, b.aggregateCall(call, input))
	}
	return b.inParts(source, n.Presorted, input, func(rows operator) operator {
		a.input = rows
		return a
	})
}

func (b *builder) aggregateCall(call bound.AggregateCall, input []expr.Output) *aggregateCall {
	argTypes := exprTypes(call.Args)
	c := &aggregateCall{
		newState: func() function.Aggregate { return call.Func.NewAggregate(argTypes, call.Type) },
		args:     b.exprList(call.Args, input), filter: b.predicate(call.Filter, input), strict: !call.Func.TakesNulls,
	}
	b.onClose(func() { c.state = nil })
	groupedTypes := append([]*types.Type{types.Int4}, argTypes...)
	order := call.OrderBy
	if call.Distinct {
		c.seen, c.grouped = b.newKeySet(), types.NewBatch(groupedTypes)
		// Postgres finds duplicates by sorting, and users count on that order.
		if call.Type.Layout == types.StringLayout && call.Type != types.Numeric {
			order = slices.Concat(order, mapSlice(call.Args, func(arg *expr.Expr) bound.SortKey { return bound.SortKey{Expr: arg} }))
		}
	}
	if len(order) > 0 {
		c.sorter, c.grouped = b.newSorter(groupedTypes, order, input), types.NewBatch(groupedTypes)
	}
	return c
}

func (a *aggregate) open() error {
	a.groups.clear()
	a.keys.clear()
	a.reader.Rewind()
	a.done = false
	for _, call := range a.calls {
		if call.state = call.newState(); call.seen != nil {
			call.seen.clear()
		}
		if call.sorter.Sorter != nil {
			call.sorter.Reset(-1)
		}
	}
	if len(a.groupBy.columns) == 0 {
		return a.addGroups(nil, types.FirstRows(1))
	}
	return nil
}

// stateSize is about what one group costs an aggregate, besides what it reports.
const stateSize = 48

func (a *aggregate) addGroups(keys []*types.Column, rows []int32) error {
	if err := a.keys.account.Grow(int64(stateSize * len(rows) * len(a.calls))); err != nil {
		return err
	}
	err := a.keys.Append(keys, rows)
	for _, call := range a.calls {
		call.state.Grow(a.keys.Len())
	}
	return err
}

// assignGroups returns each row's group, indexed by row.
func (a *aggregate) assignGroups(batch *types.Batch) ([]int32, error) {
	if len(a.groupBy.columns) == 0 {
		a.zeros = append(a.zeros, make([]int32, max(0, span(batch.Rows)-len(a.zeros)))...)
		return a.zeros, nil
	}
	keys, err := a.groupBy.eval(batch.Columns, batch.Rows)
	if err != nil {
		return nil, err
	}
	known := a.groups.Len()
	groups, err := a.groups.Add(keys, batch.Rows)
	if err != nil || a.groups.Len() == known {
		return groups, err
	}
	a.groups.fresh = rowset.FirstSeen(a.groups.fresh[:0], batch.Rows, groups, known)
	return groups, a.addGroups(keys, a.groups.fresh)
}

func (a *aggregate) consume(batch *types.Batch) error {
	groups, err := a.assignGroups(batch)
	if err != nil {
		return err
	}
	for _, call := range a.calls {
		if err := a.feed(call, batch, groups); err != nil {
			return err
		}
	}
	return nil
}

// selectRows returns a call's arguments, and the rows that it must aggregate.
func (c *aggregateCall) selectRows(batch *types.Batch) ([]*types.Column, []int32, error) {
	rows, err := c.filter.Select(batch.Columns, batch.Rows)
	if len(rows) == 0 || err != nil {
		return nil, nil, err
	}
	args, err := c.args.eval(batch.Columns, rows)
	if err != nil {
		return nil, nil, err
	}
	if c.strict {
		rows = withoutNulls(&c.present, args, rows)
	}
	return args, rows, nil
}

func (a *aggregate) feed(c *aggregateCall, batch *types.Batch, groups []int32) error {
	args, rows, err := c.selectRows(batch)
	if len(rows) == 0 {
		return err
	}
	if c.grouped == nil {
		return a.add(c, args, rows, groups)
	}
	group := c.grouped.Columns[0]
	group.Resize(span(rows))
	for _, row := range rows {
		group.Ints[row] = int64(groups[row])
	}
	grouped := append([]*types.Column{group}, args...)
	if c.seen != nil {
		keys := grouped
		if len(a.groupBy.columns) == 0 {
			keys = args
		}
		if rows, err = c.seen.addNew(keys, rows); len(rows) == 0 || err != nil {
			return err
		}
	}
	if c.sorter.Sorter == nil {
		return a.add(c, args, rows, groups)
	}
	keys, err := c.sorter.keys.eval(batch.Columns, rows)
	if err != nil {
		return err
	}
	return c.sorter.Add(a.ctx(), grouped, keys, rows)
}

func (a *aggregate) add(c *aggregateCall, args []*types.Column, rows, groups []int32) error {
	grown, err := c.state.Add(a.env.Context, args, rows, groups)
	if err != nil {
		return err
	}
	return a.keys.account.Grow(grown)
}

// addSorted feeds an ordered aggregate the rows that waited for the sort.
func (a *aggregate) addSorted(c *aggregateCall) error {
	columns, order, err := c.sorter.Sorted(a.ctx())
	if err != nil {
		return err
	}
	for rows := range slices.Chunk(order, types.BatchSize) {
		rowset.Gather(c.grouped.Columns, columns, rows)
		groups := mapSlice(c.grouped.Columns[0].Ints, func(group int64) int32 { return int32(group) })
		if err := a.add(c, c.grouped.Columns[1:], types.FirstRows(len(rows)), groups); err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregate) run() error {
	a.done = true
	if err := drain(a.input, a.consume); err != nil {
		return err
	}
	for _, call := range a.calls {
		if call.sorter.Sorter != nil {
			if err := a.addSorted(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *aggregate) next() (*types.Batch, error) {
	if !a.done {
		if err := a.run(); err != nil {
			return nil, err
		}
	}
	keys := a.reader.Next(a.keys.Store)
	if keys == nil {
		return nil, nil
	}
	for i, call := range a.calls {
		a.results[i].Resize(len(keys.Rows))
		for _, row := range keys.Rows {
			v, err := call.state.Result(a.env.Context, int32(a.reader.Offset())+row)
			if err != nil {
				return nil, err
			}
			a.results[i].Set(row, v)
		}
	}
	a.out.Columns, a.out.Rows = append(append(a.out.Columns[:0], keys.Columns...), a.results...), keys.Rows
	return &a.out, a.interrupted()
}
