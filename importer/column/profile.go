// Package column decides what SQL column a field's values need, and converts them for it.
//
// A Profile remembers what a field's values have in common, in constant memory.
// It yields the narrowest type that loses nothing (infer.go), and the conventions
// for numbers and dates that the values prove (conventions.go). A Column then
// turns each value into the text that COPY takes (convert.go).
package column

import (
	"strings"

	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/importer/spelling"
)

// class is a set of kinds of value.
type class uint16

const (
	word class = 1 << iota
	boolean
	integer
	decimal
	// pointedThousands is 1.234 and commaThousands is 1,234: whole or not, by the decimal mark.
	pointedThousands
	commaThousands
	infinity
	day
	wallTime
	instant
	list
	// cellList is a cell that spells a list of numbers.
	cellList
	object
	binary

	numbers = integer | decimal | pointedThousands | commaThousands | infinity
	dates   = day | wallTime | instant
)

// shape is all that a choice of type depends on.
type shape struct {
	seen class
	// Some value is impossible under these.
	notMarks  spelling.Marks
	notOrders spelling.Orders
	// twoMarks and twoOrders say that some value reads in two ways.
	twoMarks, twoOrders bool
	// commaInDoubt says that one of those is like 1,234.
	commaInDoubt, commaFraction bool
	// neverList says that a value with a decimal comma, such as 1,05 or -1,5, cannot be two ids.
	neverList bool
	hasComma  bool
	shortYear bool
	// emptyString says that a cell was "", and bareFigure that a number or date had no quotes.
	emptyString, bareFigure bool
	absent, null, varies    bool

	// These are about lists.
	elements class
	length   int
	// ragged lists differ in length or have nulls.
	ragged   bool
	rounding rounding
}

// example is a value that a message can point to.
type example struct {
	record.Place
	text string
}

// Profile describes the values of one field.
type Profile struct {
	shape
	// settled says that the column is text whatever else comes, so spellings are not studied.
	settled bool

	values, words int64
	first         string

	firstWord, firstRagged, firstShortYear, twoWayNumber, twoWayDate, firstPair example

	scratch []byte
	parser  jsonrows.Parser
}

// Observe takes in a value, and reports whether that may change the column.
func (p *Profile) Observe(v record.Value, at *record.Place) (changed bool) {
	before := p.shape
	switch v.Kind {
	case record.Absent:
		p.absent = true
	case record.Null:
		p.null = true
	default:
		p.count(v.Text)
		p.seen |= p.classify(v, at)
	}
	return p.shape != before
}

// MissedRows notes that rows went by before the field first appeared.
func (p *Profile) MissedRows() { p.absent = true }

// Complete reports whether every row has a value.
func (p *Profile) Complete() bool { return !p.absent && !p.null && p.values > 0 }

// Varies reports whether the rows have different values.
func (p *Profile) Varies() bool { return p.varies }

// Empty reports whether no row has a value.
func (p *Profile) Empty() bool { return p.seen == 0 }

func (p *Profile) count(text string) {
	if start := text[:min(len(text), 256)]; p.values == 0 {
		p.first = strings.Clone(start)
	} else if !p.varies {
		p.varies = start != p.first
	}
	p.values++
}

func (p *Profile) classify(v record.Value, at *record.Place) class {
	switch v.Kind {
	case record.Bool:
		return boolean
	case record.Object:
		return object
	case record.Binary:
		return binary
	case record.Array:
		p.observeList(v.Text, at)
		return list
	case record.Number:
		return numberClass(v.Text)
	}
	if p.settled {
		return word
	}
	text := strings.TrimSpace(v.Text)
	if text == "" && v.IsCell() {
		p.emptyString = p.emptyString || v.Kind == record.Quoted
		return 0
	}
	found := p.figure(text, v.IsCell(), at)
	if found != word {
		p.bareFigure = p.bareFigure || v.Kind == record.Bare
	} else if p.words++; p.words == 1 {
		p.firstWord = example{*at, strings.Clone(text)}
	}
	return found
}

func numberClass(text string) class {
	if spelling.IsInteger(text) {
		return integer
	}
	return decimal
}

// figure tells what a text spells. A typed format's strings stay strings unless they are dates.
func (p *Profile) figure(text string, isCell bool, at *record.Place) class {
	switch {
	case isCell && spelling.IsInteger(text):
		return integer
	case spelling.IsInfinity(text):
		return infinity
	case isCell && spelling.Boolean(text) != "":
		return boolean
	case isCell && strings.HasPrefix(text, "[") && p.observeNumbers(text, true, at):
		return cellList
	}
	if date, ok := spelling.ParseDate(text); ok {
		return p.observeDate(&date, text, at)
	}
	if number := p.observeNumber(text, at); isCell {
		return number
	}
	return word
}

func (p *Profile) observeDate(date *spelling.Date, text string, at *record.Place) class {
	p.notOrders |= spelling.AnyOrder &^ date.Orders
	if date.ShortYear && !p.shortYear {
		p.shortYear, p.firstShortYear = true, example{*at, strings.Clone(text)}
	}
	if !p.twoOrders && date.Differs(spelling.AnyOrder) {
		p.twoOrders, p.twoWayDate = true, example{*at, strings.Clone(text)}
	}
	const microseconds = 6
	switch {
	case len(date.Fraction) > microseconds:
		return word
	case date.Zone != "":
		return instant
	case date.HasTime:
		return wallTime
	}
	return day
}

func (p *Profile) observeNumber(text string, at *record.Place) class {
	scratch, withPoint, pointFits := spelling.AppendNumber(p.scratch[:0], text, spelling.Point)
	isInteger := spelling.IsInteger(string(scratch))
	scratch, withComma, commaFits := spelling.AppendNumber(scratch[:0], text, spelling.Comma)
	p.scratch, p.hasComma = scratch, p.hasComma || (pointFits || commaFits) && strings.Contains(text, ",")
	switch {
	case !pointFits && !commaFits:
		return word
	case !commaFits:
		p.notMarks |= spelling.Comma
	case !pointFits:
		p.notMarks |= spelling.Point
		if withComma.Fraction && !p.neverList {
			p.observeDecimalComma(text, at)
		}
		withPoint, isInteger = withComma, spelling.IsInteger(string(scratch))
	case withPoint.Fraction != withComma.Fraction:
		if !p.twoMarks {
			p.twoMarks, p.twoWayNumber = true, example{*at, strings.Clone(text)}
		}
		if withPoint.Odd {
			return word
		}
		if withPoint.Fraction {
			return pointedThousands
		}
		p.commaInDoubt = true
		return commaThousands
	}
	switch {
	case withPoint.Odd:
		return word
	case isInteger:
		return integer
	}
	return decimal
}

func (p *Profile) observeDecimalComma(text string, at *record.Place) {
	if !p.commaFraction {
		p.commaFraction, p.firstPair = true, example{*at, strings.Clone(text)}
	}
	whole, fraction, _ := strings.Cut(text, ",")
	p.neverList = text[0] == '-' || !spelling.IsInteger(whole) || !spelling.IsInteger(fraction)
}
