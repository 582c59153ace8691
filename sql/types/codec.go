package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"unsafe"

	"dowse/sql/sqlerr"
)

// MaxValueSize is the most bytes that one value may hold.
const MaxValueSize = 1<<30 - 1

// modifierBias is added to lengths and precisions in atttypmod.
const modifierBias = 4

// spaces are the characters that text forms may be padded with.
const spaces = " \t\n\r\v\f"

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

func trimSpace(s string) string {
	if s != "" && !isSpace(s[0]) && !isSpace(s[len(s)-1]) {
		return s
	}
	return strings.Trim(s, spaces)
}

// Freeze returns b as a string without copying it. b must never change again.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// View returns the bytes of s without copying them. They are read-only.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func errSyntax(t *Type, text string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, t.Display, text)
}

func errBinary() error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format")
}

// checkLength refuses a binary form that is not of the wanted size.
func checkLength(data []byte, want int) error {
	switch {
	case len(data) < want:
		return sqlerr.New(sqlerr.ProtocolViolation, "insufficient data left in message")
	case len(data) > want:
		return errBinary()
	}
	return nil
}

// oneModifier reads a declaration's only argument, a length from 1 to limit.
func oneModifier(what, typeName string, limit, bias int32) func([]int32) (int32, error) {
	return func(args []int32) (int32, error) {
		switch {
		case len(args) != 1:
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid type modifier")
		case args[0] < 1:
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s for type %s must be at least 1", what, typeName)
		case args[0] > limit:
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s for type %s cannot exceed %d", what, typeName, limit)
		}
		return args[0] + bias, nil
	}
}

// pseudoCodec serves a type that has no values.
func pseudoCodec(t *Type) Codec {
	refuse := func() (Value, error) {
		return Null, sqlerr.New(sqlerr.FeatureNotSupported, "cannot accept a value of type %s", t.Name)
	}
	return Codec{
		Parse:   func(*Env, string) (Value, error) { return refuse() },
		Receive: func([]byte) (Value, error) { return refuse() },
		Format:  formatString,
		Send:    sendString,
	}
}

func compareInts(a, b Value) int    { return cmp.Compare(a.Int, b.Int) }
func compareStrings(a, b Value) int { return strings.Compare(a.Str, b.Str) }

// CompareFloats orders floats as SQL does: NaN equals itself and is greatest.
func CompareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

// An integer's key is 8 big-endian bytes with the sign flipped, whatever its
// width, so that keys of different integer types compare.
func appendIntKey(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int)^1<<63)
}

// A float's key is its 8 big-endian bytes, all inverted if it is negative and
// else only the sign. There is one zero and one NaN.
func appendFloatKey(dst []byte, f float64) []byte {
	bits := math.Float64bits(f) ^ 1<<63
	switch {
	case math.IsNaN(f):
		bits = math.MaxUint64
	case f == 0:
		bits = 1 << 63
	case f < 0:
		bits = ^math.Float64bits(f)
	}
	return binary.BigEndian.AppendUint64(dst, bits)
}

// The key of text is its bytes and a 0, which text never contains.
func appendTextKey(dst []byte, v Value) []byte { return append(append(dst, v.Str...), 0) }

// The key of arbitrary bytes writes each 0 as 0, 255 and ends with 0, 1.
func appendBytesKey(dst []byte, v Value) []byte {
	for rest, found := v.Str, true; found; {
		var part string
		part, rest, found = strings.Cut(rest, "\x00")
		dst = append(append(dst, part...), 0, 255)
	}
	dst[len(dst)-1] = 1
	return dst
}

func formatString(_ *Env, dst []byte, v Value) []byte { return append(dst, v.Str...) }
func sendString(dst []byte, v Value) []byte           { return append(dst, v.Str...) }

// ParsingBytes estimates the most memory that Parse takes for a text, its result included.
func (t *Type) ParsingBytes(text string) int64 {
	size := 3 * int64(len(text))
	switch {
	case t == JSONB, t.Elem != nil:
		return size + 80*int64(strings.Count(text, ","))
	case t == TSVector:
		return 16 * size
	}
	return size
}
