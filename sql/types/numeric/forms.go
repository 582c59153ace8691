package numeric

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

// Parse reads the text form.
func Parse(text string) (Number, error) {
	s := strings.Trim(text, " \t\n\r\v\f")
	if strings.EqualFold(s, "nan") {
		return NaN, nil
	}
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	n, ok, err := parseUnsigned(s)
	if !ok {
		err = sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
	}
	if negative {
		n = n.Neg()
	}
	return n, err
}

func parseUnsigned(s string) (n Number, ok bool, err error) {
	if strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") {
		return Infinity(1), true, nil
	}
	if len(s) > 2 && s[0] == '0' && strings.IndexByte("xXoObB", s[1]) >= 0 {
		if len(s) > 4*maxWholeDigits {
			return n, true, errOverflow()
		}
		coefficient, ok := new(big.Int).SetString(s, 0)
		if ok {
			n, err = fromBig(coefficient, 0).Check()
		}
		return n, ok, err
	}
	digits, s := takeDigits(make([]byte, 0, 32), s)
	whole := len(digits)
	if rest, found := strings.CutPrefix(s, "."); found {
		digits, s = takeDigits(digits, rest)
	}
	scale := len(digits) - whole
	if len(digits) == 0 || s != "" && s[0]|0x20 != 'e' {
		return n, false, nil
	}
	if s != "" {
		// An exponent out of range saturates, and so overflows below.
		exponent, err := strconv.ParseInt(s[1:], 10, 32)
		if err != nil && exponent == 0 {
			return n, false, nil
		}
		scale -= int(exponent)
	}
	n, err = fromDigits(digits, scale)
	return n, true, err
}

// takeDigits moves digits, which single underscores may separate, from s to dst.
func takeDigits(dst []byte, s string) ([]byte, string) {
	for i := range len(s) {
		if s[i]-'0' < 10 {
			dst = append(dst, s[i])
		} else if s[i] != '_' || i == 0 || i+1 == len(s) || s[i+1]-'0' >= 10 {
			return dst, s[i:]
		}
	}
	return dst, ""
}

func fromDigits(digits []byte, scale int) (Number, error) {
	digits = bytes.TrimLeft(digits, "0")
	if len(digits) == 0 {
		scale = max(scale, 0)
	}
	if scale > maxScale || len(digits)-scale > maxWholeDigits {
		return Number{}, errOverflow()
	}
	if len(digits) < len(powersOf10) && scale >= 0 {
		var coefficient int64
		for _, digit := range digits {
			coefficient = coefficient*10 + int64(digit-'0')
		}
		return New(coefficient, scale), nil
	}
	coefficient, _ := new(big.Int).SetString(string(digits), 10)
	return fromBig(coefficient, scale), nil
}

// digits appends the coefficient without its sign.
func (n Number) digits(dst []byte) []byte {
	if n.big != nil {
		return append(dst, strings.TrimPrefix(n.big.String(), "-")...)
	}
	return strconv.AppendUint(dst, magnitude(n.small), 10)
}

// exponent returns the power of ten of the first digit.
func (n Number) exponent() int { return len(n.digits(make([]byte, 0, 24))) - 1 - n.Scale() }

// AppendText appends the text form.
func (n Number) AppendText(dst []byte) []byte {
	if n.Sign() < 0 {
		dst = append(dst, '-')
	}
	switch {
	case n.IsNaN():
		return append(dst, "NaN"...)
	case n.kind != finite:
		return append(dst, "Infinity"...)
	case n.scale == 0:
		return n.digits(dst)
	}
	digits := n.digits(make([]byte, 0, 24))
	if whole := len(digits) - n.Scale(); whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range n.Scale() - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func (n Number) String() string { return string(n.AppendText(make([]byte, 0, 32))) }

// FromFloat keeps the digits that a float of the given size is sure to have.
func FromFloat(f float64, bitSize int) Number {
	digits := 15
	if bitSize == 32 {
		digits = 6
	}
	n, _ := Parse(strconv.FormatFloat(f, 'g', digits, 64)) // every float's text is a valid number
	return n
}

// Float returns the nearest float of the given size, and false if n is too
// large or too small for one.
func (n Number) Float(bitSize int) (float64, bool) {
	if n.kind == finite && n.big == nil && magnitude(n.small) < 1<<53 && n.scale <= 22 && bitSize == 64 {
		return float64(n.small) / math.Pow10(n.Scale()), true
	}
	f, err := strconv.ParseFloat(n.String(), bitSize)
	return f, err == nil && (f != 0 || n.Sign() == 0)
}

// AppendKey appends bytes that sort as Compare does: a class, and for a finite
// number other than 0 its exponent as a biased big-endian uint32, its digits
// without final zeros and a 0, all inverted if it is negative.
func (n Number) AppendKey(dst []byte) []byte {
	dst = append(dst, byte(3+int(n.kind)+n.Sign()))
	if n.kind != finite || n.Sign() == 0 {
		return dst
	}
	start, digits := len(dst), n.digits(make([]byte, 0, 24))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(digits)-n.Scale())^1<<31)
	dst = append(append(dst, bytes.TrimRight(digits, "0")...), 0)
	if n.Sign() < 0 {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// The binary form groups digits in fours, outward from the point.
const groupDigits = 4

// The sign words of the binary form.
const (
	signNegative         = 0x4000
	signNaN              = 0xC000
	signInfinity         = 0xD000
	signNegativeInfinity = 0xF000
)

// groups appends the base-10000 digits, without zeros at either end, and
// returns the power of 10000 of the first.
func (n Number) groups(dst []uint16) (groups []uint16, weight int) {
	if n.kind != finite || n.Sign() == 0 {
		return dst, 0
	}
	digits := n.digits(make([]byte, 0, 24))
	exponent := len(digits) - 1 - n.Scale()
	for i, digit := range bytes.TrimRight(digits, "0") {
		place := (exponent - i) & (groupDigits - 1)
		if i == 0 || place == groupDigits-1 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] += uint16(digit-'0') * uint16(powersOf10[place])
	}
	return dst, exponent >> 2
}

func (n Number) leadingGroup() (weight int, first uint16) {
	groups, weight := n.groups(make([]uint16, 0, 8))
	if len(groups) == 0 {
		return 0, 0
	}
	return weight, groups[0]
}

// AppendBinary appends the binary form.
func (n Number) AppendBinary(dst []byte) []byte {
	groups, weight := n.groups(make([]uint16, 0, 8))
	sign := [...]uint16{signNegativeInfinity, 0, signInfinity, signNaN}[n.kind-negativeInfinity]
	if n.Sign() < 0 {
		sign |= signNegative
	}
	for _, word := range [...]uint16{uint16(len(groups)), uint16(weight), sign, uint16(n.scale)} {
		dst = binary.BigEndian.AppendUint16(dst, word)
	}
	for _, group := range groups {
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

// ParseBinary reads the binary form.
func ParseBinary(data []byte) (Number, error) {
	invalid := func(what string) (Number, error) {
		return NaN, sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, what)
	}
	word := func(i int) int { return int(binary.BigEndian.Uint16(data[2*i:])) }
	if len(data) < 8 || len(data) != 8+2*word(0) {
		return invalid("length")
	}
	count, weight, sign, scale := word(0), int(int16(word(1))), word(2), word(3)
	switch {
	case sign == signNaN:
		return NaN, nil
	case sign == signInfinity:
		return Infinity(1), nil
	case sign == signNegativeInfinity:
		return Infinity(-1), nil
	case sign&^signNegative != 0:
		return invalid("sign")
	case scale > maxScale:
		return invalid("scale")
	}
	digits := make([]byte, 0, 32)
	for i := range count {
		group := word(4 + i)
		if group > 9999 {
			return invalid("digit")
		}
		digits = append(digits, '0'+byte(group/1000), '0'+byte(group/100%10), '0'+byte(group/10%10), '0'+byte(group%10))
	}
	sent := (count - 1 - weight) * groupDigits
	if hidden := sent - scale; hidden > 0 {
		digits, sent = digits[:max(len(digits)-hidden, 0)], scale
	}
	n, err := fromDigits(digits, sent)
	if sign == signNegative {
		n = n.Neg()
	}
	return n.Round(scale), err
}
