package numeric

import (
	"math"
	"math/big"
	"strconv"
	"sync"

	"github.com/cockroachdb/apd/v3"

	"dowse/sql/sqlerr"
)

// guardDigits are computed beyond a result's scale so that it rounds rightly.
const guardDigits = 12

// maxInexactDigits keeps apd's series within the terms that it allows.
const maxInexactDigits = 2000

// Sqrt returns the square root.
func Sqrt(n Number) (Number, error) {
	if n.Sign() < 0 {
		return NaN, sqlerr.New(sqlerr.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	weight, _ := n.leadingGroup()
	return SqrtAt(n, resultScale(weight*groupDigits/2+1, n, n)), nil
}

// SqrtAt returns the square root of a number that is not negative, at a scale.
func SqrtAt(n Number, scale int) Number {
	if n.kind != finite {
		return n
	}
	working := max(scale+1, (n.Scale()+1)/2)
	return fromBig(new(big.Int).Sqrt(n.bigAt(int32(2*working))), working).Round(scale)
}

// log10 estimates the logarithm of a finite number's size, which is not zero.
func (n Number) log10() float64 {
	if near, _ := Sub(n.Abs(), one).Float(64); math.Abs(near) < 0.5 {
		return math.Log1p(near) / math.Ln10
	}
	digits := n.digits(nil)
	leading, _ := strconv.ParseFloat(string(digits[:1])+"."+string(digits[1:min(len(digits), 17)]), 64)
	if leading == 1 {
		return float64(n.exponent())
	}
	return math.Log10(leading) + float64(n.exponent())
}

// logExponent estimates the power of ten of a positive number's natural logarithm.
func (n Number) logExponent() int {
	if near := Sub(n, one); near.Sign() == 0 {
		return 0
	} else if Compare(near.Abs(), New(1, 1)) <= 0 {
		return near.exponent()
	}
	return int(math.Log10(math.Abs(n.log10() * math.Ln10)))
}

func (n Number) decimal() *apd.Decimal {
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n.bigAt(n.scale)), -n.scale)
}

// ln sets result to the natural logarithm, to the context's precision. It
// sums a series in binary fixed point, which is many times faster than apd.
func (n Number) ln(c *apd.ErrDecimal, result *apd.Decimal) *apd.Decimal {
	const guardBits = 48
	digits := int(c.Ctx.Precision) + 2 + max(-n.logExponent(), 0)
	bits := uint(digits*10/3 + guardBits)
	// n is top/bottom times 2^twos, with that ratio near 1.
	top, bottom := n.bigAt(n.scale), one.bigAt(n.scale)
	twos := int(math.Round(n.log10() * math.Ln10 / math.Ln2))
	top, bottom = new(big.Int).Lsh(top, uint(max(-twos, 0))), new(big.Int).Lsh(bottom, uint(max(twos, 0)))
	sum := lnOfRatio(top, bottom, bits)
	if twos != 0 {
		sum.Add(sum, new(big.Int).Mul(ln2(bits), big.NewInt(int64(twos))))
	}
	sum.Mul(sum, one.bigAt(int32(digits)))
	sum.Quo(sum, new(big.Int).Lsh(big.NewInt(1), bits))
	return result.Set(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(sum), int32(-digits)))
}

// lnOfRatio returns ln(top/bottom) times 2^bits, as 2(z + z³/3 + z⁵/5 ...) with z = (top-bottom)/(top+bottom).
func lnOfRatio(top, bottom *big.Int, bits uint) *big.Int {
	var sum, power, square, product, term, divisor, rest big.Int
	power.Sub(top, bottom)
	power.Quo(power.Lsh(power.Abs(&power), bits), term.Add(top, bottom))
	square.Rsh(square.Mul(&power, &power), bits)
	for odd := int64(1); power.Sign() > 0; odd += 2 {
		term.QuoRem(&power, divisor.SetInt64(odd), &rest)
		sum.Add(&sum, &term)
		power.Rsh(product.Mul(&power, &square), bits)
	}
	return sum.Mul(&sum, big.NewInt(2*int64(top.Cmp(bottom))))
}

// keptBits of ln 2 serve all but long results.
const keptBits = 512

var keptLn2 = sync.OnceValue(func() *big.Int { return lnOfRatio(big.NewInt(2), big.NewInt(1), keptBits) })

// ln2 returns ln 2 times 2^bits.
func ln2(bits uint) *big.Int {
	if bits > keptBits {
		return lnOfRatio(big.NewInt(2), big.NewInt(1), bits)
	}
	return new(big.Int).Rsh(keptLn2(), keptBits-bits)
}

// approximate computes a result near 10^exponent and rounds it to a scale.
func approximate(exponent, scale int, compute func(c *apd.ErrDecimal, result *apd.Decimal)) (Number, error) {
	precision := max(exponent+scale, 0) + guardDigits
	if precision > maxInexactDigits {
		return NaN, sqlerr.New(sqlerr.NumericValueOutOfRange, "an inexact result cannot have more than %d digits", maxInexactDigits)
	}
	var result apd.Decimal
	context := apd.MakeErrDecimal(apd.BaseContext.WithPrecision(uint32(precision)))
	if compute(&context, &result); context.Err() != nil {
		return NaN, errOverflow()
	}
	n := fromBig(result.Coeff.MathBigInt(), -int(result.Exponent)).Round(scale)
	if result.Negative {
		n = n.Neg()
	}
	return n, nil
}

// Exp returns e to the power n.
func Exp(n Number) (Number, error) {
	if n.kind == negativeInfinity {
		return Number{}, nil
	} else if n.kind != finite {
		return n, nil
	}
	x, _ := n.Float(64)
	switch {
	case x >= 6000:
		return NaN, errOverflow()
	case x < -(maxResultScale+1)*math.Ln10:
		return New(0, maxResultScale), nil
	}
	exponent := int(x / math.Ln10)
	return approximate(exponent, resultScale(exponent, n, n), func(c *apd.ErrDecimal, result *apd.Decimal) {
		c.Exp(result, n.decimal())
	})
}

func checkLogarithm(n Number) error {
	switch n.Sign() {
	case 0:
		return sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	case -1:
		return sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	}
	return nil
}

// Ln returns the natural logarithm.
func Ln(n Number) (Number, error) {
	if err := checkLogarithm(n); err != nil || n.kind != finite {
		return n, err
	}
	exponent := n.logExponent()
	return approximate(max(exponent, 0), resultScale(exponent, n, n), func(c *apd.ErrDecimal, result *apd.Decimal) {
		n.ln(c, result)
	})
}

// Log returns the logarithm of n to a base.
func Log(base, n Number) (Number, error) {
	if base.IsNaN() || n.IsNaN() {
		return NaN, nil
	}
	for _, operand := range []Number{base, n} {
		if err := checkLogarithm(operand); err != nil {
			return NaN, err
		}
	}
	switch {
	case base.kind != finite || n.kind != finite:
		return Div(n, base)
	case Compare(base, one) == 0:
		return NaN, errDivisionByZero()
	}
	exponent := n.logExponent() - base.logExponent()
	return approximate(max(exponent, 0), resultScale(exponent, base, n), func(c *apd.ErrDecimal, result *apd.Decimal) {
		c.Quo(result, n.ln(c, new(apd.Decimal)), base.ln(c, new(apd.Decimal)))
	})
}

// Power returns base to the given power.
func Power(base, power Number) (Number, error) {
	whole := Compare(power.Trunc(0), power) == 0
	switch {
	case base.Sign() == 0 && power.Sign() < 0:
		return NaN, sqlerr.New(sqlerr.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case base.Sign() < 0 && !whole:
		return NaN, sqlerr.New(sqlerr.InvalidArgumentForPowerFunction,
			"a negative number raised to a non-integer power yields a complex result")
	case base.kind != finite || power.kind != finite:
		x, _ := base.Float(64)
		y, _ := power.Float(64)
		return FromFloat(math.Pow(x, y), 64), nil
	case power.Sign() == 0:
		return one.Round(resultScale(0, base, power)), nil
	case base.Sign() == 0:
		return New(0, resultScale(0, base, power)), nil
	}
	y, _ := power.Float(64)
	size := base.log10() * y
	switch {
	case size > maxWholeDigits || math.IsNaN(size):
		return NaN, errOverflow()
	case size < -maxResultScale-1:
		return New(0, maxResultScale), nil
	}
	scale := resultScale(int(size), base, power)
	if digits := len(base.digits(nil)); whole && float64(max(digits, base.Scale()))*math.Abs(y) <= 4*maxWholeDigits {
		times := int64(math.Abs(y))
		exact := fromBig(new(big.Int).Exp(base.bigAt(base.scale), big.NewInt(times), nil), base.Scale()*int(times))
		if y < 0 {
			return quotient(one, exact, scale, true), nil
		}
		return exact.Round(scale), nil
	}
	n, err := approximate(int(size)+guardDigits, scale, func(c *apd.ErrDecimal, result *apd.Decimal) {
		c.Exp(result, c.Mul(result, base.Abs().ln(c, result), power.decimal()))
	})
	if odd, _ := Mod(power, FromInt(2)); base.Sign() < 0 && odd.Sign() != 0 {
		n = n.Neg()
	}
	return n, err
}
