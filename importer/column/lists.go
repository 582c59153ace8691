package column

import (
	"iter"
	"strconv"
	"strings"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
	"dowse/sql/types"
)

// wide is the length from which a list of fractions is taken for an embedding whatever its name.
const wide = 16

var vectorName = lazy.Regexp(`embed|(^|_)(v|emb|vecs?|vectors?|dense)(_|\d|$)|vector$`)

// rounding is the size of the largest number that a float32 would change.
type rounding uint8

const (
	roundsNothing rounding = iota
	// roundsSmall is below 10, as in an embedding that was printed from float64.
	roundsSmall
	// roundsLarge may be coordinates or prices.
	roundsLarge
	// roundsWhole reaches the digits before the point: ids or times.
	roundsWhole
)

// isVector reports whether the lists are vectors. The less they look like embeddings, the less may be rounded.
func (p *Profile) isVector(name string) bool {
	switch {
	case p.ragged || p.elements&^numbers != 0 || p.length == 0 || p.length > types.MaxDimensions:
		return false
	case vectorName().MatchString(name):
		return p.rounding < roundsWhole
	case p.elements&decimal == 0 || p.length == 1:
		return false
	}
	return p.rounding == roundsNothing || p.rounding == roundsSmall && p.length >= wide
}

func (p *Profile) observeList(text string, at *record.Place) {
	if p.observeNumbers(text, false, at) {
		return
	}
	p.setRagged(text, at)
	_ = p.parser.Elements(text, func(element record.Value) bool { // its reader has checked the JSON
		switch element.Kind {
		case record.Null:
		case record.String:
			p.elements |= word
		case record.Bool:
			p.elements |= boolean
		case record.Number:
			p.elements |= numberClass(element.Text)
		default:
			p.elements |= object
		}
		return true
	})
}

func (p *Profile) setRagged(text string, at *record.Place) {
	if !p.ragged {
		p.ragged, p.firstRagged = true, example{*at, strings.Clone(text[:min(len(text), 256)])}
	}
}

// observeNumbers takes in a list if it has only numbers.
func (p *Profile) observeNumbers(text string, isCell bool, at *record.Place) bool {
	inner, closed := strings.CutSuffix(text[1:], "]")
	if !closed || !onlyNumberBytes(inner) {
		return false
	}
	length, elements, rounded := strings.Count(inner, ",")+1, decimal, p.rounding
	// A long list in JSON has been checked, and is an embedding if it has a fraction.
	if isCell || length < wide || !strings.Contains(inner, ".") {
		commas := length - 1
		length, elements = 0, 0
		for element := range listElements(inner) {
			var number spelling.Number
			var ok bool
			if p.scratch, number, ok = spelling.AppendNumber(p.scratch[:0], element, spelling.Point); !ok || number.Odd && !number.Fraction && !number.Exponent && element != "-0" {
				return false
			}
			length, elements = length+1, elements|numberClass(element)
			if rounded = rounded.with(element); length >= wide {
				rounded = max(rounded, roundsSmall)
			}
		}
		if commas > 0 && commas != length-1 {
			return false
		}
	} else {
		rounded = max(rounded, roundsSmall) // which a long list may be, so those need no parsing
		for element := range strings.SplitSeq(inner, ",") {
			rounded = rounded.with(strings.TrimSpace(element))
		}
	}
	if p.seen&(list|cellList) == 0 {
		p.length = length
	}
	if p.elements, p.rounding = p.elements|elements, rounded; length != p.length {
		p.setRagged(text, at)
	}
	return true
}

var numberBytes = func() (set [256]bool) {
	for _, c := range []byte("0123456789.,+-eE \t\r\n") {
		set[c] = true
	}
	return set
}()

func onlyNumberBytes(text string) bool {
	for i := range len(text) {
		if !numberBytes[text[i]] {
			return false
		}
	}
	return true
}

// listElements cuts at commas, or at spaces as NumPy prints an array.
func listElements(inner string) iter.Seq[string] {
	return strings.FieldsFuncSeq(inner, func(r rune) bool { return r == ',' || r <= ' ' })
}

// exactDigits is how long a plain number can be and never be rounded.
const exactDigits = 7

// with returns the rounding after one more number.
func (r rounding) with(number string) rounding {
	// Most numbers need no parsing: those that are short, and small ones once such have been rounded.
	digits := strings.TrimPrefix(number, "-")
	short, small := len(digits) <= exactDigits, len(digits) > 1 && digits[1] == '.'
	scaledUp := (strings.Contains(digits, "e") || strings.Contains(digits, "E")) && !strings.Contains(digits, "-")
	if !scaledUp && (short && !strings.Contains(digits, "-") || small && r >= roundsSmall) {
		return r
	}
	exact, _ := strconv.ParseFloat(digits, 64)
	// It fits if it reads the same after a float32 has held it.
	switch reread, _ := strconv.ParseFloat(strconv.FormatFloat(exact, 'g', -1, 32), 64); {
	case reread == exact || float64(float32(exact)) == exact:
		return r
	case exact < 10:
		return max(r, roundsSmall)
	case exact < 1<<24:
		return max(r, roundsLarge)
	}
	return roundsWhole
}
