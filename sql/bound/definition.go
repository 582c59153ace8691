package bound

import (
	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Definition is a statement that changes the catalog, as a list of steps.
type Definition struct {
	Command string
	// StandAlone names the statement if it cannot run inside a transaction block.
	StandAlone string
	// Catalog is the one that the steps' objects come from. If another transaction
	// changes one of them first, the statement must be bound again.
	Catalog *catalog.Catalog
	Params  []*types.Type
	Steps   []Step
}

// Tag implements Statement.
func (d *Definition) Tag() string { return d.Command }

// Step is a part of a Definition: one of the types below.
type Step interface{ step() }

// Notice tells the client something, such as what IF EXISTS skipped.
type Notice struct {
	Message *sqlerr.Error
	Warns   bool
}

// NewName is the name of an object to create, under a database or a schema.
type NewName struct {
	Parent      types.OID
	Name        string
	IfNotExists bool
}

// CreateDatabase makes a database with a public schema. Owner may be nil.
type CreateDatabase struct {
	NewName
	Owner *catalog.Role
}

// CreateSchema makes a schema. Owner may be nil.
type CreateSchema struct {
	NewName
	Owner *catalog.Role
}

// CreateTable makes a table with no columns, applies the actions, and stores
// the rows of Query unless that is nil.
type CreateTable struct {
	NewName
	OnCommit catalog.OnCommit
	Options  []catalog.Option
	Actions  []Action
	Query    *Query
}

// AlterTable applies actions to a table, in order. CREATE INDEX is one too.
type AlterTable struct {
	Table   *catalog.Table
	Lock    lock.Mode
	Actions []Action
}

// CreateView makes a view from one that has no header yet.
type CreateView struct {
	NewName
	View    *catalog.View
	Replace bool
}

// CreateSequence makes a sequence.
type CreateSequence struct {
	NewName
	Options SequenceOptions
}

// AlterSequence changes a sequence.
type AlterSequence struct {
	Sequence *catalog.Sequence
	Options  SequenceOptions
}

// SequenceOptions are the options that a statement names; the others are zero.
type SequenceOptions struct {
	Type                                       *types.Type
	Start, Increment, Min, Max, Cache, Restart SequenceNumber
	Cycle                                      *bool
	OwnedBy                                    *SequenceOwner
	// Name is the SEQUENCE NAME of an identity column.
	Name string
}

// SequenceNumber is a numeric option. NO MINVALUE and a bare RESTART are Named,
// but have no Value.
type SequenceNumber struct {
	Named bool
	Value *int64
}

// SequenceOwner is OWNED BY. Table is nil for NONE.
type SequenceOwner struct {
	Table  *catalog.Table
	Column catalog.ColumnNumber
}

// CreateEnum makes an enumerated type.
type CreateEnum struct {
	NewName
	Labels []string
}

// AddLabel adds a value to an enum: last, or next to Neighbor if that is set.
type AddLabel struct {
	Enum               *catalog.Enum
	Label              string
	Neighbor           *string
	After, IfNotExists bool
}

// RenameLabel renames a value of an enum.
type RenameLabel struct {
	Enum     *catalog.Enum
	From, To string
}

// SetOptions changes the WITH clause of a table, a view or an index.
type SetOptions struct {
	Object catalog.Object
	Set    []catalog.Option
	Reset  []string
}

// Drop removes objects, and with Cascade all that depends on them.
type Drop struct {
	Objects []catalog.Object
	Cascade bool
}

// Truncate empties tables, and with Cascade those that refer to them.
type Truncate struct {
	Tables                   []*catalog.Table
	Cascade, RestartIdentity bool
}

// Reindex builds indexes again.
type Reindex struct{ Indexes []*catalog.Index }

// Vacuum flushes and merges the tables' search indexes.
type Vacuum struct{ Tables []*catalog.Table }

// Analyze brings the tables' samples up to date, which the next plan would otherwise do.
type Analyze struct{ Tables []*catalog.Table }

// Target is an object, or with a name set one of its columns or constraints.
type Target struct {
	Object             catalog.Object
	Column, Constraint string
}

// Rename gives its target a new name.
type Rename struct {
	Target
	Name string
}

// Comment sets its target's comment, or removes it if Text is empty.
type Comment struct {
	Target
	Text string
}

// SetSchema moves an object, with a table's indexes and sequences.
type SetSchema struct {
	Object catalog.Object
	Schema *catalog.Schema
}

// SetOwner gives an object to a role.
type SetOwner struct {
	Object catalog.Object
	Owner  *catalog.Role
}

func (*Notice) step()         {}
func (*CreateDatabase) step() {}
func (*CreateSchema) step()   {}
func (*CreateTable) step()    {}
func (*AlterTable) step()     {}
func (*CreateView) step()     {}
func (*CreateSequence) step() {}
func (*AlterSequence) step()  {}
func (*CreateEnum) step()     {}
func (*AddLabel) step()       {}
func (*RenameLabel) step()    {}
func (*SetOptions) step()     {}
func (*Drop) step()           {}
func (*Truncate) step()       {}
func (*Reindex) step()        {}
func (*Vacuum) step()         {}
func (*Analyze) step()        {}
func (*Rename) step()         {}
func (*Comment) step()        {}
func (*SetSchema) step()      {}
func (*SetOwner) step()       {}
