package function

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var comparisonSymbols = [...]string{Equal: "=", NotEqual: "<>", Less: "<", LessOrEqual: "<=", Greater: ">", GreaterOrEqual: ">="}

// comparisons holds each ordered type's own operators.
var comparisons = map[types.OID][len(comparisonSymbols)]*Func{}

// Compare returns the operator that compares two values of t with no cast, or
// nil if t has no order.
func Compare(comparison Comparison, t *types.Type) *Func {
	switch {
	case t.Compare == nil:
		return nil
	case t.Elem != nil:
		t = types.AnyArray
	case t.Category == types.EnumCategory:
		t = types.AnyEnum
	case t == types.Varchar || t == types.Unknown:
		t = types.Text
	case t.IsObject():
		t = types.Oid
	}
	return comparisons[t.OID][comparison]
}

// defineComparisons registers the six comparisons between two types whose
// values order alike.
func defineComparisons(left, right *types.Type) {
	var funcs [len(comparisonSymbols)]*Func
	for comparison := Equal; comparison <= GreaterOrEqual; comparison++ {
		kernel := compareByCodec(comparison)
		switch {
		case left.Layout == types.IntLayout:
			kernel = compareInts(comparison)
		case left.Layout == types.FloatLayout || left == types.AnyEnum:
			kernel = compareFloats(comparison)
		case left == types.Text || left == types.Name || left == types.Bytea || left == types.UUID:
			kernel = compareBytes(comparison)
		}
		funcs[comparison] = Register(&Func{
			Name: comparisonSymbols[comparison], Syntax: OperatorSyntax, Args: []*types.Type{left, right},
			Returns: types.Bool, Comparison: comparison, Kernel: kernel,
		})
	}
	if left == right {
		comparisons[left.OID] = funcs
	}
}

func init() {
	for _, t := range []*types.Type{
		types.Bool, types.Char, types.Oid, types.Xid, types.Numeric, types.Text, types.Bpchar, types.Name, types.Bytea,
		types.UUID, types.Date, types.Time, types.Timetz, types.Timestamp, types.Timestamptz, types.Interval, types.JSONB,
		types.Bit, types.Varbit, types.Vector, types.Halfvec, types.Sparsevec, types.AnyArray, types.AnyEnum, types.Record,
	} {
		defineComparisons(t, t)
	}
	defineComparisons(types.Xid, types.Int4)
	for _, family := range [][]*types.Type{integerTypes, floatTypes} {
		for _, left := range family {
			for _, right := range family {
				defineComparisons(left, right)
			}
		}
	}
}

// outcomes gives a comparison's result when its left operand is less, equal
// and greater.
var outcomes = [...][3]int64{
	Equal: {0, 1, 0}, NotEqual: {1, 0, 1}, Less: {1, 0, 0}, LessOrEqual: {1, 1, 0}, Greater: {0, 0, 1}, GreaterOrEqual: {0, 1, 1},
}

func compareInts(comparison Comparison) Kernel {
	outcome := outcomes[comparison]
	return func(c *Call, rows []int32) error {
		x, y, out := c.Args[0], c.Args[1], c.Out.Ints
		if y.IsConstant() && !x.IsConstant() {
			compareWithConstant(comparison, x.Ints, y.Ints[0], out, rows)
			return nil
		}
		for _, row := range rows {
			a, b := x.Ints[x.Slot(row)], y.Ints[y.Slot(row)]
			out[row] = outcome[truth(a >= b)+truth(a > b)]
		}
		return nil
	}
}

// compareWithConstant needs a constant that is not NaN. A value that is NaN
// fails =, < and <=, and so rightly passes their negations.
func compareWithConstant[T element](comparison Comparison, values []T, constant T, out []int64, rows []int32) {
	negate := outcomes[comparison][2]
	switch comparison {
	case Equal, NotEqual:
		for _, row := range rows {
			out[row] = truth(values[row] == constant) ^ negate
		}
	case Less, GreaterOrEqual:
		for _, row := range rows {
			out[row] = truth(values[row] < constant) ^ negate
		}
	default:
		for _, row := range rows {
			out[row] = truth(values[row] <= constant) ^ negate
		}
	}
}

func compareFloats(comparison Comparison) Kernel {
	outcome := outcomes[comparison]
	return func(c *Call, rows []int32) error {
		x, y, out := c.Args[0], c.Args[1], c.Out.Ints
		if y.IsConstant() && !x.IsConstant() && !isNaN(y.Floats[0]) {
			compareWithConstant(comparison, x.Floats, y.Floats[0], out, rows)
			return nil
		}
		for _, row := range rows {
			out[row] = outcome[1+types.CompareFloats(x.Floats[x.Slot(row)], y.Floats[y.Slot(row)])]
		}
		return nil
	}
}

func compareBytes(comparison Comparison) Kernel {
	general := compareByCodec(comparison)
	return func(c *Call, rows []int32) error {
		x, y := c.Args[0], c.Args[1]
		if y.IsConstant() && !x.IsConstant() {
			compareWithConstant(comparison, x.Strings, y.Strings[0], c.Out.Ints, rows)
			return nil
		}
		return general(c, rows)
	}
}

func compareByCodec(comparison Comparison) Kernel {
	outcome := outcomes[comparison]
	return func(c *Call, rows []int32) error {
		x, y, out := c.Args[0], c.Args[1], c.Out.Ints
		if err := checkOrdered(x.Type); err != nil {
			return err
		}
		for _, row := range rows {
			order := x.Type.Compare(types.Value{Str: x.Strings[x.Slot(row)]}, types.Value{Str: y.Strings[y.Slot(row)]})
			out[row] = outcome[truth(order >= 0)+truth(order > 0)]
		}
		return nil
	}
}

// checkOrdered refuses a type, met by a polymorphic function, that has no order.
func checkOrdered(t *types.Type) error {
	if t.Compare != nil {
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", t.Base().Display)
}
