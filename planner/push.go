package planner

import (
	"cmp"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// pushFilters moves each condition as near to its tables as it can go. On the
// way an outer join whose padding cannot pass becomes an inner one, and EXISTS
// and IN become semi joins.
func (p *planner) pushFilters(root bound.Node) bound.Node { return push(root, nil) }

// push returns node with the conditions applied, and its own filters pushed.
func push(node bound.Node, conditions []*expr.Expr) bound.Node {
	switch n := node.(type) {
	case *bound.Filter:
		return push(n.Input, slices.Concat(n.Condition.Conjuncts(), conditions))
	case *bound.Join:
		return pushIntoJoin(n, conditions)
	case *bound.With:
		with := bound.MapBelow(&bound.With{Tables: n.Tables, Body: &bound.Values{}}, pushWithin).(*bound.With)
		with.Body = push(n.Body, conditions)
		return with
	case *bound.SetOp:
		return pushIntoSetOp(n, conditions)
	}
	below, above := splitForInput(node, conditions)
	return settle(node.Map(bound.Mapper{
		MapInput: func(input bound.Node) bound.Node { return push(input, below) },
		MapExpr:  pushInSubqueries,
	}), above)
}

func pushWithin(n bound.Node) bound.Node       { return push(n, nil) }
func pushInSubqueries(e *expr.Expr) *expr.Expr { return bound.MapQueries(e, pushWithin) }

// splitForInput returns the conditions that may be applied to a node's one input
// instead, in its terms, and those that may not.
func splitForInput(node bound.Node, conditions []*expr.Expr) (below, above []*expr.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	// A condition passes if it reads none of the node's columns but those that
	// are defined here.
	definitions := substitution{}
	keep := func(keys []*expr.Expr) {
		for _, key := range keys {
			if key.Kind == expr.Column {
				definitions[key.ID] = key
			}
		}
	}
	switch n := node.(type) {
	case *bound.Project:
		definitions = definitionsOf(n.Exprs)
	case *bound.Aggregate:
		if definitions = definitionsOf(n.GroupBy); len(n.GroupBy) == 0 {
			return nil, conditions
		}
	case *bound.Lock:
		// Below, they spare rows the lock. Above, they judge those that were read again.
		below, _ = partition(conditions, func(c *expr.Expr) bool { return !isVolatile(c) && !c.HasQuery() })
		return below, conditions
	case *bound.Barrier:
		return partition(conditions, leakproof)
	case *bound.Distinct:
		keep(n.On)
	case *bound.Window:
		keep(n.PartitionBy)
	case *bound.Sort, *bound.Expand, *MatchTest, *Fetch:
		inputs, _ := bound.Parts(n)
		definitions = definitionsOf(passOn(inputs[0].Columns()))
	default:
		return nil, conditions
	}
	blocked := columnsOf(node)
	for id := range definitions {
		delete(blocked, id)
	}
	below, above = partition(conditions, func(c *expr.Expr) bool {
		return !blocked.readBy(c) && !isVolatile(c) && definitions.canInline(c)
	})
	return bound.Mapper{MapExpr: definitions.expr}.Exprs(below), above
}

func pushIntoSetOp(n *bound.SetOp, conditions []*expr.Expr) bound.Node {
	// A subquery must not be in the plan twice: its columns would be too.
	below, above := partition(conditions, func(c *expr.Expr) bool { return !isVolatile(c) && !c.HasQuery() })
	return settle(n.Map(bound.Mapper{MapInput: func(side bound.Node) bound.Node {
		if len(below) == 0 {
			return push(side, nil)
		}
		return push(side, bound.Mapper{MapExpr: sideOf(n, side).expr}.Exprs(below))
	}}), above)
}

// sideOf defines a set operation's columns as those of one of its sides.
func sideOf(n *bound.SetOp, side bound.Node) substitution {
	definitions := substitution{}
	for i, column := range side.Columns() {
		definitions[n.Outputs[i].ID] = column.Ref()
	}
	return definitions
}

// settle applies conditions that can go no lower than n.
func settle(n bound.Node, conditions []*expr.Expr) bound.Node {
	var plain, late []*expr.Expr
	var joins []*bound.Join
	for _, condition := range conditions {
		if isTrue(condition) {
			continue
		}
		if isConst(condition) {
			return &bound.Filter{Input: n, Condition: condition}
		}
		if !condition.HasQuery() {
			plain = append(plain, condition)
		} else if join := decorrelate(n, condition); join != nil {
			joins = append(joins, join)
		} else {
			late = append(late, pushInSubqueries(condition))
		}
	}
	slices.SortStableFunc(plain, func(a, b *expr.Expr) int { return cmp.Compare(callsIn(a), callsIn(b)) })
	if len(joins) == 0 {
		return filtered(n, append(plain, late...))
	}
	n = filtered(n, plain)
	for _, join := range joins {
		join.Left = n
		n = join
	}
	return filtered(n, late)
}

func pushIntoJoin(n *bound.Join, conditions []*expr.Expr) bound.Node {
	left, right := columnsOf(n.Left), columnsOf(n.Right)
	n = unlateral(n, left)
	rejects := func(side columnSet) bool {
		return slices.ContainsFunc(conditions, func(c *expr.Expr) bool { return rejectsNulls(c, side) })
	}
	kind := n.Kind
	if kind == bound.FullJoin && rejects(left) {
		kind = bound.LeftJoin
	} else if kind == bound.FullJoin && rejects(right) {
		return withColumns(pushIntoJoin(&bound.Join{Kind: bound.LeftJoin, Left: n.Right, Right: n.Left, On: n.On}, conditions), n.Columns())
	}
	if kind == bound.LeftJoin && rejects(right) {
		kind = bound.InnerJoin
	}
	without := func(side columnSet) func(*expr.Expr) bool {
		return func(c *expr.Expr) bool { return !side.readBy(c) && !isVolatile(c) }
	}
	var toLeft, toRight []*expr.Expr
	on := n.On.Conjuncts()
	switch kind {
	case bound.InnerJoin:
		on, conditions = partition(slices.Concat(on, conditions), func(c *expr.Expr) bool { return !c.HasQuery() })
		on = append(on, transferred(on, on, left, right)...)
		on = append(on, transferred(on, on, right, left)...)
		toLeft, on = partition(slices.Concat(on, conditions), without(right))
		toRight, on = partition(on, without(left))
		on, conditions = partition(on, func(c *expr.Expr) bool {
			_, keys, _ := hashKeys([]*expr.Expr{c}, left, right)
			return !c.HasQuery() || len(keys) > 0
		})
	case bound.FullJoin:
	default:
		toLeft, conditions = partition(conditions, without(right))
		toRight, on = partition(append(on, transferred(on, toLeft, left, right)...), without(left))
	}
	return settle(&bound.Join{
		Kind: kind, Left: push(n.Left, toLeft), Right: push(n.Right, toRight), On: pushInSubqueries(expr.Conjoin(on)),
	}, conditions)
}

// transferred derives to = value from the join's from = to and a known
// from = value, so that both sides can use their indexes.
func transferred(on, known []*expr.Expr, from, to columnSet) []*expr.Expr {
	var derived []*expr.Expr
	for _, condition := range on {
		source, target, ok := equality(condition)
		if ok && to.readBy(source) {
			source, target = target, source
		}
		if !ok || source.Kind != expr.Column || target.Kind != expr.Column || !from[source.ID] || !to[target.ID] ||
			source.Type.OID != target.Type.OID {
			continue
		}
		for _, fact := range known {
			column, value, ok := equality(fact)
			if !ok || !expr.Equal(column, source) || !isConst(value) && value.Kind != expr.Param {
				continue
			}
			implied := withArgs(fact, []*expr.Expr{target, value})
			if !slices.ContainsFunc(known, func(e *expr.Expr) bool { return expr.Equal(e, implied) }) {
				derived = append(derived, implied)
			}
		}
	}
	return derived
}
