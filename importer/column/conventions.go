package column

import (
	"cmp"
	"math/bits"
	"strings"
	"unicode"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
)

// Conventions say how the files write numbers and dates.
type Conventions struct {
	// Marks and Orders are what the user has said, or 0.
	Marks  spelling.Marks
	Orders spelling.Orders
	// Semicolons between cells are a sign of decimal commas, so 1.234 is in doubt.
	Semicolons bool

	// These are what the columns prove together.
	notMarks      spelling.Marks
	notOrders     spelling.Orders
	commaFraction bool
	// neverList says that some column's commas can only be decimal.
	neverList bool
	// eastAsian says that some name is in a script whose writers use no decimal comma.
	eastAsian bool
}

// A column's name may tell whether its 1,2 is a number or a list.
var (
	listName   = lazy.Regexp(`(^|_)(ids|tags|labels|list|codes|categories|indices|indexes|refs|목록)(_|$)`)
	amountName = lazy.Regexp(`(^|_)(price|amount|cost|total|rate|ratio|percent|weight|height|salary|balance|eur|usd|kg|km|` +
		`prix|montant|poids|precio|importe|peso|prezzo|importo|preço|valor|prijs|bedrag|цена|сумма)(_|$)|(preis|betrag|gewicht|umsatz)(_|$)`)
)

func isEastAsian(r rune) bool {
	return unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// listsIDs reports whether the field's commas separate ids, by its name.
func (p *Profile) listsIDs(field *record.Field, c Conventions) bool {
	return p.hasComma && !p.neverList && c.Marks == 0 && listName().MatchString(field.Name) && !amountName().MatchString(field.Name)
}

// Learn adds what a field proves, so that it can settle the others.
func (c *Conventions) Learn(p *Profile, field *record.Field) {
	c.eastAsian = c.eastAsian || strings.ContainsFunc(field.Name, isEastAsian)
	if p.seen&^numbers == 0 && (p.notMarks != spelling.Point || p.commaFraction) && !p.listsIDs(field, *c) {
		c.notMarks, c.commaFraction = c.notMarks|p.notMarks, c.commaFraction || p.commaFraction
		c.neverList = c.neverList || p.neverList || p.commaFraction && amountName().MatchString(field.Name)
	}
	if p.seen&^dates == 0 && !p.shortYear {
		c.notOrders |= p.notOrders
	}
}

// marks returns the decimal marks that the field may have.
func (p *Profile) marks(c Conventions) spelling.Marks {
	own := spelling.EitherMark &^ p.notMarks
	switch {
	case c.Marks != 0:
		return c.Marks
	case own != spelling.EitherMark:
		return cmp.Or(own, spelling.EitherMark)
	case !c.Semicolons && !c.neverList && p.twoMarks && c.notMarks == spelling.Point:
		return own // another column's "1,2" may be a list
	case (!p.commaInDoubt || c.eastAsian) && !c.Semicolons && c.notMarks != spelling.Point:
		return spelling.Point
	}
	return cmp.Or(own&^c.notMarks, own)
}

// orders returns the orders that the field's dates may have.
func (p *Profile) orders(field *record.Field, c Conventions) spelling.Orders {
	own := spelling.AnyOrder &^ p.notOrders
	return cmp.Or(c.Orders, field.Orders, own&^c.notOrders, own, spelling.AnyOrder)
}

// doubt returns an error if the values have two readings and nothing tells which is meant.
// A fixed type tells a number from a list.
func (p *Profile) doubt(column *Column, fixed bool, c Conventions) error {
	if column.family == numberFamily && p.commaFraction && !fixed && c.Marks == 0 && !c.Semicolons && !c.neverList {
		return p.firstPair.Errorf(column.Label, "%s is ambiguous: it may be a number with a decimal comma, or a list; "+
			"pass --decimal comma for a number, or --decimal point to keep it as text", record.Show(p.firstPair.text))
	}
	if column.family == numberFamily && p.twoMarks && column.marks == spelling.EitherMark && p.notMarks != spelling.EitherMark {
		return p.twoWayNumber.Errorf(column.Label, "%s", errTwoMarks(p.twoWayNumber.text))
	}
	if column.family.isDate() && p.twoOrders && bits.OnesCount8(uint8(column.orders)) > 1 && p.notOrders != spelling.AnyOrder {
		return p.twoWayDate.Errorf(column.Label, "%s", errTwoOrders(p.twoWayDate.text))
	}
	return nil
}
