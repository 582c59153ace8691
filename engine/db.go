// Package engine is the database as its users see it: connections that run SQL.
// It ties the parser, binder, planner, executor and store together, and keeps
// what belongs to a connection: its transaction, settings, prepared statements
// and cursors.
//
// A Go program embeds the database with Open and Connect. A server drives a
// Session, whose methods are the commands of the Postgres protocol.
//
// Start with Session in session.go, then statement.go and portal.go.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"dowse/embedding"
	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/storage"
	"dowse/txn"
)

// The role and the database that a new data folder starts with.
const (
	Superuser       = catalog.Founder
	DefaultDatabase = "dowse"
)

// Options says where a database is and what it may use. The zero value is an
// empty database in memory.
type Options struct {
	// Dir is the data folder, which is created if need be.
	Dir string
	// FS replaces the file system, for tests that inject faults.
	FS storage.FS
	// FlushRows, if set, is the size at which search indexes make segments, for
	// tests that want many.
	FlushRows int
	// Memory is the budget in bytes for caches, indexes and statements. The
	// default is half of what the machine or the container has.
	Memory int64
	// MaxSessions limits the open connections. The default is 1000.
	MaxSessions int
	// Settings are the defaults of what SET changes.
	Settings map[string]string
	// Models are those that embed can call, by their names in SQL.
	Models map[string]embedding.Config
}

// minMemory is the least budget that leaves room for a statement.
const minMemory = 64 << 20

// DB is an open database. It is safe for concurrent use.
type DB struct {
	store       *txn.DB
	maxSessions int
	settings    map[string]string
	models      embedding.Models

	statements, failures atomic.Int64

	mu       sync.Mutex // guards the fields below
	sessions map[uint32]*Session
	lastID   uint32
	closed   bool
}

// Open opens a database, with every commit that was acknowledged before it was
// last closed or killed.
func Open(o Options) (*DB, error) {
	if o.Memory == 0 {
		o.Memory = defaultMemory()
	}
	if o.Memory < minMemory {
		return nil, fmt.Errorf("the memory budget must be at least %d MB", minMemory>>20)
	}
	if o.MaxSessions < 0 {
		return nil, errors.New("the limit of connections must be positive")
	}
	db := &DB{maxSessions: cmp.Or(o.MaxSessions, 1000), settings: o.Settings, sessions: map[uint32]*Session{}}
	_, err := settings.New(nil, o.Settings)
	if err != nil {
		return nil, err
	}
	if db.models, err = embedding.Open(o.Models); err != nil {
		return nil, err
	}
	if db.store, err = txn.Open(txn.Options{Dir: o.Dir, FS: o.FS, FlushRows: o.FlushRows, Budget: memory.NewBudget(o.Memory)}); err != nil {
		return nil, err
	}
	if err := db.bootstrap(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func defaultMemory() int64 {
	total, _ := memlimit.FromSystem()
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return max(int64(total/2), minMemory)
}

// bootstrap gives a new data folder its role, database and schema.
func (db *DB) bootstrap() error {
	tx := db.store.Begin(txn.ReadCommitted)
	if tx.Catalog().FounderOID() != 0 {
		tx.Rollback()
		return nil
	}
	role := &catalog.Role{Header: catalog.Header{OID: tx.NewOID(), Name: Superuser}, Superuser: true, CreateDB: true, CreateRole: true, BypassRLS: true}
	database := &catalog.Database{Header: catalog.Header{OID: tx.NewOID(), Name: DefaultDatabase, Owner: role.OID}}
	tx.Put(role)
	tx.Put(database)
	tx.Put(catalog.NewPublicSchema(tx.NewOID(), database.OID))
	return tx.Commit()
}

// Close closes the database. It fails, and does nothing, while connections are open.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if len(db.sessions) > 0 {
		return sqlerr.New(sqlerr.ObjectInUse, "the database has %d open connections", len(db.sessions))
	}
	if db.closed {
		return nil
	}
	db.closed = true
	db.models.Close()
	return db.store.Close()
}

// MaxSessions returns the most connections that may be open at once.
func (db *DB) MaxSessions() int { return db.maxSessions }

// catalog returns the committed objects.
func (db *DB) catalog() *catalog.Catalog {
	view := db.store.Snapshot()
	defer view.Release()
	return view.Catalog()
}

// admit gives a session its id and its place among the connections.
func (db *DB) admit(s *Session, login Login) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return sqlerr.New(sqlerr.AdminShutdown, "the database is closed")
	}
	if len(db.sessions) >= db.maxSessions {
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already").
			WithHint("Raise --max-connections, which is %d.", db.maxSessions)
	}
	if err := s.identify(db.catalog(), login); err != nil {
		return err
	}
	if err := db.checkConnectionLimit(s.user); err != nil {
		return err
	}
	// Ids are positive 32-bit integers, as process ids are.
	for s.id == 0 || db.sessions[s.id] != nil {
		db.lastID++
		s.id = db.lastID &^ (1 << 31)
	}
	s.activity.started = time.Now()
	s.showWaiting()
	db.sessions[s.id] = s
	return nil
}

func (db *DB) dismiss(s *Session) {
	db.mu.Lock()
	defer db.mu.Unlock()
	delete(db.sessions, s.id)
}

// session returns the open session with the id, or nil.
func (db *DB) session(id uint32) *Session {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.sessions[id]
}

// Stats is what a database has done since it was opened, and what it holds now.
type Stats struct {
	Sessions, Statements, Errors int64
	MemoryUsed, MemoryLimit      int64
}

// Stats returns the current figures.
func (db *DB) Stats() Stats {
	db.mu.Lock()
	defer db.mu.Unlock()
	budget := db.store.Budget()
	return Stats{int64(len(db.sessions)), db.statements.Load(), db.failures.Load(), budget.Used(), budget.Limit()}
}

// Ping checks that the database takes a connection and runs a statement.
func (db *DB) Ping(ctx context.Context) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Exec(ctx, "SELECT 1")
	return err
}

// Check verifies the stored data, and returns one error for each damaged table.
func (db *DB) Check(ctx context.Context) []error { return db.store.Check(ctx) }

// RebuiltIndexes names the search indexes that Open found damaged or out of date,
// and made again from their rows.
func (db *DB) RebuiltIndexes() []string { return db.store.RebuiltIndexes() }
