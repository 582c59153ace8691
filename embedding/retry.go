package embedding

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sony/gobreaker/v2"

	"dowse/sql/sqlerr"
)

const (
	firstBackoff = 200 * time.Millisecond
	// maxRetrySpan is the time after a first attempt within which another may start.
	maxRetrySpan = 2 * time.Minute
	// maxRetryAfter is the longest that a service may keep a statement waiting.
	maxRetryAfter = time.Minute
	// Someone is waiting for a search.
	searchAttempts = 2
	maxTimeouts    = 2

	// After breakerFailures searches fail in a row, none asks for breakerRest.
	breakerFailures = 3
	breakerRest     = 5 * time.Second
)

func newBreaker(name string, rest time.Duration) *gobreaker.CircuitBreaker[[][]float32] {
	return gobreaker.NewCircuitBreaker[[][]float32](gobreaker.Settings{
		Name: name, Timeout: rest,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= breakerFailures },
		// One user's bad text or cancellation must not turn the model off for the others.
		IsExcluded: func(err error) bool {
			f, ok := errors.AsType[*failure](err)
			return err != nil && (!ok || f.kind == refused)
		},
		OnStateChange: func(name string, from, to gobreaker.State) {
			if from == gobreaker.StateClosed {
				slog.Warn("a model keeps failing, so searches stop waiting for it", "model", name)
			} else if to == gobreaker.StateClosed {
				slog.Info("a model answers again", "model", name)
			}
		},
	})
}

// heedsBreaker is false for a write, which has no other way to its vectors.
func (c *call) heedsBreaker() bool { return c.Optional || !c.Document }

// embed gets one batch's vectors.
func (c *call) embed(ctx context.Context, texts []string) ([][]float32, error) {
	prefix, input := c.config.QueryPrefix, make([]string, len(texts))
	if c.Document {
		prefix = c.config.DocumentPrefix
	}
	for i, text := range texts {
		if len(text) > MaxTextBytes {
			f := fail(refused, "cannot take a text of %d bytes: the limit is %d MB", len(text), MaxTextBytes>>20)
			f.code = sqlerr.ProgramLimitExceeded
			return nil, f
		}
		input[i] = prefix + text
	}
	if !c.heedsBreaker() {
		return c.retry(ctx, input, c.config.MaxAttempts)
	}
	vectors, err := c.breaker.Execute(func() ([][]float32, error) { return c.retry(ctx, input, min(c.config.MaxAttempts, searchAttempts)) })
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		f := fail(lasting, "was not asked, because its last calls failed")
		f.hint = "It is tried again every " + breakerRest.String() + "."
		return nil, f
	}
	return vectors, err
}

func (c *call) retry(ctx context.Context, input []string, attempts int) ([][]float32, error) {
	span := maxRetrySpan
	if c.Optional {
		var cancel context.CancelFunc
		span = c.config.TryTimeout
		ctx, cancel = withTimeout(ctx, span)
		defer cancel()
	}
	delays, timeouts := backoff.NewExponentialBackOff(), 0
	delays.InitialInterval, delays.Multiplier = firstBackoff, 2
	return backoff.Retry(ctx, func() ([][]float32, error) {
		vectors, err := c.request(ctx, input)
		if is(err, timedOut) {
			timeouts++
		}
		f, ok := errors.AsType[*failure](err)
		switch {
		case !ok || f.kind == lasting || f.kind == refused || timeouts == maxTimeouts || f.wait != nil && *f.wait > maxRetryAfter:
			return vectors, backoff.Permanent(err)
		case f.wait != nil:
			return nil, errors.Join(f, &backoff.RetryAfterError{Duration: *f.wait})
		}
		return nil, f
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(uint(attempts)), backoff.WithMaxElapsedTime(span))
}

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fail(timedOut, "did not answer within %v", limit))
}

// request names the dimensions only to a service whose vectors are longer. OpenAI's
// newer models then shorten theirs, while its older ones and most in vLLM refuse
// the field even with their own length in it.
func (m *Model) request(ctx context.Context, input []string) ([][]float32, error) {
	shorten := m.shortens.Load()
	vectors, err := m.exchange(ctx, input, shorten)
	if f, ok := errors.AsType[*failure](err); !ok || shorten || f.dimensions <= m.config.Dimensions {
		return vectors, err
	}
	vectors, again := m.exchange(ctx, input, true)
	if is(again, refused) {
		return nil, err
	}
	if again == nil {
		m.shortens.Store(true)
	}
	return vectors, again
}
