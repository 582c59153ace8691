package column

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/sql/types"
)

// wide is the length from which a list of fractions is taken for an embedding whatever its name.
const wide = 16

var vectorName = regexp.MustCompile(`embed|(^|_)(v|emb|vecs?|vectors?|dense)(_|\d|$)|vector$`)

// isVector reports whether the lists are vectors. A short one is not if float32
// would round it, since it may be coordinates or prices.
func (p *Profile) isVector(name string) bool {
	if p.ragged || p.huge || p.elements&^numbers != 0 || p.length == 0 || p.length > types.MaxDimensions {
		return false
	}
	fractions := p.elements&decimal != 0
	return vectorName.MatchString(name) || fractions && p.length > 1 && (p.length >= wide || !p.precise)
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
	length, elements, precise := strings.Count(inner, ",")+1, decimal, false
	p.huge = p.huge || hasLongInteger(inner[:min(len(inner), 256)])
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
			p.huge = p.huge || number.Digits > exactDigits
			length, elements = length+1, elements|numberClass(element)
			precise = precise || length < wide && !fitsFloat32(element)
		}
		if commas > 0 && commas != length-1 {
			return false
		}
	}
	if p.seen&(list|cellList) == 0 {
		p.length = length
	}
	if p.elements, p.precise = p.elements|elements, p.precise || precise && length < wide; length != p.length {
		p.setRagged(text, at)
	}
	return true
}

// exactDigits is how long an integer can be and never be rounded by a float32.
const exactDigits = 7

// hasLongInteger reports whether a list has a number with more digits than that before its point.
func hasLongInteger(inner string) bool {
	for element := range listElements(inner) {
		if whole, _, _ := strings.Cut(strings.TrimPrefix(element, "-"), "."); len(whole) > exactDigits {
			return true
		}
	}
	return false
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

// fitsFloat32 reports whether a number reads the same after a float32 has held it.
func fitsFloat32(text string) bool {
	exact, _ := strconv.ParseFloat(text, 64)
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(exact, 'g', -1, 32), 64)
	return err == nil && (rounded == exact || float64(float32(exact)) == exact)
}
