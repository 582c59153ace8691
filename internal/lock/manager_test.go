package lock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

func on(object uint64, mode Mode) Request {
	return Request{Resource: Resource{Object: object}, Members: 1, Mode: mode}
}

// start asks for a lock in the background and lets the request settle.
func start(ctx context.Context, m *Manager, o *Owner, r Request) chan error {
	result := make(chan error, 1)
	go func() { result <- m.Acquire(ctx, o, r) }()
	synctest.Wait()
	return result
}

func TestConflictsAreSymmetric(t *testing.T) {
	for a := range AccessExclusive + 1 {
		for b := range AccessExclusive + 1 {
			require.Equal(t, a.conflicts(b), b.conflicts(a), "%d and %d", a, b)
		}
	}
}

func TestStrongLockIsNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		var writer, strong, late Owner
		require.True(t, m.TryAcquire(&writer, on(1, RowExclusive)))
		granted := start(t.Context(), &m, &strong, on(1, AccessExclusive))
		require.False(t, m.TryAcquire(&late, on(1, RowExclusive)))
		require.True(t, m.TryAcquire(&writer, on(1, Share)), "a holder does not queue behind its waiter")
		m.Release(&writer, 0)
		require.NoError(t, <-granted)
		m.Release(&strong, 0)
		require.Empty(t, m.entries)
	})
}

func TestCancelledWaiterUnblocksThoseBehindIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		var writer, strong, late Owner
		ctx, cancel := context.WithCancel(t.Context())
		require.True(t, m.TryAcquire(&writer, on(1, RowExclusive)))
		cancelled := start(ctx, &m, &strong, on(1, AccessExclusive))
		granted := start(t.Context(), &m, &late, on(1, RowExclusive))
		require.Empty(t, granted)
		cancel()
		require.ErrorIs(t, <-cancelled, context.Canceled)
		require.NoError(t, <-granted)
	})
}

func TestWaitTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		require.True(t, m.TryAcquire(&Owner{}, on(1, Exclusive)))
		err := m.Acquire(t.Context(), &Owner{Timeout: time.Second}, on(1, Share))
		require.True(t, sqlerr.Is(err, sqlerr.LockNotAvailable))
	})
}

func TestUpgradesDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		var a, b Owner
		require.True(t, m.TryAcquire(&a, on(1, Share)) && m.TryAcquire(&b, on(1, Share)))
		granted := start(t.Context(), &m, &a, on(1, Exclusive))
		require.True(t, sqlerr.Is(m.Acquire(t.Context(), &b, on(1, Exclusive)), sqlerr.DeadlockDetected))
		m.Release(&b, 0)
		require.NoError(t, <-granted)
	})
}

func TestCycleThroughAQueueIsNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		var a, b, strong Owner
		require.True(t, m.TryAcquire(&a, on(1, RowExclusive)) && m.TryAcquire(&b, on(2, Exclusive)))
		last := start(t.Context(), &m, &strong, on(1, AccessExclusive))
		first := start(t.Context(), &m, &b, on(1, RowExclusive))
		second := start(t.Context(), &m, &a, on(2, Exclusive))
		require.NoError(t, <-first)
		m.Release(&b, 0)
		require.NoError(t, <-second)
		m.Release(&a, 0)
		require.NoError(t, <-last)
	})
}

func TestOwnersOfOnePartyActAsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		var party, other Owner
		lasting, current := &Owner{Party: &party}, &Owner{Party: &party}
		require.True(t, m.TryAcquire(lasting, on(1, Exclusive)) && m.TryAcquire(current, on(1, Exclusive)))
		m.Release(current, 0)
		require.True(t, m.TryAcquire(&other, on(2, Exclusive)))
		granted := start(t.Context(), &m, &other, on(1, Exclusive))
		require.True(t, sqlerr.Is(m.Acquire(t.Context(), current, on(2, Exclusive)), sqlerr.DeadlockDetected))
		m.Release(lasting, 0)
		require.NoError(t, <-granted)
	})
}

func TestReleaseKeepsEarlierMembers(t *testing.T) {
	var m Manager
	var a, b Owner
	members := func(mask uint64) Request { return Request{Members: mask, Mode: Exclusive} }
	require.True(t, m.TryAcquire(&a, members(0b01)))
	mark := a.Mark()
	require.True(t, m.TryAcquire(&a, members(0b11)))
	m.Release(&a, mark)
	require.True(t, m.TryAcquire(&b, members(0b10)))
	require.False(t, m.TryAcquire(&b, members(0b01)))
}
