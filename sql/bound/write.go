package bound

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/expr"
)

// Assignment gives a column its value, already of the column's type and
// modifier. Generated columns are never assigned; the executor computes them.
type Assignment struct {
	Column catalog.ColumnNumber
	Expr   *expr.Expr
	// Default says that the statement gave no value.
	Default bool
}

// Insert adds a row to Table for each row of Input, and returns the rows
// written as the columns Written. RETURNING is a Project above it.
type Insert struct {
	Table *catalog.Table
	Input Node
	// Values reads Input, and has every column that is not generated or dropped.
	Values     []Assignment
	OnConflict *OnConflict
	Written    []ScanColumn
	// Check is nil unless row-level security applies, here and below.
	Check *RowCheck
}

// OnConflict is INSERT's ON CONFLICT clause.
type OnConflict struct {
	// Arbiters are the unique indexes whose conflicts it handles.
	Arbiters []*catalog.Index
	// Updates is false for DO NOTHING.
	Updates bool
	// Set and Where, which may be nil, read the stored row as Existing and the
	// proposed one as Excluded.
	Set                []Assignment
	Where              *expr.Expr
	Existing, Excluded []ScanColumn
	// Reach is asked of the stored row, and Check of the updated one.
	Reach, Check *RowCheck
}

// Update changes the rows of Table whose ids are in Input's column Row, each
// once. Input is a Lock. It returns Input's columns, then the new row as Written.
type Update struct {
	Table   *catalog.Table
	Input   Node
	Row     expr.ColumnID
	Set     []Assignment // reads Input
	Written []ScanColumn
	Check   *RowCheck
}

// Delete removes the rows of Table whose ids are in Input's column Row, each
// once. Input is a Lock. It returns Input's columns.
type Delete struct {
	Table *catalog.Table
	Input Node
	Row   expr.ColumnID
}

// LockStrength is a row lock's mode, weakest first.
type LockStrength uint8

// The row locks.
const (
	ForKeyShare LockStrength = iota
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

// WaitPolicy says what to do about a row that another transaction has locked.
type WaitPolicy uint8

// The policies.
const (
	Wait WaitPolicy = iota
	NoWait
	SkipLocked
)

// LockTarget is a table whose rows are locked.
type LockTarget struct {
	Table *catalog.Table
	// Row is the row id of the table's Scan; a NULL there is not locked.
	Row expr.ColumnID
	// Reads are that Scan's columns.
	Reads    []ScanColumn
	Strength LockStrength
	Policy   WaitPolicy
}

// Lock locks the rows behind each row of Input. Under READ COMMITTED, a row that
// changed meanwhile is read again into Reads, and is kept only if Recheck holds.
//
// Input is the FROM and WHERE, sorted if need be; the select list and LIMIT
// stand above the Lock, so that they see the newest values.
type Lock struct {
	Input   Node
	Targets []LockTarget
	// Recheck is the WHERE with the inner joins' conditions. It may be nil.
	Recheck *expr.Expr
	// Partners are the outer joins, innermost first. They are judged before Recheck.
	Partners []Partner
	// Refresh recomputes, before those, the columns of Input that a search made from the row.
	Refresh []Computed
}

// Partner is the nullable side of an outer join. Its columns become NULL in a row
// that no longer meets On after it was read again.
type Partner struct {
	On      *expr.Expr
	Columns []expr.Output
}

// The Columns methods implement Node.

func (n *Insert) Columns() []expr.Output { return outputs(n.Written) }
func (n *Update) Columns() []expr.Output { return slices.Concat(n.Input.Columns(), outputs(n.Written)) }
func (n *Delete) Columns() []expr.Output { return n.Input.Columns() }
func (n *Lock) Columns() []expr.Output   { return n.Input.Columns() }
