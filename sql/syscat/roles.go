package syscat

import (
	"maps"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

// The relations that list roles and their memberships.
func init() {
	fromEach(table(roleClass, "pg_authid", `oid oid, rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool,
		rolcreatedb bool, rolcanlogin bool, rolreplication bool = f, rolbypassrls bool, rolconnlimit int4,
		rolpassword text, rolvaliduntil timestamptz`), func(r *rows, role *catalog.Role) {
		r.add(role.OID, role.Name, role.Superuser, !role.NoInherit, role.CreateRole, role.CreateDB, !role.NoLogin, role.BypassRLS,
			connectionLimit(role), when(role.Verifier != "", role.Verifier), validUntil(role))
	}, "oid").Secret = true
	fromEach(view(SystemSchema, "pg_roles", `rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool,
		rolcanlogin bool, rolreplication bool = f, rolconnlimit int4, rolpassword text = ********,
		rolvaliduntil timestamptz, rolbypassrls bool, rolconfig text[], oid oid`), func(r *rows, role *catalog.Role) {
		r.add(role.Name, role.Superuser, !role.NoInherit, role.CreateRole, role.CreateDB, !role.NoLogin, connectionLimit(role),
			validUntil(role), role.BypassRLS, settingLines(role.Settings), role.OID)
	}, "oid")
	for _, name := range []string{"pg_user", "pg_shadow"} {
		secret := name == "pg_shadow"
		fromEach(view(SystemSchema, name, `usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool = f,
			usebypassrls bool, passwd text, valuntil timestamptz, useconfig text[]`), func(r *rows, role *catalog.Role) {
			if !role.NoLogin {
				r.add(role.Name, role.OID, role.CreateDB, role.Superuser, role.BypassRLS,
					either(secret, when(role.Verifier != "", role.Verifier), "********"), validUntil(role), settingLines(role.Settings))
			}
		}, "usesysid").Secret = secret
	}
	fromEach(view(SystemSchema, "pg_group", `groname name, grosysid oid, grolist oid[]`), func(r *rows, role *catalog.Role) {
		members := []types.OID{}
		r.eachMembership(func(member *catalog.Role, m catalog.Membership) {
			if m.Role == role.OID {
				members = append(members, member.OID)
			}
		})
		if role.NoLogin {
			r.add(role.Name, role.OID, members)
		}
	}, "grosysid")
	table(1261, "pg_auth_members", `oid oid, roleid oid, member oid, grantor oid, admin_option bool, inherit_option bool,
		set_option bool`).from(func(r *rows) {
		r.eachMembership(func(member *catalog.Role, m catalog.Membership) {
			r.add(r.count+1, m.Role, member.OID, either(m.Grantor == 0, r.systemOwner(), m.Grantor), m.Admin, m.Inherit, m.Set)
		})
	})
	fromEach(table(2964, "pg_db_role_setting", `setdatabase oid, setrole oid, setconfig text[]`), func(r *rows, object catalog.Object) {
		add := func(database, role types.OID, defaults map[string]string) {
			if len(defaults) > 0 {
				r.add(database, role, settingLines(defaults))
			}
		}
		switch o := object.(type) {
		case *catalog.Role:
			add(0, o.OID, o.Settings)
		case *catalog.Database:
			add(o.OID, 0, o.Settings)
			for _, role := range slices.Sorted(maps.Keys(o.RoleSettings)) {
				add(o.OID, role, o.RoleSettings[role])
			}
		}
	})

	fromEach(view(InformationSchema, "enabled_roles", `role_name name`), func(r *rows, role *catalog.Role) {
		if r.rights().Inherits(role.OID) {
			r.add(role.Name)
		}
	})
	for _, name := range []string{"applicable_roles", "administrable_role_authorizations"} {
		view(InformationSchema, name, `grantee name, role_name name, is_grantable varchar`).from(func(r *rows) {
			r.eachMembership(func(member *catalog.Role, m catalog.Membership) {
				if r.rights().Inherits(member.OID) && (m.Admin || name == "applicable_roles") {
					r.add(member.Name, r.nameOf(m.Role), yesOrNo(m.Admin))
				}
			})
		})
	}
}

func (e *env) rights() *catalog.Rights { return catalog.RightsIn(e.ctx) }

func (e *env) eachMembership(visit func(member *catalog.Role, m catalog.Membership)) {
	for object := range e.catalog.Children(catalog.Roles, 0) {
		for _, m := range object.(*catalog.Role).Memberships {
			visit(object.(*catalog.Role), m)
		}
	}
}

func connectionLimit(role *catalog.Role) int32 {
	if role.ConnectionLimit == nil {
		return -1
	}
	return *role.ConnectionLimit
}

func validUntil(role *catalog.Role) any {
	if role.ValidUntil == nil {
		return nil
	}
	return *role.ValidUntil
}

func settingLines(defaults map[string]string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		lines = append(lines, name+"="+defaults[name])
	}
	return lines
}
