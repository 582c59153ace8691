package search

import (
	"iter"
	"math/bits"
	"slices"
)

// bitmap holds number i in bit i%64 of word i/64, as the libraries expect.
type bitmap []uint64

func wordsFor(n int) int { return (n + 63) / 64 }

// fullBitmap holds 0..n-1.
func fullBitmap(n int) bitmap {
	b := bitmap(slices.Repeat([]uint64{^uint64(0)}, wordsFor(n)))
	if n%64 != 0 {
		b[len(b)-1] = 1<<(n%64) - 1
	}
	return b
}

func (b bitmap) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitmap) set(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitmap) unset(i int)    { b[i>>6] &^= 1 << (i & 63) }

func (b bitmap) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

func (b bitmap) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// resized returns n zero values in s's memory.
func resized[S ~[]T, T any](s S, n int) S {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
