package bound

import (
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Barrier returns Input's rows. It stands above conditions that hide rows: those
// of row-level security, or of a security_barrier view. No expression that could
// fail or have an effect is moved below it, since that would reveal a hidden row.
type Barrier struct {
	Input Node
	// Table is set if Input only filters that table, and Row is then the row id of its Scan.
	Table *catalog.Table
	Row   expr.ColumnID
}

// Columns implements Node.
func (n *Barrier) Columns() []expr.Output { return n.Input.Columns() }

// Map implements Node.
func (n *Barrier) Map(m Mapper) Node { return n.Over(m.Input(n.Input)) }

// Over returns the barrier over another input.
func (n *Barrier) Over(input Node) *Barrier { return &Barrier{input, n.Table, n.Row} }

// RowCheck is what row-level security asks of each row that a statement writes.
type RowCheck struct {
	// Row are the columns that the rules read.
	Row   []ScanColumn
	Rules []RowRule
}

// RowRule fails the statement with Violation unless Condition is true.
type RowRule struct {
	Condition *expr.Expr
	Violation *sqlerr.Error
}

// rowCheck maps the conditions of a check, which may be nil.
func (m Mapper) rowCheck(c *RowCheck) *RowCheck {
	if c == nil {
		return nil
	}
	return &RowCheck{c.Row, mapEach(m, c.Rules, func(r *RowRule) { r.Condition = m.Expr(r.Condition) })}
}

// CreateRole makes a role, from one with no OID.
type CreateRole struct{ Role *catalog.Role }

// AlterRole changes a role's attributes. Change is given a copy of it.
type AlterRole struct {
	Role   *catalog.Role
	Change func(*catalog.Role)
}

// DropRoles removes roles that own nothing and are granted nothing.
type DropRoles struct{ Roles []*catalog.Role }

// GrantRoles makes each of Members a member of each of Roles, or with Revoke ends
// that. They are named because an earlier step may create one.
type GrantRoles struct {
	Roles, Members []string
	// Those of the options that are nil stay as they are. A Revoke that names one
	// takes only that away.
	Admin, Inherit, Set *bool
	// Grantor is GRANTED BY, or nil.
	Grantor         *catalog.Role
	Revoke, Cascade bool
}

// PrivilegeChange is what a GRANT or a REVOKE says, apart from its objects.
type PrivilegeChange struct {
	Privileges catalog.Privileges
	// All is set for ALL PRIVILEGES, which asks for as many as can be had.
	All      bool
	Grantees []types.OID
	// GrantOption adds the right to pass them on or, in a Revoke, takes only that away.
	GrantOption, Revoke, Cascade bool
}

// GrantPrivileges changes the privileges on an object, or on one of its columns
// unless Column is 0.
type GrantPrivileges struct {
	PrivilegeChange
	Object catalog.Object
	Column catalog.ColumnNumber
}

// GrantDefaults changes what a role's future objects in a database or a schema allow.
type GrantDefaults struct {
	PrivilegeChange
	Role  *catalog.Role
	Class catalog.Class
	In    catalog.Object
}

// ReassignOwned gives a role's databases, and its objects in Database, to another.
type ReassignOwned struct {
	From, To *catalog.Role
	Database types.OID
}

// DropOwned drops the roles' objects in Database, and takes away their privileges there.
type DropOwned struct {
	Roles    []*catalog.Role
	Database types.OID
	Cascade  bool
}

// SetPolicy replaces a table's policy named Name by Policy. Name is empty for a
// new policy, and Policy is nil for one that is dropped.
type SetPolicy struct {
	Table  *catalog.Table
	Name   string
	Policy *catalog.Policy
}

// SetRowSecurity turns a table's row-level security on or off or, with Force,
// says whether it holds for the owner too.
type SetRowSecurity struct {
	Table     *catalog.Table
	Force, On bool
}

func (*CreateRole) step()      {}
func (*AlterRole) step()       {}
func (*DropRoles) step()       {}
func (*GrantRoles) step()      {}
func (*GrantPrivileges) step() {}
func (*GrantDefaults) step()   {}
func (*ReassignOwned) step()   {}
func (*DropOwned) step()       {}
func (*SetPolicy) step()       {}
func (*SetRowSecurity) step()  {}
