package row

import "dowse/sql/types"

// maxBlock bounds how much memory one surviving slice can keep alive.
const maxBlock = 32 << 10

// Arena makes immutable copies of many small byte strings with few
// allocations. Its blocks start small, so that one row pays for little.
type Arena struct{ block []byte }

// Copy returns a copy of data, which is never nil.
func (a *Arena) Copy(data []byte) []byte {
	if a.block == nil || len(data) > cap(a.block)-len(a.block) {
		a.block = make([]byte, 0, max(len(data), 64, min(2*cap(a.block), maxBlock)))
	}
	start := len(a.block)
	a.block = append(a.block, data...)
	return a.block[start:len(a.block):len(a.block)]
}

// Clone returns a copy of a string.
func (a *Arena) Clone(s string) string {
	if s == "" {
		return ""
	}
	return types.Freeze(a.Copy(types.View(s)))
}
