package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"dowse/internal/progress"
	"dowse/sql/sqlerr"
)

// interrupts is how other goroutines stop a session's work. One context serves
// statement after statement, and is replaced only once it has been cancelled.
type interrupts struct {
	parent      context.Context
	onTerminate func(reason *sqlerr.Error)
	terminated  atomic.Pointer[sqlerr.Error]
	timer       *time.Timer // the statement's, if it has a timeout
	progress    progress.Tracker

	mu      sync.Mutex // guards the rest
	running context.Context
	cancel  context.CancelCauseFunc
}

var (
	errStatementTimeout   = sqlerr.From(context.DeadlineExceeded)
	errTransactionTimeout = sqlerr.New(sqlerr.TransactionTimeout, "terminating connection due to transaction timeout")
	errIdleInTransaction  = sqlerr.New(sqlerr.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")
	errIdle               = sqlerr.New(sqlerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
)

// Cancel stops the running statement, if there is one.
func (s *Session) Cancel() { s.interrupt(sqlerr.From(context.Canceled)) }

// Terminate stops the running statement and refuses all later ones. The
// session's own goroutine must still Close it.
func (s *Session) Terminate(reason *sqlerr.Error) {
	if !s.terminated.CompareAndSwap(nil, reason) {
		return
	}
	if s.onTerminate != nil {
		s.onTerminate(reason)
	}
	s.interrupt(reason)
}

// Interruption returns why the running statement should have stopped, or nil. Any
// goroutine may ask.
func (s *Session) Interruption() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return context.Cause(s.running)
}

func (s *Session) interrupt(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(reason)
}

func (s *Session) renewContext() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel(nil)
	}
	s.running, s.cancel = context.WithCancelCause(progress.With(s.parent, &s.progress))
	s.context.Ctx = s.running
}

// resume forgets a cancellation that came between commands.
func (s *Session) resume() error {
	if s.context.Ctx.Err() != nil {
		s.renewContext()
	}
	if reason := s.terminated.Load(); reason != nil {
		return reason
	}
	return nil
}

// follow ends the session's statements when ctx ends, until stop is called.
func (s *Session) follow(ctx context.Context) (stop func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	s.parent = ctx
	s.renewContext()
	return func() {
		s.parent = context.Background()
		s.renewContext()
	}
}

// startTimer gives the statement that is about to run its statement_timeout.
func (s *Session) startTimer() {
	s.stopTimer()
	if timeout := s.settings.StatementTimeout; timeout > 0 {
		cancel := s.cancel
		s.timer = time.AfterFunc(timeout, func() { cancel(errStatementTimeout) })
	}
}

func (s *Session) stopTimer() {
	if s.timer != nil && !s.timer.Stop() {
		// It may yet cancel the context, which the next statement must not suffer.
		s.renewContext()
		if reason := s.terminated.Load(); reason != nil {
			s.interrupt(reason)
		}
	}
	s.timer = nil
}

// IdleTimeout returns how long the client may now stay silent, or 0 for ever,
// and the error to end the connection with after that.
func (s *Session) IdleTimeout() (time.Duration, *sqlerr.Error) {
	if s.tx.block {
		return s.settings.IdleInTransactionTimeout, errIdleInTransaction
	}
	return s.settings.IdleTimeout, errIdle
}
