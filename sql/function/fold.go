package function

import (
	"slices"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// fold is an aggregate written as a step for one row and a finish. A group
// with no rows is NULL.
type fold[S any] struct {
	perGroup[counted[S]]
	call   Call
	step   func(c *Call, state *S, args []types.Value) error
	finish func(c *Call, state *S, count int64) (types.Value, error)
	// keepsInput is set if states grow with all that they are given, and
	// keepsFirst if only with their first row.
	keepsInput, keepsFirst bool
}

// valueSize is the size of a types.Value.
const valueSize = 40

// defineFold declares an aggregate. The call that step and finish get has the
// argument columns and the result's type.
func defineFold[S any](declaration string, prototype fold[S]) *Func {
	f := Declare(declaration)
	f.NewAggregate = func(_ []*types.Type, result *types.Type) Aggregate {
		a := prototype
		a.call.Out = types.NewColumn(result)
		return &a
	}
	return f
}

func (a *fold[S]) Add(ctx *Context, args []*types.Column, rows, groups []int32) (grown int64, err error) {
	c := &a.call
	c.Context, c.Args = ctx, args
	for _, row := range rows {
		s := &a.states[groups[row]]
		if err := a.step(c, &s.sum, c.row(row)); err != nil {
			return 0, err
		}
		if s.count++; a.keepsInput || a.keepsFirst && s.count == 1 {
			grown += valueSize + 2*totalSize(c.values)
		}
	}
	return grown, nil
}

func (a *fold[S]) Result(ctx *Context, group int32) (types.Value, error) {
	s := &a.states[group]
	if s.count == 0 {
		return types.Null, nil
	}
	a.call.Context = ctx
	return a.finish(&a.call, &s.sum, s.count)
}

// reduction is the aggregate that starts with the first value and combines
// each later one into it.
func reduction(combine func(a, b types.Value) (types.Value, error)) fold[best[types.Value]] {
	return fold[best[types.Value]]{
		step: func(_ *Call, s *best[types.Value], args []types.Value) (err error) {
			if s.seen {
				s.value, err = combine(s.value, args[0])
			} else {
				s.value, s.seen = args[0], true
			}
			return err
		},
		finish:     func(_ *Call, s *best[types.Value], _ int64) (types.Value, error) { return s.value, nil },
		keepsFirst: true,
	}
}

func init() {
	defineFold("any_value(anyelement) anyelement", reduction(func(a, _ types.Value) (types.Value, error) { return a, nil }))
	for _, t := range integerTypes {
		for name, f := range bitwise {
			defineFold(forType(t, "bit_"+name+"(T) T"), reduction(func(a, b types.Value) (types.Value, error) {
				return types.Value{Int: f(a.Int, b.Int)}, nil
			}))
		}
	}
	for _, t := range []*types.Type{types.Text, types.Bytea} {
		defineFold(forType(t, "string_agg(T, T) T nulls"), fold[best[[]byte]]{step: appendJoined, finish: finishJoined, keepsInput: true})
	}
	defineFold("array_agg(anynonarray) anyarray nulls", fold[collected]{step: collectElement, finish: finishCollected, keepsInput: true})
	defineFold("array_agg(anyarray) anyarray nulls", fold[collected]{step: collectArray, finish: finishCollected, keepsInput: true})
}

var bitwise = map[string]func(a, b int64) int64{
	"and": func(a, b int64) int64 { return a & b },
	"or":  func(a, b int64) int64 { return a | b },
	"xor": func(a, b int64) int64 { return a ^ b },
}

func appendJoined(_ *Call, s *best[[]byte], args []types.Value) error {
	if args[0].Null {
		return nil
	}
	if err := checkSize(int64(len(s.value)) + totalSize(args)); err != nil {
		return err
	}
	if s.seen {
		s.value = append(s.value, args[1].Str...)
	}
	s.value, s.seen = append(s.value, args[0].Str...), true
	return nil
}

// The state only grows at its end, so a result can share its memory.
func finishJoined(_ *Call, s *best[[]byte], _ int64) (types.Value, error) {
	return types.Value{Str: types.Freeze(s.value), Null: !s.seen}, nil
}

type collected struct {
	builder types.ArrayBuilder
	inner   []types.Dimension // of the arrays collected, if they are arrays
}

func collectElement(c *Call, s *collected, args []types.Value) error {
	if s.builder.Len() == 0 {
		s.builder = types.NewArrayBuilder(c.Args[0].Type)
	}
	s.builder.Append(args[0])
	return nil
}

func collectArray(c *Call, s *collected, args []types.Value) error {
	if args[0].Null {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	array := types.Array(args[0].Str)
	switch {
	case s.inner == nil && array.Rank() == 0:
		return errSubscript("cannot accumulate empty arrays")
	case s.inner == nil:
		s.builder, s.inner = types.NewArrayBuilder(c.Args[0].Type.Elem), array.Dimensions()
	case !slices.Equal(s.inner, array.Dimensions()):
		return errSubscript("cannot accumulate arrays of different dimensionality")
	}
	s.builder.AppendAll(array)
	return nil
}

func finishCollected(_ *Call, s *collected, count int64) (types.Value, error) {
	return buildArray(&s.builder, append([]types.Dimension{{Length: int32(count), Lower: 1}}, s.inner...)...)
}
