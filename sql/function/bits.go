package function

import (
	"math/bits"
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector/kernel"
)

// IntToBits is an integer cast to bit(n), which unlike other casts needs n: the
// result is the integer's last n bits.
var IntToBits = Define("int_to_bits(int8, int4) bit", pure2(func(n, length int64) string {
	return string(types.NewBits(int(min(max(length, 1), 1<<20)), func(i int) bool { return n>>max(int(length)-1-i, 0)&1 != 0 }))
}))

func init() {
	defineCast(types.Bit, types.Varbit, Implicit, nil)
	defineCast(types.Varbit, types.Bit, Implicit, nil)
	for _, t := range []*types.Type{types.Int4, types.Int8} {
		defineCast(types.Bit, t, Explicit, try1(func(s string) (int64, error) { return bitsToInt(t, types.Bits(s)) }))
	}
	defineAs("<~> hamming_distance", "(bit, bit) float8", bitDistance(kernel.Hamming))
	defineAs("<%> jaccard_distance", "(bit, bit) float8", bitDistance(kernel.Jaccard))
	for symbol, name := range map[string]string{"&": "and", "|": "or", "#": "xor"} {
		Define(symbol+"(bit, bit) bit", try2(func(a, b string) (string, error) { return combineBits(name, a, b) }))
		defineFold("bit_"+name+"(bit) bit", reduction(func(a, b types.Value) (v types.Value, err error) {
			v.Str, err = combineBits(name, a.Str, b.Str)
			return v, err
		}))
	}
	Define("~(bit) bit", pure1(func(s string) string {
		return newBits(types.Bits(s).Len(), func(i int) bool { return !types.Bits(s).At(i) })
	}))
	for symbol, direction := range map[string]int{"<<": 1, ">>": -1} {
		Define(symbol+"(bit, int4) bit", pure2(func(s string, n int64) string {
			return newBits(types.Bits(s).Len(), func(i int) bool { return types.Bits(s).At(i + direction*int(n)) })
		}))
	}
	Define("||(varbit, varbit) varbit", try2(func(a, b string) (string, error) {
		left, right := types.Bits(a), types.Bits(b)
		if err := checkSize(int64(left.Len() + right.Len())); err != nil {
			return "", err
		}
		return newBits(left.Len()+right.Len(), func(i int) bool { return left.At(i) || right.At(i-left.Len()) }), nil
	}))
	defineAs("length bit_length", "(bit) int4", pure1(func(s string) int64 { return int64(types.Bits(s).Len()) }))
	Define("octet_length(bit) int4", pure1(func(s string) int64 { return int64(len(types.Bits(s).Packed())) }))
	Define("bit_count(bit) int8", pure1(func(s string) int64 { return countOnes(types.Bits(s).Packed()) }))
	Define("bit_count(bytea) int8", pure1(func(s string) int64 { return countOnes(types.View(s)) }))
	for _, arguments := range []string{"int4", "int4, int4"} {
		Define("substring(bit, "+arguments+") bit", General(func(_ *Call, args []types.Value) (types.Value, error) {
			b := types.Bits(args[0].Str)
			from, to, err := substringRange(args[1:], b.Len())
			return types.Value{Str: newBits(to-from, func(i int) bool { return b.At(from + i) })}, err
		}))
	}
	Define("get_bit(bit, int4) int4", try2(func(s string, n int64) (int64, error) {
		return truth(types.Bits(s).At(int(n))), checkIndex("bit index", n, types.Bits(s).Len())
	}))
	Define("set_bit(bit, int4, int4) bit", Ternary(func(_ *Call, s string, n, bit int64) (string, error) {
		b := types.Bits(s)
		if bit&^1 != 0 {
			return "", errParameter("new bit must be 0 or 1")
		}
		result := newBits(b.Len(), func(i int) bool { return i == int(n) && bit == 1 || i != int(n) && b.At(i) })
		return result, checkIndex("bit index", n, b.Len())
	}))
}

func newBits(n int, isSet func(i int) bool) string { return string(types.NewBits(n, isSet)) }

func checkIndex(what string, index int64, length int) error {
	if index < 0 || index >= int64(length) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "%s %d out of valid range (0..%d)", what, index, length-1)
	}
	return nil
}

// substringRange clips SQL's start, from 1, and optional count to offsets in a
// value of the given length.
func substringRange(args []types.Value, length int) (from, to int, err error) {
	from, to = int(args[0].Int)-1, length
	if len(args) > 1 {
		if args[1].Int < 0 {
			return 0, 0, sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")
		}
		to = from + int(args[1].Int)
	}
	return min(max(from, 0), length), min(max(to, 0), length), nil
}

func countOnes(data []byte) (n int64) {
	for _, b := range data {
		n += int64(bits.OnesCount8(b))
	}
	return n
}

func bitDistance(measure func(a, b []byte) float64) Kernel {
	return try2(func(a, b string) (float64, error) {
		x, y := types.Bits(a), types.Bits(b)
		if x.Len() != y.Len() {
			return 0, sqlerr.New(sqlerr.DataException, "different bit lengths %d and %d", x.Len(), y.Len())
		}
		return measure(x.Packed(), y.Packed()), nil
	})
}

func combineBits(operation, a, b string) (string, error) {
	x, y, f := types.Bits(a), types.Bits(b), bitwise[operation]
	if x.Len() != y.Len() {
		return "", sqlerr.New(sqlerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", strings.ToUpper(operation))
	}
	return newBits(x.Len(), func(i int) bool { return f(truth(x.At(i)), truth(y.At(i))) != 0 }), nil
}

func bitsToInt(t *types.Type, b types.Bits) (n int64, err error) {
	if b.Len() > 8*int(t.Size) {
		return 0, errOutOfRange(t)
	}
	for i := range b.Len() {
		n = n<<1 | truth(b.At(i))
	}
	unused := 64 - 8*t.Size
	return n << unused >> unused, nil
}
