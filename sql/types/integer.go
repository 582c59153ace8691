package types

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

// fixedCodec has the binary form and order of a signed integer of size bytes.
func fixedCodec(size int16) Codec {
	unused := 64 - 8*size
	return Codec{
		Receive: func(data []byte) (Value, error) {
			var word [8]byte
			copy(word[:], data)
			return Value{Int: int64(binary.BigEndian.Uint64(word[:])) >> unused}, checkLength(data, int(size))
		},
		Send: func(dst []byte, v Value) []byte {
			return binary.BigEndian.AppendUint64(dst, uint64(v.Int)<<unused)[:len(dst)+int(size)]
		},
		Compare:   compareInts,
		AppendKey: appendIntKey,
	}
}

func integerCodec(t *Type) Codec {
	c := fixedCodec(t.Size)
	c.Format = formatInteger
	c.Parse = func(_ *Env, text string) (Value, error) { return parseInteger(t, text, 8*int(t.Size)) }
	return c
}

func formatInteger(_ *Env, dst []byte, v Value) []byte { return strconv.AppendInt(dst, v.Int, 10) }

func parseInteger(t *Type, text string, bits int) (Value, error) {
	trimmed := trimSpace(text)
	n, err := strconv.ParseInt(trimmed, 10, bits)
	if errors.Is(err, strconv.ErrSyntax) {
		// Underscores and the prefixes 0x, 0o and 0b are Go's too, but a leading
		// zero does not mean octal.
		digits := strings.TrimLeft(trimmed, "+-")
		sign := trimmed[:len(trimmed)-len(digits)]
		if len(digits) > 1 && digits[0] == '0' && digits[1]|0x20 >= 'a' && digits[1] != '_' {
			n, err = strconv.ParseInt(trimmed, 0, bits)
		} else if !strings.Contains("_"+digits+"_", "__") {
			n, err = strconv.ParseInt(sign+strings.ReplaceAll(digits, "_", ""), 10, bits)
		}
	}
	switch {
	case err == nil:
		return Value{Int: n}, nil
	case errors.Is(err, strconv.ErrRange):
		return Null, errInputRange(t, text)
	}
	return Null, errSyntax(t, text)
}

func errInputRange(t *Type, text string) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, t.Display)
}

func oidCodec(t *Type) Codec {
	c := fixedCodec(4)
	signed := c.Receive
	c.Receive = func(data []byte) (Value, error) {
		v, err := signed(data)
		return Value{Int: int64(uint32(v.Int))}, err
	}
	c.Format = formatInteger
	c.Parse = func(_ *Env, text string) (Value, error) {
		v, err := parseInteger(t, text, 64)
		if v.Int < math.MinInt32 || v.Int > math.MaxUint32 {
			return Null, errInputRange(t, text)
		}
		return Value{Int: int64(uint32(v.Int))}, err
	}
	return c
}

func objectCodec(t *Type) Codec {
	c := oidCodec(Oid)
	parseNumber := c.Parse
	c.Parse = func(env *Env, text string) (Value, error) {
		switch {
		case text == "-":
			return Value{}, nil
		case text != "" && strings.Trim(text, "0123456789") == "":
			return parseNumber(env, text)
		case env == nil || env.Names == nil:
			return Null, sqlerr.Unsupported("looking up a %s here", t.Name)
		}
		oid, err := env.Names.ObjectOID(t, text)
		return Value{Int: int64(oid)}, err
	}
	c.Format = func(env *Env, dst []byte, v Value) []byte {
		if v.Int == 0 {
			return append(dst, '-')
		}
		if builtin := ByOID(OID(v.Int)); t == RegType && builtin != nil {
			return append(dst, builtin.Display...)
		}
		if env != nil && env.Names != nil {
			if name, ok := env.Names.ObjectName(t, OID(v.Int)); ok {
				return append(dst, name...)
			}
		}
		return formatInteger(env, dst, v)
	}
	return c
}

func boolCodec() Codec {
	c := fixedCodec(1)
	c.Receive = func(data []byte) (Value, error) {
		return BoolValue(len(data) == 1 && data[0] != 0), checkLength(data, 1)
	}
	c.Format = func(_ *Env, dst []byte, v Value) []byte { return append(dst, "ft"[v.Int&1]) }
	c.Parse = func(_ *Env, text string) (Value, error) {
		switch strings.ToLower(trimSpace(text)) {
		case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
			return BoolValue(true), nil
		case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
			return BoolValue(false), nil
		}
		return Null, errSyntax(Bool, text)
	}
	return c
}

// A "char" is one byte, held as 0 to 255.
func charCodec() Codec {
	c := fixedCodec(1)
	c.Receive = func(data []byte) (Value, error) {
		if err := checkLength(data, 1); err != nil {
			return Null, err
		}
		return Value{Int: int64(data[0])}, nil
	}
	c.Parse = func(_ *Env, text string) (Value, error) {
		if len(text) == 4 && text[0] == '\\' {
			if n, err := strconv.ParseUint(text[1:], 8, 8); err == nil {
				return Value{Int: int64(n)}, nil
			}
		}
		if text == "" {
			return Value{}, nil
		}
		return Value{Int: int64(text[0])}, nil
	}
	c.Format = func(_ *Env, dst []byte, v Value) []byte {
		switch {
		case v.Int == 0:
			return dst
		case v.Int > 127:
			return fmt.Appendf(dst, `\%03o`, v.Int)
		}
		return append(dst, byte(v.Int))
	}
	return c
}
