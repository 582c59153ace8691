package ddl

import (
	"cmp"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// lockMemberships makes changes of membership take turns, so that two cannot
// together close a circle or outlive a dropped role.
func (r *runner) lockMemberships() error { return r.tx.LockName(r.ctx, catalog.Roles, 0, "") }

func (r *runner) grantRoles(s *bound.GrantRoles) error {
	if err := r.lockMemberships(); err != nil {
		return err
	}
	for _, name := range slices.Concat(s.Roles, s.Members) {
		if r.catalog().RoleNamed(name) == nil {
			return sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
		}
	}
	return each(s.Roles, func(name string) error {
		role := r.catalog().RoleNamed(name)
		grantor, err := r.membershipGrantor(s, role)
		if err != nil {
			return err
		}
		return each(s.Members, func(member string) error {
			if s.Revoke {
				return r.revokeRole(s, role, r.catalog().RoleNamed(member), grantor)
			}
			return r.grantRole(s, role, r.catalog().RoleNamed(member), grantor)
		})
	})
}

// membershipGrantor returns the role in whose name a role is granted or revoked.
func (r *runner) membershipGrantor(s *bound.GrantRoles, role *catalog.Role) (*catalog.Role, error) {
	c, actor, verb := r.catalog(), r.rights(), "grant"
	if s.Revoke {
		verb = "revoke"
	}
	denied := sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to %s role "%s"`, verb, role.Name)
	switch named := s.Grantor; {
	case role.OID == catalog.DatabaseOwner && !s.Revoke:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, `role "%s" cannot have explicit members`, role.Name)
	case role.Superuser && !actor.Superuser:
		return nil, denied.WithDetail("Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb)
	case actor.Superuser && (named == nil || named.Superuser && !c.HoldsAdmin(named.OID, role.OID)):
		// A dump names its own server's first superuser.
		return c.RoleNamed(catalog.Founder), nil
	case named == nil:
		for _, holder := range actor.Inherited() {
			if c.HoldsAdmin(holder, role.OID) {
				return r.role(holder), nil
			}
		}
	case !actor.Inherits(named.OID):
		return nil, denied.WithDetail(`Only roles with privileges of role "%s" may %s in its name.`, named.Name, verb)
	case named.Name == catalog.Founder || c.HoldsAdmin(named.OID, role.OID) || s.Revoke && actor.Administers(role.OID):
		return named, nil
	}
	return nil, denied.WithDetail(`Only roles with the ADMIN option on role "%s" may %s this role.`, role.Name, verb)
}

func findMembership(member *catalog.Role, role, grantor types.OID) int {
	return slices.IndexFunc(member.Memberships, func(m catalog.Membership) bool { return m.Role == role && m.Grantor == grantor })
}

// withOptions returns a membership with the options that a statement names.
func withOptions(m catalog.Membership, s *bound.GrantRoles) catalog.Membership {
	m.Admin, m.Inherit, m.Set = *cmp.Or(s.Admin, &m.Admin), *cmp.Or(s.Inherit, &m.Inherit), *cmp.Or(s.Set, &m.Set)
	return m
}

func (r *runner) grantRole(s *bound.GrantRoles, role, member, grantor *catalog.Role) error {
	switch {
	case member.IsPredefined():
		return sqlerr.Unsupported(`making role "%s" a member of another`, member.Name)
	case slices.Contains(r.catalog().Reach(role.OID, 0, func(catalog.Membership) bool { return true }), member.OID):
		return sqlerr.New(sqlerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, role.Name, member.Name)
	case s.Admin != nil && *s.Admin && !r.adminWithout(grantor, role.OID, []types.OID{member.OID}):
		return sqlerr.New(sqlerr.InvalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
	}
	i := findMembership(member, role.OID, grantor.OID)
	if i < 0 {
		granted := withOptions(catalog.Membership{Role: role.OID, Grantor: grantor.OID, Inherit: !member.NoInherit, Set: true}, s)
		return r.editRole(member, func(m *catalog.Role) { m.Memberships = append(m.Memberships, granted) })
	}
	if withOptions(member.Memberships[i], s) == member.Memberships[i] {
		r.inform(`role "%s" has already been granted membership in role "%s" by role "%s"`,
			member.Name, role.Name, grantor.Name)
		return nil
	}
	return r.changeMembership(member, i, new(withOptions(member.Memberships[i], s)), false)
}

// adminWithout reports whether holder's ADMIN option on a role goes back to the
// founder by a way that avoids some roles.
func (r *runner) adminWithout(holder *catalog.Role, role types.OID, avoided []types.OID) bool {
	return holder.Name == catalog.Founder || !slices.Contains(avoided, holder.OID) && slices.ContainsFunc(holder.Memberships, func(m catalog.Membership) bool {
		return m.Role == role && m.Admin && r.adminWithout(r.role(m.Grantor), role, append(avoided, holder.OID))
	})
}

func (r *runner) revokeRole(s *bound.GrantRoles, role, member, grantor *catalog.Role) error {
	i := findMembership(member, role.OID, grantor.OID)
	switch {
	case i < 0:
		r.warn(sqlerr.GenericWarning, `role "%s" has not been granted membership in role "%s" by role "%s"`, member.Name, role.Name, grantor.Name)
		return nil
	case s.Admin == nil && s.Inherit == nil && s.Set == nil:
		return r.changeMembership(member, i, nil, s.Cascade)
	}
	return r.changeMembership(member, i, new(withOptions(member.Memberships[i], s)), s.Cascade)
}

// changeMembership replaces one of a member's memberships, or with nil removes it.
// If the member so loses the ADMIN option, what it granted by that goes too.
func (r *runner) changeMembership(member *catalog.Role, i int, changed *catalog.Membership, cascade bool) error {
	role := member.Memberships[i].Role
	err := r.editRole(member, func(m *catalog.Role) {
		if changed != nil {
			m.Memberships[i] = *changed
		} else {
			m.Memberships = slices.Delete(m.Memberships, i, i+1)
		}
	})
	if err != nil || member.Name == catalog.Founder || r.catalog().HoldsAdmin(member.OID, role) {
		return err
	}
	return r.revokeGrantedBy(member.OID, func(m catalog.Membership) bool { return m.Role == role }, cascade)
}

// revokeGrantedBy removes those of the memberships that a role granted which pass a test.
func (r *runner) revokeGrantedBy(grantor types.OID, doomed func(catalog.Membership) bool, cascade bool) error {
	for object := range r.catalog().Children(catalog.Roles, 0) {
		for {
			member := r.role(object.Head().OID)
			i := slices.IndexFunc(member.Memberships, func(m catalog.Membership) bool { return m.Grantor == grantor && doomed(m) })
			if i < 0 {
				break
			}
			if !cascade {
				return errDependentPrivileges()
			}
			if err := r.changeMembership(member, i, nil, true); err != nil {
				return err
			}
		}
	}
	return nil
}
