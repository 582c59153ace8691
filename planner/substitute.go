package planner

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
)

// substitution gives columns' definitions.
type substitution map[expr.ColumnID]*expr.Expr

func definitionsOf(columns []bound.Computed) substitution {
	s := make(substitution, len(columns))
	for _, column := range columns {
		s[column.ID] = column.Expr
	}
	return s
}

// expr replaces the columns in e, and in its subqueries, by their definitions.
func (s substitution) expr(e *expr.Expr) *expr.Expr {
	return bound.MapQueries(e, s.node).Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Kind == expr.Column && s[e.ID] != nil {
			return s[e.ID]
		}
		return e
	})
}

func (s substitution) node(n bound.Node) bound.Node {
	return n.Map(bound.Mapper{MapInput: s.node, MapExpr: s.expr})
}

// maxInlined bounds the nodes of a definition that is copied to its uses, so
// that nested subqueries cannot grow an expression exponentially.
const maxInlined = 32

// inlinable reports whether a definition may be evaluated where it is used.
func inlinable(definition *expr.Expr) bool {
	size := 0
	return !definition.Contains(func(e *expr.Expr) bool {
		size++
		return size > maxInlined || e.Query != nil || e.Func != nil && e.Func.Volatility == function.Volatile
	})
}

// maxGrowth bounds the nodes that inlining adds to one expression. A condition that
// is pushed through many projections would otherwise multiply in each.
const maxGrowth = 32 * maxInlined

// canInline reports whether every definition that exprs use is inlinable, and none
// of them grows too much.
func (s substitution) canInline(exprs ...*expr.Expr) bool {
	ok := true
	for _, e := range exprs {
		growth := 0
		bound.WalkExpr(e, nil, func(e *expr.Expr) {
			if !ok || e.Kind != expr.Column || s[e.ID] == nil {
				return
			}
			s[e.ID].Walk(func(part *expr.Expr) { growth += len(part.Args) })
			ok = inlinable(s[e.ID]) && growth <= maxGrowth
		})
	}
	return ok
}

// substitute returns n over another input, with definitions in its expressions.
func substitute(n, input bound.Node, definitions substitution) bound.Node {
	return n.Map(bound.Mapper{MapInput: func(bound.Node) bound.Node { return input }, MapExpr: definitions.expr})
}
