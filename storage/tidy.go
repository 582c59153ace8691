package storage

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// manySkipped is how many deleted or replaced keys an iterator must pass for them to count.
	manySkipped = 256
	// skipsToCompact cost about as much as compacting a range of keys does.
	skipsToCompact = 1 << 20
)

// tidier compacts a range in which reads keep stepping over deleted keys, as they do
// at the head of a queue. Pebble would leave those until its memtable is full.
type tidier struct {
	db      *pebble.DB
	ctx     context.Context
	cancel  context.CancelFunc
	skipped atomic.Int64
	running sync.Mutex // held during a compaction, and for good after stop
}

func newTidier(db *pebble.DB) *tidier {
	ctx, cancel := context.WithCancel(context.Background())
	return &tidier{db: db, ctx: ctx, cancel: cancel}
}

// note learns from an iterator over [start, end) that is about to be closed.
func (t *tidier) note(it *pebble.Iterator, start, end []byte) {
	stats := it.Stats()
	steps := func(kind pebble.IteratorStatsKind) int {
		return stats.ForwardStepCount[kind] + stats.ReverseStepCount[kind]
	}
	// Where most keys are live, a compaction would gain little.
	skipped := steps(pebble.InternalIterCall) - 8*steps(pebble.InterfaceCall)
	if skipped < manySkipped || t.skipped.Add(int64(skipped)) < skipsToCompact || !t.running.TryLock() {
		return
	}
	if it.Valid() && stats.ReverseStepCount[pebble.InternalIterCall] == 0 {
		end = append(bytes.Clone(it.Key()), 0)
	} else if it.Valid() {
		start = bytes.Clone(it.Key())
	}
	go func() {
		defer t.running.Unlock()
		if err := t.db.Compact(t.ctx, start, end, false); err != nil && t.ctx.Err() == nil {
			slog.Warn("storage: compacting deleted keys", "error", err)
		}
		t.skipped.Store(0)
	}()
}

// stop waits for the compaction, if any. None starts afterwards.
func (t *tidier) stop() {
	t.cancel()
	t.running.Lock()
}
