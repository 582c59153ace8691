package txn

import (
	"context"
	"time"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn/chunk"
	"dowse/txn/row"
)

// A lock's resource is an object's OID and a group: one of these, or from 0 up
// a run of rowsPerGroup row ids.
const (
	wholeObject  = -1
	advisory     = -2
	firstNames   = -3 // and downward, by namespace
	rowsPerGroup = 64
)

// rowModes maps row locks onto the modes that conflict as they do.
var rowModes = [...]lock.Mode{
	bound.ForKeyShare:    lock.AccessShare,
	bound.ForShare:       lock.RowShare,
	bound.ForNoKeyUpdate: lock.Exclusive,
	bound.ForUpdate:      lock.AccessExclusive,
}

func objectRequest(oid types.OID, mode lock.Mode) lock.Request {
	return lock.Request{Resource: lock.Resource{Object: uint64(oid), Group: wholeObject}, Members: 1, Mode: mode}
}

// LockObject locks a table or any other object. Look it up again afterwards, in
// Catalog: it may have changed during the wait. Readers take no lock, so none
// holds them up.
func (tx *Tx) LockObject(ctx context.Context, oid types.OID, mode lock.Mode) error {
	return tx.db.locks.Acquire(ctx, &tx.owner, objectRequest(oid, mode))
}

// TryLockObject is LockObject without the wait.
func (tx *Tx) TryLockObject(oid types.OID, mode lock.Mode) bool {
	return tx.db.locks.TryAcquire(&tx.owner, objectRequest(oid, mode))
}

// LockName keeps other transactions from taking a name. Check afterwards, in
// Catalog, that it is free.
func (tx *Tx) LockName(ctx context.Context, namespace catalog.Namespace, parent types.OID, name string) error {
	resource := lock.Resource{Object: uint64(parent), Group: firstNames - int64(namespace), Name: name}
	return tx.db.locks.Acquire(ctx, &tx.owner, lock.Request{Resource: resource, Members: 1, Mode: lock.AccessExclusive})
}

// LockAdvisory takes a lock that means something only to the application, and
// reports whether it got it.
func (tx *Tx) LockAdvisory(ctx context.Context, database types.OID, key string, mode lock.Mode, wait bool) (bool, error) {
	request := lock.Request{Resource: lock.Resource{Object: uint64(database), Group: advisory, Name: key}, Members: 1, Mode: mode}
	if !wait {
		return tx.db.locks.TryAcquire(&tx.owner, request), nil
	}
	err := tx.db.locks.Acquire(ctx, &tx.owner, request)
	return err == nil, err
}

// ActFor makes a transaction that has no locks yet one of a party: see
// lock.Owner.Party.
func (tx *Tx) ActFor(party *lock.Owner) { tx.owner.Party = party }

// SetLockTimeout makes any longer wait for another transaction fail with 55P03.
// Zero means no limit.
func (tx *Tx) SetLockTimeout(limit time.Duration) { tx.owner.Timeout = limit }

// RowState says what became of a row between a view and its locking.
type RowState uint8

// The states. Only a Skipped row is not locked.
const (
	Unchanged   RowState = iota
	Updated              // or inserted by another transaction: read it again from Latest
	Deleted              // by another transaction
	SelfUpdated          // by this transaction, since the view
	SelfDeleted
	Skipped // another transaction has it locked
)

// LockRows locks rows that were read from a view, and appends each one's state
// to states. An update that leaves the keys alone does not count for ForKeyShare.
// Under RepeatableRead, another transaction's change is error 40001.
func (tx *Tx) LockRows(ctx context.Context, view *View, table *catalog.Table, ids []int64,
	strength bound.LockStrength, policy bound.WaitPolicy, states []RowState) ([]RowState, error) {
	start := len(states)
	states = append(states, make([]RowState, len(ids))...)
	if err := tx.lockTable(ctx, table, lock.RowShare); err != nil {
		return nil, err
	}
	if err := tx.acquireRows(ctx, table, ids, strength, policy, states[start:]); err != nil {
		return nil, err
	}
	latest := View{version: tx.db.acquire(), writes: tx.writes}
	defer latest.Release()
	committed := latest.version.table(table.Storage)
	wrote := view.writes.table(table.Storage).journal != latest.writes.table(table.Storage).journal && latest.wroteAmong(table, ids)
	if !wrote && committed == view.version.table(table.Storage) {
		return states, nil
	}
	for i, id := range ids {
		state := &states[start+i]
		number, _ := chunk.Locate(id)
		quiet := id >= committed.end || committed.heap.chunks.Chunk(number).Changed() <= view.version.number
		if *state == Skipped || quiet && (!wrote || !latest.wroteBetween(table, id, id+1)) {
			continue
		}
		var err error
		if *state, err = compareRow(view, &latest, table, id, strength); err != nil {
			return nil, err
		}
		if tx.isolation == RepeatableRead && *state == Updated {
			return nil, errConcurrent("update")
		}
		if tx.isolation == RepeatableRead && *state == Deleted {
			return nil, errConcurrent("delete")
		}
	}
	return states, nil
}

func errConcurrent(change string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent %s", change)
}

func compareRow(then, now *View, table *catalog.Table, id int64, strength bound.LockStrength) (RowState, error) {
	space, key := rowSpace(table.Storage), rowKey(id)
	before, existed, err := then.source().Get(nil, space, key)
	if err != nil {
		return 0, err
	}
	after, own, err := now.writes.pending().Get(space, key)
	if !own && err == nil {
		after, _, err = now.version.snapshot.Get(nil, space, key)
	}
	updated, deleted := Updated, Deleted
	if own {
		updated, deleted = SelfUpdated, SelfDeleted
	}
	if len(after) == 0 || err != nil {
		return deleted, err
	}
	if !existed {
		return updated, nil
	}
	was, _ := row.Row(before).Split()
	is, _ := row.Row(after).Split()
	if was == is || strength == bound.ForKeyShare && was.KeyRevision == is.KeyRevision {
		return Unchanged, nil
	}
	return updated, nil
}

// acquireRows takes row locks, neighbours together where that needs no wait.
// Under SkipLocked it marks in states the rows that it passed over.
func (tx *Tx) acquireRows(ctx context.Context, table *catalog.Table, ids []int64,
	strength bound.LockStrength, policy bound.WaitPolicy, states []RowState) error {
	locks := &tx.db.locks
	for start, end := 0, 0; start < len(ids); start = end {
		group := ids[start] / rowsPerGroup
		request := lock.Request{Resource: lock.Resource{Object: uint64(table.OID), Group: group}, Mode: rowModes[strength]}
		for ; end < len(ids) && ids[end]/rowsPerGroup == group; end++ {
			request.Members |= 1 << (ids[end] % rowsPerGroup)
		}
		if locks.TryAcquire(&tx.owner, request) {
			continue
		}
		for i := start; i < end; i++ {
			request.Members = 1 << (ids[i] % rowsPerGroup)
			switch {
			case policy == bound.Wait:
				if err := locks.Acquire(ctx, &tx.owner, request); err != nil {
					return err
				}
			case locks.TryAcquire(&tx.owner, request):
			case policy == bound.SkipLocked:
				states[i] = Skipped
			default:
				return sqlerr.New(sqlerr.LockNotAvailable, `could not obtain lock on row in relation "%s"`, table.Name)
			}
		}
	}
	return nil
}
