package lexical

import (
	"math/bits"
	"slices"

	"dowse/lexical/internal/kernel"
)

// A []uint64 of documents is a bitset.Set. These are the forms that the hot loops need.

func wordsFor(docs uint32) int { return int(docs+63) / 64 }

// bit returns 1 if the set holds i, else 0, to advance a count with no branch.
func bit(set []uint64, i uint32) int { return int(set[i>>6] >> (i & 63) & 1) }

func setBits(set []uint64, docs []uint32) {
	for _, doc := range docs {
		set[doc>>6] |= 1 << (doc & 63)
	}
}

// appendBits appends the set's members in [from, to). It grows dst unless
// kernel.ExpandSlack is left over.
func appendBits(dst []uint32, set []uint64, from, to uint32) []uint32 {
	start := len(dst)
	for base, words := from&^63, set[from/64:wordsFor(to)]; len(words) > 0; {
		dst = slices.Grow(dst, kernel.ExpandSlack)
		written, read := kernel.Expand(dst[len(dst):cap(dst)], words, base)
		dst, words, base = dst[:len(dst)+written], words[read:], base+64*uint32(read)
	}
	if to%64 > 0 {
		dst = dst[:len(dst)-bits.OnesCount64(set[to/64]>>(to%64))]
	}
	if from%64 > 0 {
		early := bits.OnesCount64(set[from/64] << (64 - from%64))
		dst = append(dst[:start], dst[start+early:]...)
	}
	return dst
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// countAllowed counts the documents in a set. A nil set holds them all.
func countAllowed(docs []uint32, set []uint64) (n int) {
	if set == nil {
		return len(docs)
	}
	for _, doc := range docs {
		n += bit(set, doc)
	}
	return n
}
