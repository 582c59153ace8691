// Package heap paces the garbage collector of the program that imports it.
// GOGC and GOMEMLIMIT override it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// smallest is the heap at which the runtime first collects, with GOGC at 100.
const smallest = 4 << 20

// headroom is how far a small heap may grow between collections that come often.
var headroom atomic.Uint64

// This cannot wait for main: other packages' inits allocate enough for two
// collections, which find little to free and take a sixth of the start.
func init() {
	if os.Getenv("GOGC") == "" {
		headroom.Store(4 * smallest)
		spaceCollections(time.Now())
	}
}

// Limit has the collector work harder near the budget, where it would
// otherwise let the heap double.
func Limit(budget int64) {
	// Dictionaries, connections' buffers and the runtime are outside the budget.
	const unbudgeted = 512 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + unbudgeted)
	}
	headroom.Store(uint64(min(budget/16, 64<<20)))
}

// spaceCollections lets a small heap grow by headroom while the collector runs often.
// It would otherwise run after every hundred statements, and take a third of the time.
func spaceCollections(last time.Time) {
	const often = 250 * time.Millisecond
	percent, live := uint64(100), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); time.Since(last) < often {
		percent = max(percent, 100*headroom.Load()/max(live[0].Value.Uint64(), smallest))
	}
	debug.SetGCPercent(int(percent))
	// An object that holds a pointer has an allocation to itself, which the next collection frees.
	runtime.AddCleanup(new(*byte), spaceCollections, time.Now())
}
