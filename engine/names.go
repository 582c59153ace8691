package engine

import (
	"slices"
	"strings"

	"dowse/sql/binder"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/syscat"
	"dowse/sql/types"
)

func init() {
	for _, kind := range []*types.Type{types.RegClass, types.RegType, types.RegNamespace, types.RegRole, types.RegProc} {
		define("to_"+kind.Name+"(text) "+kind.Name+" stable", func(s *Session, args []types.Value) (types.Value, error) {
			oid, err := sessionState{s}.ObjectOID(kind, args[0].Str)
			if sqlerr.Is(err, sqlerr.SyntaxError) || sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
				return types.Null, err
			}
			return types.Value{Int: int64(oid), Null: err != nil}, nil
		})
	}
}

// ObjectOID reads the text of a regclass or one of its kin.
func (s sessionState) ObjectOID(kind *types.Type, text string) (types.OID, error) {
	c := s.catalog()
	if kind == types.RegType {
		t, _, err := binder.FindType(text, s.binderEnv(c))
		if err != nil {
			return 0, err
		}
		return t.OID, nil
	}
	names, ok := settings.SplitNames(text, '.')
	if !ok || len(names) == 0 || len(names) > 1 && kind != types.RegClass && kind != types.RegProc {
		return 0, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
	}
	var object catalog.Object
	var err error
	switch kind {
	case types.RegClass:
		object, err = binder.FindRelation(names, s.binderEnv(c))
	case types.RegProc:
		if oid := syscat.RoutineOID(names[len(names)-1]); oid != 0 {
			return oid, nil
		}
		err = sqlerr.New(sqlerr.UndefinedFunction, `function "%s" does not exist`, text)
	case types.RegNamespace:
		if object = syscat.Schema(c, s.database.OID, names[0]); object == nil {
			err = sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, names[0])
		}
	case types.RegRole:
		if object = c.Named(catalog.Roles, 0, names[0]); object == nil {
			err = sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, names[0])
		}
	default:
		err = sqlerr.Unsupported("looking up a %s by name", kind.Name)
	}
	if err != nil {
		return 0, err
	}
	return object.Head().OID, nil
}

// ObjectName writes the text of a regclass or one of its kin, with its schema
// unless the search path finds it.
func (s sessionState) ObjectName(kind *types.Type, oid types.OID) (string, bool) {
	c := s.catalog()
	if t := c.TypeIn(s.database.OID, oid); kind == types.RegType && t != nil && t.Elem != nil {
		name, ok := s.ObjectName(kind, t.Elem.OID)
		return name + "[]", ok
	}
	if f := syscat.Routine(oid); f != nil && (kind == types.RegProc || kind == types.RegOper) {
		return f.Name, true
	}
	object := syscat.Object(c, oid)
	if object == nil || kindOf(object) != kind || !c.Sees(s.database.OID, object) {
		return "", false
	}
	names := []string{parser.QuoteName(object.Head().Name)}
	if found, err := s.ObjectOID(kind, names[0]); err != nil || found != oid {
		if schema, ok := syscat.Object(c, object.Head().Parent).(*catalog.Schema); ok {
			names = []string{parser.QuoteName(schema.Name), names[0]}
		}
	}
	return strings.Join(names, "."), true
}

func kindOf(object catalog.Object) *types.Type {
	switch catalog.NamespaceOf(object) {
	case catalog.Relations:
		return types.RegClass
	case catalog.Types:
		return types.RegType
	case catalog.Schemas:
		return types.RegNamespace
	case catalog.Roles:
		return types.RegRole
	}
	return nil
}

func (s *Session) binderEnv(c *catalog.Catalog) binder.Env {
	env := binder.Env{Catalog: c, Database: s.database.OID, Types: s.env(), Prepared: s.preparedParams}
	env.Rights, env.SessionUser, env.NoRowSecurity = s.rights(), s.settings.SessionUser, s.settings.NoRowSecurity
	if schema := s.temporarySchema(c); schema != nil {
		env.TempSchema = schema.Head().OID
	}
	names, _ := settings.SplitNames(s.settings.SearchPath, ',')
	for _, name := range names {
		switch name {
		case "$user":
			name = env.Rights.Name
		case syscat.InformationSchema.Name:
			env.SearchesInformationSchema = true
		case "pg_temp":
			name = s.temporaryName()
		}
		schema := c.Named(catalog.Schemas, s.database.OID, name)
		usable := schema != nil && (schema.Head().OID == env.TempSchema || env.Rights.Has(schema, catalog.Usage))
		if usable && !slices.Contains(env.SearchPath, schema.Head().OID) {
			env.SearchPath = append(env.SearchPath, schema.Head().OID)
		}
	}
	return env
}

// currentSchemas names the schemas of the search path, and if asked those that
// are searched without being in it.
func (s *Session) currentSchemas(implicit bool) (names []types.Value) {
	c := s.catalog()
	env := s.binderEnv(c)
	if implicit {
		if env.TempSchema != 0 && !slices.Contains(env.SearchPath, env.TempSchema) {
			names = append(names, types.Value{Str: s.temporaryName()})
		}
		names = append(names, types.Value{Str: "pg_catalog"})
	}
	for _, oid := range env.SearchPath {
		names = append(names, types.Value{Str: c.Object(oid).Head().Name})
	}
	return names
}
