package types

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
