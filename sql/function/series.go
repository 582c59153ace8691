package function

import (
	"math"

	"dowse/sql/types"
	"dowse/sql/types/datetime"
	"dowse/sql/types/numeric"
)

func init() {
	for _, t := range []*types.Type{types.Int4, types.Int8} {
		defineSet(forType(t, "generate_series(T, T, T = 1) T"), func(_ *Call, args []types.Value) (source, error) {
			return integerSeries(args[0].Int, args[1].Int, args[2].Int)
		})
	}
	defineSet("generate_series(numeric, numeric, numeric = 1) numeric", numericSeries)
	defineSet("generate_series(timestamp, timestamp, interval) timestamp", timestampSeries)
	defineSet("generate_series(timestamptz, timestamptz, interval) timestamptz stable", timestampSeries)
	defineSet("generate_series(timestamptz, timestamptz, interval, text) timestamptz", timestampSeries)
	defineSet("generate_subscripts(anyarray, int4, bool = false) int4", func(_ *Call, args []types.Value) (source, error) {
		d, ok := dimensionOf(args[0].Str, args[1].Int)
		if ok && args[2].Int != 0 {
			return integerSeries(int64(d.Upper()), int64(d.Lower), -1)
		}
		return integerSeries(int64(d.Lower), int64(d.Upper()), 1)
	})
	defineSet("unnest(anyarray) anyelement", func(_ *Call, args []types.Value) (source, error) {
		cursor := types.Array(args[0].Str).Cursor()
		return func() (types.Value, bool, error) {
			v, ok := cursor.Next()
			return v, ok, nil
		}, nil
	})
}

func errZeroStep() error { return errParameter("step size cannot equal zero") }

func integerSeries(next, last, step int64) (source, error) {
	if step == 0 {
		return nil, errZeroStep()
	}
	overflowed := false
	return func() (types.Value, bool, error) {
		n := next
		if overflowed || step > 0 && n > last || step < 0 && n < last {
			return types.Null, false, nil
		}
		overflowed = step > 0 && n > math.MaxInt64-step || step < 0 && n < math.MinInt64-step
		next += step
		return types.Value{Int: n}, true, nil
	}, nil
}

func numericSeries(c *Call, args []types.Value) (source, error) {
	next, last, step := numeric.Decode(args[0].Str), numeric.Decode(args[1].Str), numeric.Decode(args[2].Str)
	for i, n := range []number{next, last, step} {
		if what := [...]string{"start value", "stop value", "step size"}[i]; n.IsNaN() {
			return nil, errParameter("%s cannot be NaN", what)
		} else if !n.IsFinite() {
			return nil, errParameter("%s cannot be infinity", what)
		}
	}
	if step.Sign() == 0 {
		return nil, errZeroStep()
	}
	return func() (v types.Value, ok bool, err error) {
		if ok = numeric.Compare(next, last) != step.Sign(); ok {
			v.Str, err = c.number(next, nil)
			next = numeric.Add(next, step)
		}
		return v, ok, err
	}, nil
}

func timestampSeries(c *Call, args []types.Value) (_ source, err error) {
	next, last, step, zone := args[0].Int, args[1].Int, decodeInterval(args[2].Str), c.zoneOf(c.Args[0].Type)
	direction := step.Compare(interval{})
	if direction == 0 {
		return nil, errZeroStep()
	}
	if len(args) > 3 {
		zone, err = datetime.FindZone(args[3].Str)
	}
	return func() (v types.Value, ok bool, err error) {
		if v.Int, ok = next, direction > 0 && next <= last || direction < 0 && next >= last; ok {
			next, err = step.AddTo(next, zone)
		}
		return v, ok, err
	}, err
}
