// Package numeric is Postgres's exact decimal arithmetic: the same digits, the
// same number of them after the point, and the same errors.
//
// A Number whose digits fit an int64 is computed without allocating; others
// use math/big.
//
// Start with Number, then arithmetic.go.
package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"dowse/sql/sqlerr"
)

// Limits on the digits before and after the point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

// kind is ordered as values sort.
type kind int8

const (
	negativeInfinity kind = iota - 1
	finite
	infinity
	notANumber
)

// Number is an integer coefficient times 10^-scale, or a special value. The
// scale is never negative, and is how many decimals are shown. The zero Number is 0.
type Number struct {
	small int64    // the coefficient, unless big is set; never math.MinInt64
	big   *big.Int // never changed, and only set when small cannot hold it
	scale int32
	kind  kind
}

// NaN equals itself and sorts above everything.
var NaN = Number{kind: notANumber}

var one = Number{small: 1}

// Infinity returns the infinity with the given sign, or NaN for 0.
func Infinity(sign int) Number {
	if sign == 0 {
		return NaN
	}
	return Number{kind: kind(cmp.Compare(sign, 0))}
}

// FromInt returns an integer.
func FromInt(n int64) Number { return New(n, 0) }

// New returns coefficient times 10^-scale, for a scale that is not negative.
func New(coefficient int64, scale int) Number {
	if coefficient == math.MinInt64 {
		return fromBig(big.NewInt(coefficient), scale)
	}
	return Number{small: coefficient, scale: int32(scale)}
}

// FromInt128 returns the integer with the given two's-complement halves.
func FromInt128(high int64, low uint64) Number {
	if high == int64(low)>>63 {
		return FromInt(int64(low))
	}
	n := big.NewInt(high)
	return fromBig(n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(low)), 0)
}

// wide returns a coefficient of up to 128 bits, as most quotients are, in one allocation.
func wide(high, low uint64, negative bool) *big.Int {
	var n struct {
		big.Int
		words [128 / bits.UintSize]big.Word
	}
	for i := range n.words {
		n.words[i] = big.Word([...]uint64{low, high}[i*bits.UintSize/64] >> (i * bits.UintSize % 64))
	}
	if n.SetBits(n.words[:]); negative {
		n.Neg(&n.Int)
	}
	return &n.Int
}

func fromBig(coefficient *big.Int, scale int) Number {
	if scale < 0 {
		coefficient, scale = new(big.Int).Mul(coefficient, bigPowerOf10(-scale)), 0
	}
	if coefficient.BitLen() < 64 {
		return Number{small: coefficient.Int64(), scale: int32(scale)}
	}
	return Number{big: coefficient, scale: int32(scale)}
}

// The stored form is a tag, the scale as a little-endian uint16, and the
// coefficient: 8 little-endian bytes if small, else its big-endian magnitude.
// A special value has its tag alone. New tags version the format.
const (
	tagSmall = iota
	tagPositive
	tagNegative
	tagSpecial // plus kind - negativeInfinity
)

// Append appends the stored form.
func (n Number) Append(dst []byte) []byte {
	switch {
	case n.kind != finite:
		return append(dst, tagSpecial+byte(n.kind-negativeInfinity))
	case n.big == nil:
		return binary.LittleEndian.AppendUint64(append(dst, tagSmall, byte(n.scale), byte(n.scale>>8)), uint64(n.small))
	case n.big.Sign() < 0:
		dst = append(dst, tagNegative)
	default:
		dst = append(dst, tagPositive)
	}
	size := (n.big.BitLen() + 7) / 8
	dst = append(append(dst, byte(n.scale), byte(n.scale>>8)), make([]byte, size)...)
	n.big.FillBytes(dst[len(dst)-size:])
	return dst
}

// Encode returns the stored form.
func (n Number) Encode() string { return string(n.Append(make([]byte, 0, 16))) }

// Decode reads the stored form.
func Decode(s string) Number {
	if s[0] >= tagSpecial {
		return Number{kind: kind(s[0]-tagSpecial) + negativeInfinity}
	}
	n := Number{scale: int32(s[1]) | int32(s[2])<<8}
	if s[0] == tagSmall {
		n.small = int64(binary.LittleEndian.Uint64([]byte(s[3:11])))
	} else if digits := s[3:]; len(digits) <= 16 {
		var padded [16]byte
		copy(padded[16-len(digits):], digits)
		n.big = wide(binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:]), s[0] == tagNegative)
	} else if n.big = new(big.Int).SetBytes([]byte(s[3:])); s[0] == tagNegative {
		n.big.Neg(n.big)
	}
	return n
}

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Number) IsFinite() bool { return n.kind == finite }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.kind == notANumber }

// Scale returns how many decimals n shows.
func (n Number) Scale() int { return int(n.scale) }

// Sign returns -1, 0 or 1; that of NaN is 1.
func (n Number) Sign() int {
	switch {
	case n.kind != finite:
		return cmp.Compare(n.kind, finite)
	case n.big != nil:
		return n.big.Sign()
	}
	return cmp.Compare(n.small, 0)
}

// Neg returns -n.
func (n Number) Neg() Number {
	if n.big != nil {
		n.big = new(big.Int).Neg(n.big)
	}
	if !n.IsNaN() {
		n.small, n.kind = -n.small, -n.kind
	}
	return n
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Compare orders numbers by value, whatever their scales.
func Compare(a, b Number) int {
	if a.kind != finite || b.kind != finite {
		return cmp.Compare(a.kind, b.kind)
	}
	scale := max(a.scale, b.scale)
	if x, y, ok := alignSmall(a, b, scale); ok {
		return cmp.Compare(x, y)
	}
	return a.bigAt(scale).Cmp(b.bigAt(scale))
}

// Check refuses a result with more digits than the type holds.
func (n Number) Check() (Number, error) {
	const bitsSurelyWithinLimit = 3 * maxWholeDigits
	if n.big != nil && n.big.BitLen() > bitsSurelyWithinLimit && n.exponent() >= maxWholeDigits {
		return Number{}, errOverflow()
	}
	return n, nil
}

func errOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
}

var powersOf10 = func() (powers [19]int64) {
	for i := range powers {
		powers[i] = int64(math.Pow10(i))
	}
	return powers
}()

var bigPowersOf10 = func() (powers [len(powersOf10)]*big.Int) {
	for i := range powers {
		powers[i] = big.NewInt(powersOf10[i])
	}
	return powers
}()

// bigPowerOf10 returns a number that must not be changed.
func bigPowerOf10(n int) *big.Int {
	if n < len(bigPowersOf10) {
		return bigPowersOf10[n]
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func multiplySmall(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// smallAt and bigAt return the coefficient at a scale no less than n's own.
func (n Number) smallAt(scale int32) (int64, bool) {
	shift := int(scale - n.scale)
	if n.big != nil || shift >= len(powersOf10) {
		return 0, false
	}
	return multiplySmall(n.small, powersOf10[shift])
}

func (n Number) bigAt(scale int32) *big.Int {
	coefficient := n.big
	if coefficient == nil {
		coefficient = big.NewInt(n.small)
	}
	if scale == n.scale {
		return coefficient
	}
	return new(big.Int).Mul(coefficient, bigPowerOf10(int(scale-n.scale)))
}

func alignSmall(a, b Number, scale int32) (x, y int64, ok bool) {
	x, aFits := a.smallAt(scale)
	y, bFits := b.smallAt(scale)
	return x, y, aFits && bFits
}
