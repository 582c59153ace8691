package vector

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"dowse/internal/hugepage"
	"dowse/internal/slab"
)

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Memory is a zeroed, page-aligned block outside the Go heap, on huge pages
// where the system grants them. Random reads of a large array would otherwise
// spend much of their time on address translation.
type Memory struct {
	mapping []byte
	bytes   []byte
}

// Alloc returns size bytes, which the caller must Free.
func Alloc(size int) (*Memory, error) {
	slack := 0
	if size >= hugePage {
		slack = hugePage // room to start on a huge page; untouched, it costs nothing
	}
	mapping, err := unix.Mmap(-1, 0, max(size+slack, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("could not allocate %d bytes: %w", size, err)
	}
	start := 0
	if slack > 0 {
		start = int(-uintptr(unsafe.Pointer(&mapping[0])) % hugePage)
		hugepage.Advise(mapping[start : start+size])
	}
	return &Memory{mapping: mapping, bytes: mapping[start : start+size : start+size]}, nil
}

// Bytes returns the block. It is valid until Free.
func (m *Memory) Bytes() []byte { return m.bytes }

// Floats returns the block as floats, such as for Rows.Flat.
func (m *Memory) Floats() []float32 { return slab.Recast[float32](m.bytes) }

// Free returns the block to the system. Freeing nil, or twice, does nothing.
func (m *Memory) Free() {
	if m != nil && m.mapping != nil {
		_ = unix.Munmap(m.mapping) // fails only for a range that is not a mapping
		*m = Memory{}
	}
}

// move copies src, which starts a block from Alloc, and gives its pages back as it
// goes, so that the data is never held twice.
func move(dst, src []byte) {
	for ; len(src) >= hugePage; dst, src = dst[hugePage:], src[hugePage:] {
		copy(dst, src[:hugePage])
		_ = unix.Madvise(src[:hugePage], unix.MADV_DONTNEED) // or else Free gives them back
	}
	copy(dst, src)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
