package types

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

func floatCodec(t *Type) Codec {
	bits := 8 * int(t.Size)
	return Codec{
		Parse: func(_ *Env, text string) (Value, error) {
			f, err := parseFloat(trimSpace(text), bits)
			switch {
			case errors.Is(err, strconv.ErrRange):
				return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, t.Display)
			case err != nil:
				return Null, errSyntax(t, text)
			}
			return Value{Float: f}, nil
		},
		Format: func(_ *Env, dst []byte, v Value) []byte { return appendFloat(dst, v.Float, bits) },
		Receive: func(data []byte) (Value, error) {
			if err := checkLength(data, bits/8); err != nil {
				return Null, err
			}
			if bits == 32 {
				return Value{Float: float64(math.Float32frombits(binary.BigEndian.Uint32(data)))}, nil
			}
			return Value{Float: math.Float64frombits(binary.BigEndian.Uint64(data))}, nil
		},
		Send: func(dst []byte, v Value) []byte {
			if bits == 32 {
				return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float)))
			}
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float))
		},
		Compare:   compareFloats,
		AppendKey: appendFloatValueKey,
	}
}

func compareFloats(a, b Value) int { return CompareFloats(a.Float, b.Float) }

func appendFloatValueKey(dst []byte, v Value) []byte { return appendFloatKey(dst, v.Float) }

// parseFloat is strconv's, without underscores and with underflow an error.
func parseFloat(text string, bits int) (float64, error) {
	if strings.IndexByte(text, '_') >= 0 {
		return 0, strconv.ErrSyntax
	}
	f, err := strconv.ParseFloat(text, bits)
	if err == nil && f == 0 {
		if rest := strings.TrimLeft(text, "+-0."); rest != "" && rest[0]-'0' < 10 {
			return 0, strconv.ErrRange
		}
	}
	return f, err
}

// appendFloat writes the shortest text that reads back as f.
func appendFloat(dst []byte, f float64, bits int) []byte {
	low, high := 1e-4, 1e15
	if bits == 32 {
		low, high = float64(float32(1e-4)), 1e6
	}
	switch size := math.Abs(f); {
	case size >= low && size < high:
		if whole := int64(f); float64(whole) == f {
			return strconv.AppendInt(dst, whole, 10)
		}
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case size == 0:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}
