package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var grantClasses = map[pg.ObjectType]catalog.Class{
	pg.ObjectType_OBJECT_TABLE: catalog.TableClass, pg.ObjectType_OBJECT_SEQUENCE: catalog.SequenceClass,
	pg.ObjectType_OBJECT_DATABASE: catalog.DatabaseClass, pg.ObjectType_OBJECT_SCHEMA: catalog.SchemaClass,
	pg.ObjectType_OBJECT_FUNCTION: catalog.FunctionClass, pg.ObjectType_OBJECT_ROUTINE: catalog.FunctionClass,
	pg.ObjectType_OBJECT_TYPE: catalog.TypeClass,
}

// privilegeChange binds a GRANT or a REVOKE, but for its objects and its columns.
func (b *binder) privilegeChange(n *pg.GrantStmt) (change bound.PrivilegeChange, class catalog.Class) {
	class, ok := grantClasses[n.Objtype]
	b.refuse(!ok, nowhere, "a privilege on "+withArticle(kindOf(n.Objtype)))
	if grantor := b.role(n.Grantor); grantor != nil && grantor.OID != b.invoker().OID {
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "grantor must be current user"))
	}
	change = bound.PrivilegeChange{
		All: n.Privileges == nil, Grantees: b.grantees(n.Grantees), GrantOption: n.GrantOption, Revoke: !n.IsGrant, Cascade: cascades(n.Behavior),
	}
	if n.IsGrant && n.GrantOption && slices.Contains(change.Grantees, catalog.Public) {
		panic(b.errorAt(nowhere, sqlerr.InvalidGrantOperation, "grant options can only be granted to roles"))
	}
	valid := class.All()
	if class == catalog.TableClass && n.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT {
		valid |= catalog.SequenceClass.All() // ON TABLE may name a sequence
	}
	if change.All {
		change.Privileges = valid
	}
	for _, node := range n.Privileges {
		if named := node.GetAccessPriv(); named.Cols == nil {
			change.Privileges |= b.privilege(named.PrivName, valid, string(class))
		} else if class != catalog.TableClass || n.Targtype == pg.GrantTargetType_ACL_TARGET_DEFAULTS {
			panic(b.errorAt(nowhere, sqlerr.InvalidGrantOperation, "column privileges are only valid for relations"))
		}
	}
	return change, class
}

func (b *binder) privilege(name string, valid catalog.Privileges, kind string) catalog.Privileges {
	privilege := catalog.PrivilegeNamed(name)
	if privilege == 0 {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, `unrecognized privilege type "%s"`, name))
	}
	b.checkValid(privilege, valid, kind)
	return privilege
}

func (b *binder) checkValid(privileges, valid catalog.Privileges, kind string) {
	for _, name := range (privileges &^ valid).Each() {
		panic(b.errorAt(nowhere, sqlerr.InvalidGrantOperation, "invalid privilege type %s for %s", name, kind))
	}
}

func (d *definer) grant(n *pg.GrantStmt) {
	if d.Command = "GRANT"; !n.IsGrant {
		d.Command = "REVOKE"
	}
	change, class := d.privilegeChange(n)
	for _, name := range n.Objects {
		var objects []catalog.Object
		if n.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA {
			objects = d.allInSchema(class, name)
		} else {
			objects = append(objects, d.grantedObject(class, name))
		}
		for _, object := range objects {
			d.grantOn(object, change, n.Privileges)
		}
	}
}

// allInSchema lists a user's schema's objects of a class. It has no functions.
func (d *definer) allInSchema(class catalog.Class, name *pg.Node) (objects []catalog.Object) {
	schema := d.objectNamed("schema", name).(*catalog.Schema)
	d.checkUsage(schema)
	for object := range d.Catalog.Children(catalog.Relations, schema.OID) {
		if _, isIndex := object.(*catalog.Index); !isIndex && catalog.ClassOf(object) == class {
			objects = append(objects, object)
		}
	}
	return objects
}

func (d *definer) grantedObject(class catalog.Class, name *pg.Node) catalog.Object {
	switch class {
	case catalog.FunctionClass:
		return d.Catalog.Routine(d.env.Database, d.functionNamed(name.GetObjectWithArgs()))
	case catalog.SequenceClass:
		return as[*catalog.Sequence](d.binder, d.definedRelation(name.GetRangeVar()))
	case catalog.TableClass:
		object := d.definedRelation(name.GetRangeVar())
		if _, isIndex := object.(*catalog.Index); isIndex {
			panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `"%s" is an index`, object.Head().Name))
		}
		return object
	}
	return d.objectNamed(string(class), name)
}

// functionNamed finds a function by its name and its arguments' types. Those with
// defaults may be left out, as in a call.
func (b *binder) functionNamed(n *pg.ObjectWithArgs) *function.Func {
	schema, name := b.splitName(identifiers(n.Objname), nowhere)
	b.checkRoutineSchema(schema, nowhere)
	var args []*types.Type
	var spelled []string
	for _, node := range n.Objargs {
		t, _ := b.typeName(node.GetTypeName())
		args, spelled = append(args, t), append(spelled, t.Display)
	}
	found := slices.DeleteFunc(slices.Clone(function.Lookup(name)), func(f *function.Func) bool {
		fits := len(args) <= len(f.Args) && len(args) >= len(f.Args)-len(f.Defaults) && slices.Equal(args, f.Args[:len(args)])
		return !n.ArgsUnspecified && !fits
	})
	switch len(found) {
	case 0:
		panic(b.errorAt(nowhere, sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(spelled, ", ")))
	case 1:
		return found[0]
	}
	panic(b.errorAt(nowhere, sqlerr.AmbiguousFunction, `function name "%s" is not unique`, name).
		hint("Specify the argument list to select the function unambiguously."))
}

// grantOn adds the steps for one object and for the columns that privileges list.
func (d *definer) grantOn(object catalog.Object, change bound.PrivilegeChange, privileges []*pg.Node) {
	class := catalog.ClassOf(object)
	if change.All {
		change.Privileges = class.All()
	}
	d.checkValid(change.Privileges, class.All(), string(class))
	if change.Privileges != 0 {
		d.add(&bound.GrantPrivileges{PrivilegeChange: change, Object: object})
	}
	for _, node := range privileges {
		named := node.GetAccessPriv()
		for _, name := range identifiers(named.Cols) {
			column := d.columnNamed(object, name, nowhere)
			if change.Privileges, change.All = catalog.ColumnPrivileges, named.PrivName == ""; !change.All {
				change.Privileges = d.privilege(named.PrivName, catalog.ColumnPrivileges, "column")
			}
			d.add(&bound.GrantPrivileges{PrivilegeChange: change, Object: object, Column: column.Number})
		}
	}
}

func (d *definer) grantDefaults(n *pg.AlterDefaultPrivilegesStmt) {
	d.Command = "ALTER DEFAULT PRIVILEGES"
	change, class := d.privilegeChange(n.Action)
	roles, places := []*catalog.Role{d.roleNamed(d.invoker().Name)}, []catalog.Object{d.Catalog.Object(d.env.Database)}
	for _, option := range d.distinctOptions(n.Options) {
		if option.Defname == "roles" {
			roles = d.roles(option.Arg.GetList().Items)
			continue
		}
		if places = nil; class == catalog.SchemaClass {
			panic(d.errorAt(nowhere, sqlerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS"))
		}
		for _, name := range option.Arg.GetList().Items {
			places = append(places, d.objectNamed("schema", name))
		}
	}
	for _, role := range roles {
		if !d.invoker().Inherits(role.OID) {
			panic(d.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied to change default privileges"))
		}
		for _, place := range places {
			d.add(&bound.GrantDefaults{PrivilegeChange: change, Role: role, Class: class, In: place})
		}
	}
}
