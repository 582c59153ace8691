package types

import (
	"encoding/binary"
	"math"
	"slices"

	"dowse/sql/sqlerr"
)

// AppendHalfvec appends the elements of a halfvec, which is little-endian
// IEEE 754 half floats and nothing else, widened exactly.
func AppendHalfvec(dst []float32, s string) []float32 {
	dst = slices.Grow(dst, len(s)/2)
	for ; len(s) >= 2; s = s[2:] {
		dst = append(dst, widenHalf(uint16(s[0])|uint16(s[1])<<8))
	}
	return dst
}

// NewHalfvec checks floats and rounds them to a halfvec.
func NewHalfvec(floats []float32) (string, error) {
	const roundsToInfinity = 65520
	if err := checkElements(Halfvec, floats); err != nil {
		return "", err
	}
	halves := make([]byte, 2*len(floats))
	for i, f := range floats {
		if max(f, -f) >= roundsToInfinity {
			return "", sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type halfvec`, appendFloat(nil, float64(f), 32))
		}
		binary.LittleEndian.PutUint16(halves[2*i:], narrowHalf(f))
	}
	return Freeze(halves), nil
}

// A finite half's bits, moved to a float32's places, are its value times 2^-112.
func widenHalf(h uint16) float32 {
	if h&0x7C00 == 0 { // multiplying a subnormal float32 is slow
		return math.Float32frombits(math.Float32bits(float32(h&0x3FF)*0x1p-24) | uint32(h&0x8000)<<16)
	}
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7FFF)<<13) * 0x1p112
}

// narrowHalf rounds to the nearest half, ties to even. f must be in range.
func narrowHalf(f float32) uint16 {
	sign, size := uint16(math.Float32bits(f)>>16)&0x8000, max(f, -f)
	if size < 0x1p-14 {
		return sign | uint16(math.RoundToEven(float64(size)*0x1p24))
	}
	bits := math.Float32bits(size * 0x1p-112)
	return sign | uint16((bits+0xFFF+bits>>13&1)>>13)
}

func halfvecCodec() Codec {
	return Codec{
		Parse: func(_ *Env, text string) (v Value, err error) {
			floats, err := parseDense(Halfvec, text)
			if err == nil {
				v.Str, err = NewHalfvec(floats)
			}
			return v, err
		},
		Format: func(_ *Env, dst []byte, v Value) []byte { return formatDense(dst, AppendHalfvec(nil, v.Str)) },
		Receive: func(data []byte) (Value, error) {
			body, err := receiveDense(Halfvec, data, 2)
			if err != nil {
				return Null, err
			}
			for i := 0; i < len(body); i += 2 {
				if h := binary.BigEndian.Uint16(body[i:]); h&0x7C00 == 0x7C00 {
					return Null, errNotFinite(Halfvec, math.Float32frombits(0x7F800000|uint32(h&0x3FF)))
				}
			}
			return Value{Str: Freeze(appendSwappedPairs(make([]byte, 0, len(body)), body))}, nil
		},
		Send: func(dst []byte, v Value) []byte {
			return appendSwappedPairs(binary.BigEndian.AppendUint32(dst, uint32(len(v.Str)/2)<<16), View(v.Str))
		},
		Compare:   func(a, b Value) int { return slices.Compare(AppendHalfvec(nil, a.Str), AppendHalfvec(nil, b.Str)) },
		AppendKey: func(dst []byte, v Value) []byte { return appendDenseKey(dst, AppendHalfvec(nil, v.Str)) },
		Modifier:  oneModifier("dimensions", "halfvec", MaxDimensions, 0),
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			return v, fitDimensions(len(v.Str)/2, modifier)
		},
	}
}

func appendSwappedPairs(dst, src []byte) []byte {
	for i := 0; i < len(src); i += 2 {
		dst = append(dst, src[i+1], src[i])
	}
	return dst
}
