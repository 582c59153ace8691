package catalog

import (
	"dowse/sql/expr"
	"dowse/sql/types"
)

// Object is anything in the catalog. One that a Catalog holds is immutable:
// to alter it, Put a changed copy.
type Object interface {
	Head() *Header
}

// Header is what all objects have.
type Header struct {
	OID types.OID
	// Parent is a schema's database, and the schema of what is in one. It is 0
	// for databases and roles.
	Parent  types.OID
	Name    string
	Owner   types.OID
	Comment string
	// ACL is nil until the object's privileges are changed: see ACLOf.
	ACL ACL `json:",omitzero"`
}

// Head returns h itself.
func (h *Header) Head() *Header { return h }

// Database holds schemas.
type Database struct {
	Header
	// Settings are what its connections start with, by lower-case name.
	Settings map[string]string `json:",omitempty"`
	// RoleSettings override those and a role's own, for that role's connections.
	RoleSettings map[types.OID]map[string]string `json:",omitempty"`
	DefaultACLs  []DefaultACL                    `json:",omitempty"`
	// RoutineACLs has the functions whose privileges were changed, by signature.
	RoutineACLs map[string]ACL `json:",omitempty"`
}

// Schema holds tables, views, indexes, sequences and types.
type Schema struct {
	Header
	// Temporary schemas belong to one connection and do not outlive it.
	Temporary   bool
	DefaultACLs []DefaultACL `json:",omitempty"`
}

// StorageID names the keys of a table's rows or an index's entries. It is
// never reused. TRUNCATE, REINDEX and a rewrite give an object a new one.
type StorageID uint64

// Table is a stored table.
type Table struct {
	Header
	Storage StorageID
	// Columns keeps the dropped ones too, so Columns[i].Number is always i+1.
	Columns     []Column
	Checks      []Check
	ForeignKeys []ForeignKey
	// Options are Postgres's tuning parameters, such as fillfactor. They are kept
	// to be shown and dumped, and tune nothing here.
	Options  []Option
	OnCommit OnCommit
	// RowSecurity puts Policies in force, and ForceRowSecurity for the owner too.
	RowSecurity, ForceRowSecurity bool     `json:",omitempty"`
	Policies                      []Policy `json:",omitempty"` // in order of name

	origin *Table // see Continues
}

// OnCommit says what each commit does to a temporary table.
type OnCommit uint8

// The choices of ON COMMIT.
const (
	PreserveRows OnCommit = iota
	DeleteRows
	DropTable
)

// ColumnNumber is a column's place in its table, from 1. It never changes.
type ColumnNumber int32

// Identity says whether a column is GENERATED ... AS IDENTITY.
type Identity uint8

// The kinds of identity column.
const (
	NoIdentity Identity = iota
	IdentityByDefault
	IdentityAlways
)

// Column is a column of a table or a view.
type Column struct {
	Number   ColumnNumber
	Name     string
	Type     *types.Type
	Modifier int32
	NotNull  bool
	// A dropped column keeps a built-in type of its old layout, and nothing else.
	Dropped bool
	Comment string
	// ACL adds to the relation's.
	ACL ACL `json:",omitempty"`

	// Default and Generated already have the column's type and modifier. An
	// identity column's Default draws from its sequence.
	Default   *expr.Expr
	Generated *expr.Expr
	Identity  Identity
	// Embedding is set for a self-embedding column, which has no Default.
	Embedding *Embedding `json:",omitempty"`
	// Missing is the value in rows that were stored before the column was added.
	Missing types.Value
}

// Check is a CHECK constraint.
type Check struct {
	OID       types.OID
	Name      string
	Condition *expr.Expr
	NotValid  bool
	Comment   string
}

// Action is what a foreign key does when its referenced row changes.
type Action byte

// The actions, by Postgres's letters.
const (
	NoAction   Action = 'a'
	Restrict   Action = 'r'
	Cascade    Action = 'c'
	SetNull    Action = 'n'
	SetDefault Action = 'd'
)

// ForeignKey is a constraint of the referencing table.
type ForeignKey struct {
	OID     types.OID
	Name    string
	Columns []ColumnNumber

	Table             types.OID // the referenced table,
	Index             types.OID // its unique index,
	ReferencedColumns []ColumnNumber

	OnDelete, OnUpdate   Action
	MatchFull            bool
	Deferrable, Deferred bool
	NotValid             bool
	Comment              string
}

// Method is an index's kind.
type Method string

// The index methods.
const (
	BTree Method = "btree"
	BM25  Method = "bm25"
	HNSW  Method = "hnsw"
	GIN   Method = "gin"
)

// Constraint says which constraint an index stands for, under the same name.
type Constraint uint8

// The constraints that an index can stand for.
const (
	NoConstraint Constraint = iota
	PrimaryKey
	UniqueConstraint
)

// Index is an index on a table.
type Index struct {
	Header
	Table   types.OID
	Storage StorageID
	Method  Method
	Keys    []IndexKey
	// Included are the columns of INCLUDE. Entries do not hold them: scans read rows.
	Included []ColumnNumber
	// Predicate is set for a partial index.
	Predicate *expr.Expr
	// Options is the WITH clause, as written.
	Options []Option

	Unique            bool
	NullsNotDistinct  bool
	Constraint        Constraint
	ConstraintComment string
}

// IndexKey is one indexed column or expression.
type IndexKey struct {
	Expr                   *expr.Expr
	OpClass                string // empty for the default
	Descending, NullsFirst bool
}

// Option is one setting of a WITH clause.
type Option struct{ Name, Value string }

// View is a stored query.
type View struct {
	Header
	Columns []Column
	SQL     string
	// Sources pins what the names in SQL meant when the view was created, so
	// that renames, new columns and the search path do not change it.
	Sources []ViewSource
	// Literals does the same for the strings in SQL that name something.
	Literals []ViewLiteral
	Options  []Option `json:",omitempty"`
}

// ViewLiteral is the value that a string has in a view, as a regclass or an enum.
type ViewLiteral struct {
	Type  types.OID
	Text  string
	Value types.Value
}

// ViewSource is a relation or a type that a view names.
type ViewSource struct {
	Schema, Name string // as written; Schema may be empty
	OID          types.OID
	Columns      []string       // its columns' names then, by number; empty if dropped
	Used         []ColumnNumber // those that the view reads
}

// Sequence is a sequence's definition. Its current value is not transactional,
// so the store keeps it apart.
type Sequence struct {
	Header
	Storage                           StorageID
	Type                              *types.Type
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool
	// OwnerTable and OwnerColumn name the column that it is dropped with.
	OwnerTable  types.OID
	OwnerColumn ColumnNumber
}

// Enum is an enumerated type.
type Enum struct {
	Header
	ArrayOID types.OID
	Labels   []types.EnumLabel
	// Type follows from the rest: see Typed.
	Type *types.Type `json:"-"`
}

// Typed returns the enum with its Type made from its name and labels.
func (e Enum) Typed() *Enum {
	e.Type = types.NewEnum(e.OID, e.ArrayOID, e.Name, e.Labels)
	return &e
}
