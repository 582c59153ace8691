package txn

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/internal/lock"
	"dowse/memory"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// add changes a row's amount as UPDATE does: it reads the row again if another
// transaction changed it meanwhile.
func (f *fixture) add(tx *Tx, id, delta int64) error {
	view := tx.View()
	defer view.Release()
	it := f.fetch(view, id)[id]
	states, err := tx.LockRows(context.Background(), view, f.table, []int64{id}, bound.ForNoKeyUpdate, bound.Wait, nil)
	if err != nil {
		return err
	}
	if states[0] == Updated {
		latest := tx.Latest()
		defer latest.Release()
		it = f.fetch(latest, id)[id]
	}
	it.amount += delta
	return f.writer(tx).Update([]int64{id}, itemBatch(it))
}

func total(items map[int64]item) (sum int64) {
	for _, it := range items {
		sum += it.amount
	}
	return sum
}

func TestTransfersKeepTheirTotal(t *testing.T) {
	budget := memory.NewBudget(64 << 20)
	f := newFixture(t, openDB(t, Options{Budget: budget}))
	const accounts = 10
	f.commit(func(tx *Tx) { f.load(tx, 1, accounts+1, "") })
	want := total(f.committed())
	var workers sync.WaitGroup
	var commits atomic.Int64
	for worker := range 6 {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for range 200 {
				tx := f.db.Begin(Isolation(worker % 2))
				err := f.add(tx, 1+random.Int64N(accounts), 7)
				if err == nil {
					err = f.add(tx, 1+random.Int64N(accounts), -7)
				}
				if err == nil {
					require.NoError(t, tx.Commit())
					commits.Add(1)
				} else if !sqlerr.Is(err, sqlerr.DeadlockDetected) {
					require.Equal(t, RepeatableRead, tx.Isolation())
					requireCode(t, sqlerr.SerializationFailure, err)
				}
				tx.Rollback()
				require.Equal(t, want, total(f.committed()))
				if random.IntN(200) == 0 {
					requireCode(t, sqlerr.OutOfMemory, budget.Reserve(budget.Limit())) // empties the cache
				}
			}
		})
	}
	workers.Wait()
	require.Greater(t, commits.Load(), int64(300))
}

func TestNoUpsertIsLost(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	const workerCount, keys = 6, 100
	var workers sync.WaitGroup
	for range workerCount {
		workers.Go(func() {
			for key := range int64(keys) {
				f.commit(func(tx *Tx) {
					id, inserted, err := f.writer(tx).TryInsert(itemBatch(item{key, 1, ""}), 0, []*catalog.Index{f.byKey})
					require.NoError(t, err)
					if !inserted {
						require.NoError(t, f.add(tx, id, 1))
					}
				})
			}
		})
	}
	workers.Wait()
	require.Len(t, f.committed(), keys)
	require.EqualValues(t, workerCount*keys, total(f.committed()))
}

// blocked starts work that must not finish yet, and returns its result to come.
func blocked(t *testing.T, work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	select {
	case err := <-result:
		t.Fatalf("did not wait; error: %v", err)
	case <-time.After(20 * time.Millisecond):
	}
	return result
}

func TestInsertWaitsForAClaimedKey(t *testing.T) {
	insert := func(f *fixture, tx *Tx) { f.insert(tx, item{key: 2}) }
	remove := func(f *fixture, tx *Tx) { require.NoError(t, f.writer(tx).Delete([]int64{1})) }
	commit := func(tx *Tx, _ Savepoint) { require.NoError(t, tx.Commit()) }
	for name, c := range map[string]struct {
		claim     func(*fixture, *Tx)
		key       int64
		end       func(*Tx, Savepoint)
		duplicate bool
	}{
		"insert commits":    {insert, 2, commit, true},
		"insert is rewound": {insert, 2, (*Tx).RollbackTo, false},
		"delete commits":    {remove, 1, commit, false},
		"delete is rewound": {remove, 1, (*Tx).RollbackTo, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, openDB(t, Options{}))
			f.commit(func(tx *Tx) { f.insert(tx, item{key: 1}) })
			first, second := f.db.Begin(ReadCommitted), f.db.Begin(ReadCommitted)
			defer first.Rollback()
			defer second.Rollback()
			f.insert(first, item{key: 9})
			savepoint := first.Savepoint()
			c.claim(f, first)
			result := blocked(t, func() error {
				_, err := f.writer(second).Insert(itemBatch(item{key: c.key}))
				return err
			})
			if c.end(first, savepoint); c.duplicate {
				requireCode(t, sqlerr.UniqueViolation, <-result)
			} else {
				require.NoError(t, <-result)
			}
		})
	}
}

func TestWaitsEndInDeadlockOrCancellation(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	first, second := f.db.Begin(ReadCommitted), f.db.Begin(ReadCommitted)
	defer first.Rollback()
	defer second.Rollback()
	f.insert(first, item{key: 1})
	f.insert(second, item{key: 2})
	ctx, cancel := context.WithCancel(t.Context())
	result := blocked(t, func() error {
		w := NewWriter(f.table)
		require.NoError(t, w.Open(&function.Context{Ctx: ctx}, first))
		_, err := w.Insert(itemBatch(item{key: 2}))
		return err
	})
	_, err := f.writer(second).Insert(itemBatch(item{key: 1}))
	requireCode(t, sqlerr.DeadlockDetected, err)
	cancel()
	requireCode(t, sqlerr.QueryCanceled, <-result)
}

func TestLockRowsReportsChanges(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 8, "") })
	tx, holder := f.db.Begin(ReadCommitted), f.db.Begin(ReadCommitted)
	defer tx.Rollback()
	defer holder.Rollback()
	view := tx.View()
	defer view.Release()
	f.commit(func(other *Tx) {
		require.NoError(t, f.writer(other).Update([]int64{2, 3}, itemBatch(item{2, 50, ""}, item{30, 3, ""})))
		require.NoError(t, f.writer(other).Delete([]int64{4}))
	})
	require.NoError(t, f.add(tx, 5, 1))
	require.NoError(t, f.writer(tx).Delete([]int64{6}))
	require.NoError(t, f.add(holder, 7, 1))

	ids := []int64{1, 2, 3, 4, 5, 6, 7}
	states, err := tx.LockRows(t.Context(), view, f.table, ids, bound.ForKeyShare, bound.NoWait, nil)
	require.NoError(t, err)
	require.Equal(t, []RowState{Unchanged, Unchanged, Updated, Deleted, Unchanged, SelfDeleted, Unchanged}, states)
	states, err = tx.LockRows(t.Context(), view, f.table, ids, bound.ForShare, bound.SkipLocked, nil)
	require.NoError(t, err)
	require.Equal(t, []RowState{Unchanged, Updated, Updated, Deleted, SelfUpdated, SelfDeleted, Skipped}, states)
	_, err = tx.LockRows(t.Context(), view, f.table, ids, bound.ForUpdate, bound.NoWait, nil)
	requireCode(t, sqlerr.LockNotAvailable, err)
}

func TestWriterWaitsForDDLAndNoticesIt(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	ddl, tx := f.db.Begin(ReadCommitted), f.db.Begin(ReadCommitted)
	defer tx.Rollback()
	require.NoError(t, ddl.LockObject(t.Context(), f.table.OID, lock.AccessExclusive))
	ddl.Put(withColumn(f.table, types.Int8, types.Null))
	result := blocked(t, func() error { return NewWriter(f.table).Open(background(), tx) })
	require.NoError(t, ddl.Commit())
	require.True(t, IsSchemaChange(<-result))
}
