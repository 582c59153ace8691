package expr

import (
	"slices"

	"dowse/memory"
	"dowse/sql/function"
	"dowse/sql/types"
)

// call runs a kernel. It keeps NULLs from a strict one, and runs one whose
// arguments are all constants once for the whole batch.
type call struct {
	frame   *Frame
	fn      *function.Func
	args    []Evaluator
	call    function.Call
	out     types.Column
	present []int32
	// account pays for a batch's results, if they vary in size.
	account *memory.Account
}

func newCall(frame *Frame, fn *function.Func, args []Evaluator, result *types.Type) *call {
	c := &call{frame: frame, fn: fn, args: args, out: types.Column{Type: result}}
	c.call.Args, c.call.Out, c.call.Embeddings = make([]*types.Column, len(args)), &c.out, &frame.Embeddings
	c.call.Indexes = &frame.Indexes
	return c
}

func (c *call) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	constant := c.fn.Volatility != function.Volatile
	for i, arg := range c.args {
		column, err := arg.Eval(input, rows)
		if err != nil {
			return nil, err
		}
		c.call.Args[i] = column
		constant = constant && column.IsConstant()
	}
	if !constant {
		return &c.out, c.apply(rows)
	}
	if err := c.apply(types.FirstRows(1)); err != nil {
		return nil, err
	}
	c.out.SetConstant(c.out.Get(0))
	return &c.out, nil
}

// apply runs the kernel on arguments that are already in c.call.
func (c *call) apply(rows []int32) error {
	c.call.Context = c.frame.Context
	c.out.Resize(span(rows))
	if !c.fn.TakesNulls {
		for _, arg := range c.call.Args {
			if arg.HasNulls() {
				rows = c.passNulls(arg, rows)
			}
		}
		if len(rows) == 0 {
			return nil
		}
	}
	if c.account != nil {
		c.account.Clear()
	} else if !c.variesInCost() {
		return c.fn.Kernel(&c.call, rows)
	}
	return c.call.RunInTurns(c.fn, rows, c.account)
}

// variesInCost reports whether a row may take much time or memory.
func (c *call) variesInCost() bool {
	return c.fn.Comparison == function.NotComparison && c.fn != isNullFunc &&
		(c.out.Type.Size < 0 || slices.ContainsFunc(c.call.Args, func(arg *types.Column) bool { return arg.Type.Size < 0 }))
}

// passNulls gives NULL where arg is NULL, and returns the other rows.
func (c *call) passNulls(arg *types.Column, rows []int32) []int32 {
	c.present = c.present[:0] // rows may be this slice: writes never overtake reads
	for _, row := range rows {
		if arg.Nulls[arg.Slot(row)] {
			c.out.SetNull(row)
		} else {
			c.present = append(c.present, row)
		}
	}
	return c.present
}

var notFunc = &function.Func{Kernel: func(c *function.Call, rows []int32) error {
	arg := c.Args[0]
	for _, row := range rows {
		c.Out.Ints[row] = arg.Ints[arg.Slot(row)] ^ 1
	}
	return nil
}}

var isNullFunc = &function.Func{TakesNulls: true, Kernel: func(c *function.Call, rows []int32) error {
	arg := c.Args[0]
	for _, row := range rows {
		c.Out.Ints[row] = types.BoolValue(arg.IsNull(row)).Int
	}
	return nil
}}

func fitFunc(e *Expr) *function.Func {
	return &function.Func{Kernel: func(c *function.Call, rows []int32) error {
		for _, row := range rows {
			fitted, err := e.Type.Fit(c.Args[0].Get(row), e.Index, e.Explicit)
			if err != nil {
				return err
			}
			c.Out.Set(row, fitted)
		}
		return nil
	}}
}
