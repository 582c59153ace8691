package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// The places of the expressions that the catalog stores.
var (
	checkClause     = clause{name: "check constraints"}
	defaultClause   = clause{name: "DEFAULT expressions"}
	generatedClause = clause{name: "column generation expressions"}
	indexClause     = clause{name: "index expressions"}
	predicateClause = clause{name: "index predicates"}
	transformClause = clause{name: "transform expressions"}
)

// tableExpr binds an expression over one table, in the form that the catalog
// stores: it reads the columns by number. Its type may still be unknown.
func (b *binder) tableExpr(table *catalog.Table, c clause, node *pg.Node) *expr.Expr {
	return b.overTable(table, table.Name, func() *expr.Expr { return b.exprIn(c, node) })
}

// columnExpr is tableExpr for a value of a column, such as its default.
func (b *binder) columnExpr(table *catalog.Table, column *catalog.Column, c clause, node *pg.Node) *expr.Expr {
	what := "expression"
	if c == defaultClause || c == generatedClause {
		what = "default expression"
	}
	return b.overTable(table, table.Name, func() *expr.Expr {
		value := b.assignable(column.Name, column.Type, what, b.exprIn(c, node))
		vectorFlow{}.markStored(value)
		return b.fit(value, column.Modifier, false)
	})
}

// overTable calls bind with only a table's columns in scope, and returns its
// result in the stored form.
func (b *binder) overTable(table *catalog.Table, name string, bind func() *expr.Expr) *expr.Expr {
	defer b.moveTo(nil)()
	defer func(storing bool) { b.storing = storing }(b.storing)
	b.storing = true
	b.enter()
	defer b.leave()
	_, reads := b.onlyTable(table, name)
	e := bind()
	return b.place(b.byNumber(e, reads), b.locate(e))
}

// byNumber rewrites an expression over a scan's columns, or over what select
// lists computed from them, into the stored form. There the values that Let and
// MapArray name have negative IDs. It returns nil if e reads anything else.
func (b *binder) byNumber(e *expr.Expr, reads []bound.ScanColumn) *expr.Expr {
	ids := make(map[expr.ColumnID]expr.ColumnID, len(reads))
	for _, read := range reads[1:] {
		ids[read.ID] = expr.ColumnID(read.Number)
	}
	locals, complete := expr.ColumnID(0), true
	var rewrite func(e *expr.Expr) *expr.Expr
	rewrite = func(e *expr.Expr) *expr.Expr {
		if e.Kind == expr.Let || e.Kind == expr.MapArray {
			locals--
			ids[e.ID] = locals
		}
		if id, ok := ids[e.ID]; ok {
			renamed := *e.MapArgs(rewrite)
			renamed.ID = id
			return &renamed
		}
		if e.Kind == expr.Column && b.columns[e.ID].definition != nil {
			return rewrite(b.columns[e.ID].definition)
		}
		complete = complete && e.Kind != expr.Column && e.Kind != expr.Param && e.Query == nil
		return e.MapArgs(rewrite)
	}
	if e = rewrite(e); !complete {
		return nil
	}
	return e
}

// defaultOf returns the value that a column takes when a write gives it none.
func (b *binder) defaultOf(column *catalog.Column) *expr.Expr {
	if column.Default == nil {
		return null(column.Type)
	}
	b.needToCallAll(column.Default)
	return column.Default.Instantiate(nil, func(t *types.Type) expr.ColumnID { return b.newLocal(t).ID })
}
