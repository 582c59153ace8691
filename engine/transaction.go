package engine

import (
	"slices"
	"time"

	"dowse/executor"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/txn"
)

// transaction is the state of a session's transaction; zero if there is none.
type transaction struct {
	*txn.Tx
	// block is set from BEGIN, and failed from an error in the block.
	block, failed bool
	// An implicit transaction is shared by the several statements of one query,
	// or by those that are piped in before one Sync.
	several, piped bool
	// queried is set once a statement has read a view.
	queried bool

	isolation  bound.Isolation
	deferrable bool
	deferred   executor.Deferred
	// start is where a rollback goes back to.
	start      savepoint
	savepoints []savepoint
	timer      *time.Timer
}

// savepoint is a moment that a transaction can go back to.
type savepoint struct {
	name     string
	store    txn.Savepoint
	settings *settings.Values
	readOnly bool
	serial   uint64
	deferred executor.DeferredState
}

var errFailedTransaction = sqlerr.New(sqlerr.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

func storeIsolation(level bound.Isolation) txn.Isolation {
	if level == bound.RepeatableRead {
		return txn.RepeatableRead
	}
	return txn.ReadCommitted
}

// begin opens a transaction unless one is open.
func (s *Session) begin() {
	if s.tx.Tx != nil {
		return
	}
	s.tx.isolation = bound.Isolation(s.settings.DefaultIsolation)
	s.tx.Tx = s.db.store.Begin(storeIsolation(s.tx.isolation))
	s.tx.ActFor(&s.lockParty)
	s.tx.ReadOnly = s.settings.DefaultReadOnly
	s.tx.start = s.moment("")
	s.context.Now = s.context.StatementStart
	s.useSettings(s.settings)
}

// useSettings puts settings in force.
func (s *Session) useSettings(values *settings.Values) {
	s.settings, s.context.Location, s.context.ISOIntervals = values, values.Location, values.ISOIntervals
	if s.tx.Tx == nil {
		return
	}
	s.tx.SetLockTimeout(values.LockTimeout)
	if values.TransactionTimeout == 0 {
		s.tx.stopTimer()
	} else if s.tx.timer == nil {
		s.tx.timer = time.AfterFunc(values.TransactionTimeout, func() { s.Terminate(errTransactionTimeout) })
	}
}

func (t *transaction) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

func (s *Session) moment(name string) savepoint {
	s.serial++
	return savepoint{name, s.tx.Savepoint(), s.settings, s.tx.ReadOnly, s.serial, s.tx.deferred.DeferredState}
}

// executorEnv returns what all of the transaction's statements run in.
func (s *Session) executorEnv() executor.Env {
	return executor.Env{Context: &s.context, Tx: s.tx.Tx, Budget: s.db.store.Budget(), Deferred: &s.tx.deferred, KeyPrograms: &s.keyPrograms}
}

// view returns what a statement that starts now reads.
func (s *Session) view() *txn.View {
	s.tx.queried = true
	return s.tx.View()
}

// catalog returns the objects that a statement would see if it started now.
func (s *Session) catalog() *catalog.Catalog {
	switch {
	case s.tx.Tx == nil:
		return s.db.catalog()
	case s.tx.queried && s.tx.isolation == bound.RepeatableRead:
		view := s.tx.View()
		defer view.Release()
		return view.Catalog()
	}
	return s.tx.Catalog()
}

// goBack undoes all that happened since a savepoint.
func (s *Session) goBack(to savepoint) {
	s.closePortals(func(p *portal) bool { return p.serial > to.serial })
	s.tx.RollbackTo(to.store)
	s.tx.deferred.Restore(to.deferred)
	s.tx.ReadOnly = to.readOnly
	s.useSettings(to.settings)
}

// abort undoes what an error undoes. A block lets go of its locks at once, and
// then waits for a ROLLBACK.
func (s *Session) abort() {
	if !s.tx.block {
		s.rollback()
		return
	}
	to := s.tx.start
	if n := len(s.tx.savepoints); n > 0 {
		to = s.tx.savepoints[n-1]
	}
	s.goBack(to)
	s.tx.failed = true
}

func (s *Session) rollback() {
	if s.tx.Tx == nil {
		return
	}
	s.goBack(s.tx.start)
	s.tx.Rollback()
	s.endTransaction()
}

func (s *Session) commitImplicit() error {
	if s.tx.block || s.tx.Tx == nil {
		return nil
	}
	return s.commit()
}

// commit ends the transaction, by a rollback if it cannot commit.
func (s *Session) commit() error {
	s.tx.block = false
	err := s.holdPortals()
	if err == nil && s.tx.deferred.Pending() {
		env := s.executorEnv()
		err = s.tx.deferred.Check(&env)
	}
	if err == nil {
		s.closePortals(func(p *portal) bool { return !p.hold })
		err = s.applyOnCommit()
	}
	if err == nil {
		err = s.tx.CommitContext(s.context.Ctx)
	}
	if err != nil {
		s.closePortals(func(p *portal) bool { return p.serial > s.tx.start.serial })
		s.tx.Rollback()
		s.settings = s.tx.start.settings
	}
	s.endTransaction()
	return err
}

func (s *Session) endTransaction() {
	s.tx.stopTimer()
	s.tx.deferred.Clear()
	s.tx = transaction{}
	s.useSettings(s.settings.Committed())
}

func (s *Session) runBegin(b *bound.Begin) error {
	if s.tx.block {
		s.warn(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress")
	}
	if err := s.setModes(b.Modes, false); err != nil {
		return err
	}
	s.tx.block = true
	return nil
}

// runEnd runs COMMIT or ROLLBACK, and returns which of them happened.
func (s *Session) runEnd(command string, chain bool) (string, error) {
	if chain && !s.tx.block {
		return "", errNeedsBlock(command + " AND CHAIN")
	}
	if !s.tx.block {
		s.warn(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress")
	}
	readOnly, deferrable := s.tx.ReadOnly, s.tx.deferrable
	modes := bound.TransactionModes{Isolation: s.tx.isolation, ReadOnly: &readOnly, Deferrable: &deferrable}
	if command == "ROLLBACK" || s.tx.failed {
		command = "ROLLBACK"
		s.rollback()
	} else if err := s.commit(); err != nil {
		return "", err
	}
	if !chain {
		return command, nil
	}
	s.begin()
	return command, s.runBegin(&bound.Begin{Modes: modes})
}

func errNeedsBlock(command string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

// inBlock reports whether the transaction goes beyond the current statement.
func (s *Session) inBlock() bool { return s.tx.block || s.tx.several }

func (s *Session) runSavepoint(name string) error {
	if !s.tx.block {
		return errNeedsBlock("SAVEPOINT")
	}
	s.tx.savepoints = append(s.tx.savepoints, s.moment(name))
	return nil
}

func (s *Session) findSavepoint(command, name string) (int, error) {
	if !s.tx.block {
		return 0, errNeedsBlock(command)
	}
	for i, found := range slices.Backward(s.tx.savepoints) {
		if found.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

func (s *Session) runRelease(name string) error {
	i, err := s.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		s.tx.ReadOnly = s.tx.savepoints[i].readOnly
		s.tx.savepoints = s.tx.savepoints[:i]
	}
	return err
}

func (s *Session) runRollbackTo(name string) error {
	i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err == nil {
		s.goBack(s.tx.savepoints[i])
		s.tx.savepoints, s.tx.failed = s.tx.savepoints[:i+1], false
	}
	return err
}

// setModes sets the transaction's modes, or the defaults of later ones.
func (s *Session) setModes(modes bound.TransactionModes, defaults bool) (err error) {
	set := func(mode, value string) {
		if defaults {
			mode = "default_" + mode
		}
		if err == nil {
			err = s.set(mode, value, false)
		}
	}
	if modes.Isolation != "" {
		set("transaction_isolation", string(modes.Isolation))
	}
	if modes.ReadOnly != nil {
		set("transaction_read_only", settings.OnOff(*modes.ReadOnly))
	}
	if modes.Deferrable != nil {
		set("transaction_deferrable", settings.OnOff(*modes.Deferrable))
	}
	return err
}

func (t *transaction) setIsolation(level bound.Isolation) error {
	switch {
	case level == t.isolation:
		return nil
	case t.queried:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	case len(t.savepoints) > 0:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction")
	}
	t.isolation = level
	return t.SetIsolation(storeIsolation(level))
}

func (t *transaction) setReadOnly(readOnly bool) error {
	switch {
	case readOnly || !t.ReadOnly:
	case len(t.savepoints) > 0:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "cannot set transaction read-write mode inside a read-only transaction")
	case t.queried:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
	}
	t.ReadOnly = readOnly
	return nil
}

func errReadOnly(command string) error {
	return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}
