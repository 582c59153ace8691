package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// FindRelation returns the relation that a dotted name means, as regclass reads it.
func FindRelation(names []string, env Env) (_ catalog.Object, err error) {
	defer catchFailure(&err)
	b := &binder{env: env}
	schema, name := b.splitName(names, nowhere)
	return b.readableRelation(&pg.RangeVar{Schemaname: schema, Relname: name, Location: nowhere}), nil
}

// FindType returns the type that a text such as "varchar(3)[]" names, as regtype reads it.
func FindType(text string, env Env) (t *types.Type, modifier int32, err error) {
	defer catchFailure(&err)
	// This statement has room for a type's name and little else.
	statements, err := parser.Parse("ALTER TABLE t ALTER c TYPE " + text + "\nUSING c")
	invalid := sqlerr.New(sqlerr.SyntaxError, `invalid type name "%s"`, text)
	if err != nil || len(statements) != 1 {
		return nil, 0, invalid
	}
	commands := statements[0].Tree.GetAlterTableStmt().GetCmds()
	column := commands[0].GetAlterTableCmd().GetDef().GetColumnDef()
	if len(commands) != 1 || column.CollClause != nil {
		return nil, 0, invalid
	}
	t, modifier = (&binder{env: env}).typeName(column.TypeName)
	return t, modifier, nil
}

// catchFailure, when deferred, turns a binder's panic into its error.
func catchFailure(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		r.err.Position = 0
		*err = r.err
	default:
		panic(r)
	}
}
