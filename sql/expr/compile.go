package expr

import (
	"slices"

	"dowse/memory"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Evaluator computes an expression for one goroutine at a time.
type Evaluator interface {
	// Eval returns a column that holds the value at each of rows, which is not
	// empty and increases. The column may be a constant or one of the input; it
	// is read-only, and valid until the next call.
	Eval(input []*types.Column, rows []int32) (*types.Column, error)
}

// Frame is what an expression reads besides its input. Its owner may change
// it between evaluations.
type Frame struct {
	Context *function.Context
	Params  []types.Value
	// Outer holds the enclosing queries' current rows, by ColumnID.
	Outer []types.Value
	// Embeddings are the calls of models since the owner last closed them.
	Embeddings function.Embeddings
	// Indexes is nil unless a plan is running.
	Indexes function.TextIndexes
}

// Compiler turns expressions into evaluators that read its Frame.
type Compiler struct {
	Frame *Frame
	// NewAccount, if set, makes functions pay for results of varying size.
	NewAccount func() *memory.Account
	// Subquery compiles the kinds that have a Query. The executor sets it.
	Subquery func(e *Expr, input []Output) (Evaluator, error)
}

// Compile returns e's evaluator for batches whose columns are input.
func (c *Compiler) Compile(e *Expr, input []Output) (Evaluator, error) {
	if e.Query != nil {
		return c.Subquery(e, input)
	}
	out := types.Column{Type: e.Type}
	switch e.Kind {
	case Const:
		constant := &constant{out}
		constant.column.SetConstant(e.Value)
		return constant, nil
	case Param:
		return &variable{values: &c.Frame.Params, index: int(e.Index), out: out}, nil
	case Column:
		return c.compileColumn(e, input)
	case Let, MapArray:
		return c.compileBinding(e, input)
	}
	args, err := c.CompileAll(e.Args, input)
	if err != nil {
		return nil, err
	}
	switch e.Kind {
	case Call:
		if e.Func == nil {
			return &relabel{arg: args[0], as: e.Type}, nil
		}
		call := newCall(c.Frame, e.Func, args, e.Type)
		if c.NewAccount != nil && e.Type.Size < 0 {
			call.account = c.NewAccount()
		}
		return call, nil
	case Fit:
		return newCall(c.Frame, fitFunc(e), args, e.Type), nil
	case Not:
		return newCall(c.Frame, notFunc, args, e.Type), nil
	case IsNull:
		return newCall(c.Frame, isNullFunc, args, e.Type), nil
	case And:
		return &connective{args: args, decisive: 0, out: out}, nil
	case Or:
		return &connective{args: args, decisive: 1, out: out}, nil
	case Case:
		return &choice{args: args, out: out}, nil
	case Coalesce:
		return &coalesce{args: args, out: out}, nil
	case Any, All:
		return newCall(c.Frame, quantifiedFunc(c.Frame, e), args, e.Type), nil
	}
	return nil, sqlerr.New(sqlerr.InternalError, "expression of unknown kind %d", e.Kind)
}

// CompileAll compiles each of exprs.
func (c *Compiler) CompileAll(exprs []*Expr, input []Output) ([]Evaluator, error) {
	evaluators := make([]Evaluator, len(exprs))
	for i, e := range exprs {
		var err error
		if evaluators[i], err = c.Compile(e, input); err != nil {
			return nil, err
		}
	}
	return evaluators, nil
}

// IndexOf returns the place of a column among outputs, or -1. The last one
// counts, so that a Let hides an input column with its ID.
func IndexOf(outputs []Output, id ColumnID) int {
	for i := len(outputs) - 1; i >= 0; i-- {
		if outputs[i].ID == id {
			return i
		}
	}
	return -1
}

func (c *Compiler) compileColumn(e *Expr, input []Output) (Evaluator, error) {
	if place := IndexOf(input, e.ID); place >= 0 {
		return inputColumn(place), nil
	}
	if int(e.ID) >= len(c.Frame.Outer) {
		return nil, sqlerr.New(sqlerr.InternalError, "column %d is not in the expression's input", e.ID)
	}
	return &variable{values: &c.Frame.Outer, index: int(e.ID), out: types.Column{Type: e.Type}}, nil
}

func (c *Compiler) compileBinding(e *Expr, input []Output) (Evaluator, error) {
	value, err := c.Compile(e.Args[0], input)
	if err != nil {
		return nil, err
	}
	if e.Kind == Let {
		body, err := c.Compile(e.Args[1], append(slices.Clip(input), Output{e.ID, e.Args[0].Type}))
		return &let{value: value, body: body}, err
	}
	body, err := c.Compile(e.Args[1], []Output{{e.ID, e.Args[0].Type.Elem}})
	return newCall(c.Frame, mapArrayFunc(e, body), []Evaluator{value}, e.Type), err
}

// Scalar evaluates an expression that reads no input column.
func Scalar(e Evaluator) (types.Value, error) {
	column, err := e.Eval(nil, types.FirstRows(1))
	if err != nil {
		return types.Null, err
	}
	return column.Get(0), nil
}

// span is the length that a column needs to hold rows.
func span(rows []int32) int { return int(rows[len(rows)-1]) + 1 }

type constant struct{ column types.Column }

func (c *constant) Eval([]*types.Column, []int32) (*types.Column, error) { return &c.column, nil }

// variable is a parameter or an outer column.
type variable struct {
	values *[]types.Value
	index  int
	out    types.Column
}

func (v *variable) Eval([]*types.Column, []int32) (*types.Column, error) {
	v.out.SetConstant((*v.values)[v.index])
	return &v.out, nil
}

type inputColumn int

func (i inputColumn) Eval(input []*types.Column, _ []int32) (*types.Column, error) {
	return input[i], nil
}

type relabel struct {
	arg Evaluator
	as  *types.Type
	out types.Column
}

func (r *relabel) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	column, err := r.arg.Eval(input, rows)
	if err != nil {
		return nil, err
	}
	r.out = *column
	r.out.Type = r.as
	return &r.out, nil
}

type let struct {
	value, body Evaluator
	input       []*types.Column
}

func (l *let) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	value, err := l.value.Eval(input, rows)
	if err != nil {
		return nil, err
	}
	l.input = append(append(l.input[:0], input...), value)
	return l.body.Eval(l.input, rows)
}
