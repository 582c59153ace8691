package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lazy"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/password"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// role returns the role that a statement names, or nil if it names none.
func (b *binder) role(n *pg.RoleSpec) *catalog.Role {
	switch n.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_CSTRING:
		return b.roleNamed(n.Rolename)
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return b.roleNamed("public")
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return b.roleNamed(b.invoker().Of(b.env.SessionUser).Name)
	case pg.RoleSpecType_ROLESPEC_CURRENT_USER, pg.RoleSpecType_ROLESPEC_CURRENT_ROLE:
		return b.roleNamed(b.invoker().Name)
	}
	return nil
}

func (b *binder) roleNamed(name string) *catalog.Role {
	role := b.env.Catalog.RoleNamed(name)
	if role == nil {
		panic(b.errorAt(nowhere, sqlerr.UndefinedObject, `role "%s" does not exist`, name))
	}
	return role
}

func (b *binder) roles(list []*pg.Node) (roles []*catalog.Role) {
	for _, node := range list {
		roles = append(roles, b.role(node.GetRoleSpec()))
	}
	return roles
}

func (b *binder) roleNames(list []*pg.Node) (names []string) {
	for _, role := range b.roles(list) {
		names = append(names, role.Name)
	}
	return names
}

// grantees is roles for a list that may have PUBLIC.
func (b *binder) grantees(list []*pg.Node) (oids []types.OID) {
	for _, node := range list {
		if n := node.GetRoleSpec(); n.Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
			oids = append(oids, catalog.Public)
		} else {
			oids = append(oids, b.role(n).OID)
		}
	}
	return oids
}

func (b *binder) checkRoleName(name string) {
	if strings.HasPrefix(name, "pg_") {
		panic(b.errorAt(nowhere, sqlerr.ReservedName, `role name "%s" is reserved`, name).detail(`Role names starting with "pg_" are reserved.`))
	}
}

// roleFlag is an attribute that a role has or lacks, by the parser's name for it.
type roleFlag struct {
	field func(*catalog.Role) *bool
	// negated is set if the field is true for a role that lacks the attribute.
	negated bool
	// keyword is set if only a role that has the attribute may give or take it.
	keyword string
}

var roleFlags = map[string]roleFlag{
	"superuser":  {field: func(r *catalog.Role) *bool { return &r.Superuser }, keyword: "SUPERUSER"},
	"createdb":   {field: func(r *catalog.Role) *bool { return &r.CreateDB }, keyword: "CREATEDB"},
	"bypassrls":  {field: func(r *catalog.Role) *bool { return &r.BypassRLS }, keyword: "BYPASSRLS"},
	"createrole": {field: func(r *catalog.Role) *bool { return &r.CreateRole }},
	"canlogin":   {field: func(r *catalog.Role) *bool { return &r.NoLogin }, negated: true},
	"inherit":    {field: func(r *catalog.Role) *bool { return &r.NoInherit }, negated: true},
}

// attribute binds an option of CREATE ROLE or ALTER ROLE, whose verb is given.
func (d *definer) attribute(verb string, option *pg.DefElem) func(*catalog.Role) {
	on := option.Arg.GetBoolean().GetBoolval()
	if flag, ok := roleFlags[option.Defname]; ok {
		if actor := d.invoker(); flag.keyword != "" && (on || verb == "alter") && !actor.Superuser && !*flag.field(actor.Role) {
			panic(d.errRole(verb, "Only roles with the %s attribute may give or take it.", flag.keyword))
		}
		return func(r *catalog.Role) { *flag.field(r) = on != flag.negated }
	}
	switch option.Defname {
	case "password":
		verifier := d.verifier(option.Arg.GetString_().GetSval())
		return func(r *catalog.Role) { r.Verifier = verifier }
	case "validUntil":
		until := d.parse(types.Timestamptz, d.textOption(option), nowhere).Value.Int
		return func(r *catalog.Role) { r.ValidUntil = &until }
	case "connectionlimit":
		limit := &option.Arg.GetInteger().Ival
		if *limit < -1 {
			panic(d.errorAt(nowhere, sqlerr.InvalidParameterValue, "invalid connection limit: %d", *limit))
		} else if *limit == -1 {
			limit = nil
		}
		return func(r *catalog.Role) { r.ConnectionLimit = limit }
	case "isreplication":
		// Every dump of Postgres's roles has one with it.
		if on {
			d.notice("REPLICATION has no effect: there is no replication")
		}
		return func(*catalog.Role) {}
	}
	panic(d.unsupported(option.Location, "%s ROLE ... %s", strings.ToUpper(verb), strings.ToUpper(option.Defname)))
}

var md5Hash = lazy.Regexp(`^md5[0-9a-f]{32}$`)

func (b *binder) verifier(text string) string {
	b.refuse(md5Hash().MatchString(text), nowhere, "a password hashed with MD5")
	verifier, err := password.Stored(text)
	b.must(err)
	return verifier
}

func (b *binder) errRole(verb, detail string, args ...any) failure {
	return b.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied to %s role", verb).detail(detail, args...)
}

// checkManages fails unless the statement's role may do something to another.
func (b *binder) checkManages(verb string, role *catalog.Role) {
	switch actor := b.invoker(); {
	case role.IsPredefined():
		b.checkRoleName(role.Name)
	case actor.Superuser:
	case role.Superuser:
		panic(b.errRole(verb, "Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb))
	case !actor.CreateRole || !actor.Administers(role.OID):
		panic(b.errRole(verb, `Only roles with the CREATEROLE attribute and the ADMIN option on role "%s" may %s this role.`, role.Name, verb))
	}
}

func (d *definer) createRole(n *pg.CreateRoleStmt) {
	d.Command = "CREATE ROLE"
	if actor := d.invoker(); !actor.Superuser && !actor.CreateRole {
		panic(d.errRole("create", "Only roles with the CREATEROLE attribute may create roles."))
	}
	d.checkRoleName(n.Role)
	role := &catalog.Role{Header: catalog.Header{Name: n.Role}, NoLogin: n.StmtType != pg.RoleStmtType_ROLESTMT_USER}
	d.add(&bound.CreateRole{Role: role})
	for _, option := range d.distinctOptions(n.Options) {
		switch others, self := option.Arg.GetList().GetItems(), []string{n.Role}; option.Defname {
		case "addroleto":
			d.add(&bound.GrantRoles{Roles: d.roleNames(others), Members: self})
		case "rolemembers":
			d.add(&bound.GrantRoles{Roles: self, Members: d.roleNames(others)})
		case "adminmembers":
			d.add(&bound.GrantRoles{Roles: self, Members: d.roleNames(others), Admin: new(true)})
		default:
			d.attribute("create", option)(role)
		}
	}
}

func (d *definer) alterRole(n *pg.AlterRoleStmt) {
	d.Command = "ALTER ROLE"
	role, options := d.role(n.Role), d.distinctOptions(n.Options)
	if len(options) == 1 && options[0].Defname == "rolemembers" { // ALTER GROUP
		d.add(&bound.GrantRoles{Roles: []string{role.Name}, Members: d.roleNames(options[0].Arg.GetList().Items), Revoke: n.Action < 0})
		return
	}
	if ownPassword := len(options) == 1 && options[0].Defname == "password" && role.OID == d.invoker().OID; !ownPassword || role.IsPredefined() {
		d.checkManages("alter", role)
	}
	var changes []func(*catalog.Role)
	for _, option := range options {
		if option.Defname == "superuser" && role.Name == catalog.Founder && !option.Arg.GetBoolean().Boolval {
			panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, "permission denied to alter role").
				detail("The bootstrap superuser must have the SUPERUSER attribute."))
		}
		changes = append(changes, d.attribute("alter", option))
	}
	d.add(&bound.AlterRole{Role: role, Change: func(r *catalog.Role) {
		for _, change := range changes {
			change(r)
		}
	}})
}

// isInUse reports whether a role is the session's user or its current one.
func (b *binder) isInUse(role *catalog.Role) bool {
	return role.OID == b.invoker().OID || role.OID == b.env.SessionUser
}

func (d *definer) renameRole(n *pg.RenameStmt) {
	d.Command = "ALTER ROLE"
	role := d.roleNamed(n.Subname)
	if d.isInUse(role) {
		panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, "current user cannot be renamed"))
	}
	d.checkRoleName(n.Newname)
	d.checkManages("rename", role)
	d.refuse(role.Name == catalog.Founder, nowhere, "renaming the bootstrap superuser")
	d.add(&bound.Rename{Target: bound.Target{Object: role}, Name: n.Newname})
}

func (d *definer) dropRoles(n *pg.DropRoleStmt) {
	d.Command = "DROP ROLE"
	if actor := d.invoker(); !actor.Superuser && !actor.CreateRole {
		panic(d.errRole("drop", "Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles."))
	}
	step := &bound.DropRoles{}
	for _, node := range n.Roles {
		if node.GetRoleSpec().Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
			panic(d.errorAt(nowhere, sqlerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE"))
		}
		d.skipping(n.MissingOk, func() {
			role := d.role(node.GetRoleSpec())
			if d.isInUse(role) {
				panic(d.errorAt(nowhere, sqlerr.ObjectInUse, "current user cannot be dropped"))
			}
			d.checkNotRequired(role, "drop")
			d.checkManages("drop", role)
			step.Roles = append(step.Roles, role)
		})
	}
	d.add(step)
}

// checkNotRequired refuses to do something to a role that the system needs as it is.
func (b *binder) checkNotRequired(role *catalog.Role, what string) {
	if role.IsPredefined() || role.Name == catalog.Founder {
		panic(b.errorAt(nowhere, sqlerr.DependentObjectsStillExist, "cannot %s role %s because it is required by the database system", what, role.Name))
	}
}

func (d *definer) grantRoles(n *pg.GrantRoleStmt) {
	step := &bound.GrantRoles{Members: d.roleNames(n.GranteeRoles), Grantor: d.role(n.Grantor), Revoke: !n.IsGrant, Cascade: cascades(n.Behavior)}
	if d.Command = "GRANT ROLE"; step.Revoke {
		d.Command = "REVOKE ROLE"
	}
	for _, node := range n.GrantedRoles {
		granted := node.GetAccessPriv()
		if granted.PrivName == "" || granted.Cols != nil {
			panic(d.errorAt(nowhere, sqlerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE"))
		}
		step.Roles = append(step.Roles, d.roleNamed(granted.PrivName).Name)
	}
	options := map[string]**bool{"admin": &step.Admin, "inherit": &step.Inherit, "set": &step.Set}
	for _, node := range n.Opt {
		option := node.GetDefElem()
		if options[option.Defname] == nil {
			panic(d.errorAt(option.Location, sqlerr.SyntaxError, `unrecognized role option "%s"`, option.Defname))
		}
		*options[option.Defname] = new(d.booleanOption(option))
	}
	d.add(step)
}

// ownersNamed returns the roles of REASSIGN OWNED or DROP OWNED, whose verb is given.
func (d *definer) ownersNamed(verb string, list []*pg.Node) []*catalog.Role {
	roles := d.roles(list)
	for _, role := range roles {
		d.checkActsFor(verb, role)
		d.checkNotRequired(role, verb+" objects owned by")
	}
	return roles
}

func (d *definer) checkActsFor(verb string, role *catalog.Role) {
	if !d.invoker().Inherits(role.OID) {
		panic(d.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied to %s objects", verb).
			detail(`Only roles with privileges of role "%s" may do that.`, role.Name))
	}
}

func (d *definer) reassignOwned(n *pg.ReassignOwnedStmt) {
	d.Command = "REASSIGN OWNED"
	to := d.role(n.Newrole)
	d.checkActsFor("reassign", to)
	for _, from := range d.ownersNamed("reassign", n.Roles) {
		d.add(&bound.ReassignOwned{From: from, To: to, Database: d.env.Database})
	}
}

func (d *definer) dropOwned(n *pg.DropOwnedStmt) {
	d.Command = "DROP OWNED"
	d.add(&bound.DropOwned{Roles: d.ownersNamed("drop", n.Roles), Database: d.env.Database, Cascade: cascades(n.Behavior)})
}
