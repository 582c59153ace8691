package syscat

import (
	"strings"

	"dowse/internal/lazy"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// classLetters name the classes in pg_default_acl.
var classLetters = map[catalog.Class]byte{
	catalog.TableClass: 'r', catalog.SequenceClass: 'S', catalog.FunctionClass: 'f', catalog.TypeClass: 'T', catalog.SchemaClass: 'n',
}

// The relations and functions that list grants. An entry of a list is a text, where
// Postgres has the type aclitem.
func init() {
	fromEach(table(826, "pg_default_acl", `oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl text[]`),
		func(r *rows, object catalog.Object) {
			h := object.Head()
			for i, d := range *catalog.DefaultsOf(object) {
				if h.Parent != 0 || h.OID == r.scope.Database.OID {
					r.add(memberOID(h.OID, i), d.Role, either(h.Parent != 0, h.OID, 0), classLetters[d.Class], r.spell(d.ACL))
				}
			}
		})
	// pg_dump writes a function's grants by how they differ from these.
	table(3394, "pg_init_privs", `objoid oid, classoid oid = 1255, objsubid int4 = 0, privtype char = i, initprivs text[]`).from(func(r *rows) {
		for i, f := range routines().list {
			if acl := r.catalog.InitialRoutineACL(f); acl != nil {
				r.add(firstRoutineOID+types.OID(i), r.spell(acl))
			}
		}
	})
	define("acldefault(char, oid) text[]", func(c caller, args []types.Value) any {
		classes := map[byte]catalog.Class{
			'r': catalog.TableClass, 's': catalog.SequenceClass, 'd': catalog.DatabaseClass, 'n': catalog.SchemaClass,
			'f': catalog.FunctionClass, 'T': catalog.TypeClass, 'l': catalog.TypeClass,
		}
		return c.spell(classes[byte(args[0].Int)].InitialACL(oidOf(args[1])))
	})
	defineRows("aclexplode(text[]) (grantor oid, grantee oid, privilege_type text, is_grantable bool) stable", explodeACL)

	const parties, ofTable = `grantor name, grantee name, `, `table_catalog name, table_schema name, table_name name, `
	for _, public := range []bool{true, false} {
		name := func(kind string) string { return either(public, kind+"_privileges", "role_"+kind+"_grants") }
		fromEach(view(InformationSchema, name("table"), parties+ofTable+`privilege_type varchar, is_grantable varchar, with_hierarchy varchar`),
			func(r *rows, object catalog.Object) {
				if catalog.ColumnsOf(object) != nil {
					r.eachGrant(object, catalog.ACLOf(object), ^catalog.Maintain, public, func(grantor, grantee, privilege, grantable string) {
						r.add(grantor, grantee, r.scope.Database.Name, r.schemaOf(object), object.Head().Name, privilege, grantable, yesOrNo(privilege == "SELECT"))
					})
				}
			})
		fromEach(view(InformationSchema, name("column"), parties+ofTable+`column_name name, privilege_type varchar, is_grantable varchar`),
			func(r *rows, object catalog.Object) {
				for _, c := range catalog.ColumnsOf(object) {
					acl := catalog.ACLOf(object)
					for _, g := range c.ACL {
						acl = acl.With(g)
					}
					r.eachGrant(object, acl, either(c.Dropped, 0, catalog.ColumnPrivileges), public, func(grantor, grantee, privilege, grantable string) {
						r.add(grantor, grantee, r.scope.Database.Name, r.schemaOf(object), object.Head().Name, c.Name, privilege, grantable)
					})
				}
			})
		fromEach(view(InformationSchema, name("usage"), parties+`object_catalog name, object_schema name, object_name name,
			object_type varchar = SEQUENCE, privilege_type varchar, is_grantable varchar`), func(r *rows, s *catalog.Sequence) {
			r.eachGrant(s, catalog.ACLOf(s), catalog.Usage, public, func(grantor, grantee, privilege, grantable string) {
				r.add(grantor, grantee, r.scope.Database.Name, r.schemaOf(s), s.Name, privilege, grantable)
			})
		})
		view(InformationSchema, name("routine"), parties+`specific_catalog name, specific_schema name = pg_catalog, specific_name name,
			routine_catalog name, routine_schema name = pg_catalog, routine_name name, privilege_type varchar, is_grantable varchar`).from(func(r *rows) {
			for _, f := range function.All() {
				routine, database := r.routine(f), r.scope.Database.Name
				r.eachGrant(routine, catalog.ACLOf(routine), either(f.Syntax == function.CallSyntax, catalog.Execute, 0), public,
					func(grantor, grantee, privilege, grantable string) {
						r.add(grantor, grantee, database, routine.Name, database, f.Name, privilege, grantable)
					})
			}
		})
	}
}

func (e *env) routine(f *function.Func) *catalog.Routine {
	return e.catalog.Routine(e.scope.Database.OID, f)
}

// eachGrant visits the listed privileges that the current user gave or got and, if
// public is set, those that everyone got.
func (e *env) eachGrant(object catalog.Object, acl catalog.ACL, listed catalog.Privileges, public bool, visit func(grantor, grantee, privilege, grantable string)) {
	rights := e.rights()
	for _, g := range acl {
		if !rights.Inherits(g.Grantor) && !either(g.Grantee == catalog.Public, public, rights.Inherits(g.Grantee)) {
			continue
		}
		for privilege, name := range (g.Privileges & listed).Each() {
			grantable := g.Grantable&privilege != 0 || g.Grantee != catalog.Public && rights.Of(g.Grantee).Owns(object)
			visit(e.roleName(g.Grantor, ""), e.roleName(g.Grantee, "PUBLIC"), name, yesOrNo(grantable))
		}
	}
}

func (e *env) roleName(oid types.OID, otherwise string) string {
	if role := get[*catalog.Role](e, oid); role != nil {
		return role.Name
	}
	return otherwise
}

var (
	plainRoleName = lazy.Regexp(`^\w*$`)
	aclItem       = lazy.Regexp(`^(\w*|"(?:[^"]|"")*")=([a-zA-Z*]*)/(\w*|"(?:[^"]|"")*")$`)
)

// spell writes a list as grantee=privileges/grantor, with no name for everyone.
func (e *env) spell(acl catalog.ACL) []string {
	if acl == nil {
		return nil
	}
	name := func(oid types.OID) string {
		name := e.roleName(oid, "")
		return either(plainRoleName().MatchString(name), name, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	items := make([]string, len(acl))
	for i, g := range acl {
		items[i] = name(g.Grantee) + "=" + g.Privileges.Letters(g.Grantable) + "/" + name(g.Grantor)
	}
	return items
}

func explodeACL(e *env, args []types.Value) (rows [][]any) {
	role := func(name string) types.OID {
		if strings.HasPrefix(name, `"`) {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		if name == "" {
			return catalog.Public
		}
		return e.roleNamed(name)
	}
	for item := range types.Array(args[0].Str).All() {
		parts := aclItem().FindStringSubmatch(item.Str)
		if parts == nil {
			e.check(sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid entry of an access list: "%s"`, item.Str))
			return nil
		}
		privileges, grantable, err := catalog.ParseLetters(parts[2])
		if err != nil {
			e.check(sqlerr.New(sqlerr.InvalidTextRepresentation, "%v", err))
		}
		for privilege, name := range privileges.Each() {
			rows = append(rows, []any{role(parts[3]), role(parts[1]), name, grantable&privilege != 0})
		}
	}
	return rows
}

func (e *env) roleNamed(name string) types.OID {
	if role := e.catalog.RoleNamed(name); role != nil {
		return role.OID
	}
	e.check(sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name))
	return 0
}

// mayKnowOf reports whether information_schema lists an object, or a column of it
// unless that is 0: whether the current user owns it or has some privilege on it.
func (e *env) mayKnowOf(object catalog.Object, column catalog.ColumnNumber) bool {
	rights, h := e.rights(), object.Head()
	if h.OID < types.FirstUserOID || rights.Owns(object) {
		return true
	} else if column != 0 {
		return rights.HasColumns(object, catalog.ColumnPrivileges, column)
	}
	return rights.HasColumns(object, catalog.ClassOf(object).All())
}

// mayCount reports whether the current user could count a table's rows for itself.
func (e *env) mayCount(t *catalog.Table) bool {
	rights := e.rights()
	return rights.Inherits(catalog.ReadAllStats) || !rights.Restricted(t) && rights.HasColumns(t, catalog.Select)
}
