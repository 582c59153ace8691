package function

import (
	"math"

	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

// spread says which of the four measures of variation an aggregate gives.
type spread struct{ sample, root bool }

func init() {
	for name, kind := range map[string]spread{
		"var_pop": {}, "var_samp": {sample: true}, "variance": {sample: true},
		"stddev_pop": {root: true}, "stddev_samp": {true, true}, "stddev": {true, true},
	} {
		for _, t := range []*types.Type{types.Int2, types.Int4, types.Int8, types.Numeric} {
			defineFold(name+forType(t, "(T) numeric"), fold[exactMoments]{step: addExactMoments, finish: kind.ofExact})
		}
		for _, t := range floatTypes {
			defineFold(name+forType(t, "(T) float8"), fold[moments]{step: addMoments, finish: kind.ofFloats})
		}
	}
	for name, f := range regressions {
		defineFold(name+"(float8, float8) float8", fold[moments]{
			step: addMoments,
			finish: func(_ *Call, m *moments, _ int64) (types.Value, error) {
				value, defined := f(m)
				return types.Value{Float: value, Null: !defined}, nil
			},
		})
	}
	defineAggregate("regr_count(float8, float8) int8", func(_, _ *types.Type) Aggregate { return &counter{} })
}

type exactMoments struct{ sum, squares number }

func addExactMoments(c *Call, m *exactMoments, args []types.Value) error {
	n := asNumber(c.Args[0].Type, args[0])
	m.sum, m.squares = numeric.Add(m.sum, n), numeric.Add(m.squares, numeric.Mul(n, n))
	return nil
}

func (s spread) ofExact(_ *Call, m *exactMoments, count int64) (types.Value, error) {
	freedom := count - truth(s.sample)
	if freedom == 0 {
		return types.Null, nil
	}
	n := numeric.FromInt(count)
	numerator := numeric.Sub(numeric.Mul(n, m.squares), numeric.Mul(m.sum, m.sum))
	if numerator.Sign() <= 0 {
		return types.Value{Str: number{}.Encode()}, nil
	}
	result, err := numeric.Div(numerator, numeric.Mul(n, numeric.FromInt(freedom)))
	if s.root {
		result = numeric.SqrtAt(result, result.Scale())
	}
	return types.Value{Str: result.Encode()}, err
}

// moments are the sums of the first argument y and the last x, and of the
// products of their deviations, updated as by Youngs and Cramer (1971).
type moments struct{ n, x, y, xx, yy, xy float64 }

func addMoments(_ *Call, m *moments, args []types.Value) error {
	y, x := args[0].Float, args[len(args)-1].Float
	wasFinite := !isInf(m.x) && !isInf(m.y) && !isInf(x) && !isInf(y)
	m.n, m.x, m.y = m.n+1, m.x+x, m.y+y
	// For the first row the deviations are 0, or NaN if it is not finite.
	dx, dy, weight := x*m.n-m.x, y*m.n-m.y, 1/(m.n*max(m.n-1, 1))
	m.xx, m.yy, m.xy = m.xx+dx*dx*weight, m.yy+dy*dy*weight, m.xy+dx*dy*weight
	if wasFinite && (isInf(m.x) || isInf(m.y) || isInf(m.xx) || isInf(m.yy)) {
		return errOverflow()
	}
	return nil
}

func (s spread) ofFloats(_ *Call, m *moments, count int64) (types.Value, error) {
	freedom := count - truth(s.sample)
	if freedom == 0 {
		return types.Null, nil
	}
	result := m.xx / float64(freedom)
	if s.root {
		result = math.Sqrt(result)
	}
	return types.Value{Float: result}, nil
}

var regressions = map[string]func(m *moments) (value float64, defined bool){
	"covar_pop":      func(m *moments) (float64, bool) { return m.xy / m.n, true },
	"covar_samp":     func(m *moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 },
	"corr":           func(m *moments) (float64, bool) { return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0 },
	"regr_avgx":      func(m *moments) (float64, bool) { return m.x / m.n, true },
	"regr_avgy":      func(m *moments) (float64, bool) { return m.y / m.n, true },
	"regr_sxx":       func(m *moments) (float64, bool) { return m.xx, true },
	"regr_syy":       func(m *moments) (float64, bool) { return m.yy, true },
	"regr_sxy":       func(m *moments) (float64, bool) { return m.xy, true },
	"regr_slope":     func(m *moments) (float64, bool) { return m.xy / m.xx, m.xx != 0 },
	"regr_intercept": func(m *moments) (float64, bool) { return (m.y - m.x*m.xy/m.xx) / m.n, m.xx != 0 },
	"regr_r2": func(m *moments) (float64, bool) {
		if m.yy == 0 {
			return 1, m.xx != 0
		}
		return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
	},
}
