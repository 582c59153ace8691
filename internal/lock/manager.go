// Package lock grants the locks on tables, rows and names that writers hold
// until their transaction ends.
//
// Waiters are served in order of arrival, so a strong lock is not starved. A
// deadlock is found as soon as it forms: the wait that would close the cycle
// fails. A cycle that exists only through the order of a queue is broken by
// letting a waiter go first, as in Postgres.
//
// Start with Manager.Acquire.
package lock

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dowse/sql/sqlerr"
)

// Manager is a table of locks. The zero Manager is ready.
type Manager struct {
	mu      sync.Mutex // guards all entries, and every owner's waiting and watchers
	entries map[Resource]*entry
}

// Owner is a transaction, as locks see it. One goroutine uses it at a time.
type Owner struct {
	// Timeout, unless zero, bounds each of its waits.
	Timeout time.Duration
	// Party, unless nil, stands for all owners that one connection uses in turn.
	// They never block each other, and when one waits they all do.
	Party *Owner

	held     []holding // in order of acquisition
	waiting  *waiter
	watchers []*waiter // those who wait for its next release
	releases atomic.Uint64
}

func (o *Owner) party() *Owner {
	if o.Party != nil {
		return o.Party
	}
	return o
}

// holding records that an owner gained members of a resource in a mode.
type holding struct {
	entry   *entry
	members uint64
	mode    Mode
}

type entry struct {
	resource Resource
	grants   []grant // one for each owner and mode
	queue    []*waiter
}

type grant struct {
	owner   *Owner
	members uint64
	mode    Mode
}

// waiter waits either in an entry's queue or for a target's next release.
type waiter struct {
	grant
	entry  *entry
	target *Owner
	ahead  bool // it need not wait for those before it in the queue
	done   chan struct{}
}

func (g grant) blocks(other grant) bool {
	return g.members&other.members != 0 && g.mode.conflicts(other.mode) && g.owner.party() != other.owner.party()
}

// blockers yields the owners that w waits for, and whether each is only ahead
// of it in the queue.
func (w *waiter) blockers(yield func(owner *Owner, queued bool) bool) {
	if w.target != nil {
		yield(w.target, false)
		return
	}
	for _, g := range w.entry.grants {
		if g.blocks(w.grant) && !yield(g.owner, false) {
			return
		}
	}
	for _, before := range w.entry.queue {
		if w.ahead || before == w || before.blocks(w.grant) && !yield(before.owner, true) {
			return
		}
	}
}

func (w *waiter) blocked() bool {
	for range w.blockers {
		return true
	}
	return false
}

// TryAcquire takes the locks, all or none, if that needs no waiting.
func (m *Manager) TryAcquire(o *Owner, r Request) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, ok := m.try(o, r)
	return ok
}

// try grants a request, or returns the waiter that it would be.
func (m *Manager) try(o *Owner, r Request) (waiter, bool) {
	e := m.entries[r.Resource]
	if e == nil {
		if m.entries == nil {
			m.entries = map[Resource]*entry{}
		}
		e = &entry{resource: r.Resource}
		m.entries[r.Resource] = e
	}
	w := waiter{grant: grant{o, r.Members, r.Mode}, entry: e}
	for _, g := range e.grants {
		if g.owner.party() != o.party() {
			continue
		}
		if g.owner == o && g.mode == r.Mode {
			w.members &^= g.members
		}
		// The queue may be waiting for this very owner.
		w.ahead = w.ahead || g.members&r.Members == r.Members
	}
	if w.blocked() {
		return w, false
	}
	e.give(w.grant)
	return w, true
}

func (e *entry) indexOf(o *Owner, mode Mode) int {
	return slices.IndexFunc(e.grants, func(g grant) bool { return g.owner == o && g.mode == mode })
}

func (e *entry) give(g grant) {
	if g.members == 0 {
		return
	}
	if i := e.indexOf(g.owner, g.mode); i >= 0 {
		e.grants[i].members |= g.members
	} else {
		e.grants = append(e.grants, g)
	}
	g.owner.held = append(g.owner.held, holding{e, g.members, g.mode})
}

// Acquire takes the locks, waiting until they are free or the context ends.
func (m *Manager) Acquire(ctx context.Context, o *Owner, r Request) error {
	m.mu.Lock()
	blocked, ok := m.try(o, r)
	if ok {
		m.mu.Unlock()
		return nil
	}
	w := new(blocked)
	w.entry.queue = append(w.entry.queue, w)
	return m.wait(ctx, w)
}

// Releases counts the owner's calls of Release, for AwaitRelease.
func (o *Owner) Releases() uint64 { return o.releases.Load() }

// AwaitRelease waits until target has ended or rolled back to a savepoint
// since its Releases returned seen.
func (m *Manager) AwaitRelease(ctx context.Context, o, target *Owner, seen uint64) error {
	m.mu.Lock()
	if target.Releases() != seen {
		m.mu.Unlock()
		return nil
	}
	w := &waiter{grant: grant{owner: o}, target: target}
	target.watchers = append(target.watchers, w)
	return m.wait(ctx, w)
}

// wait blocks for a waiter that is already in line. It unlocks m.mu.
func (m *Manager) wait(ctx context.Context, w *waiter) error {
	defer m.mu.Unlock()
	w.done, w.owner.party().waiting = make(chan struct{}), w
	if m.deadlocked(w.owner.party()) {
		m.withdraw(w)
		return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").
			WithDetail("This transaction would wait for another that, directly or not, waits for it.")
	}
	m.mu.Unlock()
	if w.owner.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, w.owner.Timeout,
			sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout"))
		defer cancel()
	}
	select {
	case <-w.done:
	case <-ctx.Done():
	}
	m.mu.Lock()
	if w.owner.party().waiting == nil {
		return nil
	}
	m.withdraw(w)
	return context.Cause(ctx)
}

func (m *Manager) withdraw(w *waiter) {
	same := func(other *waiter) bool { return other == w }
	w.owner.party().waiting = nil
	if w.target != nil {
		w.target.watchers = slices.DeleteFunc(w.target.watchers, same)
		return
	}
	w.entry.queue = slices.DeleteFunc(w.entry.queue, same)
	m.serve(w.entry)
}

func (w *waiter) wake() {
	w.owner.party().waiting = nil
	close(w.done)
}

// serve grants what it can to an entry's queue, and drops an unused entry.
func (m *Manager) serve(e *entry) {
	for i := 0; i < len(e.queue); {
		if w := e.queue[i]; w.blocked() {
			i++
		} else {
			e.queue = slices.Delete(e.queue, i, i+1)
			e.give(w.grant)
			w.wake()
		}
	}
	if len(e.grants) == 0 && len(e.queue) == 0 {
		delete(m.entries, e.resource)
	}
}

// deadlocked reports whether o's new wait closes a cycle that no reordering
// of queues can open.
func (m *Manager) deadlocked(o *Owner) bool {
	for {
		found, queued := findPath(o, o, map[*Owner]bool{})
		if !found || queued == nil {
			return found
		}
		queued.ahead = true
		m.serve(queued.entry)
	}
}

// findPath looks for a chain of waits from one party to another. It also
// returns a waiter on that chain, if any, whom only a queue's order holds up.
func findPath(from, to *Owner, visited map[*Owner]bool) (found bool, queued *waiter) {
	w := from.waiting
	if w == nil || visited[from] {
		return false, nil
	}
	visited[from] = true
	for blocker, inQueue := range w.blockers {
		if found = blocker.party() == to; !found {
			found, queued = findPath(blocker.party(), to, visited)
		}
		if found && inQueue {
			return true, w
		}
		if found {
			return true, queued
		}
	}
	return false, nil
}

// Mark returns the point that Release goes back to.
func (o *Owner) Mark() int { return len(o.held) }

// Release gives up the locks taken since a mark; 0 means all of them.
func (m *Manager) Release(o *Owner, mark int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, h := range slices.Backward(o.held[mark:]) {
		e := h.entry
		i := e.indexOf(o, h.mode)
		if e.grants[i].members &^= h.members; e.grants[i].members == 0 {
			e.grants = slices.Delete(e.grants, i, i+1)
		}
		m.serve(e)
	}
	o.held = slices.Delete(o.held, mark, len(o.held))
	o.releases.Add(1)
	for _, w := range o.watchers {
		w.wake()
	}
	o.watchers = nil
}
