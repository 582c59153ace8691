package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/executor/window"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// windowed sorts its input by partition and order, together with everything
// that the window functions read, and has the window package fill in their results.
type windowed struct {
	*Program
	node    *bound.Window
	input   operator
	sorter  sorter
	extras  exprList // the calls' arguments and filters, then a NULL for each result
	offsets [2]expr.Evaluator
	within  [2]expr.Evaluator

	// rows has the input's columns, the sort keys, then extras.
	rows   *store
	width  int // of the input
	done   bool
	reader rowset.Reader
	out    types.Batch
}

func (b *builder) window(n *bound.Window) operator {
	input := n.Input.Columns()
	keys := slices.Concat(mapSlice(n.PartitionBy, func(e *expr.Expr) bound.SortKey { return bound.SortKey{Expr: e} }), n.OrderBy)
	var extras []*expr.Expr
	for _, call := range n.Calls {
		for _, arg := range call.Args {
			if call.Filter != nil { // an argument may fail on the rows that are filtered out
				arg = &expr.Expr{Kind: expr.Case, Type: arg.Type, Args: []*expr.Expr{call.Filter, arg, expr.NewConst(arg.Type, types.Null)}}
			}
			extras = append(extras, arg)
		}
		if call.Filter != nil {
			extras = append(extras, call.Filter)
		}
	}
	for _, call := range n.Calls {
		extras = append(extras, expr.NewConst(call.Type, types.Null))
	}
	stored := slices.Concat(typesOf(input), exprTypes(bound.KeyExprs(keys)), exprTypes(extras))
	w := &windowed{
		Program: b.Program, node: n, input: b.build(n.Input), sorter: b.newSorter(stored, keys, input),
		extras: b.exprList(extras, input), width: len(input),
		rows: b.newStore(mapSlice(stored, func(t *types.Type) expr.Output { return expr.Output{Type: t} })),
	}
	for i, end := range []bound.FrameBound{n.Start, n.End} {
		w.offsets[i] = b.evaluator(end.Offset, nil)
		if end.Within != nil {
			key := n.OrderBy[0].Expr.Type
			w.within[i] = b.evaluator(end.Within, []expr.Output{{ID: n.Current, Type: key}, {ID: n.Other, Type: key}})
		}
	}
	return w
}

func (w *windowed) open() error {
	w.done = false
	w.reader.Rewind()
	return nil
}

func (w *windowed) sortInput() error {
	w.sorter.Reset(-1)
	defer w.sorter.Reset(-1)
	err := drain(w.input, func(batch *types.Batch) error {
		keys, err := w.sorter.keys.eval(batch.Columns, batch.Rows)
		if err != nil {
			return err
		}
		extras, err := w.extras.eval(batch.Columns, batch.Rows)
		if err != nil {
			return err
		}
		return w.sorter.Add(w.ctx(), slices.Concat(batch.Columns, keys, extras), keys, batch.Rows)
	})
	if err != nil {
		return err
	}
	columns, order, err := w.sorter.Sorted(w.ctx())
	if err != nil {
		return err
	}
	w.rows.clear()
	return w.rows.Append(columns, order)
}

func (w *windowed) run() error {
	if err := w.sortInput(); err != nil {
		return err
	}
	rest := w.rows.Columns[w.width:]
	take := func(n int) []*types.Column {
		taken := rest[:n]
		rest = rest[n:]
		return taken
	}
	sorted := window.Rows{
		Node: w.node, Context: w.env.Context, Len: int32(w.rows.Len()), Offsets: w.offsets, Within: w.within,
		PartitionKeys: take(len(w.node.PartitionBy)), OrderKeys: take(len(w.node.OrderBy)),
	}
	calls := make([]window.Call, len(w.node.Calls))
	for i, call := range w.node.Calls {
		calls[i] = window.Call{Func: call.Func, Args: take(len(call.Args))}
		if call.Filter != nil {
			calls[i].Filter = take(1)[0]
		}
	}
	for i := range calls {
		calls[i].Out = rest[i]
	}
	return sorted.Compute(calls)
}

func (w *windowed) next() (*types.Batch, error) {
	if !w.done {
		w.done = true
		if err := w.run(); err != nil {
			return nil, err
		}
	}
	batch := w.reader.Next(w.rows.Store)
	if batch == nil {
		return nil, nil
	}
	results := batch.Columns[len(batch.Columns)-len(w.node.Calls):]
	w.out.Columns, w.out.Rows = append(append(w.out.Columns[:0], batch.Columns[:w.width]...), results...), batch.Rows
	return &w.out, nil
}
