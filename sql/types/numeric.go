package types

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types/numeric"
)

func numericCodec() Codec {
	encode := func(n numeric.Number, err error) (Value, error) { return Value{Str: n.Encode()}, err }
	return Codec{
		Parse:     func(_ *Env, text string) (Value, error) { return encode(numeric.Parse(text)) },
		Format:    func(_ *Env, dst []byte, v Value) []byte { return numeric.Decode(v.Str).AppendText(dst) },
		Receive:   func(data []byte) (Value, error) { return encode(numeric.ParseBinary(data)) },
		Send:      func(dst []byte, v Value) []byte { return numeric.Decode(v.Str).AppendBinary(dst) },
		Compare:   func(a, b Value) int { return numeric.Compare(numeric.Decode(a.Str), numeric.Decode(b.Str)) },
		AppendKey: func(dst []byte, v Value) []byte { return numeric.Decode(v.Str).AppendKey(dst) },
		Modifier:  numericModifier,
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			if modifier < modifierBias {
				return v, nil
			}
			n := numeric.Decode(v.Str)
			fitted, err := n.Fit(NumericLimits(modifier))
			if fitted == n {
				return v, err
			}
			return encode(fitted, err)
		},
	}
}

func numericModifier(args []int32) (int32, error) {
	const limit = 1000
	if len(args) == 1 {
		args = []int32{args[0], 0}
	}
	switch {
	case len(args) != 2:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid NUMERIC type modifier")
	case args[0] < 1 || args[0] > limit:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", args[0], limit)
	case args[1] < -limit || args[1] > limit:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d", args[1], -limit, limit)
	}
	return (args[0]<<16 | args[1]&0x7FF) + modifierBias, nil
}

// NumericLimits decodes the modifier of numeric(precision, scale).
func NumericLimits(modifier int32) (precision, scale int) {
	packed := modifier - modifierBias
	return int(packed >> 16), int(packed << 21 >> 21)
}
