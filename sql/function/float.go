package function

import (
	"math"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var floatTypes = []*types.Type{types.Float4, types.Float8}

func init() {
	for i, t := range floatTypes {
		for j, other := range floatTypes {
			for _, symbol := range "+-*/" {
				Define(string(symbol)+"("+t.Name+", "+other.Name+") "+floatTypes[max(i, j)].Name, floatArithmetic(symbol))
			}
		}
		Define(forType(t, "+(T) T"), pure1(func(f float64) float64 { return f }))
		Define(forType(t, "-(T) T"), pure1(func(f float64) float64 { return -f }))
		defineAs("@ abs", forType(t, "(T) T"), pure1(math.Abs))
	}
	for _, integer := range integerTypes {
		defineCast(integer, types.Float4, Implicit, pure1(func(n int64) float64 { return float64(float32(n)) }))
		defineCast(integer, types.Float8, Implicit, pure1(func(n int64) float64 { return float64(n) }))
		for _, t := range floatTypes {
			defineCast(t, integer, Assignment, try1(func(f float64) (int64, error) { return floatToInt(integer, f) }))
		}
	}
	defineCast(types.Float4, types.Float8, Implicit, nil)
	defineCast(types.Float8, types.Float4, Assignment, try1(narrowFloat))
}

func isNaN(f float64) bool { return math.IsNaN(f) }
func isInf(f float64) bool { return math.IsInf(f, 0) }

func errOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
}

func errUnderflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
}

// checkFloat refuses an infinity or a zero that the operands do not explain.
func checkFloat(result float64, mayBeInfinite, mayBeZero bool) (float64, error) {
	switch {
	case isInf(result) && !mayBeInfinite:
		return 0, errOverflow()
	case result == 0 && !mayBeZero:
		return 0, errUnderflow()
	}
	return result, nil
}

func narrowFloat(f float64) (float64, error) {
	return checkFloat(float64(float32(f)), isInf(f), f == 0)
}

func floatToInt(t *types.Type, f float64) (int64, error) {
	if f = math.RoundToEven(f); f >= math.MinInt64 && f < math.MaxInt64 {
		return fitInt(t, int64(f))
	}
	return 0, errOutOfRange(t)
}

// floatArithmetic computes in float64, which for reals then rounds to what
// float32 arithmetic gives. Only results that are zero or not finite are checked.
func floatArithmetic(symbol rune) Kernel {
	return func(c *Call, rows []int32) error {
		x, y, out := c.Args[0].Floats, c.Args[1].Floats, c.Out.Floats
		xMask, yMask, narrow := c.Args[0].Slot(-1), c.Args[1].Slot(-1), c.Out.Type == types.Float4
		for _, row := range rows {
			var result float64
			a, b := x[row&xMask], y[row&yMask]
			switch symbol {
			case '+':
				result = a + b
			case '-':
				result = a - b
			case '*':
				result = a * b
			default:
				result = a / b
			}
			if narrow {
				result = float64(float32(result))
			}
			if math.Float64bits(result)<<1-1 >= 0x7FF<<53-1 {
				if err := checkArithmetic(symbol, a, b, result); err != nil {
					return err
				}
			}
			out[row] = result
		}
		return nil
	}
}

func checkArithmetic(symbol rune, a, b, result float64) error {
	if symbol == '/' && b == 0 && !isNaN(a) {
		return errDivisionByZero()
	}
	_, err := checkFloat(result, isInf(a) || isInf(b), symbol == '+' || symbol == '-' || a == 0 || b == 0 || isInf(b))
	return err
}
