package function

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

type number = numeric.Number

// number returns a computed numeric in its stored form.
func (c *Call) number(n number, err error) (string, error) {
	if err == nil {
		n, err = n.Check()
	}
	return c.keep(n.Append(c.scratch())), err
}

func numeric1(f func(number) (number, error)) Kernel {
	return Unary(func(c *Call, a string) (string, error) { return c.number(f(numeric.Decode(a))) })
}

func numeric2(f func(a, b number) (number, error)) Kernel {
	return Binary(func(c *Call, a, b string) (string, error) { return c.number(f(numeric.Decode(a), numeric.Decode(b))) })
}

func exact1(f func(number) number) Kernel {
	return Unary(func(c *Call, a string) (string, error) { return c.number(f(numeric.Decode(a)), nil) })
}

func exact2(f func(a, b number) number) Kernel {
	return Binary(func(c *Call, a, b string) (string, error) {
		return c.number(f(numeric.Decode(a), numeric.Decode(b)), nil)
	})
}

func init() {
	const one, two = "(numeric) numeric", "(numeric, numeric) numeric"
	Define("+"+two, exact2(numeric.Add))
	Define("-"+two, exact2(numeric.Sub))
	Define("*"+two, exact2(numeric.Mul))
	Define("/"+two, numeric2(numeric.Div))
	defineAs("% mod", two, numeric2(numeric.Mod))
	defineAs("^ power pow", two, numeric2(numeric.Power))
	Define("div"+two, numeric2(numeric.DivTrunc))
	Define("log"+two, numeric2(numeric.Log))
	Define("gcd"+two, exact2(numeric.GCD))
	Define("lcm"+two, numeric2(leastCommonMultiple))

	Define("+"+one, pure1(func(s string) string { return s }))
	Define("-"+one, exact1(number.Neg))
	defineAs("@ abs", one, exact1(number.Abs))
	defineAs("ceil ceiling", one, exact1(number.Ceil))
	Define("floor"+one, exact1(number.Floor))
	Define("trim_scale"+one, exact1(number.Trim))
	Define("sqrt"+one, numeric1(numeric.Sqrt))
	Define("exp"+one, numeric1(numeric.Exp))
	Define("ln"+one, numeric1(numeric.Ln))
	defineAs("log log10", one, numeric1(func(n number) (number, error) { return numeric.Log(numeric.FromInt(10), n) }))
	Define("sign"+one, exact1(func(n number) number {
		if n.IsNaN() {
			return n
		}
		return numeric.FromInt(int64(n.Sign()))
	}))
	for name, f := range map[string]func(number, int) number{"round": number.Round, "trunc": number.Trunc} {
		Define(name+one, exact1(func(n number) number { return f(n, 0) }))
		Define(name+"(numeric, int4) numeric", Binary(func(c *Call, s string, scale int64) (string, error) {
			return c.number(f(numeric.Decode(s), int(scale)), nil)
		}))
	}
	Define("scale(numeric) int4", try1(func(s string) (int64, error) { return scaleOf(numeric.Decode(s)) }))
	Define("min_scale(numeric) int4", try1(func(s string) (int64, error) { return scaleOf(numeric.Decode(s).Trim()) }))
	Define("factorial(int8) numeric", Unary(func(c *Call, n int64) (string, error) { return c.number(numeric.Factorial(n)) }))

	for _, t := range integerTypes {
		defineCast(t, types.Numeric, Implicit, Unary(func(c *Call, n int64) (string, error) { return c.number(numeric.FromInt(n), nil) }))
		defineCast(types.Numeric, t, Assignment, try1(func(s string) (int64, error) { return numericToInt(t, numeric.Decode(s)) }))
	}
	for _, t := range floatTypes {
		defineCast(t, types.Numeric, Assignment, Unary(func(c *Call, f float64) (string, error) {
			return c.number(numeric.FromFloat(f, 8*int(t.Size)), nil)
		}))
		defineCast(types.Numeric, t, Implicit, try1(func(s string) (float64, error) { return numericToFloat(t, numeric.Decode(s)) }))
	}
}

func scaleOf(n number) (int64, error) {
	if !n.IsFinite() {
		return 0, ErrNull
	}
	return int64(n.Scale()), nil
}

func leastCommonMultiple(a, b number) (number, error) {
	divisor := numeric.GCD(a, b)
	if divisor.Sign() == 0 {
		return divisor, nil
	}
	times, err := numeric.DivTrunc(a, divisor)
	return numeric.Mul(times, b).Abs().Round(divisor.Scale()), err
}

func numericToInt(t *types.Type, n number) (int64, error) {
	whole, fits := n.Int64()
	switch {
	case fits:
		return fitInt(t, whole)
	case n.IsNaN():
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", t.Display)
	case !n.IsFinite():
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", t.Display)
	}
	return 0, errOutOfRange(t)
}

func numericToFloat(t *types.Type, n number) (float64, error) {
	f, fits := n.Float(8 * int(t.Size))
	if !fits {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, n, t.Display)
	}
	return f, nil
}

// asNumber converts a value of any numeric type.
func asNumber(t *types.Type, v types.Value) number {
	switch t.Layout {
	case types.IntLayout:
		return numeric.FromInt(v.Int)
	case types.FloatLayout:
		return numeric.FromFloat(v.Float, 8*int(t.Size))
	}
	return numeric.Decode(v.Str)
}
