package catalog

import (
	"maps"
	"slices"

	"dowse/sql/types"
)

// Founder names the superuser that a data folder starts with. It owns what is
// built in, and cannot be dropped, renamed or demoted.
const Founder = "dowse"

// Role is a user or a group of users.
type Role struct {
	Header
	Superuser                       bool
	CreateDB, CreateRole, BypassRLS bool `json:",omitempty"`
	NoLogin                         bool `json:",omitempty"`
	// NoInherit is the default of the memberships that it is granted.
	NoInherit       bool   `json:",omitempty"`
	ConnectionLimit *int32 `json:",omitempty"`
	// Verifier is the password's SCRAM-SHA-256 verifier, in Postgres's format.
	Verifier string
	// ValidUntil is the timestamptz after which the password is refused.
	ValidUntil  *int64       `json:",omitempty"`
	Memberships []Membership `json:",omitempty"`
	// Settings are what its connections start with, by lower-case name. They override the database's.
	Settings map[string]string `json:",omitempty"`
}

// Membership makes the role that holds it a member of Role. It can hold one for
// each grantor.
type Membership struct {
	Role, Grantor types.OID
	// Admin lets it grant Role to others, Inherit use Role's privileges, and Set become Role.
	Admin, Inherit, Set bool
}

// The predefined roles, under Postgres's OIDs. Every catalog has them, and none is stored.
const (
	Monitor         types.OID = 3373
	ReadAllSettings types.OID = 3374
	ReadAllStats    types.OID = 3375
	SignalBackend   types.OID = 4200
	DatabaseOwner   types.OID = 6171
	ReadAllData     types.OID = 6181
	WriteAllData    types.OID = 6182
	MaintainAll     types.OID = 6337
)

var predefinedRoles = []*Role{
	predefined(Monitor, "pg_monitor", ReadAllSettings, ReadAllStats),
	predefined(ReadAllSettings, "pg_read_all_settings"),
	predefined(ReadAllStats, "pg_read_all_stats"),
	predefined(SignalBackend, "pg_signal_backend"),
	predefined(DatabaseOwner, "pg_database_owner"),
	predefined(ReadAllData, "pg_read_all_data"),
	predefined(WriteAllData, "pg_write_all_data"),
	predefined(MaintainAll, "pg_maintain"),
}

func predefined(oid types.OID, name string, memberOf ...types.OID) *Role {
	role := &Role{Header: Header{OID: oid, Name: name}, NoLogin: true}
	for _, group := range memberOf {
		role.Memberships = append(role.Memberships, Membership{Role: group, Inherit: true, Set: true})
	}
	return role
}

// IsPredefined reports whether the role is one of the system's.
func (r *Role) IsPredefined() bool { return r.OID < types.FirstUserOID }

// RoleNamed returns the role with a name, or nil.
func (c *Catalog) RoleNamed(name string) *Role {
	role, _ := c.Named(Roles, 0, name).(*Role)
	return role
}

// FounderOID returns the OID of the role named Founder, or 0 before there is one.
func (c *Catalog) FounderOID() types.OID {
	if role := c.RoleNamed(Founder); role != nil {
		return role.OID
	}
	return 0
}

// Reach returns a role and all that it is a member of, however indirectly, by
// memberships that pass a test. A database's owner is a member of DatabaseOwner there.
func (c *Catalog) Reach(role, database types.OID, follows func(Membership) bool) []types.OID {
	reached := []types.OID{role}
	for i := 0; i < len(reached); i++ {
		if d := Get[*Database](c, database); d != nil && d.Owner == reached[i] {
			reached = append(reached, DatabaseOwner)
		}
		member := Get[*Role](c, reached[i])
		if member == nil {
			continue
		}
		for _, m := range member.Memberships {
			if follows(m) && !slices.Contains(reached, m.Role) {
				reached = append(reached, m.Role)
			}
		}
	}
	return reached
}

// RolesIn returns the roles that own an object or that its grants, default
// privileges and policies name. It may repeat one.
func RolesIn(object Object) []types.OID {
	h := object.Head()
	roles, lists := []types.OID{h.Owner}, []ACL{h.ACL}
	for _, column := range ColumnsOf(object) {
		lists = append(lists, column.ACL)
	}
	for _, d := range *DefaultsOf(object) {
		roles, lists = append(roles, d.Role), append(lists, d.ACL)
	}
	switch o := object.(type) {
	case *Database:
		lists = slices.AppendSeq(lists, maps.Values(o.RoutineACLs))
		roles = slices.AppendSeq(roles, maps.Keys(o.RoleSettings))
	case *Table:
		for _, policy := range o.Policies {
			roles = append(roles, policy.Roles...)
		}
	case *Role:
		for _, m := range o.Memberships {
			roles = append(roles, m.Role, m.Grantor)
		}
	}
	for _, g := range slices.Concat(lists...) {
		roles = append(roles, g.Grantee, g.Grantor)
	}
	return slices.DeleteFunc(roles, func(oid types.OID) bool { return oid < types.FirstUserOID })
}
