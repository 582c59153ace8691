// Package damage changes stored bytes for fuzz tests. A fuzzer's input is a short
// list of edits to a valid encoding, so that it reaches past the framing at once.
package damage

import (
	"encoding/binary"
	"slices"
)

// Apply returns a copy of data with edits of four bytes each: an offset in three,
// which wraps around, and a byte to XOR there.
func Apply(data, edits []byte) []byte {
	data = slices.Clone(data)
	for ; len(edits) >= 4 && len(data) > 0; edits = edits[4:] {
		data[int(binary.LittleEndian.Uint32(edits)&0xffffff)%len(data)] ^= edits[3]
	}
	return data
}

// Spread returns n single edits, spread evenly over data of a size.
func Spread(size, n int) (edits [][]byte) {
	for i := range n {
		edits = append(edits, binary.LittleEndian.AppendUint32(nil, uint32(i*size/n)|1<<(24+i%8)))
	}
	return edits
}
