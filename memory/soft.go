package memory

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// Soft refers to something that can be made again, and lets the collector take it
// once a whole cycle has passed without its use. Idle connections thus give up
// their buffers, and the sooner the shorter memory is. It serves one goroutine.
type Soft[T any] struct {
	pointer weak.Pointer[T]
	cycle   uint64 // in which it was last shelved
}

// Get returns the value, or nil if there is none any more.
func (s *Soft[T]) Get() *T {
	value := s.pointer.Value()
	if value != nil && s.cycle != shelf.cycle.Load() {
		s.cycle = shelve(value)
	}
	return value
}

// Set replaces the value, which may be nil.
func (s *Soft[T]) Set(value *T) {
	if value == nil {
		*s = Soft[T]{}
	} else if s.Get() != value {
		s.pointer, s.cycle = weak.Make(value), shelve(value)
	}
}

// shelf keeps alive the values that were used since the last collection.
var shelf struct {
	cycle atomic.Uint64

	mu     sync.Mutex // guards values, and writes to cycle
	values []any
}

func shelve(value any) (cycle uint64) {
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	if shelf.values == nil {
		// The next collection finds this object unreachable.
		runtime.AddCleanup(new(*byte), clearShelf, struct{}{})
	}
	shelf.values = append(shelf.values, value)
	return shelf.cycle.Load()
}

func clearShelf(struct{}) {
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	shelf.values = nil
	shelf.cycle.Add(1)
}
