package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"dowse/executor"
	"dowse/internal/lock"
	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Login says who connects, and to what. The names default to Superuser, even
// if that may not log in, and DefaultDatabase. Checking the password is the caller's job.
type Login struct {
	User, Database string
	Settings       map[string]string
	// OnTerminate, if set, is called from any goroutine when the session must end.
	OnTerminate func(reason *sqlerr.Error)
}

// Session is one connection's state. It is for one goroutine at a time, except
// for ID, Cancel, Terminate and Interruption.
//
// A method that returns an error has failed the transaction, as an error does in
// Postgres. Outside a BEGIN, a transaction lasts to the end of Run or to Sync.
type Session struct {
	db       *DB
	id       uint32
	client   Client
	user     *catalog.Role // as it was when it logged in
	database *catalog.Database

	lastRights *catalog.Rights
	// internal is set while it runs a statement of the system's own.
	internal bool
	// context is what functions see of the running statement.
	context function.Context
	interrupts
	activity activity

	settings *settings.Values
	// reported is the state that the client was last told of.
	reported *settings.Values
	tx       transaction

	cache       statementCache
	shapes      shapeCache
	keyPrograms executor.KeyPrograms
	// trees is charged for the last text parsed, if it is a long one.
	trees memory.Account
	// kept is charged for named prepared statements and the rows of held cursors.
	kept     memory.Account
	prepared map[string]*prepared
	portals  map[string]*portal
	// spare is a closed portal, kept for the next statement.
	spare *portal
	// serial numbers portals and savepoints in the order that they were made.
	serial uint64

	sequences     sequenceValues
	advisoryLocks map[advisoryLock]*advisoryHold
	// lockParty joins the locks of its transaction with those that outlast it.
	lockParty     lock.Owner
	usedTemporary bool
}

// NewSession opens a connection whose results go to the client.
func (db *DB) NewSession(login Login, client Client) (*Session, error) {
	s := db.newSession(client)
	s.onTerminate = login.OnTerminate
	if err := db.admit(s, login); err != nil {
		return nil, err
	}
	return s, nil
}

func (db *DB) newSession(client Client) *Session {
	s := &Session{db: db, client: client, prepared: map[string]*prepared{}, portals: map[string]*portal{}}
	s.parent, s.context.Budget, s.trees, s.kept = context.Background(), db.store.Budget(), s.NewAccount(), s.NewAccount()
	s.context.Session, s.context.Names = sessionState{s}, sessionState{s}
	s.renewContext()
	return s
}

// ID returns the number that stands for the session's process id.
func (s *Session) ID() uint32 { return s.id }

// NewAccount returns a share of the memory budget, for what the session's client
// holds on its behalf. The caller must Clear it.
func (s *Session) NewAccount() memory.Account { return memory.Account{Budget: s.db.store.Budget()} }

// Close rolls back the transaction, if any, and releases all that the session holds.
func (s *Session) Close() {
	if s.db.session(s.id) != s {
		return
	}
	defer s.db.dismiss(s)
	s.rollback()
	s.closePortals(func(*portal) bool { return true })
	s.releaseAdvisoryLocks()
	s.trees.Clear()
	s.kept.Clear()
	if s.usedTemporary {
		if err := s.db.dropLeftovers(s.database, s.temporaryName()); err != nil {
			slog.Error("cannot drop a connection's temporary tables", "error", err)
		}
	}
	s.terminated.CompareAndSwap(nil, sqlerr.New(sqlerr.ConnectionDoesNotExist, "the connection is closed"))
}

// Status says whether the session is in a transaction block.
func (s *Session) Status() Status {
	switch {
	case s.tx.failed:
		return InFailedTransaction
	case s.tx.block:
		return InTransaction
	}
	return Idle
}

// Run runs the statements of a simple query, up to the first that fails.
func (s *Session) Run(sql string) (err error) {
	if s.settings.SlowStatement >= 0 {
		defer s.logIfSlow(s.settings.SlowStatement, time.Now(), sql, &err)
	}
	defer s.trees.Clear()
	defer s.endCommand(&err)
	if err := s.startCommand(); err != nil {
		return err
	}
	delete(s.prepared, "")
	tag, err := s.runText(sql)
	if err != nil {
		return err
	}
	// The last statement is complete only once it is durable.
	if err := s.commitImplicit(); err != nil {
		return err
	}
	s.client.Complete(tag)
	return nil
}

// runText returns the last statement's tag, and gives the client the others.
func (s *Session) runText(sql string) (tag Tag, err error) {
	key := cacheKey{sql: sql}
	var sh *shape
	if _, seen := s.cache.get(key); !seen {
		sh = s.shapes.note(sql)
	}
	if sh != nil {
		if tag, ran, err := s.runShared(sh, sql); ran {
			return tag, err
		}
	}
	statements, err := s.parse(key, nil)
	for i := 0; i < len(statements) && err == nil; i++ {
		if i > 0 {
			s.client.Complete(tag)
		}
		tag, err = s.runWhole(statements[i], len(statements) > 1)
	}
	if sh != nil && err == nil && len(statements) == 1 {
		s.learnFrom(sh, sql, statements[0].binding)
	}
	return tag, err
}

func (s *Session) runWhole(st *statement, several bool) (Tag, error) {
	if err := s.enter(st); err != nil {
		return Tag{}, err
	}
	s.tx.several = several
	s.startTimer()
	if err := s.refresh(st); err != nil {
		return Tag{}, err
	}
	p, err := s.newPortal("", st)
	if err != nil {
		return Tag{}, err
	}
	defer s.closePortal(p)
	p.announces = true
	tag, _, err := s.execute(p, 0)
	return tag, err
}

// Sync commits the statements since the last Sync, unless they are in a block.
func (s *Session) Sync() (err error) {
	if s.settings.SlowStatement >= 0 && s.tx.piped && !s.tx.block {
		defer s.logIfSlow(s.settings.SlowStatement, time.Now(), "COMMIT", &err)
	}
	defer s.trees.Clear()
	defer s.endCommand(&err)
	if err := s.resume(); err != nil {
		return err
	}
	return s.commitImplicit()
}

// Fail fails the transaction for a reason of the caller's, which it returns.
func (s *Session) Fail(reason error) error {
	s.db.failures.Add(1)
	s.abort()
	return reason
}

// startCommand begins a method that runs SQL. endCommand must be deferred first.
func (s *Session) startCommand() error {
	s.context.StatementStart = time.Now()
	return s.resume()
}

// endCommand fails the transaction if the method failed or panicked.
func (s *Session) endCommand(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a statement panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause)
	}
	if errors.Is(*err, context.Canceled) || errors.Is(*err, context.DeadlineExceeded) {
		*err = sqlerr.From(cmp.Or(context.Cause(s.context.Ctx), *err))
	}
	s.stopTimer()
	if *err != nil {
		*err = s.Fail(*err)
	}
	s.showWaiting()
}

// enter opens a transaction for a statement, unless the one that is open has failed.
func (s *Session) enter(st *statement) error {
	if s.tx.failed && !st.survivesFailure() {
		return errFailedTransaction
	}
	s.begin()
	return nil
}

func (s *Session) notify(severity sqlerr.Severity, notice *sqlerr.Error) {
	if s.settings.Sends(severity) {
		s.client.Notify(severity, notice)
	}
}

func (s *Session) warn(code sqlerr.Code, format string, args ...any) {
	s.notify(sqlerr.Warning, sqlerr.New(code, format, args...))
}

// env returns what text forms depend on now.
func (s *Session) env() *types.Env { return &s.context.Env }
