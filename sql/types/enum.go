package types

import (
	"cmp"
	"slices"

	"dowse/sql/sqlerr"
)

// EnumLabel is one value of an enum. Rows hold its Order, so adding or
// renaming a label rewrites nothing.
type EnumLabel struct {
	Name  string
	Order float64
}

// NewEnum returns an enum, whose Array is set too.
func NewEnum(oid, arrayOID OID, name string, labels []EnumLabel) *Type {
	t := &Type{OID: oid, Name: name, Display: name, Category: EnumCategory, Layout: FloatLayout, Size: 4}
	t.Labels = slices.SortedFunc(slices.Values(labels), func(a, b EnumLabel) int { return cmp.Compare(a.Order, b.Order) })
	parse := func(_ *Env, text string) (Value, error) {
		for _, label := range t.Labels {
			if label.Name == text {
				return Value{Float: label.Order}, nil
			}
		}
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, name, text)
	}
	send := func(dst []byte, v Value) []byte {
		i, found := slices.BinarySearchFunc(t.Labels, v.Float, func(l EnumLabel, order float64) int { return cmp.Compare(l.Order, order) })
		if !found {
			return dst
		}
		return append(dst, t.Labels[i].Name...)
	}
	t.Codec = Codec{
		Parse:  parse,
		Format: func(_ *Env, dst []byte, v Value) []byte { return send(dst, v) },
		Receive: func(data []byte) (Value, error) {
			if err := CheckText(string(data)); err != nil {
				return Null, err
			}
			return parse(nil, string(data))
		},
		Send:      send,
		Compare:   compareFloats,
		AppendKey: appendFloatValueKey,
	}
	newArrayType(t, arrayOID).Codec = arrayCodec(t)
	return t
}
