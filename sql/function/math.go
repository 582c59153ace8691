package function

import (
	"math"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

const radiansPerDegree = math.Pi / 180

func init() {
	const one, two = "(float8) float8", "(float8, float8) float8"
	for names, f := range map[string]func(float64) float64{
		"ceil ceiling": math.Ceil, "floor": math.Floor, "round": math.RoundToEven, "trunc": math.Trunc, "||/ cbrt": math.Cbrt,
		"atan": math.Atan, "sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh,
		"erf": math.Erf, "erfc": math.Erfc,
		"sign":  func(f float64) float64 { return float64(truth(f > 0) - truth(f < 0)) },
		"atand": inDegrees(math.Atan),
	} {
		defineAs(names, one, pure1(f))
	}
	for name, f := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "acosh": math.Acosh, "atanh": math.Atanh,
		"asind": inDegrees(math.Asin), "acosd": inDegrees(math.Acos),
		"cot":  func(f float64) float64 { return 1 / math.Tan(f) },
		"sind": sineOfDegrees,
		"cosd": func(f float64) float64 { return sineOfDegrees(90 - math.Mod(f, 360)) },
		"tand": func(f float64) float64 { return sineOfDegrees(f)/sineOfDegrees(90-math.Mod(f, 360)) + 0 },
	} {
		Define(name+one, try1(func(x float64) (float64, error) {
			if y := f(x); !isNaN(y) || isNaN(x) {
				return y, nil
			}
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")
		}))
	}
	for names, f := range map[string]func(float64) float64{"ln": math.Log, "log log10": log10} {
		defineAs(names, one, try1(func(x float64) (float64, error) {
			if x <= 0 {
				_, err := numeric.Ln(numeric.FromFloat(x, 64))
				return 0, err
			}
			return f(x), nil
		}))
	}
	defineAs("|/ sqrt", one, try1(func(x float64) (float64, error) {
		if x < 0 {
			return 0, errPower("cannot take square root of a negative number")
		}
		return math.Sqrt(x), nil
	}))
	Define("exp"+one, try1(func(x float64) (float64, error) { return checkFloat(math.Exp(x), isInf(x), isInf(x)) }))
	Define("degrees"+one, try1(func(x float64) (float64, error) { return checkFloat(x/radiansPerDegree, isInf(x), true) }))
	Define("radians"+one, pure1(func(x float64) float64 { return x * radiansPerDegree }))
	defineAs("^ power pow", two, try2(power))
	Define("atan2"+two, pure2(math.Atan2))
	Define("atan2d"+two, pure2(func(y, x float64) float64 { return math.Atan2(y, x) / radiansPerDegree }))
	Define("pi() float8", General(func(*Call, []types.Value) (types.Value, error) { return types.Value{Float: math.Pi}, nil }))
	Define("width_bucket(float8, float8, float8, int4) int4", General(widthBucket))
	Define("width_bucket(numeric, numeric, numeric, int4) int4", General(widthBucket))
	Define("width_bucket(anycompatible, anycompatiblearray) int4", General(countThresholds))
}

func countThresholds(c *Call, args []types.Value) (count types.Value, err error) {
	if types.Array(args[1].Str).Rank() > 1 {
		return count, errSubscript("thresholds must be one-dimensional array")
	} else if err := checkOrdered(c.Args[0].Type); err != nil {
		return count, err
	}
	for threshold := range types.Array(args[1].Str).All() {
		if threshold.Null {
			return count, sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		count.Int += truth(c.Args[0].Type.Compare(threshold, args[0]) <= 0)
	}
	return count, nil
}

// log10 is exact at powers of ten, which Go's is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); !isInf(y) && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// sineOfDegrees is exact where the result is 0, a half or 1.
func sineOfDegrees(angle float64) float64 {
	angle = math.Remainder(angle, 360)
	size := min(math.Abs(angle), 180-math.Abs(angle))
	switch size {
	case 0:
		return 0
	case 30:
		return math.Copysign(0.5, angle)
	}
	return math.Copysign(math.Sin(size*radiansPerDegree), angle)
}

// inDegrees converts an inverse function, exactly at the angles of 0, a half and 1.
func inDegrees(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		angle := f(x) / radiansPerDegree
		if nearest := math.Round(angle); math.Mod(x, 0.5) == 0 && math.Abs(angle-nearest) < 1e-12 {
			return nearest
		}
		return angle
	}
}

func errPower(message string) error {
	return sqlerr.New(sqlerr.InvalidArgumentForPowerFunction, "%s", message)
}

func power(x, y float64) (float64, error) {
	switch {
	case x == 0 && y < 0:
		return 0, errPower("zero raised to a negative power is undefined")
	case x < 0 && math.Floor(y) != y && !isNaN(y):
		return 0, errPower("a negative number raised to a non-integer power yields a complex result")
	}
	unbounded := isInf(x) || isInf(y)
	result := math.Pow(x, y)
	if size := math.Abs(result); math.Floor(y) == y && math.Abs(y) <= 1<<30 && size > 1e-290 && size < 1e290 {
		result = wholePower(x, int64(y))
	}
	return checkFloat(result, unbounded, unbounded || x == 0)
}

// wholePower multiplies in twice a float's precision. Go's Pow multiplies in
// float64, and so gets the last digits of such as 1.05^30 wrong.
func wholePower(x float64, n int64) float64 {
	type pair struct{ high, low float64 }
	times := func(a, b pair) pair {
		product := float64(a.high * b.high) // the conversion forbids fusing
		rest := math.FMA(a.high, b.high, -product) + (a.high*b.low + a.low*b.high)
		sum := product + rest
		return pair{sum, rest - (sum - product)}
	}
	result := pair{high: 1}
	for square, bits := (pair{high: x}), max(n, -n); bits > 0; square, bits = times(square, square), bits>>1 {
		if bits&1 != 0 {
			result = times(result, square)
		}
	}
	if n >= 0 {
		return result.high
	}
	inverse := 1 / result.high
	return inverse + inverse*(math.FMA(-inverse, result.high, 1)-inverse*result.low)
}

func widthBucket(c *Call, args []types.Value) (v types.Value, err error) {
	invalid := func(message string) (types.Value, error) {
		return v, sqlerr.New(sqlerr.InvalidArgumentForWidthBucketFunction, "%s", message)
	}
	var numbers [3]number
	for i := range numbers {
		numbers[i] = asNumber(c.Args[i].Type, args[i])
	}
	x, low, high, count := numbers[0], numbers[1], numbers[2], args[3].Int
	compare := c.Args[0].Type.Compare
	direction := compare(args[2], args[1])
	switch {
	case count <= 0:
		return invalid("count must be greater than zero")
	case x.IsNaN() || low.IsNaN() || high.IsNaN():
		return invalid("operand, lower bound, and upper bound cannot be NaN")
	case !low.IsFinite() || !high.IsFinite():
		return invalid("lower and upper bounds must be finite")
	case direction == 0:
		return invalid("lower bound cannot equal upper bound")
	case compare(args[1], args[0]) == direction:
		return v, nil
	case compare(args[2], args[0]) != direction:
		v.Int, err = fitInt(types.Int4, count+1)
		return v, err
	case c.Args[0].Type == types.Float8:
		// Halves keep the differences finite.
		part := (args[0].Float/2 - args[1].Float/2) / (args[2].Float/2 - args[1].Float/2)
		return types.Value{Int: min(int64(float64(count)*part)+1, count)}, nil
	}
	bucket, err := numeric.DivTrunc(numeric.Mul(numeric.Sub(x, low), numeric.FromInt(count)), numeric.Sub(high, low))
	v.Int, _ = bucket.Int64()
	v.Int++
	return v, err
}
