package function

import (
	"encoding/binary"
	"math/bits"
)

// Applications take advisory locks on hashtext(name), and some keep the number.
func init() { Define("hashtext(text) int4", pure1(hashText)) }

// hashText is Bob Jenkins's lookup3 (2006) with Postgres's seed and last block.
func hashText(s string) int64 {
	const blockSize = 12
	seed := 0x9E3779B9 + uint32(len(s)) + 3923095
	state := [3]uint32{seed, seed, seed}
	absorb := func(block []byte) {
		for i := range state {
			state[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
	}
	for ; len(s) >= blockSize; s = s[blockSize:] {
		absorb([]byte(s[:blockSize]))
		for i, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
			a, b, c := &state[i%3], &state[(i+1)%3], &state[(i+2)%3]
			*a = (*a - *c) ^ bits.RotateLeft32(*c, rotation)
			*c += *b
		}
	}
	var last [blockSize]byte // whose ninth byte stays zero
	copy(last[9:], s[copy(last[:8], s):])
	absorb(last[:])
	for i, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		b, c := state[(i+1)%3], &state[(i+2)%3]
		*c = (*c ^ b) - bits.RotateLeft32(b, rotation)
	}
	return int64(int32(state[2]))
}
