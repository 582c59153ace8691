package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// FindRelation returns the relation that a dotted name means, as regclass reads it.
func FindRelation(names []string, env Env) (relation catalog.Object, err error) {
	b := &binder{env: env}
	err = outside(func() {
		schema, name := b.splitName(names, nowhere)
		relation = b.readableRelation(&pg.RangeVar{Schemaname: schema, Relname: name, Location: nowhere})
	})
	return relation, err
}

// FindType returns the type that a text such as "varchar(3)[]" names, as regtype reads it.
func FindType(text string, env Env) (t *types.Type, modifier int32, err error) {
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
	err = outside(func() { t, modifier = (&binder{env: env}).typeName(column.TypeName) })
	return t, modifier, err
}

// FindFunction returns the function that a signature such as lower(text) names.
func FindFunction(signature string, env Env) (f *function.Func, err error) {
	statements, err := parser.Parse("COMMENT ON FUNCTION " + signature + "\nIS NULL")
	if err != nil || len(statements) != 1 {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid function signature "%s"`, signature)
	}
	name := statements[0].Tree.GetCommentStmt().Object.GetObjectWithArgs()
	err = outside(func() { f = (&binder{env: env}).functionNamed(name) })
	return f, err
}
