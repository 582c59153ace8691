package types

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"dowse/sql/sqlerr"
)

// MaxDimensions limits a vector and a halfvec, and a sparsevec's non-zeros.
const MaxDimensions = 16000

// Floats32 views a vector, which is little-endian float32s and nothing else.
// The result is read-only and may be unaligned.
func Floats32(s string) []float32 {
	if len(s) < 4 {
		return nil
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.StringData(s))), len(s)/4)
}

// FromFloats32 views floats as a vector. They must never change again.
func FromFloats32(floats []float32) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(floats))), 4*len(floats))
}

// NewVector checks floats and returns them, not copied, as a vector.
func NewVector(floats []float32) (string, error) {
	return FromFloats32(floats), checkElements(Vector, floats)
}

func vectorCodec() Codec {
	return Codec{
		Parse: func(_ *Env, text string) (Value, error) {
			floats, err := parseDense(Vector, text)
			return Value{Str: FromFloats32(floats)}, err
		},
		Format: func(_ *Env, dst []byte, v Value) []byte { return formatDense(dst, Floats32(v.Str)) },
		Receive: func(data []byte) (Value, error) {
			body, err := receiveDense(Vector, data, 4)
			if err != nil {
				return Null, err
			}
			floats := make([]float32, len(body)/4)
			for i := range floats {
				floats[i] = math.Float32frombits(binary.BigEndian.Uint32(body[4*i:]))
			}
			s, err := NewVector(floats)
			return Value{Str: s}, err
		},
		Send: func(dst []byte, v Value) []byte {
			floats := Floats32(v.Str)
			dst = binary.BigEndian.AppendUint32(slices.Grow(dst, 4+len(v.Str)), uint32(len(floats))<<16)
			for _, f := range floats {
				dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(f))
			}
			return dst
		},
		Compare:   func(a, b Value) int { return slices.Compare(Floats32(a.Str), Floats32(b.Str)) },
		AppendKey: func(dst []byte, v Value) []byte { return appendDenseKey(dst, Floats32(v.Str)) },
		Modifier:  oneModifier("dimensions", "vector", MaxDimensions, 0),
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			return v, fitDimensions(len(v.Str)/4, modifier)
		},
	}
}

func fitDimensions(dimensions int, modifier int32) error {
	if modifier >= 0 && dimensions != int(modifier) {
		return sqlerr.New(sqlerr.DataException, "expected %d dimensions, not %d", modifier, dimensions)
	}
	return nil
}

// CheckDimensions refuses a length that a vector or halfvec cannot have.
func CheckDimensions(t *Type, dimensions int) error {
	switch {
	case dimensions < 1:
		return sqlerr.New(sqlerr.DataException, "%s must have at least 1 dimension", t.Name)
	case dimensions > MaxDimensions:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "%s cannot have more than %d dimensions", t.Name, MaxDimensions)
	}
	return nil
}

func checkElements(t *Type, floats []float32) error {
	for _, f := range floats {
		if !isFinite(f) {
			return errNotFinite(t, f)
		}
	}
	return CheckDimensions(t, len(floats))
}

func isFinite(f float32) bool { return math.Float32bits(f)<<1 < 0xFF<<24 }

func errNotFinite(t *Type, f float32) error {
	if math.IsNaN(float64(f)) {
		return sqlerr.New(sqlerr.DataException, "NaN not allowed in %s", t.Name)
	}
	return sqlerr.New(sqlerr.DataException, "infinite value not allowed in %s", t.Name)
}

// receiveDense checks the header of the binary form and returns the elements.
func receiveDense(t *Type, data []byte, elementSize int) ([]byte, error) {
	if len(data) < 4 {
		return nil, checkLength(data, 4)
	}
	dimensions := int(int16(binary.BigEndian.Uint16(data)))
	if err := CheckDimensions(t, dimensions); err != nil {
		return nil, err
	}
	if unused := int16(binary.BigEndian.Uint16(data[2:])); unused != 0 {
		return nil, sqlerr.New(sqlerr.DataException, "expected unused to be 0, not %d", unused)
	}
	return data[4:], checkLength(data[4:], dimensions*elementSize)
}

// A vector's key is 1 and a float's key for each element, then 0.
func appendDenseKey(dst []byte, floats []float32) []byte {
	for _, f := range floats {
		dst = appendFloatKey(append(dst, 1), float64(f))
	}
	return append(dst, 0)
}

func formatDense(dst []byte, floats []float32) []byte {
	dst = append(dst, '[')
	for i, f := range floats {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendFloat(dst, float64(f), 32)
	}
	return append(dst, ']')
}

func parseDense(t *Type, text string) ([]float32, error) {
	rest, ok := strings.CutPrefix(trimSpace(text), "[")
	if !ok {
		return nil, errSyntax(t, text).WithDetail(`Vector contents must start with "[".`)
	}
	if strings.HasPrefix(skipSpace(rest), "]") {
		return nil, CheckDimensions(t, 0)
	}
	dimensions := strings.Count(rest, ",") + 1
	if err := CheckDimensions(t, dimensions); err != nil {
		return nil, err
	}
	floats := make([]float32, 0, dimensions)
	for {
		f, after, err := scanElement(t, text, skipSpace(rest))
		if err != nil {
			return nil, err
		}
		floats = append(floats, f)
		switch rest = skipSpace(after); {
		case rest == "]":
			return floats, nil
		case strings.HasPrefix(rest, ","):
			rest = rest[1:]
		case strings.HasPrefix(rest, "]"):
			return nil, errSyntax(t, text).WithDetail("Junk after closing right brace.")
		default:
			return nil, errSyntax(t, text)
		}
	}
}

func skipSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	return s
}

// scanElement reads the finite number at the start of s, a part of text.
func scanElement(t *Type, text, s string) (float32, string, error) {
	if f, length, ok := scanPlainFloat32(s); ok {
		return f, s[length:], nil
	}
	end := strings.IndexAny(s, ",]}"+spaces)
	if end < 0 {
		end = len(s)
	}
	f, err := parseFloat(s[:end], 32)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, "", errSyntax(t, text)
	case err != nil && f != 0:
		return 0, "", sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, s[:end], t.Name)
	case !isFinite(float32(f)):
		return 0, "", errNotFinite(t, float32(f))
	}
	return float32(f), s[end:], nil
}

// scanPlainFloat32 reads a decimal with no exponent in one pass and one
// division. That is off by at most two units of a float64, which changes the
// float32 only next to a tie; there, as for other spellings, it declines.
func scanPlainFloat32(s string) (f float32, length int, ok bool) {
	const maxDigits, droppedBits = 18, 29
	var sign uint32
	if s != "" && s[0] == '-' {
		sign = 1
	}
	i, mantissa, scale := int(sign), int64(0), 0
	for ; i < len(s) && s[i]-'0' < 10; i++ {
		mantissa = mantissa*10 + int64(s[i]-'0')
	}
	digits := i - int(sign)
	if digits == 0 || digits > maxDigits {
		return 0, 0, false
	}
	if i < len(s) && s[i] == '.' {
		for i++; i < len(s) && s[i]-'0' < 10 && mantissa < 1e17; i++ {
			mantissa = mantissa*10 + int64(s[i]-'0')
			scale++
		}
	}
	if i == len(s) || s[i] != ',' && s[i] != ']' || scale > 22 {
		return 0, 0, false
	}
	wide := float64(mantissa) / math.Pow10(scale)
	if dropped := math.Float64bits(wide) % (1 << droppedBits); dropped-(1<<(droppedBits-1)-4) <= 8 {
		return 0, 0, false
	}
	return math.Float32frombits(math.Float32bits(float32(wide)) | sign<<31), i, true
}
