package types

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types/document"
	"dowse/sql/types/jsonpath"
)

// textualCodec serves a type whose binary form is a header and its text.
func textualCodec(t *Type, header string, parse func(text string) (string, error), format func(dst []byte, v Value) []byte) Codec {
	parseValue := func(_ *Env, text string) (v Value, err error) {
		v.Str, err = parse(text)
		return v, err
	}
	return Codec{
		Parse:  parseValue,
		Format: func(_ *Env, dst []byte, v Value) []byte { return format(dst, v) },
		Receive: func(data []byte) (Value, error) {
			if len(data) < len(header) || string(data[:len(header)]) != header {
				return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "unsupported %s version number", t.Name)
			}
			v, err := Text.Receive(data[len(header):])
			if err != nil {
				return Null, err
			}
			return parseValue(nil, v.Str)
		},
		Send: func(dst []byte, v Value) []byte { return format(append(dst, header...), v) },
	}
}

// A json is its text, as a document.Text.
func jsonCodec() Codec {
	return textualCodec(JSON, "", func(text string) (string, error) { return text, document.Validate(text) }, sendString)
}

// A jsonb is a document.Binary.
func jsonbCodec() Codec {
	c := textualCodec(JSONB, "\x01", func(text string) (string, error) {
		parsed, err := document.Parse(text)
		return string(parsed), err
	}, func(dst []byte, v Value) []byte { return document.Binary(v.Str).AppendText(dst) })
	c.Compare = func(a, b Value) int { return document.Compare(document.Binary(a.Str), document.Binary(b.Str)) }
	c.AppendKey = func(dst []byte, v Value) []byte { return document.Binary(v.Str).AppendKey(dst) }
	return c
}

// A jsonpath is its text in normal form.
func jsonpathCodec() Codec {
	return textualCodec(JSONPath, "\x01", func(text string) (string, error) {
		path, err := jsonpath.Parse(text)
		if err != nil {
			return "", err
		}
		return path.String(), nil
	}, sendString)
}
