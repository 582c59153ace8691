package column

import (
	"cmp"
	"math/bits"

	"dowse/importer/record"
	"dowse/importer/spelling"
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
}

// Learn adds what a field proves, so that it can settle the others.
func (c *Conventions) Learn(p *Profile) {
	if p.seen&^numbers == 0 && (p.notMarks != spelling.Point || p.commaFraction) {
		c.notMarks, c.commaFraction = c.notMarks|p.notMarks, c.commaFraction || p.commaFraction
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
	case !c.Semicolons && p.twoMarks && c.notMarks == spelling.Point:
		return own // another column's "1,2" may be a list
	case !p.commaInDoubt && !c.Semicolons && c.notMarks != spelling.Point:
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
func (p *Profile) doubt(column *Column) error {
	if column.family == numberFamily && p.twoMarks && column.marks == spelling.EitherMark && p.notMarks != spelling.EitherMark {
		return p.twoWayNumber.Errorf(column.Label, "%s", errTwoMarks(p.twoWayNumber.text))
	}
	if column.family.isDate() && p.twoOrders && bits.OnesCount8(uint8(column.orders)) > 1 && p.notOrders != spelling.AnyOrder {
		return p.twoWayDate.Errorf(column.Label, "%s", errTwoOrders(p.twoWayDate.text))
	}
	return nil
}
