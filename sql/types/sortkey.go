package types

import "encoding/binary"

// The byte that starts each value of a sort key.
const (
	nullFirstMarker byte = 1
	valueMarker     byte = 2
	nullLastMarker  byte = 3
)

// AppendSortKey appends bytes that sort as ORDER BY does, NULLs included, and
// may be followed by the next key's. B-tree indexes store them.
func AppendSortKey(dst []byte, t *Type, v Value, descending, nullsFirst bool) []byte {
	switch {
	case v.Null && nullsFirst:
		return append(dst, nullFirstMarker)
	case v.Null:
		return append(dst, nullLastMarker)
	}
	start := len(dst) + 1
	dst = t.AppendKey(append(dst, valueMarker), v)
	if descending {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// HasIntKey reports whether CutIntSortKey can read a type's values back.
func HasIntKey(t *Type) bool {
	return t == Int2 || t == Int4 || t == Int8 || t == Date || t == Timestamp || t == Timestamptz
}

// CutIntSortKey undoes AppendSortKey, and returns the bytes that follow.
func CutIntSortKey(key []byte, descending bool) (_ Value, rest []byte) {
	if key[0] != valueMarker {
		return Null, key[1:]
	}
	word := binary.BigEndian.Uint64(key[1:]) ^ 1<<63
	if descending {
		word = ^word
	}
	return Value{Int: int64(word)}, key[9:]
}
