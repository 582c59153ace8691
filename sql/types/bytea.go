package types

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

func byteaCodec() Codec {
	return Codec{
		Parse: func(_ *Env, text string) (v Value, err error) {
			if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
				v.Str, err = DecodeHex(digits)
			} else {
				v.Str, err = DecodeEscapes(text)
			}
			return v, err
		},
		Format:    func(_ *Env, dst []byte, v Value) []byte { return hex.AppendEncode(append(dst, `\x`...), View(v.Str)) },
		Receive:   func(data []byte) (Value, error) { return Value{Str: string(data)}, nil },
		Send:      sendString,
		Compare:   compareStrings,
		AppendKey: appendBytesKey,
	}
}

// DecodeHex reads pairs of hexadecimal digits, with any spaces between pairs.
func DecodeHex(text string) (string, error) {
	decoded := make([]byte, 0, len(text)/2)
	for run := range strings.FieldsSeq(text) {
		var err error
		if decoded, err = hex.AppendDecode(decoded, View(run)); err == nil {
			continue
		}
		if digit, ok := errors.AsType[hex.InvalidByteError](err); ok {
			bad := run[strings.IndexByte(run, byte(digit)):]
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%s"`, bad[:CharOffset(bad, 1)])
		}
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return Freeze(decoded), nil
}

// DecodeEscapes reads bytea's older text form, with \\ and octal \ooo.
func DecodeEscapes(text string) (string, error) {
	var decoded []byte
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if decoded = append(decoded, plain...); !found {
			return Freeze(decoded), nil
		}
		if strings.HasPrefix(rest, `\`) {
			decoded, text = append(decoded, '\\'), rest[1:]
		} else if octet, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8); err == nil && len(rest) >= 3 {
			decoded, text = append(decoded, byte(octet)), rest[3:]
		} else {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}

const uuidSize = 16

// A uuid is its 16 bytes, which are also its key.
func uuidCodec() Codec {
	return Codec{
		Parse: parseUUID,
		Format: func(_ *Env, dst []byte, v Value) []byte {
			rest := View(v.Str)
			for _, size := range [...]int{4, 2, 2, 2} {
				dst, rest = append(hex.AppendEncode(dst, rest[:size]), '-'), rest[size:]
			}
			return hex.AppendEncode(dst, rest)
		},
		Receive:   func(data []byte) (Value, error) { return Value{Str: string(data)}, checkLength(data, uuidSize) },
		Send:      sendString,
		Compare:   compareStrings,
		AppendKey: sendString,
	}
}

// parseUUID allows braces around the digits and a hyphen after any four.
func parseUUID(_ *Env, text string) (Value, error) {
	rest, id := text, make([]byte, 0, uuidSize)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = rest[1 : len(rest)-1]
	}
	for len(id) < uuidSize && len(rest) >= 4 {
		var err error
		if id, err = hex.AppendDecode(id, View(rest[:4])); err != nil {
			return Null, errSyntax(UUID, text)
		}
		if rest = rest[4:]; len(id) < uuidSize {
			rest = strings.TrimPrefix(rest, "-")
		}
	}
	if len(id) < uuidSize || rest != "" {
		return Null, errSyntax(UUID, text)
	}
	return Value{Str: Freeze(id)}, nil
}
