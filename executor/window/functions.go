package window

import (
	"slices"

	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// valueAt computes a function at each row in turn.
type valueAt func(at *position) (types.Value, error)

func counted(count func(at *position) int32) valueAt {
	return func(at *position) (types.Value, error) { return types.Value{Int: int64(count(at))}, nil }
}

func fraction(parts func(at *position) (part, whole int32)) valueAt {
	return func(at *position) (types.Value, error) {
		part, whole := parts(at)
		return types.Value{Float: float64(part) / float64(max(whole, 1))}, nil
	}
}

func (r *Rows) functionFor(call Call) valueAt {
	if !call.Func.Window {
		return (&runningAggregate{Call: call, context: r.Context}).value
	}
	switch call.Func.Name {
	case "row_number":
		return counted(func(at *position) int32 { return at.row - at.partition.start + 1 })
	case "rank":
		return counted(func(at *position) int32 { return at.peers.start - at.partition.start + 1 })
	case "dense_rank":
		return counted(func(at *position) int32 { return at.group + 1 })
	case "percent_rank":
		return fraction(func(at *position) (int32, int32) { return at.peers.start - at.partition.start, at.partition.len() - 1 })
	case "cume_dist":
		return fraction(func(at *position) (int32, int32) { return at.peers.end - at.partition.start, at.partition.len() })
	case "ntile":
		return call.ntile
	case "lag":
		return func(at *position) (types.Value, error) { return call.shifted(at, -1), nil }
	case "lead":
		return func(at *position) (types.Value, error) { return call.shifted(at, 1), nil }
	case "first_value":
		return func(at *position) (types.Value, error) { return call.inFrame(at, 0), nil }
	case "last_value":
		return func(at *position) (types.Value, error) {
			return call.inFrame(at, int64(at.frame[0].len()+at.frame[1].len()+at.frame[2].len())-1), nil
		}
	case "nth_value":
		return call.nthValue
	}
	return func(*position) (types.Value, error) {
		return types.Null, sqlerr.Unsupported("the window function %s", call.Func.Name)
	}
}

// ntile makes the first buckets one row larger when the rows do not divide evenly.
func (c Call) ntile(at *position) (types.Value, error) {
	buckets := c.Args[0].Get(at.partition.start)
	if buckets.Null {
		return types.Null, nil
	}
	if buckets.Int <= 0 {
		return types.Null, sqlerr.New(sqlerr.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero")
	}
	rows, before := int64(at.partition.len()), int64(at.row-at.partition.start)
	size, larger := rows/buckets.Int, rows%buckets.Int
	if before < larger*(size+1) {
		return types.Value{Int: before/(size+1) + 1}, nil
	}
	return types.Value{Int: (before-larger)/size + 1}, nil
}

func (c Call) shifted(at *position, direction int64) types.Value {
	distance := types.Value{Int: 1}
	if len(c.Args) > 1 {
		distance = c.Args[1].Get(at.row)
	}
	switch row := int64(at.row) + direction*distance.Int; {
	case distance.Null:
	case row >= int64(at.partition.start) && row < int64(at.partition.end):
		return c.Args[0].Get(int32(row))
	case len(c.Args) > 2:
		return c.Args[2].Get(at.row)
	}
	return types.Null
}

func (c Call) nthValue(at *position) (types.Value, error) {
	n := c.Args[1].Get(at.row)
	if !n.Null && n.Int <= 0 {
		return types.Null, sqlerr.New(sqlerr.InvalidArgumentForNthValueFunction, "argument of nth_value must be greater than zero")
	}
	return c.inFrame(at, n.Int-1), nil
}

// inFrame returns the value at a place in the frame, counted from 0.
func (c Call) inFrame(at *position, place int64) types.Value {
	for _, part := range at.frame {
		if place >= 0 && place < int64(part.len()) {
			return c.Args[0].Get(part.start + int32(place))
		}
		place -= int64(part.len())
	}
	return types.Null
}

// runningAggregate aggregates each frame. While frames only grow at their end
// it adds the new rows to the state that it has, and some states can follow their start too.
type runningAggregate struct {
	Call
	context *function.Context
	state   function.Aggregate
	covered [3]span
	result  types.Value
	rows    []int32
	groups  []int32 // all zero
	// reversible is set if rows can be taken out of state.
	reversible bool
}

func (a *runningAggregate) value(at *position) (_ types.Value, err error) {
	if a.state != nil && at.frame == a.covered {
		return a.result, nil
	}
	missing, was, now := at.frame, a.covered[0], at.frame[0]
	whole := at.frame[1].len()+at.frame[2].len()+a.covered[1].len()+a.covered[2].len() == 0
	slid := a.reversible && was.start < now.start && now.start < was.end
	if a.state != nil && whole && now.end >= was.end && (now.start == was.start || slid) {
		if missing[0].start = max(was.start, was.end); slid {
			a.state.(function.Reversible).Remove(a.Args, a.aggregated(span{was.start, now.start}))
		}
	} else {
		a.restart()
	}
	if err := a.add(missing); err != nil {
		return types.Null, err
	}
	a.covered = at.frame
	a.result, err = a.state.Result(a.context, 0)
	return a.result, err
}

func (a *runningAggregate) restart() {
	argTypes := make([]*types.Type, len(a.Args))
	for i, arg := range a.Args {
		argTypes[i] = arg.Type
	}
	state := a.Func.NewAggregate(argTypes, a.Out.Type)
	if reversible, ok := state.(function.Reversible); ok && a.state == nil {
		a.reversible = reversible.CanRemove(a.Args)
	}
	state.Grow(1)
	a.state = state
}

// aggregated returns the rows of some parts that the function takes.
func (a *runningAggregate) aggregated(parts ...span) []int32 {
	a.rows = a.rows[:0]
	for _, part := range parts {
		for row := part.start; row < part.end; row++ {
			passes := a.Filter == nil || a.Filter.Get(row).Int != 0
			if passes && (a.Func.TakesNulls || !slices.ContainsFunc(a.Args, func(arg *types.Column) bool { return arg.IsNull(row) })) {
				a.rows = append(a.rows, row)
			}
		}
	}
	return a.rows
}

func (a *runningAggregate) add(parts [3]span) error {
	if len(a.aggregated(parts[:]...)) == 0 {
		return nil
	}
	if a.groups == nil {
		a.groups = make([]int32, a.Out.Len())
	}
	_, err := a.state.Add(a.context, a.Args, a.rows, a.groups)
	return err
}
