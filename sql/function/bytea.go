package function

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	for _, t := range []*types.Type{types.Text, types.Bytea} {
		Define(forType(t, "md5(T) text"), Unary(func(c *Call, s string) (string, error) {
			sum := md5.Sum(types.View(s))
			return c.keep(hex.AppendEncode(c.scratch(), sum[:])), nil
		}))
	}
	for name, create := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		Define(name+"(bytea) bytea", pure1(func(s string) string {
			h := create()
			h.Write(types.View(s))
			return types.Freeze(h.Sum(nil))
		}))
	}
	Define("encode(bytea, text) text", Binary(encode))
	Define("decode(text, text) bytea", try2(decode))
	Define("convert_to(text, name) bytea stable", try2(convertEncoding))
	Define("convert_from(bytea, name) text stable", try2(convertEncoding))
	Define("get_byte(bytea, int4) int4", try2(func(s string, n int64) (int64, error) {
		if err := checkIndex("index", n, len(s)); err != nil {
			return 0, err
		}
		return int64(s[n]), nil
	}))
	Define("set_byte(bytea, int4, int4) bytea", Ternary(func(c *Call, s string, n, value int64) (string, error) {
		if err := checkIndex("index", n, len(s)); err != nil {
			return "", err
		}
		changed := append(c.scratch(), s...)
		changed[n] = byte(value)
		return c.keep(changed), nil
	}))
}

func convertEncoding(s, encoding string) (string, error) {
	if types.EncodingName(encoding) != "UTF8" {
		return "", sqlerr.Unsupported(`the encoding "%s"`, encoding)
	}
	return s, types.CheckText(s)
}

func errEncoding(name string) error { return errParameter(`unrecognized encoding: "%s"`, name) }

func encode(c *Call, data, encoding string) (string, error) {
	const bytesPerLine = 57
	if err := checkSize(2 * int64(len(data))); err != nil {
		return "", err
	}
	text := c.scratch()
	switch strings.ToLower(encoding) {
	case "hex":
		text = hex.AppendEncode(text, types.View(data))
	case "base64":
		for line := range slices.Chunk(types.View(data), bytesPerLine) {
			if text = base64.StdEncoding.AppendEncode(text, line); len(line) == bytesPerLine {
				text = append(text, '\n')
			}
		}
	case "escape":
		for _, b := range types.View(data) {
			switch {
			case b == 0 || b > 127:
				text = fmt.Appendf(text, `\%03o`, b)
			case b == '\\':
				text = append(text, b, b)
			default:
				text = append(text, b)
			}
		}
	default:
		return "", errEncoding(encoding)
	}
	return c.keep(text), checkSize(int64(len(text)))
}

func decode(text, encoding string) (string, error) {
	switch strings.ToLower(encoding) {
	case "hex":
		return types.DecodeHex(text)
	case "escape":
		return types.DecodeEscapes(text)
	case "base64":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return "", errParameter("invalid base64 sequence")
		}
		return types.Freeze(data), nil
	}
	return "", errEncoding(encoding)
}
