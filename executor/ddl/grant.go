package ddl

import (
	"math/bits"
	"slices"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// editGrants changes what an object allows, which need not wait for its writers.
func (r *runner) editGrants(object catalog.Object, change func(catalog.Object)) error {
	if err := r.lock(object, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	return edit(r, object, change)
}

// editACL calls change on the present state of an object, which may be a routine.
func (r *runner) editACL(object catalog.Object, change func(catalog.Object) error) (err error) {
	routine, isRoutine := object.(*catalog.Routine)
	if isRoutine {
		object = r.bound.Object(routine.Parent)
	}
	lockErr := r.editGrants(object, func(changed catalog.Object) {
		if !isRoutine {
			err = change(changed)
			return
		}
		database := changed.(*catalog.Database)
		routine = r.catalog().Routine(database.OID, function.BySignature(routine.Name))
		if err = change(routine); database.RoutineACLs == nil {
			database.RoutineACLs = map[string]catalog.ACL{}
		}
		database.RoutineACLs[routine.Name] = catalog.ACLOf(routine)
	})
	if lockErr != nil {
		return lockErr
	}
	return err
}

func (r *runner) grantPrivileges(s *bound.GrantPrivileges) error {
	// A role with no business here must not hold others up with the lock.
	if !r.rights().Owns(s.Object) && !r.rights().HasColumns(s.Object, catalog.ClassOf(s.Object).All()) {
		return catalog.Denied(s.Object)
	}
	return r.editACL(s.Object, func(object catalog.Object) (err error) {
		h, columns := object.Head(), catalog.ColumnsOf(object)
		if s.Column != 0 {
			return r.grantOnColumn(object, &columns[s.Column-1], s.PrivilegeChange, true)
		}
		grantor, allowed := r.bestGrantor(object, catalog.ACLOf(object), s.Privileges)
		r.warnOfRest(s.PrivilegeChange, allowed, `"`+h.Name+`"`)
		if h.ACL, err = r.changedACL(catalog.ACLOf(object), s.PrivilegeChange, allowed, grantor, h.Owner); err != nil || !s.Revoke {
			return err
		}
		for i := range columns {
			if err := r.grantOnColumn(object, &columns[i], s.PrivilegeChange, false); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *runner) grantOnColumn(relation catalog.Object, column *catalog.Column, change bound.PrivilegeChange, named bool) (err error) {
	grantor, allowed := r.bestGrantor(relation, slices.Concat(catalog.ACLOf(relation), column.ACL), change.Privileges)
	if named {
		r.warnOfRest(change, allowed, `column "`+column.Name+`" of relation "`+relation.Head().Name+`"`)
	}
	if column.ACL, err = r.changedACL(column.ACL, change, allowed, grantor, relation.Head().Owner); len(column.ACL) == 0 {
		column.ACL = nil
	}
	return err
}

// bestGrantor returns the role in whose name privileges are granted or revoked: the
// owner, or else the one that can pass on the most of them. It also returns those.
func (r *runner) bestGrantor(object catalog.Object, acl catalog.ACL, wanted catalog.Privileges) (grantor types.OID, allowed catalog.Privileges) {
	actor := r.rights()
	if actor.Owns(object) {
		return object.Head().Owner, wanted
	}
	grantor = actor.OID
	for _, role := range actor.Inherited() {
		var options catalog.Privileges
		for _, g := range acl {
			if g.Grantee == role {
				options |= g.Grantable & wanted
			}
		}
		if bits.OnesCount16(uint16(options)) > bits.OnesCount16(uint16(allowed)) {
			grantor, allowed = role, options
		}
	}
	return grantor, allowed
}

// warnOfRest says so if a statement could not change all that it names.
func (r *runner) warnOfRest(change bound.PrivilegeChange, allowed catalog.Privileges, name string) {
	code, outcome := sqlerr.PrivilegeNotGranted, "were granted"
	if change.Revoke {
		code, outcome = sqlerr.PrivilegeNotRevoked, "could be revoked"
	}
	if allowed == 0 {
		r.warn(code, "no privileges %s for %s", outcome, name)
	} else if allowed != change.Privileges && !change.All {
		r.warn(code, "not all privileges %s for %s", outcome, name)
	}
}

// changedACL applies a GRANT or a REVOKE of some privileges by a grantor.
func (r *runner) changedACL(acl catalog.ACL, change bound.PrivilegeChange, privileges catalog.Privileges, grantor, owner types.OID) (_ catalog.ACL, err error) {
	for _, grantee := range change.Grantees {
		g := catalog.Grant{Grantee: grantee, Grantor: grantor, Privileges: privileges}
		if change.GrantOption {
			g.Grantable = privileges
		}
		if change.Revoke {
			if change.GrantOption {
				g.Privileges = 0
			}
			if acl, err = r.revoke(acl, g, owner, change.Cascade); err != nil {
				return nil, err
			}
			continue
		}
		if g.Grantable != 0 && grantor != owner {
			if _, own := r.rights().Of(grantor).Granted(r.withoutRole(acl, grantee, owner)); own&g.Grantable != g.Grantable {
				return nil, sqlerr.New(sqlerr.InvalidGrantOperation, "grant options cannot be granted back to your own grantor")
			}
		}
		acl = acl.With(g)
	}
	return acl, nil
}

// revoke takes a grant away, with those that its grantee could give only by it.
func (r *runner) revoke(acl catalog.ACL, g catalog.Grant, owner types.OID, cascade bool) (_ catalog.ACL, err error) {
	if g.Grantee == catalog.Public || g.Grantee == owner {
		return acl.Without(g), nil
	}
	grantee := r.rights().Of(g.Grantee)
	_, before := grantee.Granted(acl)
	acl = acl.Without(g)
	_, after := grantee.Granted(acl)
	for _, passed := range acl {
		if passed.Privileges &= before &^ after; passed.Grantor != g.Grantee || passed.Privileges == 0 {
			continue
		}
		if !cascade {
			return nil, errDependentPrivileges()
		}
		passed.Grantable = 0
		if acl, err = r.revoke(acl, passed, owner, true); err != nil {
			return nil, err
		}
	}
	return acl, nil
}

// withoutRole returns a list without what a role was granted or has passed on.
func (r *runner) withoutRole(acl catalog.ACL, role, owner types.OID) catalog.ACL {
	for _, g := range acl {
		if g.Grantee == role || g.Grantor == role {
			acl, _ = r.revoke(acl, g, owner, true) // a cascade cannot fail
		}
	}
	return acl
}

func errDependentPrivileges() error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}

func (r *runner) grantDefaults(s *bound.GrantDefaults) error {
	return r.editACL(s.In, func(place catalog.Object) error {
		initial, defaults := catalog.ACL{}, catalog.DefaultsOf(place)
		if _, ok := place.(*catalog.Database); ok {
			initial = s.Class.InitialACL(s.Role.OID)
		}
		i := slices.IndexFunc(*defaults, func(d catalog.DefaultACL) bool { return d.Role == s.Role.OID && d.Class == s.Class })
		if i < 0 {
			i, *defaults = len(*defaults), append(*defaults, catalog.DefaultACL{Role: s.Role.OID, Class: s.Class, ACL: initial})
		}
		acl, err := r.changedACL((*defaults)[i].ACL, s.PrivilegeChange, s.Privileges, s.Role.OID, s.Role.OID)
		if (*defaults)[i].ACL = acl; acl.Equal(initial) {
			*defaults = slices.Delete(*defaults, i, i+1)
		}
		return err
	})
}
