package catalog

import (
	"slices"
	"strings"

	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Rights is what a role may do in a database, as of one catalog. An object of an
// older catalog is judged by the owner and the grants that it has in this one.
type Rights struct {
	*Role
	catalog  *Catalog
	database types.OID
	// inherited are the roles whose privileges it has, itself first.
	inherited []types.OID
}

// RightsOf returns a role's rights. A role that was dropped has only Public's.
func (c *Catalog) RightsOf(role, database types.OID) *Rights {
	r := &Rights{Role: Get[*Role](c, role), catalog: c, database: database}
	if r.Role == nil {
		r.Role = &Role{Header: Header{OID: role}}
	}
	r.inherited = c.Reach(role, database, func(m Membership) bool { return m.Inherit })
	return r
}

// Unlimited are the rights of work that the system does for itself.
var Unlimited = &Rights{Role: &Role{Superuser: true}, catalog: New()}

// RightsIn returns the rights that a statement runs with.
func RightsIn(ctx *function.Context) *Rights {
	if session, ok := ctx.Session.(interface{ Rights() *Rights }); ok {
		return session.Rights()
	}
	return Unlimited
}

// Catalog returns the catalog that the rights come from.
func (r *Rights) Catalog() *Catalog { return r.catalog }

// Of returns another role's rights, in the same catalog and database.
func (r *Rights) Of(role types.OID) *Rights {
	if role == r.OID || r == Unlimited {
		return r
	}
	return r.catalog.RightsOf(role, r.database)
}

// Inherited lists the role and those whose privileges it has, nearest first.
func (r *Rights) Inherited() []types.OID { return r.inherited }

// Inherits reports whether it has a role's privileges.
func (r *Rights) Inherits(role types.OID) bool {
	return r.Superuser || slices.Contains(r.inherited, role)
}

// IsMember reports whether it is a member of a role, with any options.
func (r *Rights) IsMember(role types.OID) bool {
	return r.Superuser || slices.Contains(r.groups(), role)
}

func (r *Rights) groups() []types.OID {
	return r.catalog.Reach(r.OID, r.database, func(Membership) bool { return true })
}

// CanBecome reports whether it may SET ROLE to a role.
func (r *Rights) CanBecome(role types.OID) bool {
	return r.Superuser || slices.Contains(r.catalog.Reach(r.OID, r.database, func(m Membership) bool { return m.Set }), role)
}

// Administers reports whether it has the ADMIN option on a role.
func (r *Rights) Administers(role types.OID) bool {
	return r.Superuser || role != r.OID && slices.ContainsFunc(r.groups(), func(member types.OID) bool {
		return r.catalog.HoldsAdmin(member, role)
	})
}

// HoldsAdmin reports whether member itself was granted the ADMIN option on a role.
func (c *Catalog) HoldsAdmin(member, role types.OID) bool {
	holder := Get[*Role](c, member)
	return holder != nil && slices.ContainsFunc(holder.Memberships, func(m Membership) bool { return m.Role == role && m.Admin })
}

func (r *Rights) current(object Object) Object {
	if now := r.catalog.Object(object.Head().OID); now != nil {
		return now
	}
	return object
}

// Sees reports whether an object is within its database's reach. One that has since
// been dropped counts as that.
func (r *Rights) Sees(object Object) bool {
	return r.catalog.Object(object.Head().OID) == nil || r.catalog.Sees(r.database, object)
}

// Owns reports whether it has the privileges of an object's owner.
func (r *Rights) Owns(object Object) bool {
	return r.Superuser || r.OID != Public && r.Inherits(r.current(object).Head().Owner)
}

// Granted returns what a list grants it, and what of that it may pass on.
func (r *Rights) Granted(acl ACL) (held, grantable Privileges) {
	for _, g := range acl {
		if g.Grantee == Public || slices.Contains(r.inherited, g.Grantee) {
			held, grantable = held|g.Privileges, grantable|g.Grantable
		}
	}
	return held, grantable
}

// roleWide is what predefined roles may do with every object of a class.
var roleWide = map[types.OID]map[Class]Privileges{
	ReadAllData:  {TableClass: Select, SequenceClass: Select, SchemaClass: Usage},
	WriteAllData: {TableClass: Insert | Update | Delete, SequenceClass: Update, SchemaClass: Usage},
	MaintainAll:  {TableClass: Maintain},
}

// On returns its privileges on an object, or on a column unless that is 0, and
// those that it may grant.
func (r *Rights) On(object Object, column ColumnNumber) (held, grantable Privileges) {
	class := ClassOf(object)
	if r.Superuser {
		return class.All(), class.All()
	}
	object = r.current(object)
	if !r.Sees(object) {
		return 0, 0
	}
	held, grantable = r.Granted(ACLOf(object))
	if columns := ColumnsOf(object); column > 0 && int(column) <= len(columns) {
		more, moreGrantable := r.Granted(columns[column-1].ACL)
		held, grantable = held|more, grantable|moreGrantable
	}
	for _, role := range r.inherited {
		held |= roleWide[role][class]
	}
	if r.Owns(object) {
		grantable = class.All()
	}
	return held, grantable
}

// Has reports whether it has any of the privileges on an object.
func (r *Rights) Has(object Object, privileges Privileges) bool {
	return r.Superuser || r.hasOn(object, 0, privileges)
}

func (r *Rights) hasOn(object Object, column ColumnNumber, privileges Privileges) bool {
	held, _ := r.On(object, column)
	return held&privileges != 0
}

// HasColumns reports whether it has one of the privileges on each of a relation's
// given columns or, if none is given, on some column.
func (r *Rights) HasColumns(relation Object, privileges Privileges, columns ...ColumnNumber) bool {
	switch {
	case r.Has(relation, privileges):
		return true
	case len(columns) == 0:
		return slices.ContainsFunc(ColumnsOf(relation), func(c Column) bool { return r.hasOn(relation, c.Number, privileges) })
	}
	return !slices.ContainsFunc(columns, func(column ColumnNumber) bool { return !r.hasOn(relation, column, privileges) })
}

// Need fails unless it has one of the privileges on an object.
func (r *Rights) Need(object Object, privileges Privileges) error {
	if r.Has(object, privileges) {
		return nil
	}
	return Denied(object)
}

// NeedOwner fails unless it owns an object.
func (r *Rights) NeedOwner(object Object) error {
	if r.Owns(object) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", KindOf(object), object.Head().Name)
}

// NeedToBecome fails unless it may SET ROLE to a role.
func (r *Rights) NeedToBecome(role *Role) error {
	if r.CanBecome(role.OID) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, `must be able to SET ROLE "%s"`, role.Name)
}

// NeedToCall fails unless it may call a function.
func (r *Rights) NeedToCall(f *function.Func) error {
	if r.Superuser {
		return nil
	}
	if d := Get[*Database](r.catalog, r.database); d != nil && d.RoutineACLs == nil && r.catalog.InitialRoutineACL(f) == nil {
		return nil
	}
	return r.Need(r.catalog.Routine(r.database, f), Execute)
}

// Denied is the error for a missing privilege on an object.
func Denied(object Object) *sqlerr.Error {
	name := object.Head().Name
	if _, ok := object.(*Routine); ok {
		name, _, _ = strings.Cut(name, "(")
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", KindOf(object), name)
}

// Restricted reports whether a table's policies apply to it.
func (r *Rights) Restricted(table *Table) bool {
	if r.Superuser || r.BypassRLS {
		return false
	}
	table = r.current(table).(*Table)
	return table.RowSecurity && (table.ForceRowSecurity || !r.Owns(table))
}

// ReadsEveryRow reports whether it may read the given columns of a table, or all
// if none is given, in every row. Only then may a message or a statistic show them.
func (r *Rights) ReadsEveryRow(table *Table, columns ...ColumnNumber) bool {
	if len(columns) == 0 {
		for _, column := range table.Columns {
			if !column.Dropped {
				columns = append(columns, column.Number)
			}
		}
	}
	return !r.Restricted(table) && r.HasColumns(table, Select, columns...)
}

// ReadsIndex is ReadsEveryRow for the columns of an index of the table.
func (r *Rights) ReadsIndex(table *Table, index *Index) bool {
	return r.ReadsEveryRow(table, index.ColumnsRead()...)
}
