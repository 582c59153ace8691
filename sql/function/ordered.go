package function

import (
	"math"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// sorted is the state of an ordered-set aggregate.
type sorted struct {
	fractions types.Value // the direct argument
	values    []types.Value
}

func init() {
	define := func(declaration string, finish func(c *Call, s *sorted, count int64) (types.Value, error)) {
		defineFold(declaration, fold[sorted]{step: collectSorted, finish: finish, keepsInput: true}).OrderedSet = true
	}
	define("mode(anyelement) anyelement", mostFrequent)
	for _, list := range []string{"", "[]"} {
		define("percentile_cont(float8"+list+", float8) float8"+list, percentiles(interpolate))
		define("percentile_cont(float8"+list+", interval) interval"+list, percentiles(interpolate))
	}
	define("percentile_disc(float8, anyelement) anyelement", percentiles(firstReaching))
	define("percentile_disc(float8[], anyelement) anyarray", percentiles(firstReaching))
}

func collectSorted(_ *Call, s *sorted, args []types.Value) error {
	s.fractions, s.values = args[0], append(s.values, args[len(args)-1])
	return nil
}

func mostFrequent(c *Call, s *sorted, _ int64) (types.Value, error) {
	best, longest, start := 0, 0, 0
	for i, v := range s.values {
		if c.Out.Type.Compare(v, s.values[start]) != 0 {
			start = i
		}
		if i-start > longest {
			best, longest = start, i-start
		}
	}
	return s.values[best], nil
}

// percentiles applies pick to the one fraction, or to each in an array.
func percentiles(pick func(values []types.Value, fraction float64) (types.Value, error)) func(*Call, *sorted, int64) (types.Value, error) {
	one := func(s *sorted, fraction types.Value) (types.Value, error) {
		switch {
		case fraction.Null:
			return types.Null, nil
		case fraction.Float >= 0 && fraction.Float <= 1:
			return pick(s.values, fraction.Float)
		}
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction.Float)
	}
	return func(c *Call, s *sorted, _ int64) (_ types.Value, err error) {
		if c.Args[0].Type == types.Float8 {
			return one(s, s.fractions)
		}
		fractions := types.Array(s.fractions.Str)
		results := fractions.Values()
		for i := 0; i < len(results) && err == nil; i++ {
			results[i], err = one(s, results[i])
		}
		return types.NewArray(c.Out.Type.Elem, results, fractions.Dimensions()...), err
	}
}

func firstReaching(values []types.Value, fraction float64) (types.Value, error) {
	return values[max(int(math.Ceil(fraction*float64(len(values))))-1, 0)], nil
}

// interpolate takes floats or intervals.
func interpolate(values []types.Value, fraction float64) (types.Value, error) {
	position, part := math.Modf(fraction * float64(len(values)-1))
	low := values[int(position)]
	if part == 0 {
		return low, nil
	}
	high := values[int(position)+1]
	if low.Str == "" {
		return types.Value{Float: low.Float + part*(high.Float-low.Float)}, nil
	}
	gap, err := decodeInterval(high.Str).Sub(decodeInterval(low.Str))
	if err == nil {
		gap, err = gap.Times(part)
	}
	if err == nil {
		gap, err = gap.Add(decodeInterval(low.Str))
	}
	return types.Value{Str: gap.Encode()}, err
}
