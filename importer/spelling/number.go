// Package spelling reads numbers and dates as people write them.
//
// One value often has several readings: 1,234 or 01/02/2024. So each function
// says under which conventions a value is valid, and its column decides.
package spelling

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Marks is a set of decimal marks. The other of the two separates thousands.
type Marks uint8

const (
	Point Marks = 1 << iota
	Comma
	EitherMark = Point | Comma
)

// Number is what a spelling says when it is read with some decimal mark.
type Number struct {
	// Digits counts those before the mark.
	Digits int
	// Fraction says that it has a mark, and Exponent that it has a power of ten.
	Fraction, Exponent bool
	// Odd spellings are more likely a code than an amount: 007, +82, 12E3, (1), 010 1234.
	Odd bool
}

// IsInteger reports whether text is an integer as SQL writes it, and small enough for a bigint.
func IsInteger(text string) bool {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || countDigits(digits) != len(digits) || digits[0] == '0' && (len(digits) > 1 || negative) {
		return false
	}
	const most = "9223372036854775807"
	return len(digits) < len(most) || len(digits) == len(most) && digits <= most
}

// IsInfinity reports whether text is an infinity as Python, JavaScript or Go writes it.
func IsInfinity(text string) bool {
	switch text {
	case "inf", "-inf", "Infinity", "-Infinity", "Inf", "+Inf", "-Inf":
		return true
	}
	return false
}

func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// AppendNumber appends text, read with one decimal mark, as SQL writes it.
func AppendNumber(dst []byte, text string, mark Marks) (_ []byte, n Number, ok bool) {
	decimal, thousands := ".", ","
	if mark == Comma {
		decimal, thousands = thousands, decimal
	}
	rest, negative, accounting := cutSign(text, &n)
	if negative {
		dst = append(dst, '-')
	}

	n.Digits = countDigits(rest)
	dst = append(dst, rest[:n.Digits]...)
	zero, separator := strings.HasPrefix(rest, "0"), ""
	n.Odd = n.Odd || zero && n.Digits > 1
	if rest = rest[n.Digits:]; rest != "" && n.Digits > 0 && n.Digits <= 3 && !zero {
		for _, candidate := range [...]string{thousands, "\u00a0", "\u202f", "\u2009", "'", "’", " "} {
			if strings.HasPrefix(rest, candidate) {
				separator = candidate
			}
		}
	}
	for separator != "" && strings.HasPrefix(rest, separator) {
		rest = rest[len(separator):]
		// India groups by two above the thousands: 12,34,567.
		group := countDigits(rest)
		if group != 3 && (group != 2 || separator != "," || !strings.HasPrefix(rest[2:], separator)) {
			return dst, n, false
		}
		dst, rest, n.Digits, n.Odd = append(dst, rest[:group]...), rest[group:], n.Digits+group, n.Odd || group == 2
	}

	places := 0
	if rest, n.Fraction = strings.CutPrefix(rest, decimal); n.Fraction {
		places = countDigits(rest)
		dst, rest, n.Odd = append(append(dst, '.'), rest[:places]...), rest[places:], n.Odd || places == 0
	}
	if n.Exponent = len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E'); n.Exponent {
		power := rest[1:]
		if power[0] == '+' || power[0] == '-' {
			power = power[1:]
		} else if !n.Fraction {
			n.Odd = true
		}
		if digits := countDigits(power); digits == 0 || digits > 3 || digits < len(power) {
			return dst, n, false
		}
		dst, rest = append(dst, rest...), ""
	}
	const mostDigits = 10_000 // within what numeric holds on either side of the point
	n.Odd = n.Odd || !n.Fraction && (separator == " " || accounting && separator == "" || negative && zero) || n.Digits+places > mostDigits
	return dst, n, rest == "" && n.Digits+places > 0
}

// cutSign removes a sign, also as accountants write it, and a currency symbol.
func cutSign(text string, n *Number) (rest string, negative, accounting bool) {
	if text == "" || text[0]-'0' <= 9 && text[len(text)-1]-'0' <= 9 {
		return text, false, false
	}
	rest = width.Narrow.String(text)
	trimCurrency := func() {
		if bare := strings.TrimFunc(rest, func(r rune) bool { return unicode.Is(unicode.Sc, r) }); bare != rest {
			rest, n.Odd = strings.TrimSpace(bare), true
		}
	}
	trimCurrency()
	switch {
	case strings.HasPrefix(rest, "-"):
		rest, negative = rest[1:], true
	case strings.HasPrefix(rest, "−"):
		rest, negative = rest[len("−"):], true
	case strings.HasPrefix(rest, "+"):
		rest, n.Odd = rest[1:], true
	case strings.HasPrefix(rest, "(") && strings.HasSuffix(rest, ")"):
		rest, negative, accounting = rest[1:len(rest)-1], true, true
	case strings.HasSuffix(rest, "-"):
		rest, negative, accounting = rest[:len(rest)-1], true, true
	}
	trimCurrency()
	return rest, negative, accounting
}

// IsNumber reports whether text is a number under some convention.
func IsNumber(text string) bool {
	_, _, point := AppendNumber(nil, text, Point)
	_, _, comma := AppendNumber(nil, text, Comma)
	return point || comma
}
