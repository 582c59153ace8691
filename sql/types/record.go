package types

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"dowse/sql/sqlerr"
)

// Field is one part of a record.
type Field struct {
	Name  string
	Type  *Type
	Value Value
}

// AppendField adds a field to a record, which is its fields one after another.
//
// A field describes itself: its name, its type and its value, each in cells as
// in an array. A built-in type is its OID. An enum, or an array of one, is the
// OID followed by the enum's definition.
func AppendField(record []byte, f Field) []byte {
	record = appendCell(record, StringLayout, Value{Str: f.Name})
	record = appendCell(record, IntLayout, Value{Int: int64(f.Type.OID)})
	if ByOID(f.Type.OID) == nil {
		enum := f.Type.Base()
		record = appendCell(record, IntLayout, Value{Int: int64(enum.OID)<<32 | int64(enum.Array.OID)})
		record = appendCell(record, StringLayout, Value{Str: enum.Name})
		for _, label := range enum.Labels {
			record = appendCell(record, StringLayout, Value{Str: label.Name})
			record = appendCell(record, FloatLayout, Value{Float: label.Order})
		}
		record = appendCell(record, StringLayout, Null)
	}
	return appendCell(record, f.Type.Layout, f.Value)
}

// Fields yields the fields of a record.
func Fields(record string) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		rest := record
		next := func(layout Layout) (v Value) {
			v, rest = readCell(rest, layout)
			return v
		}
		for rest != "" {
			name, oid := next(StringLayout).Str, OID(next(IntLayout).Int)
			t := ByOID(oid)
			if t == nil {
				oids, enumName := next(IntLayout).Int, next(StringLayout).Str
				var labels []EnumLabel
				for label := next(StringLayout); !label.Null; label = next(StringLayout) {
					labels = append(labels, EnumLabel{label.Str, next(FloatLayout).Float})
				}
				if t = NewEnum(OID(oids>>32), OID(oids), enumName, labels); t.OID != oid {
					t = t.Array
				}
			}
			if !yield(Field{name, t, next(t.Layout)}) {
				return
			}
		}
	}
}

func recordCodec() Codec {
	refuse := func() (Value, error) {
		return Null, sqlerr.New(sqlerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
	}
	return Codec{
		Parse:   func(*Env, string) (Value, error) { return refuse() },
		Receive: func([]byte) (Value, error) { return refuse() },
		Format:  formatRecord,
		Send: func(dst []byte, v Value) []byte {
			fields := slices.Collect(Fields(v.Str))
			dst = binary.BigEndian.AppendUint32(dst, uint32(len(fields)))
			for _, f := range fields {
				dst = sendMember(binary.BigEndian.AppendUint32(dst, uint32(f.Type.OID)), f.Type, f.Value)
			}
			return dst
		},
		// Keys order even records of different shapes, which Compare cannot refuse.
		Compare:   func(a, b Value) int { return bytes.Compare(appendRecordKey(nil, a), appendRecordKey(nil, b)) },
		AppendKey: appendRecordKey,
	}
}

func formatRecord(env *Env, dst []byte, v Value) []byte {
	separator := byte('(')
	for f := range Fields(v.Str) {
		dst, separator = append(dst, separator), ','
		if start := len(dst); !f.Value.Null {
			dst = f.Type.Format(env, dst, f.Value)
			if len(dst) == start || bytes.ContainsAny(dst[start:], `\"(),`+spaces) {
				dst = quoteTail(dst, start, '"')
			}
		}
	}
	if v.Str == "" {
		dst = append(dst, '(')
	}
	return append(dst, ')')
}

// A record's key is its fields' member keys and 0. A field whose type has no
// order counts as its bytes.
func appendRecordKey(dst []byte, v Value) []byte {
	for f := range Fields(v.Str) {
		if f.Type.AppendKey == nil && !f.Value.Null {
			dst = appendBytesKey(append(dst, 1), f.Value)
		} else {
			dst = appendMemberKey(dst, f.Type, f.Value)
		}
	}
	return append(dst, 0)
}
