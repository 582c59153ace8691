package bound

import (
	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

// Isolation is an isolation level, as SHOW transaction_isolation spells it.
type Isolation string

// The isolation levels.
const (
	ReadUncommitted Isolation = "read uncommitted"
	ReadCommitted   Isolation = "read committed"
	RepeatableRead  Isolation = "repeatable read"
	Serializable    Isolation = "serializable"
)

// TransactionModes are the modes that a statement names; others are empty or nil.
type TransactionModes struct {
	Isolation            Isolation
	ReadOnly, Deferrable *bool
}

// Begin is BEGIN or START TRANSACTION, which is its Command.
type Begin struct {
	Command string
	Modes   TransactionModes
}

// Commit is COMMIT or END. Chain starts another transaction like it.
type Commit struct{ Chain bool }

// Rollback is ROLLBACK or ABORT. Chain starts another transaction like it.
type Rollback struct{ Chain bool }

// Savepoint is SAVEPOINT.
type Savepoint struct{ Name string }

// Release is RELEASE SAVEPOINT.
type Release struct{ Name string }

// RollbackTo is ROLLBACK TO SAVEPOINT.
type RollbackTo struct{ Name string }

// SetTransaction is SET TRANSACTION or, with Session, SET SESSION
// CHARACTERISTICS AS TRANSACTION.
type SetTransaction struct {
	Modes   TransactionModes
	Session bool
}

// SetConstraints is SET CONSTRAINTS. With no Constraints it means them all.
type SetConstraints struct {
	Constraints []types.OID
	Deferred    bool
}

// Tag implements Statement.
func (*SetConstraints) Tag() string { return "SET CONSTRAINTS" }

// StoreDefault is ALTER DATABASE ... SET or ALTER ROLE ... SET. With both a Database
// and a Role, it is for that role in that database.
type StoreDefault struct {
	*Set
	Database *catalog.Database
	Role     *catalog.Role
}

// Tag implements Statement.
func (s *StoreDefault) Tag() string {
	if s.Role == nil {
		return "ALTER DATABASE"
	}
	return "ALTER ROLE"
}

// Set is SET or RESET, which is its Command.
type Set struct {
	Command string
	// Name is in lower case. It is empty for RESET ALL.
	Name string
	// Value is the text of the value, as set_config takes it: a list is joined
	// by commas, and the names in a search path are quoted as needed.
	Value string
	// Default is set, in place of Value, by RESET and SET ... TO DEFAULT.
	Default bool
	Local   bool
}

// Show is SHOW. Name is in lower case, and empty for SHOW ALL.
type Show struct{ Name string }

// Prepare is PREPARE. To bind it again after the catalog changes, bind the
// parsed statement's Prepared with Query.Params.
type Prepare struct {
	Name  string
	Query *Query
}

// Execute is EXECUTE.
type Execute struct {
	Name string
	// Args returns one row: the prepared statement's parameters, of their types.
	Args *Query
	// Explain is set by EXPLAIN EXECUTE. It has the options, but no Query.
	Explain *Explain
}

// Deallocate is DEALLOCATE. Name is empty for ALL.
type Deallocate struct{ Name string }

// DeclareCursor is DECLARE. Cursors only move forward, so SCROLL is refused.
type DeclareCursor struct {
	Name         string
	Query        *Query
	Binary, Hold bool
}

// Direction says how a Fetch's Count is meant.
type Direction uint8

// The directions.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// Fetch is FETCH or MOVE. Count is math.MaxInt64 for ALL, and may be negative.
type Fetch struct {
	Cursor    string
	Direction Direction
	Count     int64
	Move      bool
}

// CloseCursor is CLOSE. Name is empty for ALL.
type CloseCursor struct{ Name string }

// Discard is DISCARD. Target is ALL, PLANS, SEQUENCES or TEMP.
type Discard struct{ Target string }

// Unlisten is UNLISTEN. There is no LISTEN, so it has nothing to undo.
type Unlisten struct{}

// LockTables is LOCK TABLE. A view stands for the tables that it reads.
type LockTables struct {
	Tables []*catalog.Table
	Mode   lock.Mode
	NoWait bool
}

// The Tag methods implement Statement.

func (s *Begin) Tag() string        { return s.Command }
func (*Commit) Tag() string         { return "COMMIT" }
func (*Rollback) Tag() string       { return "ROLLBACK" }
func (*Savepoint) Tag() string      { return "SAVEPOINT" }
func (*Release) Tag() string        { return "RELEASE" }
func (*RollbackTo) Tag() string     { return "ROLLBACK" }
func (*SetTransaction) Tag() string { return "SET" }
func (s *Set) Tag() string          { return s.Command }
func (*Show) Tag() string           { return "SHOW" }
func (*Prepare) Tag() string        { return "PREPARE" }
func (*Execute) Tag() string        { return "EXECUTE" }
func (*DeclareCursor) Tag() string  { return "DECLARE CURSOR" }
func (s *Discard) Tag() string      { return "DISCARD " + s.Target }
func (*Unlisten) Tag() string       { return "UNLISTEN" }
func (*LockTables) Tag() string     { return "LOCK TABLE" }

func (s *Deallocate) Tag() string {
	if s.Name == "" {
		return "DEALLOCATE ALL"
	}
	return "DEALLOCATE"
}

func (s *Fetch) Tag() string {
	if s.Move {
		return "MOVE"
	}
	return "FETCH"
}

func (s *CloseCursor) Tag() string {
	if s.Name == "" {
		return "CLOSE CURSOR ALL"
	}
	return "CLOSE CURSOR"
}
