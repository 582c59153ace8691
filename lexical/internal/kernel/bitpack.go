package kernel

import (
	"encoding/binary"
	"math/bits"
)

// Packed values have a fixed width of 0 to 32 bits, and follow one another from
// the lowest bit of the first byte, so any one can be read alone. Readers load
// whole words and vectors: Slack readable bytes must follow the packed ones.
const (
	// BlockLen is the most values that one call unpacks.
	BlockLen = 128
	// Slack is how far past the packed bytes a reader may look.
	Slack = 64
)

// Block receives unpacked values. Those past the number asked for are junk.
type Block [BlockLen]uint32

// Width returns the bits that the largest of values needs.
func Width(values []uint32) uint32 {
	var all uint32
	for _, v := range values {
		all |= v
	}
	return uint32(bits.Len32(all))
}

// Size returns the bytes that n values take.
func Size(n int, width uint32) int { return (n*int(width) + 7) / 8 }

// Append packs values, each of which must fit in width bits, onto dst.
func Append(dst []byte, values []uint32, width uint32) []byte {
	var pending uint64
	var held uint32
	for _, v := range values {
		pending |= uint64(v) << (held & 63)
		if held += width; held >= 32 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(pending))
			pending >>= 32
			held -= 32
		}
	}
	for range (held + 7) / 8 {
		dst = append(dst, byte(pending))
		pending >>= 8
	}
	return dst
}

// Get returns value i.
func Get(src []byte, i, width uint32) uint32 {
	bit := uint64(i) * uint64(width)
	word := binary.LittleEndian.Uint64(src[bit>>3 : bit>>3+8])
	return uint32(word>>(bit&7)) & uint32(uint64(1)<<(width&63)-1)
}

// Unpack sets dst[i] to value i plus one, for the first n values.
func Unpack(dst *Block, src []byte, n int, width uint32) {
	unpack(dst, src[:Size(n, width)+Slack], n, width)
}

// UnpackSums sets dst[i] to base plus the sum of the first i+1 values that
// Unpack would give. The sums wrap around.
func UnpackSums(dst *Block, src []byte, n int, width, base uint32) {
	unpackSums(dst, src[:Size(n, width)+Slack], n, width, base)
}

func unpackGo(dst *Block, src []byte, n int, width uint32) {
	for i := range dst[:n] {
		dst[i] = Get(src, uint32(i), width) + 1
	}
}

func unpackSumsGo(dst *Block, src []byte, n int, width, base uint32) {
	for i := range dst[:n] {
		base += Get(src, uint32(i), width) + 1
		dst[i] = base
	}
}
