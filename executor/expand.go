package executor

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/function"
	"dowse/sql/types"
)

// expand runs set-returning functions for each input row.
type expand struct {
	*Program
	source     rowCursor
	calls      []setCall
	active     bool // the calls are open on source.row
	position   int64
	ordinality *types.Column
	repeats    []int32 // the input row of each output row
	out        *types.Batch
}

type setCall struct {
	fn       *function.Func
	args     exprList
	argTypes []*types.Type
	values   []types.Value
	out      []*types.Column
	rows     function.Rows // nil once it has ended
}

func (b *builder) expand(n *bound.Expand) operator {
	input := n.Input.Columns()
	e := &expand{Program: b.Program, source: rowCursor{input: b.build(n.Input)}, out: types.NewBatch(typesOf(n.Columns()))}
	rest := e.out.Columns[len(input):]
	for _, call := range n.Calls {
		e.calls = append(e.calls, setCall{
			fn: b.withStore(call.Func), args: b.exprList(call.Args, input), argTypes: exprTypes(call.Args), out: rest[:len(call.Outputs)],
		})
		rest = rest[len(call.Outputs):]
	}
	if n.Ordinality != 0 {
		e.ordinality = rest[0]
	}
	return e
}

func (e *expand) open() error {
	e.active = false
	return e.source.open()
}

func (e *expand) next() (*types.Batch, error) {
	e.out.Reset()
	e.repeats = e.repeats[:0]
	for len(e.repeats) < types.BatchSize {
		var err error
		switch {
		case e.active:
			err = e.advanceCalls()
		case e.source.nextRow():
			err = e.openCalls()
		case len(e.repeats) > 0:
			return e.finish()
		default:
			if ok, err := e.nextInput(); !ok {
				return nil, err
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return e.finish()
}

func (e *expand) nextInput() (bool, error) {
	if ok, err := e.source.nextBatch(); !ok {
		return false, err
	}
	for _, call := range e.calls {
		if _, err := call.args.eval(e.source.batch.Columns, e.source.batch.Rows); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (e *expand) openCalls() error {
	e.active, e.position = true, 0
	for i := range e.calls {
		call := &e.calls[i]
		call.rows, call.values = nil, call.values[:0]
		for _, arg := range call.args.columns {
			call.values = append(call.values, arg.Get(e.source.row))
		}
		if call.fn.TakesNulls || !slices.ContainsFunc(call.values, func(v types.Value) bool { return v.Null }) {
			var err error
			if call.rows, err = call.fn.OpenRows(e.env.Context, call.values, call.argTypes); err != nil {
				return err
			}
		}
	}
	return nil
}

// advanceCalls fills the output from each call until it is full or the call ends.
func (e *expand) advanceCalls() error {
	start, end := len(e.repeats), len(e.repeats)
	e.active = false
	for i := range e.calls {
		call, filled := &e.calls[i], start
		for call.rows != nil && filled < types.BatchSize {
			n, err := call.rows(call.out, types.BatchSize-filled)
			if err != nil {
				return err
			}
			if filled += n; n == 0 {
				call.rows = nil
			}
		}
		end, e.active = max(end, filled), e.active || call.rows != nil
	}
	for _, call := range e.calls {
		for _, column := range call.out {
			for column.Len() < end {
				column.Append(types.Null)
			}
		}
	}
	for range end - start {
		e.repeats = append(e.repeats, e.source.row)
		if e.position++; e.ordinality != nil {
			e.ordinality.Ints = append(e.ordinality.Ints, e.position)
		}
	}
	return nil
}

func (e *expand) finish() (*types.Batch, error) {
	for i, column := range e.source.batch.Columns {
		e.out.Columns[i].AppendRows(column, e.repeats)
	}
	e.out.Rows = types.FirstRows(len(e.repeats))
	return e.out, e.interrupted()
}
