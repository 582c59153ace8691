package function

import (
	"math/bits"
	"strings"

	"dowse/internal/hugepage"
	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

// The aggregates in this file are the common ones, each with a loop of its own.
func init() {
	for _, declaration := range []string{"count() int8", "count(any) int8"} {
		defineAggregate(declaration, func(_, _ *types.Type) Aggregate { return &counter{} })
	}
	for _, t := range integerTypes {
		total := "int8"
		if t == types.Int8 {
			total = "numeric"
		}
		defineAggregate(forType(t, "sum(T) "+total), func(_, result *types.Type) Aggregate { return &intSum{result: result} })
		defineAggregate(forType(t, "avg(T) numeric"), func(_, _ *types.Type) Aggregate { return &intSum{average: true} })
	}
	for _, t := range floatTypes {
		defineAggregate(forType(t, "sum(T) T"), func(_, _ *types.Type) Aggregate { return &floatSum{narrow: t == types.Float4} })
		defineAggregate(forType(t, "avg(T) float8"), func(_, _ *types.Type) Aggregate { return &floatSum{average: true} })
	}
	defineAggregate("sum(numeric) numeric", func(_, _ *types.Type) Aggregate { return &numericSum{} })
	defineAggregate("avg(numeric) numeric", func(_, _ *types.Type) Aggregate { return &numericSum{average: true} })
	for _, t := range []*types.Type{
		types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Oid, types.Text, types.Bpchar,
		types.Date, types.Time, types.Timetz, types.Timestamp, types.Timestamptz, types.Interval, types.AnyArray, types.AnyEnum,
	} {
		defineAggregate(forType(t, "min(T) T"), newExtremum(-1))
		defineAggregate(forType(t, "max(T) T"), newExtremum(1))
	}
	defineAggregate("bool_or(bool) bool", newExtremum(1))
	defineAggregate("bool_and(bool) bool", newExtremum(-1))
	defineAggregate("every(bool) bool", newExtremum(-1))
}

// defineAggregate declares an aggregate whose states depend on no more than
// the types of its first argument, if any, and its result.
func defineAggregate(declaration string, create func(arg, result *types.Type) Aggregate) {
	Declare(declaration).NewAggregate = func(args []*types.Type, result *types.Type) Aggregate {
		if len(args) == 0 {
			return create(nil, result)
		}
		return create(args[0], result)
	}
}

// perGroup holds one state for each group.
type perGroup[S any] struct{ states []S }

func (p *perGroup[S]) Grow(groups int) {
	if old := len(p.states); groups > old {
		p.states = hugepage.Grow(p.states, groups-old)[:groups]
		clear(p.states[old:])
	}
}

type counter struct{ perGroup[int64] }

func (a *counter) Add(_ *Context, _ []*types.Column, rows, groups []int32) (int64, error) {
	counts := a.states
	if len(counts) == 1 {
		counts[0] += int64(len(rows))
		return 0, nil
	}
	for _, row := range rows {
		counts[groups[row]]++
	}
	return 0, nil
}

func (a *counter) Result(_ *Context, group int32) (types.Value, error) {
	return types.Value{Int: a.states[group]}, nil
}

type int128Sum struct {
	low         uint64
	high, count int64
}

type intSum struct {
	perGroup[int128Sum]
	result  *types.Type
	average bool
}

func (a *intSum) Add(_ *Context, args []*types.Column, rows, groups []int32) (int64, error) {
	states, values, mask := a.states, args[0].Ints, args[0].Slot(-1)
	for _, row := range rows {
		s, v := &states[groups[row]], values[row&mask]
		low, carry := bits.Add64(s.low, uint64(v), 0)
		s.low, s.high, s.count = low, s.high+v>>63+int64(carry), s.count+1
	}
	return 0, nil
}

func (a *intSum) Result(_ *Context, group int32) (types.Value, error) {
	s := a.states[group]
	switch {
	case s.count == 0 || a.result != types.Int8:
		return numericTotal(numeric.FromInt128(s.high, s.low), s.count, a.average)
	case s.high != int64(s.low)>>63:
		return types.Null, errOutOfRange(types.Int8)
	}
	return types.Value{Int: int64(s.low)}, nil
}

func numericTotal(sum number, count int64, average bool) (types.Value, error) {
	if count == 0 {
		return types.Null, nil
	}
	sum, err := sum.Check()
	if average && err == nil {
		sum, err = numeric.Div(sum, numeric.FromInt(count))
	}
	return types.Value{Str: sum.Encode()}, err
}

type counted[T any] struct {
	sum   T
	count int64
}

type floatSum struct {
	perGroup[counted[float64]]
	narrow, average bool
}

func (a *floatSum) Add(_ *Context, args []*types.Column, rows, groups []int32) (int64, error) {
	states, values, mask, narrow := a.states, args[0].Floats, args[0].Slot(-1), a.narrow
	for _, row := range rows {
		s, v := &states[groups[row]], values[row&mask]
		sum := s.sum + v
		if narrow {
			sum = float64(float32(sum))
		}
		if isInf(sum) && !isInf(s.sum) && !isInf(v) {
			return 0, errOverflow()
		}
		s.sum, s.count = sum, s.count+1
	}
	return 0, nil
}

func (a *floatSum) Result(_ *Context, group int32) (types.Value, error) {
	s := a.states[group]
	if s.count == 0 {
		return types.Null, nil
	}
	if a.average {
		s.sum /= float64(s.count)
	}
	return types.Value{Float: s.sum}, nil
}

type numericSum struct {
	perGroup[counted[numeric.Sum]]
	average bool
}

func (a *numericSum) Add(_ *Context, args []*types.Column, rows, groups []int32) (int64, error) {
	states, values, mask := a.states, args[0].Strings, args[0].Slot(-1)
	for _, row := range rows {
		s := &states[groups[row]]
		s.sum.Add(numeric.Decode(values[row&mask]))
		s.count++
	}
	return 0, nil
}

func (a *numericSum) Result(_ *Context, group int32) (types.Value, error) {
	return numericTotal(a.states[group].sum.Total(), a.states[group].count, a.average)
}

type best[T any] struct {
	value T
	seen  bool
}

// newExtremum makes max for the direction 1 and min for -1.
func newExtremum(direction int) func(arg, result *types.Type) Aggregate {
	return func(t, _ *types.Type) Aggregate {
		switch t.Layout {
		case types.IntLayout:
			return &intExtremum{flip: int64(min(direction, 0))}
		case types.FloatLayout:
			return &floatExtremum{direction: direction}
		}
		return &stringExtremum{t: t, direction: direction}
	}
}

// intExtremum finds a minimum as the maximum of inverted values.
type intExtremum struct {
	perGroup[best[int64]]
	flip int64
}

func (a *intExtremum) Add(_ *Context, args []*types.Column, rows, groups []int32) (int64, error) {
	states, values, mask, flip := a.states, args[0].Ints, args[0].Slot(-1), a.flip
	for _, row := range rows {
		if s, v := &states[groups[row]], values[row&mask]^flip; v > s.value || !s.seen {
			s.value, s.seen = v, true
		}
	}
	return 0, nil
}

func (a *intExtremum) Result(_ *Context, group int32) (types.Value, error) {
	if s := a.states[group]; s.seen {
		return types.Value{Int: s.value ^ a.flip}, nil
	}
	return types.Null, nil
}

type floatExtremum struct {
	perGroup[best[float64]]
	direction int
}

func (a *floatExtremum) Add(_ *Context, args []*types.Column, rows, groups []int32) (int64, error) {
	states, values, mask, sign := a.states, args[0].Floats, args[0].Slot(-1), float64(a.direction)
	for _, row := range rows {
		s, v := &states[groups[row]], values[row&mask]
		if s.seen && v*sign < s.value*sign {
			continue
		}
		if !s.seen || types.CompareFloats(v, s.value)*a.direction >= 0 {
			s.value, s.seen = v, true
		}
	}
	return 0, nil
}

func (a *floatExtremum) Result(_ *Context, group int32) (types.Value, error) {
	return types.Value{Float: a.states[group].value, Null: !a.states[group].seen}, nil
}

type stringExtremum struct {
	perGroup[best[string]]
	t         *types.Type
	direction int
}

func (a *stringExtremum) Add(_ *Context, args []*types.Column, rows, groups []int32) (grown int64, err error) {
	if err := checkOrdered(a.t); err != nil {
		return 0, err
	}
	for _, row := range rows {
		s, v := &a.states[groups[row]], args[0].Get(row)
		// Of equal values, such as 1.0 and 1.00, Postgres keeps the last.
		if !s.seen || v.Str != s.value && a.t.Compare(v, types.Value{Str: s.value})*a.direction >= 0 {
			grown += int64(max(len(v.Str)-len(s.value), 0))
			s.value, s.seen = strings.Clone(v.Str), true // not to pin the block it was cut from
		}
	}
	return grown, nil
}

func (a *stringExtremum) Result(_ *Context, group int32) (types.Value, error) {
	return types.Value{Str: a.states[group].value, Null: !a.states[group].seen}, nil
}
