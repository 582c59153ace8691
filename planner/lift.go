package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// liftProjections moves projections toward the root. That flattens views and
// subqueries in FROM into the query around them, so later passes see tables'
// own columns, and a LIMIT's select list is computed only for the rows returned.
func (p *planner) liftProjections(root bound.Node) bound.Node { return bound.Rewrite(root, lift) }

// lift swaps a node with the projection below it, if that is safe.
func lift(node bound.Node) bound.Node {
	switch n := node.(type) {
	case *bound.Project:
		if below, definitions, ok := projectionUnder(n, n.Input); (ok || below != nil && onlyRenames(n)) && !dropsEffect(n, below) {
			return substitute(n, below.Input, definitions)
		}
	case *bound.Aggregate:
		if below, definitions, ok := projectionUnder(n, n.Input); ok && !dropsEffect(n, below) {
			return substitute(n, below.Input, definitions)
		}
	case *bound.Filter:
		return liftAbove(n, n.Input, nil)
	case *bound.Barrier:
		return liftAbove(n, n.Input, nil)
	case *bound.Search:
		return liftAbove(n, n.Input, n.Columns()[len(n.Input.Columns()):])
	case *bound.Matches:
		return liftAbove(n, n.Input, n.Columns()[len(n.Input.Columns()):])
	case *bound.Limit:
		return liftAboveLimit(n)
	case *bound.Join:
		return liftAboveJoin(n)
	}
	return node
}

// projectionUnder returns input if it is a projection, with its definitions,
// and reports whether n's own expressions may take them in.
func projectionUnder(n, input bound.Node) (*bound.Project, substitution, bool) {
	below, ok := input.(*bound.Project)
	if !ok {
		return nil, nil, false
	}
	definitions := definitionsOf(below.Exprs)
	_, exprs := bound.Parts(n)
	return below, definitions, definitions.canInline(exprs...)
}

// dropsEffect reports whether below calls a volatile function for a column that n
// does not read. The call must be made all the same.
func dropsEffect(n bound.Node, below *bound.Project) bool {
	return slices.ContainsFunc(below.Exprs, func(c bound.Computed) bool {
		if !isVolatile(c.Expr) {
			return false
		}
		_, exprs := bound.Parts(n)
		return !slices.ContainsFunc(exprs, columnSet{c.ID: true}.readBy)
	})
}

func allInlinable(n *bound.Project) bool {
	return !slices.ContainsFunc(n.Exprs, func(c bound.Computed) bool { return !inlinable(c.Expr) })
}

// onlyRenames reports whether n passes on columns, each at most once.
func onlyRenames(n *bound.Project) bool {
	seen := columnSet{}
	for _, c := range n.Exprs {
		if c.Expr.Kind != expr.Column || seen[c.Expr.ID] {
			return false
		}
		seen[c.Expr.ID] = true
	}
	return true
}

// liftAbove lifts over a node that returns its input's columns and then added.
func liftAbove(n, input bound.Node, added []expr.Output) bound.Node {
	below, definitions, ok := projectionUnder(n, input)
	if !ok {
		return n
	}
	return &bound.Project{Input: substitute(n, below.Input, definitions), Exprs: slices.Concat(below.Exprs, passOn(added))}
}

func liftAboveLimit(n *bound.Limit) bound.Node {
	input := n.Input
	if sort, ok := input.(*bound.Sort); ok {
		input = liftAbove(sort, sort.Input, nil)
	}
	below, ok := input.(*bound.Project)
	// Rows that OFFSET skips must still have their side effects.
	if !ok || n.Offset != nil && slices.ContainsFunc(below.Exprs, func(c bound.Computed) bool { return isVolatile(c.Expr) }) {
		return n
	}
	limit := *n
	limit.Input = below
	if lifted, ok := liftAbove(&limit, below, nil).(*bound.Project); ok {
		return lifted
	}
	return n
}

func liftAboveJoin(n *bound.Join) bound.Node {
	// On a side that may be padded with NULLs only its input's plain columns can
	// wait: anything else would be computed from the padding.
	liftable := func(side bound.Node, padded bool) (bound.Node, []bound.Computed) {
		project, ok := side.(*bound.Project)
		if ok && padded {
			own := columnsOf(project.Input)
			ok = !slices.ContainsFunc(project.Exprs, func(c bound.Computed) bool { return c.Expr.Kind != expr.Column || !own[c.Expr.ID] })
		}
		if ok && allInlinable(project) && definitionsOf(project.Exprs).canInline(n.On) {
			return project.Input, project.Exprs
		}
		return side, nil
	}
	left, leftExprs := liftable(n.Left, n.Kind == bound.FullJoin)
	right, rightExprs := liftable(n.Right, n.Kind != bound.InnerJoin)
	if left == n.Left && right == n.Right {
		return n
	}
	if left == n.Left {
		leftExprs = passOn(left.Columns())
	}
	if right == n.Right {
		rightExprs = passOn(right.Columns())
	}
	// The right side may read the left's columns, and so may its projection.
	fromLeft := definitionsOf(leftExprs)
	if left != n.Left {
		right, rightExprs = fromLeft.node(right), slices.Clone(rightExprs)
		for i := range rightExprs {
			rightExprs[i].Expr = fromLeft.expr(rightExprs[i].Expr)
		}
	}
	exprs := slices.Concat(leftExprs, rightExprs)
	return &bound.Project{Input: &bound.Join{Kind: n.Kind, Left: left, Right: right, On: definitionsOf(exprs).expr(n.On)}, Exprs: exprs}
}
