// Package hugepage asks the kernel to back large arrays with huge pages, which
// makes random reads of them much cheaper. It is only advice.
package hugepage

import "unsafe"

const pageBytes = 2 << 20

// Advise works best before s is first written. It has no effect unless s
// starts on a page, as large allocations do.
func Advise[T any](s []T) {
	if len(s) > 0 {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0])))
	}
}

// Make returns n zero values, so advised if they fill a huge page.
func Make[T any](n int) []T {
	s := make([]T, n)
	if n > 0 && uintptr(n)*unsafe.Sizeof(s[0]) >= pageBytes {
		Advise(s)
	}
	return s
}

// Grow is slices.Grow for an array that may become large. It doubles, where append
// would add a quarter and so copy each value four times.
func Grow[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(Make[T](max(len(s)+n, 2*cap(s)))[:0], s...)
}
