package types

import (
	"strings"

	"dowse/sql/types/tsearch"
)

// A tsvector is a tsearch.Vector. Equal vectors have equal bytes.
func tsvectorCodec() Codec {
	value := func(v tsearch.Vector, err error) (Value, error) { return Value{Str: string(v)}, err }
	return Codec{
		Parse:     func(_ *Env, text string) (Value, error) { return value(tsearch.ParseVector(text)) },
		Format:    func(_ *Env, dst []byte, v Value) []byte { return tsearch.Vector(v.Str).AppendText(dst) },
		Receive:   func(data []byte) (Value, error) { return value(tsearch.ReceiveVector(string(data))) },
		Send:      func(dst []byte, v Value) []byte { return tsearch.Vector(v.Str).Send(dst) },
		Compare:   compareStrings,
		AppendKey: appendBytesKey,
	}
}

// A tsquery is an encoded tsearch.Query.
func tsqueryCodec() Codec {
	return Codec{
		Parse: func(_ *Env, text string) (Value, error) { return QueryValue(tsearch.ParseQuery(text)) },
		Format: func(_ *Env, dst []byte, v Value) []byte {
			q, _ := tsearch.DecodeQuery(v.Str) // which cannot fail for a stored query
			return q.AppendText(dst)
		},
		Receive:   func(data []byte) (Value, error) { return QueryValue(tsearch.ReceiveQuery(string(data))) },
		Send:      func(dst []byte, v Value) []byte { return tsearch.SendQuery(dst, v.Str) },
		Compare:   compareStrings,
		AppendKey: appendBytesKey,
	}
}

// QueryValue returns the value of a tsquery, or passes on the error of making it.
func QueryValue(q *tsearch.Query, err error) (v Value, _ error) {
	if err == nil {
		v.Str, err = q.Encode()
	}
	return v, err
}

// The configurations are built in, so naming one needs no catalog.
func regconfigCodec() Codec {
	numbered := objectCodec(RegConfig)
	c := numbered
	c.Parse = func(_ *Env, text string) (Value, error) {
		if text == "-" || text != "" && strings.Trim(text, "0123456789") == "" {
			return numbered.Parse(nil, text)
		}
		config, err := tsearch.ConfigNamed(text)
		if err != nil {
			return Null, err
		}
		return Value{Int: int64(config.OID)}, nil
	}
	c.Format = func(_ *Env, dst []byte, v Value) []byte {
		if config, err := tsearch.ConfigOf(uint32(v.Int)); err == nil {
			return append(dst, config.Name...)
		}
		return numbered.Format(nil, dst, v)
	}
	return c
}
