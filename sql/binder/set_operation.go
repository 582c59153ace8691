package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

var setNames = [...]string{bound.Union: "UNION", bound.Intersect: "INTERSECT", bound.Except: "EXCEPT"}

func (b *binder) setOperation(n *pg.SelectStmt, left, right *rowSet) *rowSet {
	kind := bound.SetKind(n.Op - pg.SetOperation_SETOP_UNION)
	lefts, rights := left.columnExprs(), right.columnExprs()
	if len(lefts) != len(rights) {
		at := nowhere
		if len(rights) > 0 {
			at = b.locate(rights[0])
		}
		panic(b.errorAt(at, sqlerr.SyntaxError, "each %s query must have the same number of columns", setNames[kind]))
	}
	outputs := make([]expr.Output, len(lefts))
	for i := range lefts {
		pair := b.unify(setNames[kind], []*expr.Expr{lefts[i], rights[i]})
		lefts[i], rights[i] = pair[0], pair[1]
		if kind != bound.Union || !n.All {
			b.needEquality(pair[0])
		}
		outputs[i] = b.newColumn(left.names[i], pair[0].Type)
		b.columns[outputs[i].ID].modifier, b.columns[outputs[i].ID].origin = b.commonModifier(pair), pair[0]
	}
	b.convertColumns(left, func(i int, e *expr.Expr) *expr.Expr { return unlessSame(e, lefts[i]) })
	b.convertColumns(right, func(i int, e *expr.Expr) *expr.Expr { return unlessSame(e, rights[i]) })
	node := &bound.SetOp{Kind: kind, All: n.All, Left: left.node, Right: right.node, Outputs: outputs}
	return &rowSet{node: node, names: left.names}
}

// unlessSame returns converted, or e itself if the conversion kept its type.
func unlessSame(e, converted *expr.Expr) *expr.Expr {
	if e.Type == converted.Type {
		return e
	}
	return converted
}
