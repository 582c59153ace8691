package function

import (
	"math"
	"math/bits"
	"strconv"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var integerTypes = []*types.Type{types.Int2, types.Int4, types.Int8}

func init() {
	for i, t := range integerTypes {
		for j, other := range integerTypes {
			arguments := "(" + t.Name + ", " + other.Name + ") " + integerTypes[max(i, j)].Name
			Define("+"+arguments, addInts)
			Define("-"+arguments, subtractInts)
			Define("*"+arguments, multiplyInts)
			Define("/"+arguments, divideInts)
			if i < j {
				defineCast(t, other, Implicit, nil)
			} else if i > j {
				defineCast(t, other, Assignment, Unary(func(_ *Call, n int64) (int64, error) { return fitInt(other, n) }))
			}
		}
		defineIntegerFunctions(t)
		for _, object := range append([]*types.Type{types.Oid}, types.ObjectTypes...) {
			defineCast(t, object, Implicit, Unary(toOID))
		}
	}
	for _, object := range append([]*types.Type{types.Oid}, types.ObjectTypes...) {
		defineCast(object, types.Int8, Assignment, nil)
		defineCast(object, types.Int4, Assignment, pure1(func(oid int64) int64 { return int64(int32(oid)) }))
		defineCast(object, types.Oid, Implicit, nil)
		defineCast(types.Oid, object, Implicit, nil)
	}
	for _, pair := range [][2]*types.Type{{types.RegProc, types.RegProcedure}, {types.RegOper, types.RegOperator}} {
		defineCast(pair[0], pair[1], Implicit, nil)
		defineCast(pair[1], pair[0], Implicit, nil)
	}
	defineCast(types.Bool, types.Int4, Explicit, nil)
	defineCast(types.Int4, types.Bool, Explicit, pure1(func(n int64) int64 { return truth(n != 0) }))
	defineCast(types.Char, types.Int4, Explicit, pure1(func(n int64) int64 { return int64(int8(n)) }))
	defineCast(types.Int4, types.Char, Explicit, try1(func(n int64) (int64, error) {
		_, err := fitInt(types.Char, n)
		return int64(uint8(n)), err
	}))
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		Define(name+"(int4) text", pure1(func(n int64) string { return strconv.FormatUint(uint64(uint32(n)), base) }))
		Define(name+"(int8) text", pure1(func(n int64) string { return strconv.FormatUint(uint64(n), base) }))
	}
}

func defineIntegerFunctions(t *types.Type) {
	unused, shiftMask := 64-8*t.Size, int64(max(8*t.Size, 32)-1)
	abs := func(n int64) (int64, error) {
		if n < 0 {
			return negateInt(t, n)
		}
		return n, nil
	}
	Define(forType(t, "+(T) T"), pure1(func(n int64) int64 { return n }))
	Define(forType(t, "-(T) T"), try1(func(n int64) (int64, error) { return negateInt(t, n) }))
	defineAs("@ abs", forType(t, "(T) T"), try1(abs))
	defineAs("% mod", forType(t, "(T, T) T"), remainderInts)
	Define(forType(t, "&(T, T) T"), pure2(func(a, b int64) int64 { return a & b }))
	Define(forType(t, "|(T, T) T"), pure2(func(a, b int64) int64 { return a | b }))
	Define(forType(t, "#(T, T) T"), pure2(func(a, b int64) int64 { return a ^ b }))
	Define(forType(t, "~(T) T"), pure1(func(a int64) int64 { return ^a }))
	Define(forType(t, "<<(T, int4) T"), pure2(func(a, n int64) int64 { return a << (n & shiftMask) << unused >> unused }))
	Define(forType(t, ">>(T, int4) T"), pure2(func(a, n int64) int64 { return a >> (n & shiftMask) }))
	if t == types.Int2 {
		return
	}
	Define(forType(t, "gcd(T, T) T"), try2(func(a, b int64) (int64, error) { return abs(gcd(a, b)) }))
	Define(forType(t, "lcm(T, T) T"), try2(func(a, b int64) (int64, error) {
		if a == 0 || b == 0 {
			return 0, nil
		}
		product, overflow := multiplyInt(a/gcd(a, b), b)
		if _, err := fitInt(t, product); overflow || err != nil {
			return 0, errOutOfRange(t)
		}
		return abs(product)
	}))
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func toOID(c *Call, n int64) (int64, error) {
	if c.Args[0].Type == types.Int8 && uint64(n) > math.MaxUint32 {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
	}
	return int64(uint32(n)), nil
}

func errOutOfRange(t *types.Type) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t.Display)
}

func errDivisionByZero() error { return sqlerr.New(sqlerr.DivisionByZero, "division by zero") }

func fitInt(t *types.Type, n int64) (int64, error) {
	if unused := 64 - 8*t.Size; n<<unused>>unused != n {
		return 0, errOutOfRange(t)
	}
	return n, nil
}

func negateInt(t *types.Type, n int64) (int64, error) {
	if n == math.MinInt64 {
		return 0, errOutOfRange(t)
	}
	return fitInt(t, -n)
}

func multiplyInt(a, b int64) (product int64, overflow bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a != int64(low)>>63
}

// The loops below look for overflow once, at the end. They gather in signs a
// word that is negative if 64 bits overflowed, and in widths the results' bits
// that differ from their signs, which shows whether a narrower type did.
func checkOverflow(t *types.Type, signs, widths int64) error {
	if signs < 0 || widths>>(8*t.Size-1) != 0 {
		return errOutOfRange(t)
	}
	return nil
}

// intOperands returns the arguments' values, and masks that map a row to a slot.
func intOperands(c *Call) (a, b []int64, aMask, bMask int32) {
	return c.Args[0].Ints, c.Args[1].Ints, c.Args[0].Slot(-1), c.Args[1].Slot(-1)
}

func addInts(c *Call, rows []int32) error {
	x, y, xMask, yMask := intOperands(c)
	out, signs, widths := c.Out.Ints, int64(0), int64(0)
	for _, row := range rows {
		a, b := x[row&xMask], y[row&yMask]
		sum := a + b
		out[row], signs, widths = sum, signs|(a^sum)&(b^sum), widths|(sum^sum>>63)
	}
	return checkOverflow(c.Out.Type, signs, widths)
}

func subtractInts(c *Call, rows []int32) error {
	x, y, xMask, yMask := intOperands(c)
	out, signs, widths := c.Out.Ints, int64(0), int64(0)
	for _, row := range rows {
		a, b := x[row&xMask], y[row&yMask]
		rest := a - b
		out[row], signs, widths = rest, signs|(a^b)&(a^rest), widths|(rest^rest>>63)
	}
	return checkOverflow(c.Out.Type, signs, widths)
}

func multiplyInts(c *Call, rows []int32) error {
	x, y, xMask, yMask := intOperands(c)
	out, signs, widths := c.Out.Ints, int64(0), int64(0)
	for _, row := range rows {
		product, overflow := multiplyInt(x[row&xMask], y[row&yMask])
		out[row], signs, widths = product, signs|-truth(overflow), widths|(product^product>>63)
	}
	return checkOverflow(c.Out.Type, signs, widths)
}

func divideInts(c *Call, rows []int32) error {
	x, y, xMask, yMask := intOperands(c)
	out, signs, widths := c.Out.Ints, int64(0), int64(0)
	for _, row := range rows {
		a, b := x[row&xMask], y[row&yMask]
		if b == 0 {
			return errDivisionByZero()
		}
		quotient := a / b
		out[row], signs, widths = quotient, signs|a&b&quotient, widths|(quotient^quotient>>63)
	}
	return checkOverflow(c.Out.Type, signs, widths)
}

func remainderInts(c *Call, rows []int32) error {
	x, y, xMask, yMask := intOperands(c)
	out := c.Out.Ints
	for _, row := range rows {
		a, b := x[row&xMask], y[row&yMask]
		switch {
		case b == 0:
			return errDivisionByZero()
		case uint64(a|b) <= math.MaxUint32: // a 32-bit division is quicker
			out[row] = int64(uint32(a) % uint32(b))
		default:
			out[row] = a % b
		}
	}
	return nil
}
