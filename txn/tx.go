package txn

import (
	"cmp"
	"context"

	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/storage"
)

// Isolation says which commits a transaction's statements see.
type Isolation uint8

// The isolation levels.
const (
	ReadCommitted  Isolation = iota // those before each statement
	RepeatableRead                  // those before the first statement
)

// Tx is a transaction, for one goroutine at a time. End it with Commit or
// Rollback. After a failed write, roll back all of it or to a savepoint.
type Tx struct {
	// ReadOnly refuses writes to all but temporary tables.
	ReadOnly bool

	db        *DB
	isolation Isolation
	pinned    *version // under RepeatableRead, from the first view on
	backup    *backup
	started   bool // a view has been taken
	ended     bool

	writes   *writeSet      // nil until the first write
	reserved int64          // of the budget, for writes
	spill    *storage.Spill // nil until writes go to files
	owner    lock.Owner
	claimed  []*heap // where its unique keys are claimed

	schema  derivedCatalog
	heaps   map[catalog.StorageID]*heap // of tables that are not committed
	samples map[catalog.StorageID]*sample

	drafts  map[catalog.StorageID]*indexDraft // of search indexes
	indexed preparedIndexes
}

// Begin starts a transaction.
func (db *DB) Begin(isolation Isolation) *Tx { return &Tx{db: db, isolation: isolation} }

// DB returns the transaction's database.
func (tx *Tx) DB() *DB { return tx.db }

// Isolation returns the transaction's level.
func (tx *Tx) Isolation() Isolation { return tx.isolation }

// SetIsolation changes the level, which is too late once a view has been taken.
func (tx *Tx) SetIsolation(isolation Isolation) error {
	if tx.started && isolation != tx.isolation {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	tx.isolation = isolation
	return nil
}

// View returns a statement's view.
func (tx *Tx) View() *View {
	tx.started = true
	if tx.isolation == ReadCommitted {
		return tx.Latest()
	}
	if tx.pinned == nil {
		tx.pinned = tx.db.acquire()
	}
	return tx.viewOf(tx.pinned.retain())
}

// Latest returns a view of every commit and own write so far, whatever the
// isolation level: the state that constraints and DDL must hold in.
func (tx *Tx) Latest() *View { return tx.viewOf(tx.db.acquire()) }

func (tx *Tx) viewOf(v *version) *View {
	return &View{db: tx.db, tx: tx, version: v, writes: tx.writes, catalog: tx.catalogOver(v.catalog)}
}

// Savepoint is a moment that a transaction can go back to. Taking one costs
// nothing, and it needs no release.
type Savepoint struct {
	writes *writeSet
	locks  int
}

// Savepoint returns the present moment.
func (tx *Tx) Savepoint() Savepoint { return Savepoint{tx.writes, tx.owner.Mark()} }

// RollbackTo undoes the writes, catalog changes and locks since a savepoint.
// Later savepoints become invalid.
func (tx *Tx) RollbackTo(s Savepoint) {
	if s == tx.Savepoint() {
		return
	}
	if s.writes == nil || len(s.writes.changes) < tx.schema.applied {
		tx.schema = derivedCatalog{}
	}
	tx.writes = s.writes
	tx.publishClaims()
	tx.db.locks.Release(&tx.owner, s.locks)
}

// Commit makes the writes durable, then visible. If it fails, they are undone.
func (tx *Tx) Commit() error { return tx.CommitContext(context.Background()) }

// CommitContext is Commit, but fails if ctx ends while the rows are being
// indexed for search. After that it cannot be stopped.
func (tx *Tx) CommitContext(ctx context.Context) error {
	if tx.ended {
		return sqlerr.New(sqlerr.NoActiveSQLTransaction, "the transaction has already ended")
	}
	defer tx.end()
	if tx.writes == nil {
		return nil
	}
	large, err := tx.seal()
	if err != nil {
		return err
	}
	for !tx.indexed.done {
		if err := tx.prepareSearch(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		err := tx.db.submit(func(c *commit) error { return c.add(tx) }, large || len(tx.writes.changes) > 0)
		if err != nil {
			return err
		}
		tx.indexed.done = !tx.indexed.stale
	}
	return nil
}

// Rollback undoes the transaction. It does nothing to one that has ended.
func (tx *Tx) Rollback() { tx.end() }

func (tx *Tx) end() {
	if tx.ended {
		return
	}
	tx.ended = true
	tx.endDrafts()
	tx.RollbackTo(Savepoint{})
	if tx.spill != nil {
		tx.spill.Close()
	}
	if tx.reserved > 0 {
		tx.db.budget.Release(tx.reserved)
	}
	if tx.backup != nil {
		tx.backup.version.release()
	}
	if tx.pinned != nil {
		tx.pinned.release()
	}
}
