package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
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
		case *bound.Distinct:
			if test == nil {
				query = n.Input
				continue
			}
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

// hashExistenceTests rewrites each EXISTS that is no semi join, being under an OR
// or in a select list, as an IN that reads its tables once and not for each row.
func (p *planner) hashExistenceTests(root bound.Node) bound.Node {
	return root.Map(bound.Mapper{MapInput: p.hashExistenceTests, MapExpr: func(e *expr.Expr) *expr.Expr {
		return bound.MapQueries(e, p.hashExistenceTests).Rewrite(p.asMembership)
	}})
}

// asMembership leaves alone an EXISTS that an index serves, or that depends on the
// outer row by anything but equalities.
func (p *planner) asMembership(e *expr.Expr) *expr.Expr {
	if e.Kind != expr.Exists || isVolatile(e) {
		return e
	}
	query := e.Query.(bound.Node)
	outer := columnSet{}
	for _, id := range FindDependencies(query).Columns {
		outer[id] = true
	}
	source, conditions := peel(query, nil)
	correlated, own := partition(conditions, outer.readBy)
	probes, keys, rest := hashKeys(correlated, outer, columnsOf(source))
	if len(keys) == 0 || len(rest) > 0 || slices.ContainsFunc(correlated, (*expr.Expr).HasQuery) || outer.readByNode(source) {
		return e
	}
	if scan, _ := drivingScan(source); scan == nil || p.bestIndexPath(scan, conditions) != nil {
		return e
	}
	// With the NULLs of both sides ruled out, IN is never NULL, and neither is EXISTS.
	var guards []*expr.Expr
	for i, key := range keys {
		own, guards = append(own, expr.Negate(expr.TestNull(key))), append(guards, expr.Negate(expr.TestNull(probes[i])))
		correlated[i] = withArgs(correlated[i], []*expr.Expr{probes[i], key})
	}
	in := &expr.Expr{Kind: expr.AnyQuery, Type: types.Bool, Args: []*expr.Expr{expr.Conjoin(correlated)}, Query: filtered(source, own)}
	return expr.Conjoin(append(guards, in))
}

// unlateral moves the conditions by which a LATERAL subquery reads the left side
// into the join, if it reads that side nowhere else. The join may then be hashed.
func unlateral(n *bound.Join, left columnSet) *bound.Join {
	source, conditions := unfiltered(n.Right)
	correlated, own := partition(conditions, left.readBy)
	if scan, _ := drivingScan(source); scan == nil || len(correlated) == 0 || n.Kind == bound.FullJoin ||
		left.readByNode(source) || FindDependencies(n.Right).Volatile {
		return n
	}
	return &bound.Join{Kind: n.Kind, Left: n.Left, Right: filtered(source, own), On: expr.Conjoin(append(correlated, n.On.Conjuncts()...))}
}
