package ddl

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

// mapACLs replaces each list of grants on an object and on its parts.
func mapACLs(object catalog.Object, replace func(catalog.ACL) catalog.ACL) {
	if h := object.Head(); h.ACL != nil {
		h.ACL = replace(h.ACL)
	}
	columns := catalog.ColumnsOf(object)
	for i := range columns {
		if columns[i].ACL = replace(columns[i].ACL); len(columns[i].ACL) == 0 {
			columns[i].ACL = nil
		}
	}
}

// giveTo makes a role an object's owner, with the old owner's place in its grants.
func giveTo(object catalog.Object, owner types.OID) {
	h := object.Head()
	mapACLs(object, func(acl catalog.ACL) catalog.ACL { return acl.Reassigned(h.Owner, owner) })
	h.Owner = owner
}

// within lists every database, and the schemas of one with the objects in them
// that do not belong to a table.
func (r *runner) within(database types.OID) []catalog.Object {
	c := r.catalog()
	objects := slices.Collect(c.Children(catalog.Databases, 0))
	for schema := range c.Children(catalog.Schemas, database) {
		objects = append(objects, schema)
		for _, child := range children(c, schema) {
			objects = append(objects, c.Object(child.object))
		}
	}
	return objects
}

func (r *runner) reassignOwned(s *bound.ReassignOwned) error {
	return each(r.within(s.Database), func(object catalog.Object) error {
		if object.Head().Owner != s.From.OID {
			return nil
		}
		return r.setOwner(&bound.SetOwner{Object: object, Owner: s.To})
	})
}

func (r *runner) dropOwned(s *bound.DropOwned) error {
	if err := r.lockMemberships(); err != nil {
		return err
	}
	drop := &bound.Drop{Cascade: s.Cascade}
	for _, role := range s.Roles {
		for _, object := range r.within(s.Database) {
			if _, isDatabase := object.(*catalog.Database); object.Head().Owner == role.OID && !isDatabase {
				drop.Objects = append(drop.Objects, object)
				continue
			}
			mentioning := []catalog.Object{object}
			for _, sequence := range r.catalog().OwnedSequences(object.Head().OID, 0) {
				mentioning = append(mentioning, sequence)
			}
			if err := each(mentioning, func(o catalog.Object) error { return r.disown(o, role.OID, s.Database) }); err != nil {
				return err
			}
		}
		if err := r.revokeGrantedBy(role.OID, func(catalog.Membership) bool { return true }, true); err != nil {
			return err
		}
	}
	return r.drop(drop)
}

// disown takes a role out of an object's grants, default privileges and policies.
// Of another database, only the privileges on the database itself are within reach.
func (r *runner) disown(object catalog.Object, role, database types.OID) error {
	h := object.Head()
	if !slices.Contains(catalog.RolesIn(object), role) {
		return nil
	}
	return r.editGrants(object, func(changed catalog.Object) {
		strip := func(acl catalog.ACL) catalog.ACL { return r.withoutRole(acl, role, h.Owner) }
		if h.Owner != role {
			mapACLs(changed, strip)
		}
		if h.Parent == 0 && h.OID != database {
			return
		}
		defaults := catalog.DefaultsOf(changed)
		for i, d := range *defaults {
			(*defaults)[i].ACL = strip(d.ACL)
		}
		*defaults = slices.DeleteFunc(*defaults, func(d catalog.DefaultACL) bool {
			return d.Role == role || h.Parent != 0 && len(d.ACL) == 0 || h.Parent == 0 && d.ACL.Equal(d.Class.InitialACL(d.Role))
		})
		switch o := changed.(type) {
		case *catalog.Database:
			for signature, acl := range o.RoutineACLs {
				o.RoutineACLs[signature] = strip(acl)
			}
		case *catalog.Table:
			// A role must not free itself of another's restrictive policy.
			if r.rights().Owns(o) {
				o.Policies = withoutPolicyRole(o.Policies, role)
			}
		}
	})
}

// withoutPolicyRole takes a role out of policies, and drops those that were for it alone.
func withoutPolicyRole(policies []catalog.Policy, role types.OID) []catalog.Policy {
	for i := range policies {
		policies[i].Roles = slices.DeleteFunc(slices.Clone(policies[i].Roles), func(oid types.OID) bool { return oid == role })
	}
	return slices.DeleteFunc(policies, func(p catalog.Policy) bool { return len(p.Roles) == 0 })
}
