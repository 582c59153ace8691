package engine

import (
	"fmt"

	"dowse/internal/lock"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// advisoryLock is a lock whose meaning is up to the application.
type advisoryLock struct {
	key  string
	mode lock.Mode
}

// advisoryHold keeps a lock beyond the session's transactions, in one of its own
// that writes nothing.
type advisoryHold struct {
	tx    *txn.Tx
	times int
}

func init() {
	for suffix, mode := range map[string]lock.Mode{"": lock.Exclusive, "_shared": lock.Share} {
		for _, keys := range []string{"(int8)", "(int4, int4)"} {
			declare := func(name, result string, body func(*Session, advisoryLock) (bool, error)) {
				define(name+suffix+keys+" "+result+" stateful", func(s *Session, args []types.Value) (types.Value, error) {
					key := fmt.Sprint(args[0].Int, args[len(args)-1].Int, len(args))
					done, err := body(s, advisoryLock{key, mode})
					return types.BoolValue(done), err
				})
			}
			declare("pg_advisory_lock", "void", func(s *Session, l advisoryLock) (bool, error) { return s.holdAdvisory(l, true) })
			declare("pg_try_advisory_lock", "bool", func(s *Session, l advisoryLock) (bool, error) { return s.holdAdvisory(l, false) })
			declare("pg_advisory_xact_lock", "void", func(s *Session, l advisoryLock) (bool, error) { return s.lockAdvisory(s.tx.Tx, l, true) })
			declare("pg_try_advisory_xact_lock", "bool", func(s *Session, l advisoryLock) (bool, error) { return s.lockAdvisory(s.tx.Tx, l, false) })
			declare("pg_advisory_unlock", "bool", (*Session).unlockAdvisory)
		}
	}
	define("pg_advisory_unlock_all() void volatile", func(s *Session, _ []types.Value) (types.Value, error) {
		s.releaseAdvisoryLocks()
		return types.Value{}, nil
	})
}

func (s *Session) lockAdvisory(tx *txn.Tx, l advisoryLock, wait bool) (bool, error) {
	return tx.LockAdvisory(s.context.Ctx, s.database.OID, l.key, l.mode, wait)
}

func (s *Session) holdAdvisory(l advisoryLock, wait bool) (bool, error) {
	if hold := s.advisoryLocks[l]; hold != nil {
		hold.times++
		return true, nil
	}
	tx := s.db.store.Begin(txn.ReadCommitted)
	tx.ActFor(&s.lockParty)
	tx.SetLockTimeout(s.settings.LockTimeout)
	if locked, err := s.lockAdvisory(tx, l, wait); !locked || err != nil {
		tx.Rollback()
		return false, err
	}
	if s.advisoryLocks == nil {
		s.advisoryLocks = map[advisoryLock]*advisoryHold{}
	}
	s.advisoryLocks[l] = &advisoryHold{tx, 1}
	return true, nil
}

func (s *Session) unlockAdvisory(l advisoryLock) (bool, error) {
	hold := s.advisoryLocks[l]
	if hold == nil {
		name := "ExclusiveLock"
		if l.mode == lock.Share {
			name = "ShareLock"
		}
		s.warn(sqlerr.GenericWarning, "you don't own a lock of type %s", name)
		return false, nil
	}
	if hold.times--; hold.times == 0 {
		hold.tx.Rollback()
		delete(s.advisoryLocks, l)
	}
	return true, nil
}

func (s *Session) releaseAdvisoryLocks() {
	for _, hold := range s.advisoryLocks {
		hold.tx.Rollback()
	}
	s.advisoryLocks = nil
}
