package binder

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// setType binds ALTER COLUMN ... TYPE.
func (t *tableAlterer) setType(column string, n *pg.ColumnDef) {
	if t.types == nil {
		t.types = &bound.SetTypes{Rebind: t.rebind, RecastValue: t.recastValue}
		t.do(typePass, t.types)
	}
	to, modifier := t.columnType(n)
	t.checkColumnType(column, to)
	using := late(t.binder, func(b *binder, table *catalog.Table) *expr.Expr {
		if n.RawDefault != nil && table.ColumnNamed(column).Generated != nil {
			panic(b.errorAt(nowhere, sqlerr.InvalidColumnDefinition, "cannot specify USING when altering type of generated column"))
		}
		node := cmp.Or(n.RawDefault, columnNode(column, nowhere))
		if value := b.assigned(table, transformClause, node, to, modifier); value != nil {
			return value
		}
		if n.RawDefault != nil {
			panic(b.errNoAssignment("result of USING clause for column", column, to).hint("You might need to add an explicit cast."))
		}
		panic(b.errNoAssignment("column", column, to).
			hint(`You might need to specify "USING %s::%s".`, parser.QuoteName(column), types.FormatName(to, modifier)))
	})
	t.types.Changes = append(t.types.Changes, bound.TypeChange{Column: column, Type: to, Modifier: modifier, Using: using})
}

// assigned binds an expression over a table as a value of a type. It returns nil
// if that needs an explicit cast.
func (b *binder) assigned(table *catalog.Table, c clause, node *pg.Node, to *types.Type, modifier int32) *expr.Expr {
	if !convertible(b.tableExpr(table, c, node).Type, to, function.Assignment) {
		return nil
	}
	return b.columnExpr(table, &catalog.Column{Type: to, Modifier: modifier}, c, node)
}

func (b *binder) errNoAssignment(what, column string, to *types.Type) failure {
	return b.errorAt(nowhere, sqlerr.DatatypeMismatch, `%s "%s" cannot be cast automatically to type %s`, what, column, to.Display)
}

func (b *binder) rebind(stored *expr.Expr, isCondition bool) bound.Late[*expr.Expr] {
	return late(b, func(b *binder, table *catalog.Table) *expr.Expr {
		e := b.tableExpr(table, checkClause, b.reparse(table, stored))
		if isCondition {
			return b.asCondition("CHECK", e)
		}
		return b.known(e)
	})
}

func (b *binder) recastValue(name string) bound.Late[*expr.Expr] {
	return late(b, func(b *binder, table *catalog.Table) *expr.Expr {
		column := table.ColumnNamed(name)
		old := cmp.Or(column.Generated, column.Default)
		for old.IsImpliedCast() {
			old = old.Args[0]
		}
		value := b.convert(old, column.Type, function.Assignment)
		if value == nil {
			panic(b.errNoAssignment("default for column", name, column.Type))
		}
		return b.fit(value, column.Modifier, false)
	})
}

// reparse returns a stored expression's parse tree. The casts that the user did
// not write are left out, since other types may need other ones. Those of arrays
// stay: an operator on two arrays converts neither.
func (b *binder) reparse(table *catalog.Table, stored *expr.Expr) *pg.Node {
	written := stored.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.IsImpliedCast() && e.Kind != expr.MapArray {
			return e.Args[0]
		}
		return e
	})
	printer := expr.Printer{Env: b.env.Types, TypeName: b.spellType, Column: func(id expr.ColumnID) string {
		return parser.QuoteName(table.Column(catalog.ColumnNumber(id)).Name)
	}}
	b.reparsed = true
	return selected(b.storedQuery("SELECT " + printer.Print(written)))
}
