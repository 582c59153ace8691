package planner

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
)

// decorrelate turns EXISTS, NOT EXISTS or IN, as a condition on the rows of
// input, into a semi or anti join whose Left the caller sets. It returns nil if
// the subquery reads those rows anywhere but in its WHERE.
//
// NOT IN is left alone: its NULLs make it no anti join.
func decorrelate(input bound.Node, condition *expr.Expr) *bound.Join {
	kind := bound.SemiJoin
	if condition.Kind == expr.Not && condition.Args[0].Kind == expr.Exists {
		kind, condition = bound.AntiJoin, condition.Args[0]
	}
	if condition.Kind != expr.Exists && condition.Kind != expr.AnyQuery || isVolatile(condition) {
		return nil
	}
	query := condition.Query.(bound.Node)
	var test *expr.Expr
	if condition.Kind == expr.AnyQuery {
		test = condition.Args[0]
	}
	right, on := peel(query, test)
	outer := columnsOf(input)
	correlated, own := partition(on, outer.readBy)
	if len(correlated) == 0 || outer.readByNode(right) {
		return nil
	}
	return &bound.Join{Kind: kind, Right: push(right, own), On: pushInSubqueries(expr.Conjoin(correlated))}
}

// peel takes off the top of a subquery what does not decide whether some row
// passes test, and returns the rest with the conditions that a row must meet.
func peel(query bound.Node, test *expr.Expr) (bound.Node, []*expr.Expr) {
	for {
		switch n := query.(type) {
		case *bound.Filter:
			query, test = n.Input, expr.Conjoin(append(n.Condition.Conjuncts(), test.Conjuncts()...))
			continue
		case *bound.Sort:
			query = n.Input
			continue
		case *bound.Project:
			if definitions := definitionsOf(n.Exprs); definitions.canInline(test) {
				query, test = n.Input, definitions.expr(test)
				continue
			}
		case *bound.Limit:
			if test == nil && n.Offset == nil && n.Count != nil && isConst(n.Count) && n.Count.Value.Int > 0 {
				query = n.Input
				continue
			}
		}
		return query, test.Conjuncts()
	}
}
