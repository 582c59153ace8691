package types

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

// Bits reads a bit or varbit value, which is also its binary form: the number
// of bits as a big-endian int32, then the bits, first in the high end of a
// byte and padded with zeros.
type Bits string

const maxBits = 8 * maxCharLength

// NewBits returns n bits, each given by a function of its position from 0.
func NewBits(n int, isSet func(i int) bool) Bits {
	bits := make([]byte, 4+(n+7)/8)
	binary.BigEndian.PutUint32(bits, uint32(n))
	for i := range n {
		if isSet(i) {
			bits[4+i/8] |= 0x80 >> (i % 8)
		}
	}
	return Bits(Freeze(bits))
}

// Len returns the number of bits.
func (b Bits) Len() int { return int(binary.BigEndian.Uint32(View(string(b)))) }

// Packed returns the bits as read-only bytes.
func (b Bits) Packed() []byte { return View(string(b[4:])) }

// At reports whether bit i is set; those outside the value are not.
func (b Bits) At(i int) bool { return i >= 0 && i < b.Len() && b[4+i/8]<<(i%8) >= 0x80 }

func bitsCodec(t *Type) Codec {
	return Codec{
		Parse: parseBits,
		Format: func(_ *Env, dst []byte, v Value) []byte {
			for i := range Bits(v.Str).Len() {
				dst = append(dst, '0'+byte(BoolValue(Bits(v.Str).At(i)).Int))
			}
			return dst
		},
		Receive: func(data []byte) (Value, error) {
			r := wordReader{data: data}
			n := r.int32()
			if n < 0 || n > maxBits {
				return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid length in external bit string")
			}
			if r.bytes((n + 7) / 8); r.finish() != nil {
				return Null, r.finish()
			}
			bits := append([]byte(nil), data...)
			bits[len(bits)-1] &= 0xFF << (-n & 7)
			return Value{Str: Freeze(bits)}, nil
		},
		Send: sendString,
		Compare: func(a, b Value) int {
			return cmp.Or(strings.Compare(a.Str[4:], b.Str[4:]), strings.Compare(a.Str[:4], b.Str[:4]))
		},
		// The key is the packed bytes' key and then the length.
		AppendKey: func(dst []byte, v Value) []byte {
			return append(appendBytesKey(dst, Value{Str: v.Str[4:]}), v.Str[:4]...)
		},
		Modifier: oneModifier("length", t.Name, maxBits, 0),
		Fit: func(v Value, modifier int32, explicit bool) (Value, error) {
			switch bits, want := Bits(v.Str), int(modifier); {
			case want < 0 || bits.Len() == want || t == Varbit && bits.Len() < want:
				return v, nil
			case explicit:
				return Value{Str: string(NewBits(want, bits.At))}, nil
			case t == Bit:
				return Null, sqlerr.New(sqlerr.StringDataLengthMismatch, "bit string length %d does not match type bit(%d)", bits.Len(), want)
			}
			return Null, sqlerr.New(sqlerr.StringDataRightTruncation, "bit string too long for type bit varying(%d)", modifier)
		},
	}
}

// parseBits reads binary digits, perhaps after a b, or hexadecimal ones after an x.
func parseBits(_ *Env, text string) (Value, error) {
	width, base := 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		width, base, text = 4, "hexadecimal", text[1:]
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	if len(text)*width > maxBits {
		return Null, sqlerr.New(sqlerr.ProgramLimitExceeded, "bit string length exceeds the maximum allowed (%d)", maxBits)
	}
	digits := make([]byte, len(text))
	for i, r := range text {
		digit, err := strconv.ParseUint(text[i:i+1], 16, width)
		if err != nil {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, r, base)
		}
		digits[i] = byte(digit)
	}
	return Value{Str: string(NewBits(len(text)*width, func(i int) bool { return digits[i/width]>>(width-1-i%width)&1 != 0 }))}, nil
}
