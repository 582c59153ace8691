package numeric

import (
	"math"
	"math/big"
	"math/bits"

	"dowse/sql/sqlerr"
)

// An inexact result gets at least this many significant digits, and at most
// this many decimals.
const (
	significantDigits = 16
	maxResultScale    = 1000
)

// Add returns a + b. Like Sub and Mul, it leaves the size to Check.
func Add(a, b Number) Number {
	if a.kind != finite || b.kind != finite {
		if a.IsNaN() || b.IsNaN() {
			return NaN
		}
		return Infinity(int(a.kind + b.kind))
	}
	if sum, ok := addSmall(a, b); ok {
		return sum
	}
	scale := max(a.scale, b.scale)
	return fromBig(new(big.Int).Add(a.bigAt(scale), b.bigAt(scale)), int(scale))
}

// addSmall adds finite numbers if the sum's coefficient is small too.
func addSmall(a, b Number) (Number, bool) {
	scale := max(a.scale, b.scale)
	x, y, ok := alignSmall(a, b, scale)
	sum := x + y
	return Number{small: sum, scale: scale}, ok && (x^sum)&(y^sum) >= 0 && sum != math.MinInt64
}

// Sub returns a - b.
func Sub(a, b Number) Number { return Add(a, b.Neg()) }

// Mul returns a * b.
func Mul(a, b Number) Number {
	switch {
	case a.IsNaN() || b.IsNaN():
		return NaN
	case a.kind != finite || b.kind != finite:
		return Infinity(a.Sign() * b.Sign())
	}
	scale := int(a.scale + b.scale)
	if product, ok := multiplySmall(a.small, b.small); ok && a.big == nil && b.big == nil && scale <= maxScale {
		return New(product, scale)
	}
	return fromBig(new(big.Int).Mul(a.bigAt(a.scale), b.bigAt(b.scale)), scale).Round(min(scale, maxScale))
}

// Div returns a / b, rounded to the scale that Postgres chooses.
func Div(a, b Number) (Number, error) { return divide(a, b, DivisionScale(a, b), true) }

// DivTrunc returns the whole part of a / b.
func DivTrunc(a, b Number) (Number, error) { return divide(a, b, 0, false) }

// DivisionScale returns the scale of a / b. Postgres estimates the quotient's
// size from the leading base-10000 digits, and its results show it.
func DivisionScale(a, b Number) int {
	aWeight, aFirst := a.leadingGroup()
	bWeight, bFirst := b.leadingGroup()
	weight := aWeight - bWeight
	if aFirst <= bFirst {
		weight--
	}
	return resultScale(weight*groupDigits, a, b)
}

// resultScale chooses the scale of an inexact result near 10^exponent.
func resultScale(exponent int, a, b Number) int {
	return min(max(significantDigits-exponent, a.Scale(), b.Scale()), maxResultScale)
}

func errDivisionByZero() error { return sqlerr.New(sqlerr.DivisionByZero, "division by zero") }

func divide(a, b Number, scale int, round bool) (Number, error) {
	switch {
	case a.IsNaN() || b.IsNaN() || a.kind != finite && b.kind != finite:
		return NaN, nil
	case b.Sign() == 0:
		return Number{}, errDivisionByZero()
	case a.kind != finite:
		return Infinity(a.Sign() * b.Sign()), nil
	case b.kind != finite:
		return Number{}, nil
	}
	return quotient(a, b, scale, round), nil
}

// quotient divides finite numbers, rounding half away from zero or cutting.
func quotient(a, b Number, scale int, round bool) Number {
	shift, sign := scale+b.Scale()-a.Scale(), int64(a.Sign()*b.Sign())
	aShift, bShift := max(shift, 0), int32(max(-shift, 0))
	if divisor, ok := b.smallAt(b.scale + bShift); ok && a.big == nil && aShift < len(powersOf10) && scale >= 0 {
		by := magnitude(divisor)
		high, low := bits.Mul64(magnitude(a.small), uint64(powersOf10[aShift]))
		var rest uint64
		if high >= by {
			high, rest = high/by, high%by
		} else {
			high, rest = 0, high
		}
		if low, rest = bits.Div64(rest, low, by); round && 2*rest >= by {
			if low++; low == 0 {
				high++
			}
		}
		if high == 0 && low <= math.MaxInt64 {
			return New(sign*int64(low), scale)
		}
		return Number{big: wide(high, low, sign < 0), scale: int32(scale)}
	}
	divisor := b.bigAt(b.scale + bShift)
	whole, rest := new(big.Int).QuoRem(a.bigAt(a.scale+int32(aShift)), divisor, new(big.Int))
	if round && rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		whole.Add(whole, big.NewInt(sign))
	}
	return fromBig(whole, scale)
}

// Mod returns the remainder of DivTrunc, which has a's sign.
func Mod(a, b Number) (Number, error) {
	whole, err := DivTrunc(a, b)
	switch {
	case err != nil || whole.kind != finite:
		return NaN, err
	case b.kind != finite:
		return a, nil
	}
	return Sub(a, Mul(whole, b)), nil
}

// Round rounds half away from zero to a scale, which may be negative.
func (n Number) Round(scale int) Number { return n.rescale(scale, true) }

// Trunc cuts toward zero to a scale, which may be negative.
func (n Number) Trunc(scale int) Number { return n.rescale(scale, false) }

func (n Number) rescale(scale int, round bool) Number {
	if n.kind != finite || scale == n.Scale() {
		return n
	}
	return quotient(n, one, min(max(scale, -maxWholeDigits-1), maxScale), round)
}

// Floor returns the greatest integer not above n.
func (n Number) Floor() Number {
	whole := n.Trunc(0)
	if Compare(whole, n) > 0 {
		return Sub(whole, one)
	}
	return whole
}

// Ceil returns the least integer not below n.
func (n Number) Ceil() Number { return n.Neg().Floor().Neg() }

// Trim drops the zeros at the end of the decimals.
func (n Number) Trim() Number {
	if n.Sign() == 0 {
		return Number{}
	}
	digits, scale := n.digits(make([]byte, 0, 24)), n.Scale()
	for i := len(digits) - 1; scale > 0 && digits[i] == '0'; i-- {
		scale--
	}
	return n.Trunc(scale)
}

// Int64 rounds a finite number to an integer, and reports whether it fits.
func (n Number) Int64() (int64, bool) {
	if n = n.Round(0); n.big != nil {
		return n.big.Int64(), n.big.IsInt64()
	}
	return n.small, n.kind == finite
}

// Fit rounds n for numeric(precision, scale), or refuses it.
func (n Number) Fit(precision, scale int) (Number, error) {
	n = n.Round(scale)
	if n.IsNaN() || n.Sign() == 0 || n.kind == finite && n.exponent() < precision-scale {
		return n, nil
	}
	const field = "A field with precision %d, scale %d "
	err := sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	switch {
	case n.kind != finite:
		return n, err.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	case precision == scale:
		return n, err.WithDetail(field+"must round to an absolute value less than 1.", precision, scale)
	}
	return n, err.WithDetail(field+"must round to an absolute value less than 10^%d.", precision, scale, precision-scale)
}

// GCD returns the greatest common divisor.
func GCD(a, b Number) Number {
	if a.kind != finite || b.kind != finite {
		return NaN
	}
	scale := max(a.scale, b.scale)
	return fromBig(new(big.Int).GCD(nil, nil, a.bigAt(scale), b.bigAt(scale)), int(scale))
}

// Factorial returns n!.
func Factorial(n int64) (Number, error) {
	const largest = 32177
	switch {
	case n < 0:
		return NaN, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > largest:
		return NaN, errOverflow()
	}
	return fromBig(new(big.Int).MulRange(1, n), 0), nil
}
