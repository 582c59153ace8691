package bound

import (
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// Action is one change to a table that is being created or altered: one of the
// types below. It names columns, since an earlier action may add them.
type Action interface{ action() }

// Late binds a part of an action when its turn comes, against the catalog and
// the table as the actions before it left them.
type Late[T any] func(c *catalog.Catalog, table *catalog.Table) (T, error)

// AddColumn appends a column, of which only the name, type, modifier, comment and
// NotNull are set. In a table that has rows, a FillColumns must follow.
type AddColumn struct{ Column catalog.Column }

// FillColumns gives the stored rows the default or generated values of all the
// columns that the statement adds.
type FillColumns struct{ Columns []string }

// DropColumn removes a column, with the indexes and constraints on it.
type DropColumn struct {
	Column            string
	IfExists, Cascade bool
}

// SetDefault sets a column's default, or removes it if Value is nil.
type SetDefault struct {
	Column string
	Value  Late[*expr.Expr]
}

// SetGenerated makes a new column a generated one.
type SetGenerated struct {
	Column string
	Value  Late[*expr.Expr]
}

// DropGenerated makes a generated column an ordinary one, which keeps its values.
type DropGenerated struct {
	Column   string
	IfExists bool
}

// SetEmbedding makes a column self-embedding or, with Reset, an ordinary one. An
// empty Model or From stays as it is.
type SetEmbedding struct {
	Column, Model, From string
	Reset               bool
}

// SetNotNull sets or drops NOT NULL.
type SetNotNull struct {
	Column  string
	NotNull bool
}

// AddSequence gives a column a sequence of its own as its default: as an
// identity or, with NoIdentity, as serial does.
type AddSequence struct {
	Column   string
	Identity catalog.Identity
	Options  SequenceOptions
}

// SetIdentity changes an identity column's sequence, and its kind unless that is
// NoIdentity.
type SetIdentity struct {
	Column   string
	Identity catalog.Identity
	Options  SequenceOptions
}

// DropIdentity makes an identity column an ordinary one.
type DropIdentity struct {
	Column   string
	IfExists bool
}

// SetTypes changes columns' types, all in one pass over the rows.
type SetTypes struct {
	Changes []TypeChange
	// Rebind binds one of the table's stored expressions again, for the new types.
	Rebind func(stored *expr.Expr, isCondition bool) Late[*expr.Expr]
	// RecastValue casts a column's default or generation expression to its new type.
	RecastValue func(column string) Late[*expr.Expr]
}

// TypeChange is a column's new type. Using computes its value from the old row.
type TypeChange struct {
	Column   string
	Type     *types.Type
	Modifier int32
	Using    Late[*expr.Expr]
}

// AddCheck adds a CHECK constraint. Here and below, an empty name is generated.
type AddCheck struct {
	Name, Comment string
	Condition     Late[*expr.Expr]
	NotValid      bool
}

// AddIndex adds an index, which may stand for a constraint.
type AddIndex struct {
	Name        string
	IfNotExists bool
	// Words name its columns in a generated name.
	Words []string
	// Index has no identity, table or storage yet.
	Index Late[*catalog.Index]
}

// AdoptIndex makes a unique index stand for a constraint, under Name if that is set.
type AdoptIndex struct {
	Index, Name string
	Constraint  catalog.Constraint
}

// AddForeignKey adds a foreign key, whose OID and Index are not set yet. With no
// ReferencedColumns it refers to the primary key.
type AddForeignKey struct{ Key Late[catalog.ForeignKey] }

// ValidateConstraint checks the stored rows against a NOT VALID constraint.
type ValidateConstraint struct{ Name string }

// DropConstraint removes a constraint.
type DropConstraint struct {
	Name              string
	IfExists, Cascade bool
}

func (*AddColumn) action()          {}
func (*FillColumns) action()        {}
func (*DropColumn) action()         {}
func (*SetDefault) action()         {}
func (*SetGenerated) action()       {}
func (*DropGenerated) action()      {}
func (*SetEmbedding) action()       {}
func (*SetNotNull) action()         {}
func (*AddSequence) action()        {}
func (*SetIdentity) action()        {}
func (*DropIdentity) action()       {}
func (*SetTypes) action()           {}
func (*AddCheck) action()           {}
func (*AddIndex) action()           {}
func (*AdoptIndex) action()         {}
func (*AddForeignKey) action()      {}
func (*ValidateConstraint) action() {}
func (*DropConstraint) action()     {}
