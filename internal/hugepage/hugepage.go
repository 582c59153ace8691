// Package hugepage asks the kernel to back large arrays with huge pages, which
// makes random reads of them much cheaper. It is only advice.
package hugepage

import "unsafe"

// Advise works best before s is first written. It has no effect unless s
// starts on a page, as large allocations do.
func Advise[T any](s []T) {
	if len(s) > 0 {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0])))
	}
}

// Make returns n zero values, so advised.
func Make[T any](n int) []T {
	s := make([]T, n)
	Advise(s)
	return s
}
