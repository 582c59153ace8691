// Package progress lets a long job say how far it has come, through its context.
package progress

import (
	"context"
	"sync/atomic"
)

// Tracker is what others may read of a job. A nil one ignores what it is told.
type Tracker struct {
	step atomic.Pointer[Step]
	done atomic.Int64
}

// Step is a phase of the work on one subject, in units such as rows.
type Step struct {
	Subject     any
	Phase       string
	Done, Total int64
}

type key struct{}

// With returns a context whose job reports to the tracker.
func With(ctx context.Context, t *Tracker) context.Context { return context.WithValue(ctx, key{}, t) }

// Of returns the tracker of a context that is working on a subject, or else nil.
func Of(ctx context.Context) *Tracker {
	if t, _ := ctx.Value(key{}).(*Tracker); t != nil && t.step.Load() != nil {
		return t
	}
	return nil
}

// Begin starts the first phase of a subject, which lasts until end is called.
func Begin(ctx context.Context, subject any, phase string) (end func()) {
	t, _ := ctx.Value(key{}).(*Tracker)
	if t == nil {
		return func() {}
	}
	t.done.Store(0)
	t.step.Store(&Step{Subject: subject, Phase: phase})
	return func() { t.step.Store(nil) }
}

// Enter moves on to the next phase.
func (t *Tracker) Enter(phase string, total int) {
	if t != nil {
		t.done.Store(0)
		t.step.Store(&Step{Subject: t.step.Load().Subject, Phase: phase, Total: int64(total)})
	}
}

// Add counts units of the current phase as done.
func (t *Tracker) Add(units int) {
	if t != nil {
		t.done.Add(int64(units))
	}
}

// Current returns the step that the job is at, if it is at any.
func (t *Tracker) Current() (step Step, ok bool) {
	current := t.step.Load()
	if current == nil {
		return step, false
	}
	step = *current
	step.Done = min(t.done.Load(), step.Total)
	return step, true
}
