// Package row is the stored form of a table's row.
//
// A row is a sequence of unsigned varints and payloads:
//
//	revision | key revision | one field for each column, by number
//
// The revision counts the row's updates, and the key revision those that changed
// a unique key. A field starts with a tag:
//
//	0      NULL
//	1      an integer: a zigzag varint follows
//	2      a float: 8 bytes follow, little-endian
//	3      a large value, which is stored under its own key
//	4 + n  n bytes follow
//
// Fields describe themselves, so a dropped column needs no type to be skipped. A
// row may end early: the columns added since it was written have no field.
package row

import (
	"encoding/binary"
	"math"

	"dowse/sql/types"
)

const (
	nullTag = iota
	intTag
	floatTag
	largeTag
	bytesTag
)

// Row is an encoded row.
type Row []byte

// Header is what a row holds besides its fields.
type Header struct{ Revision, KeyRevision uint64 }

// Field is one encoded value. It is empty for a column that the row lacks.
type Field []byte

// Fields is the rest of a row's fields.
type Fields []byte

// AppendHeader starts a row.
func AppendHeader(dst []byte, h Header) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, h.Revision), h.KeyRevision)
}

// AppendValue appends a value's field.
func AppendValue(dst []byte, layout types.Layout, v types.Value) []byte {
	switch {
	case v.Null:
		return append(dst, nullTag)
	case layout == types.IntLayout:
		return binary.AppendVarint(append(dst, intTag), v.Int)
	case layout == types.FloatLayout:
		return binary.LittleEndian.AppendUint64(append(dst, floatTag), math.Float64bits(v.Float))
	default:
		return append(binary.AppendUvarint(dst, uint64(len(v.Str))+bytesTag), v.Str...)
	}
}

// AppendLarge appends the field of a value that is stored apart.
func AppendLarge(dst []byte) []byte { return append(dst, largeTag) }

// Split returns a row's header and fields.
func (r Row) Split() (Header, Fields) {
	revision, n := binary.Uvarint(r)
	keyRevision, m := binary.Uvarint(r[n:])
	return Header{revision, keyRevision}, Fields(r[n+m:])
}

// Field returns the field at an index, from 0.
func (r Row) Field(index int) Field {
	_, fields := r.Split()
	for range index {
		fields.Next()
	}
	return fields.Next()
}

// Cut fills dst with the row's first fields.
func (r Row) Cut(dst []Field) {
	_, fields := r.Split()
	for i := range dst {
		dst[i] = fields.Next()
	}
}

// Next takes off the first field.
func (f *Fields) Next() Field {
	data := *f
	if len(data) == 0 {
		return nil
	}
	size := 1
	switch data[0] {
	case nullTag, largeTag:
	case intTag:
		for size++; data[size-1] >= 0x80; {
			size++
		}
	case floatTag:
		size += 8
	default:
		tag, n := binary.Uvarint(data)
		size = n + int(tag-bytesTag)
	}
	*f = data[size:]
	return Field(data[:size])
}

// IsLarge reports whether the value is stored apart.
func (f Field) IsLarge() bool { return len(f) > 0 && f[0] == largeTag }

// Value decodes a field, or returns missing for an empty one. A large value
// reads as the empty string. A string shares the field's memory.
func (f Field) Value(missing types.Value) types.Value {
	if len(f) == 0 {
		return missing
	}
	switch f[0] {
	case nullTag:
		return types.Null
	case intTag:
		v, _ := binary.Varint(f[1:])
		return types.Value{Int: v}
	case floatTag:
		return types.Value{Float: math.Float64frombits(binary.LittleEndian.Uint64(f[1:]))}
	default:
		_, n := binary.Uvarint(f)
		return types.Value{Str: types.Freeze(f[n:])}
	}
}
