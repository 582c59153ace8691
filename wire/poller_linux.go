package wire

import (
	"runtime"
	"sync/atomic"
	"time"
)

// poller decides when a connection waits for its next message by polling. Waking
// an idle processor takes longer than most searches, so a client that sends query
// after query is better served by staying awake for a moment. That is done only
// while no other client has work for the processor, and while it pays off.
type poller struct {
	// rest is how many more reads go by before it polls.
	rest int
	// penalty is the rest after being displaced. It doubles each time, and wears
	// off with each poll that succeeds, so one passing burst costs little.
	penalty int
}

const (
	pollTime = 100 * time.Microsecond
	// These are the reads without polling after another client was served, and
	// after a poll that found nothing.
	restAfterOthers, restAfterMiss = 16, 64
	// On a busy machine, a poll that gives way loses a whole turn of the scheduler.
	displacedTime, mostPenalty = time.Millisecond, 1024
)

var lastServed atomic.Pointer[poller]

// deadline returns until when the next read polls, or zero.
func (p *poller) deadline() time.Time {
	if lastServed.Load() != p {
		lastServed.Store(p)
		p.rest = max(p.rest, restAfterOthers)
	}
	if p.rest > 0 || runtime.NumCPU() == 1 {
		p.rest = max(p.rest-1, 0)
		return time.Time{}
	}
	return time.Now().Add(pollTime)
}

// learn follows a read that was given the deadline.
func (p *poller) learn(deadline time.Time, displaced bool) {
	switch {
	case displaced:
		p.penalty = min(max(2*p.penalty, restAfterOthers), mostPenalty)
		p.rest = p.penalty
	case deadline.IsZero():
	case time.Until(deadline) <= 0:
		p.rest = restAfterMiss
	default:
		p.penalty = max(p.penalty-1, 0)
	}
}
