package syscat

import (
	"time"

	"dowse/internal/progress"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// Session is what the system relations need to know of the connection that reads
// them, and of the store. A function.Context's Session must be one.
type Session interface {
	function.Session
	Scope() Scope
	// ViewDefinition returns a query that means what the view does, under the current search path.
	ViewDefinition(view *catalog.View) (string, error)
	// PolicyCondition does the same for a policy, as an expression if it has no subquery.
	PolicyCondition(table *catalog.Table, c *catalog.Condition) (*expr.Expr, string, error)
	FindFunction(signature string) (*function.Func, error)
	// InitialSetting returns the value that RESET gives a setting.
	InitialSetting(name string) (string, bool)
	Connections() []Connection
	PreparedStatements() []PreparedStatement
	Cursors() []Cursor

	RowCount(table *catalog.Table) int64
	// Size returns about how many bytes a table's rows or an index take on disk.
	Size(storage catalog.StorageID) (int64, error)
	SequenceState(sequence *catalog.Sequence) (value int64, called bool, err error)
	Segments(index *catalog.Index) ([]Segment, error)
}

// Scope is what a connection's names mean.
type Scope struct {
	Catalog  *catalog.Catalog
	Database *catalog.Database
	// SearchPath includes TempSchema, which is 0 if there is none.
	SearchPath []types.OID
	TempSchema types.OID
}

// Connection is a row of pg_stat_activity.
type Connection struct {
	ID                               uint32
	Database                         *catalog.Database
	User                             *catalog.Role
	Application, State, Query        string
	Started, Transaction, QueryStart time.Time
	// Build is how far it is with an index, if that is the Subject.
	Build progress.Step
}

// PreparedStatement is a row of pg_prepared_statements.
type PreparedStatement struct {
	Name, Text string
	Params     []types.OID
	FromSQL    bool
}

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, Text string
	Hold       bool
}

// Segment is a part of a search index: an immutable segment, or a write buffer.
type Segment struct {
	IsBuffer           bool
	Entries, Live      int
	Bytes, MemoryBytes int64
}
