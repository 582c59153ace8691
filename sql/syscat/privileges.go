package syscat

import (
	"slices"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// inquiry is a function that asks whether a role may do something to an object.
type inquiry struct {
	function string
	// column is the type of the argument that names a column, if there is one.
	column string
	byName func(e *env, name string) catalog.Object
	byOID  func(e *env, oid types.OID) catalog.Object
	// holds answers for one privilege, with WITH GRANT OPTION if grantable is set.
	holds func(c caller, rights *catalog.Rights, object catalog.Object, column types.Value, privilege string, grantable bool) any
}

func init() {
	named := func(kind *types.Type, spell func(string) string) func(*env, string) catalog.Object {
		return func(e *env, name string) catalog.Object { return e.named(kind, spell(name)) }
	}
	relation, object := named(types.RegClass, strings.Clone), (*env).object
	for _, q := range []inquiry{
		{"has_table_privilege", "", relation, object, holdsOn(catalog.TableClass)},
		{"has_sequence_privilege", "", relation, object, holdsOn(catalog.SequenceClass)},
		{"has_any_column_privilege", "", relation, object, holdsOnAnyColumn},
		{"has_column_privilege", "text, ", relation, object, holdsOnColumn},
		{"has_column_privilege", "int2, ", relation, object, holdsOnColumn},
		{"has_schema_privilege", "", named(types.RegNamespace, quote), object, holdsOn(catalog.SchemaClass)},
		{"has_database_privilege", "", func(e *env, name string) catalog.Object { return e.databaseNamed(name) }, object, holdsOn(catalog.DatabaseClass)},
		{"has_function_privilege", "", (*env).routineNamed, (*env).routineWithOID, holdsOn(catalog.FunctionClass)},
		{"has_type_privilege", "", (*env).typeNamed, (*env).typeWithOID, holdsOn(catalog.TypeClass)},
		{"pg_has_role", "", named(types.RegRole, quote), object, holdsRole},
	} {
		for _, role := range []string{"", "name, ", "oid, "} {
			for _, target := range []string{"text, ", "oid, "} {
				define(q.function+"("+role+target+q.column+"text) bool", q.answer)
			}
		}
	}
	restricted := func(c caller, object catalog.Object) any {
		t, ok := object.(*catalog.Table)
		return ok && c.rights().Restricted(t)
	}
	define("row_security_active(oid) bool", func(c caller, args []types.Value) any { return restricted(c, c.object(oidOf(args[0]))) })
	define("row_security_active(text) bool", func(c caller, args []types.Value) any { return restricted(c, relation(c.env, args[0].Str)) })
}

// answer is true if the role has any of the privileges in the last argument.
func (q inquiry) answer(c caller, args []types.Value) any {
	rights, place := c.rights(), 0
	if len(args) > either(q.column == "", 2, 3) {
		switch place++; {
		case c.call.Args[0].Type == types.Oid:
			rights = rights.Of(oidOf(args[0]))
		case args[0].Str == "public":
			rights = rights.Of(catalog.Public)
		default:
			rights = rights.Of(c.roleNamed(args[0].Str))
		}
	}
	var object catalog.Object
	if c.call.Args[place].Type == types.Oid {
		object = q.byOID(c.env, oidOf(args[place]))
	} else {
		object = q.byName(c.env, args[place].Str)
	}
	if object == nil || c.err != nil {
		return nil
	}
	var result any
	for privilege := range strings.SplitSeq(strings.ToUpper(args[len(args)-1].Str), ",") {
		privilege, grantable := strings.CutSuffix(strings.TrimSpace(privilege), " WITH GRANT OPTION")
		if holds := q.holds(c, rights, object, args[place+1], privilege, grantable); result != true {
			result = holds
		}
	}
	return result
}

func (e *env) errPrivilege(name string) {
	e.check(sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, name))
}

// holds reports whether a role has a privilege, which must be among the valid ones.
func (e *env) holds(rights *catalog.Rights, object catalog.Object, column catalog.ColumnNumber, valid catalog.Privileges, name string, grantable bool) bool {
	privilege := catalog.PrivilegeNamed(name) & valid
	if privilege == 0 {
		e.errPrivilege(name)
	}
	held, passable := rights.On(object, column)
	if system, ok := object.(*Relation); ok && !system.Secret {
		held |= catalog.Select
	} else if object == SystemSchema || object == InformationSchema {
		held |= catalog.Usage
	}
	return either(grantable, passable, held)&privilege != 0
}

func holdsOn(class catalog.Class) func(caller, *catalog.Rights, catalog.Object, types.Value, string, bool) any {
	return func(c caller, rights *catalog.Rights, object catalog.Object, _ types.Value, privilege string, grantable bool) any {
		if class == catalog.SequenceClass && catalog.ClassOf(object) != class {
			c.check(sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, object.Head().Name))
		}
		return c.holds(rights, object, 0, class.All(), privilege, grantable)
	}
}

func holdsOnAnyColumn(c caller, rights *catalog.Rights, object catalog.Object, _ types.Value, privilege string, grantable bool) any {
	holds := func(column catalog.Column) bool {
		return c.holds(rights, object, column.Number, catalog.ColumnPrivileges, privilege, grantable)
	}
	return holds(catalog.Column{}) || slices.ContainsFunc(catalog.ColumnsOf(object), holds)
}

func holdsOnColumn(c caller, rights *catalog.Rights, object catalog.Object, column types.Value, privilege string, grantable bool) any {
	byName := c.call.Args[len(c.call.Args)-2].Type == types.Text
	for _, found := range c.columnsOf(object) {
		if !found.Dropped && either(byName, found.Name == column.Str, int64(found.Number) == column.Int) {
			return c.holds(rights, object, found.Number, catalog.ColumnPrivileges, privilege, grantable)
		}
	}
	if byName {
		c.check(catalog.ErrNoColumn(object, column.Str))
	}
	return nil
}

func holdsRole(c caller, rights *catalog.Rights, role catalog.Object, _ types.Value, privilege string, grantable bool) any {
	privilege, admin := strings.CutSuffix(privilege, " WITH ADMIN OPTION")
	test := map[string]func(types.OID) bool{"MEMBER": rights.IsMember, "USAGE": rights.Inherits, "SET": rights.CanBecome}[privilege]
	if test == nil {
		c.errPrivilege(privilege)
		return nil
	}
	return either(admin || grantable, rights.Administers, test)(role.Head().OID)
}

// routineNamed reads a signature such as embed(text, text).
func (e *env) routineNamed(signature string) catalog.Object {
	f, err := e.session.FindFunction(signature)
	if e.check(err); err != nil {
		return nil
	}
	return e.routine(f)
}

func (e *env) routineWithOID(oid types.OID) catalog.Object {
	if f := Routine(oid); f != nil && f.Syntax == function.CallSyntax {
		return e.routine(f)
	}
	return nil
}

func (e *env) typeNamed(name string) catalog.Object {
	oid, err := e.ctx.Names.ObjectOID(types.RegType, name)
	e.check(err)
	return e.typeWithOID(oid)
}

// typeWithOID returns an enum, or for a built-in type one that everyone may use.
func (e *env) typeWithOID(oid types.OID) catalog.Object {
	t := e.typeOf(oid)
	if t == nil {
		return nil
	}
	if enum := get[*catalog.Enum](e, t.Base().OID); enum != nil {
		return enum
	}
	return &catalog.Enum{Header: catalog.Header{Owner: e.systemOwner()}}
}
