package ddl

import (
	"maps"
	"slices"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) role(oid types.OID) *catalog.Role {
	return catalog.Get[*catalog.Role](r.catalog(), oid)
}

func (r *runner) createRole(s *bound.CreateRole) error {
	if _, err := r.claim(catalog.Roles, bound.NewName{Name: s.Role.Name}); err != nil {
		return err
	}
	role := catalog.Copy(s.Role)
	role.OID = r.tx.NewOID()
	creator := r.rights()
	if err := r.put(role); err != nil || creator.Superuser {
		return err
	}
	// Its creator manages it, and cannot give that up.
	return r.editRole(creator.Role, func(c *catalog.Role) {
		c.Memberships = append(c.Memberships, catalog.Membership{Role: role.OID, Grantor: r.catalog().FounderOID(), Admin: true})
	})
}

func (r *runner) editRole(role *catalog.Role, change func(*catalog.Role)) error {
	if err := r.lock(role, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	return edit(r, role, change)
}

func (r *runner) dropRoles(s *bound.DropRoles) error {
	if err := r.lockMemberships(); err != nil {
		return err
	}
	if err := each(s.Roles, func(role *catalog.Role) error { return r.lock(role, lock.AccessExclusive) }); err != nil {
		return err
	}
	dropped := func(oid types.OID) bool {
		return slices.ContainsFunc(s.Roles, func(role *catalog.Role) bool { return role.OID == oid })
	}
	for _, role := range s.Roles {
		r.tx.Drop(role.OID)
	}
	for object := range r.catalog().Objects() {
		if err := r.forgetRoles(object, dropped); err != nil {
			return err
		}
	}
	return each(s.Roles, r.checkUnused)
}

// forgetRoles removes what goes along with dropped roles: memberships in them, and
// their settings in a database.
func (r *runner) forgetRoles(object catalog.Object, dropped func(types.OID) bool) error {
	if !slices.ContainsFunc(catalog.RolesIn(object), dropped) {
		return nil
	}
	switch o := object.(type) {
	case *catalog.Role:
		return r.editRole(o, func(member *catalog.Role) {
			member.Memberships = slices.DeleteFunc(member.Memberships, func(m catalog.Membership) bool { return dropped(m.Role) })
		})
	case *catalog.Database:
		return r.editGrants(o, func(changed catalog.Object) {
			maps.DeleteFunc(changed.(*catalog.Database).RoleSettings, func(role types.OID, _ map[string]string) bool { return dropped(role) })
		})
	}
	return nil
}

// checkUnused fails if anything still names a role.
func (r *runner) checkUnused(role *catalog.Role) error {
	var lines []string
	for object := range r.catalog().Objects() {
		if _, isIndex := object.(*catalog.Index); isIndex || !slices.Contains(catalog.RolesIn(object), role.OID) {
			continue
		}
		if name := r.describe(part{object: object.Head().OID}); object.Head().Owner == role.OID {
			lines = append(lines, "owner of "+name)
		} else {
			lines = append(lines, "privileges for "+name)
		}
	}
	if lines == nil {
		return nil
	}
	return sqlerr.New(sqlerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, role.Name).
		WithDetail("%s", listing(lines)).WithHint("Run REASSIGN OWNED and DROP OWNED in each database first.")
}
