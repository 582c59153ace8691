package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// subLink binds a subquery in an expression.
func (b *binder) subLink(n *pg.SubLink) *expr.Expr {
	if n.SubLinkType == pg.SubLinkType_ANY_SUBLINK || n.SubLinkType == pg.SubLinkType_ALL_SUBLINK {
		return b.quantifiedQuery(n)
	}
	query := b.nestedQuery(n)
	if n.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK {
		return &expr.Expr{Kind: expr.Exists, Type: types.Bool, Query: query}
	}
	columns := query.Columns()
	if len(columns) != 1 {
		panic(b.errorAt(n.Location, sqlerr.SyntaxError, "subquery must return only one column"))
	}
	t := columns[0].Type
	if n.SubLinkType == pg.SubLinkType_EXPR_SUBLINK {
		return &expr.Expr{Kind: expr.ScalarQuery, Type: t, Query: query}
	}
	if t.Elem == nil || t.Array != nil {
		t = b.arrayOf(t, n.Location)
	}
	return &expr.Expr{Kind: expr.ArrayQuery, Type: t, Query: query}
}

func (b *binder) nestedQuery(n *pg.SubLink) bound.Node {
	if c := b.level.clause; c.allows&allowSubqueries == 0 {
		panic(b.errorAt(n.Location, sqlerr.FeatureNotSupported, "cannot use subquery in %s", strings.TrimSuffix(c.name, "s")))
	}
	firstRead := len(b.reads)
	query := b.subquery(n.Subselect.GetSelectStmt(), nil).node
	b.correlate(query, firstRead)
	return query
}

// queryRow returns a query's columns, to be compared with left.
func (b *binder) queryRow(left operand, query bound.Node, at int32) operand {
	right := operand{isRow: true}
	for _, column := range query.Columns() {
		right.fields = append(right.fields, column.Ref())
	}
	if len(right.fields) > len(left.fields) {
		panic(b.errorAt(at, sqlerr.SyntaxError, "subquery has too many columns"))
	} else if len(right.fields) < len(left.fields) {
		panic(b.errorAt(at, sqlerr.SyntaxError, "subquery has too few columns"))
	}
	return right
}

// quantifiedQuery binds IN, ANY or ALL over a subquery.
func (b *binder) quantifiedQuery(n *pg.SubLink) *expr.Expr {
	name := "="
	if len(n.OperName) > 0 {
		name = b.operatorName(n.OperName, n.Location)
	}
	query := b.nestedQuery(n)
	left := operand{b.operand(n.Testexpr).fields, true}
	right := b.queryRow(left, query, n.Location)
	anyRow := func(test *expr.Expr) *expr.Expr {
		return &expr.Expr{Kind: expr.AnyQuery, Type: types.Bool, Args: []*expr.Expr{test}, Query: query}
	}
	return b.shareOperand(left, func(left operand) *expr.Expr {
		switch {
		case n.SubLinkType == pg.SubLinkType_ANY_SUBLINK:
			return anyRow(b.compare(name, left, right, n.Location))
		case name == "<>":
			return expr.Negate(anyRow(b.compare("=", left, right, n.Location)))
		}
		return expr.Negate(anyRow(expr.Negate(b.compare(name, left, right, n.Location))))
	})
}

// compareWithRowQuery binds (a, b) = (SELECT ...), whose subquery gives at most one row.
func (b *binder) compareWithRowQuery(name string, row *pg.RowExpr, n *pg.SubLink, at int32) *expr.Expr {
	left, query := operand{b.rowItems(row), true}, b.nestedQuery(n)
	right := b.queryRow(left, query, at)
	packed := b.compute("row", b.rowConstructor(right.fields))
	project := &bound.Project{Input: query, Exprs: []bound.Computed{packed}}
	if reads, ok := b.correlations[query]; ok {
		b.correlations[project] = reads
	}
	return b.share(&expr.Expr{Kind: expr.ScalarQuery, Type: types.Record, Query: project}, func(record *expr.Expr) *expr.Expr {
		for i, field := range right.fields {
			right.fields[i] = recordField(record, i, field.Type)
		}
		return b.compare(name, left, right, at)
	})
}
