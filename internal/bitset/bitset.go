// Package bitset is the set of small numbers in which the indexes, their segments
// and the chunks pass rows to each other. Kernels and stored formats rely on its
// layout, so it is a plain slice.
package bitset

import (
	"iter"
	"math/bits"
	"slices"
)

// Set holds the number i in bit i%64 of word i/64.
type Set []uint64

// Words returns the length of a set with room for the numbers below n.
func Words(n int) int { return (n + 63) / 64 }

// Full returns the set of all numbers below n.
func Full(n int) Set {
	s := slices.Repeat(Set{^uint64(0)}, Words(n))
	if n%64 != 0 {
		s[len(s)-1] = 1<<(n%64) - 1
	}
	return s
}

// Has reports whether the set holds a number, for which it must have room.
func (s Set) Has(i int) bool { return s[i>>6]>>(i&63)&1 != 0 }

// Add inserts a number, for which the set must have room.
func (s Set) Add(i int) { s[i>>6] |= 1 << (i & 63) }

// Remove undoes Add.
func (s Set) Remove(i int) { s[i>>6] &^= 1 << (i & 63) }

// Count returns how many numbers the set holds.
func (s Set) Count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the numbers in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// AppendTo appends the numbers in order.
func (s Set) AppendTo(dst []int32) []int32 {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// And keeps the numbers that are in other too. That must be at least as long, as for Or and AndNot.
func (s Set) And(other Set) {
	for i, word := range other[:len(s)] {
		s[i] &= word
	}
}

// Or adds the numbers of other.
func (s Set) Or(other Set) {
	for i, word := range other[:len(s)] {
		s[i] |= word
	}
}

// AndNot removes the numbers of other.
func (s Set) AndNot(other Set) {
	for i, word := range other[:len(s)] {
		s[i] &^= word
	}
}
