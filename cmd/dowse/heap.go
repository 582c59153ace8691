package main

import (
	"os"
	"runtime"
	"runtime/debug"
	gauges "runtime/metrics"
	"time"
)

// limitHeap has the collector work harder near the budget, where it would
// otherwise let the heap double. GOMEMLIMIT overrides it.
func limitHeap(budget int64) {
	// Dictionaries, connections' buffers and the runtime are outside the budget.
	const unbudgeted = 512 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + unbudgeted)
	}
	if os.Getenv("GOGC") == "" {
		spaceCollections(uint64(min(budget/16, 64<<20)), time.Time{})
	}
}

// spaceCollections lets a small heap grow by headroom while the collector runs often.
// It would otherwise run after every hundred statements, and take a third of the time.
func spaceCollections(headroom uint64, last time.Time) {
	const often = 250 * time.Millisecond
	// An object that holds a pointer has an allocation to itself, which the next collection frees.
	runtime.AddCleanup(new(*byte), func(last time.Time) {
		percent, live := uint64(100), []gauges.Sample{{Name: "/gc/heap/live:bytes"}}
		if gauges.Read(live); time.Since(last) < often {
			percent = max(percent, 100*headroom/max(live[0].Value.Uint64(), 4<<20))
		}
		debug.SetGCPercent(int(percent))
		spaceCollections(headroom, time.Now())
	}, last)
}
