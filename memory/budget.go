// Package memory keeps the one budget that caches, resident segments and
// running statements share. Past it a statement fails; the process lives on.
package memory

import (
	"sync"
	"sync/atomic"

	"dowse/sql/sqlerr"
)

// Budget counts reserved bytes against a limit. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	// pinned is the part of used that neither pressure nor a statement's end gives back.
	pinned atomic.Int64

	mu         sync.Mutex // guards reclaimers
	reclaimers []func(bytes int64)
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit}
}

// Limit returns the budget's size in bytes.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// OnPressure registers a cache, which is asked to Release about the given
// number of bytes before a reservation is refused.
func (b *Budget) OnPressure(reclaim func(bytes int64)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reclaimers = append(b.reclaimers, reclaim)
}

// TryReserve takes bytes only if they are free. Caches use it, so that they
// never evict each other.
func (b *Budget) TryReserve(bytes int64) bool {
	if b.used.Add(bytes) > b.limit {
		b.used.Add(-bytes)
		return false
	}
	return true
}

// Reserve takes bytes, shrinking caches if it must.
func (b *Budget) Reserve(bytes int64) error {
	if b.TryReserve(bytes) {
		return nil
	}
	b.mu.Lock()
	reclaimers := b.reclaimers
	b.mu.Unlock()
	for _, reclaim := range reclaimers {
		reclaim(b.Used() + bytes - b.limit)
		if b.TryReserve(bytes) {
			return nil
		}
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
		WithDetail("The server's memory budget of %d MB is used up.", b.limit>>20).
		WithHint("Raise --memory, or make the statement handle fewer rows at once.")
}

// Release gives reserved bytes back.
func (b *Budget) Release(bytes int64) { b.used.Add(-bytes) }

// Pin is Reserve for memory that stays, such as an index's.
func (b *Budget) Pin(bytes int64) error {
	err := b.Reserve(bytes)
	if err == nil {
		b.pinned.Add(bytes)
	}
	return err
}

// Unpin gives pinned bytes back.
func (b *Budget) Unpin(bytes int64) {
	b.pinned.Add(-bytes)
	b.Release(bytes)
}

// Room returns how much more can be pinned, with a sixteenth of the budget left
// for statements. Work that can be done in pieces takes their size from it.
func (b *Budget) Room() int64 { return max(0, b.limit-b.limit/16-b.pinned.Load()) }

// accountStep is how much an Account reserves ahead, so that small statements
// and tight loops stay off the shared counter.
const accountStep = 1 << 20

// Account is one goroutine's share of a Budget, released all at once.
type Account struct {
	Budget         *Budget
	used, reserved int64
}

// Grow charges bytes to the account. The first step is free.
func (a *Account) Grow(bytes int64) error {
	a.used += bytes
	if short := a.used - a.reserved - accountStep; short > 0 {
		if err := a.Budget.Reserve(short + accountStep); err != nil {
			a.used -= bytes
			return err
		}
		a.reserved += short + accountStep
	}
	return nil
}

// Used returns the bytes charged so far.
func (a *Account) Used() int64 { return a.used }

// Shrink takes back a part of what was charged.
func (a *Account) Shrink(bytes int64) {
	a.used -= bytes
	if spare := a.reserved - a.used; spare > 0 {
		a.Budget.Release(spare)
		a.reserved -= spare
	}
}

// Clear releases everything charged so far.
func (a *Account) Clear() {
	if a.reserved > 0 {
		a.Budget.Release(a.reserved)
	}
	a.used, a.reserved = 0, 0
}
