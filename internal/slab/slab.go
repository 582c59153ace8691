// Package slab reuses and reinterprets the memory of slices, for loops that must not allocate.
package slab

import (
	"slices"
	"unsafe"
)

// Resized returns n values in s's memory, if that is enough. They are junk.
func Resized[S ~[]E, E any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// Zeroed is Resized with zero values.
func Zeroed[S ~[]E, E any](s S, n int) S {
	s = Resized(s, n)
	clear(s)
	return s
}

// Number is a type of which any bits are a value.
type Number interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int32 | ~int64 | ~float32 | ~float64
}

// Recast reinterprets a slice in place, in the processor's byte order.
func Recast[To, From Number](s []From) []To {
	size := uintptr(len(s)) * unsafe.Sizeof(From(0)) / unsafe.Sizeof(To(0))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size)
}
