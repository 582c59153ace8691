package planner

import (
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
)

// orderedPath is an index path whose rows come in the order of the first so many
// keys of a sort.
type orderedPath struct {
	*indexPath
	presorted int
}

// replaceSort replaces the sort under a limit, perhaps with a lock between, by what
// replace returns unless that is nil.
func replaceSort(above bound.Node, replace func(*bound.Sort) bound.Node) bound.Node {
	return above.Map(bound.Mapper{MapInput: func(input bound.Node) bound.Node {
		switch n := input.(type) {
		case *bound.Lock:
			return replaceSort(n, replace)
		case *bound.Sort:
			if replaced := replace(n); replaced != nil {
				return replaced
			}
		}
		return input
	}})
}

// indexForOrder returns a plan for a filtered scan whose rows come in the keys'
// order, if reading the first wanted of them that way beats sorting.
func (p *planner) indexForOrder(input bound.Node, keys []bound.SortKey, wanted float64) bound.Node {
	written := input
	barrier, guarded := joinBarrier(input)
	if guarded {
		input = barrier.Input
	}
	path := p.bestOrderedPath(input, keys, wanted)
	if path.indexPath == nil || path.cost > p.readCost(input)+sortCost(p.Rows(input), wanted) {
		return nil
	}
	if input = path.node(); guarded {
		input = partBarrier(written, barrier.Over(input))
	}
	if path.presorted == len(keys) {
		return input
	}
	return &bound.Sort{Input: input, Keys: keys, Presorted: path.presorted}
}

// bestOrderedPath returns the cheapest path to the first wanted rows of a filtered
// scan, with that cost. Its indexPath is nil if there is none.
func (p *planner) bestOrderedPath(input bound.Node, keys []bound.SortKey, wanted float64) (best orderedPath) {
	source, conditions := unfiltered(input)
	scan, ok := source.(*bound.Scan)
	if !ok {
		return best
	}
	for _, index := range p.factsOf(scan).indexes {
		path := orderedPath{indexPath: p.matchIndex(scan, index, conditions)}
		if path.indexPath == nil {
			continue
		}
		if path.presorted = path.follow(keys); path.presorted == 0 {
			continue
		}
		read := wanted / p.selectivity(path.rest)
		if path.presorted < len(keys) {
			// The last run of equal values is read to its end.
			read += p.Rows(scan) / p.groups(scan, bound.KeyExprs(keys[:path.presorted]))
		}
		path.cost = min(path.cost, indexSeekCost+read*indexRowCost)
		if path.presorted < len(keys) {
			path.cost += min(read, path.rows) * sortRowCost
		}
		if best.indexPath == nil || path.cost < best.cost {
			best = path
		}
	}
	return best
}

// follow sets the scan's direction, and returns how many of the keys its order then gives.
func (path *indexPath) follow(keys []bound.SortKey) int {
	fixed, free := path.Index.Keys[:len(path.Equal)], path.Index.Keys[len(path.Equal):]
	// A key that has one value is in any order.
	given := 0
	for given < len(keys) && slices.ContainsFunc(fixed, func(k catalog.IndexKey) bool { return sortsAs(keys[given].Expr, onScan(path.Scan, k.Expr)) }) {
		given++
	}
	if keys = keys[given:]; path.In != nil || len(free) == 0 || len(keys) == 0 {
		return 0
	}
	path.Reverse = keys[0].Descending != free[0].Descending
	followed := path.followFree(keys, free)
	if followed == 0 {
		return 0
	}
	return given + followed
}

func (path *indexPath) followFree(keys []bound.SortKey, free []catalog.IndexKey) int {
	for i, key := range keys {
		if i == len(free) {
			return i
		}
		neverNull := free[i].Column() != 0 && path.Table.Column(free[i].Column()).NotNull ||
			i == 0 && (path.NotNull || path.Low.Value != nil || path.High.Value != nil)
		if !sortsAs(key.Expr, onScan(path.Scan, free[i].Expr)) || (key.Descending != free[i].Descending) != path.Reverse ||
			(key.NullsFirst != free[i].NullsFirst) != path.Reverse && !neverNull {
			return i
		}
	}
	return len(keys)
}

// indexForResult streams a whole result in an index's order. A sort would hold all
// of it in memory, and keep a cursor's first row waiting for the last.
func (p *planner) indexForResult(root bound.Node) bound.Node {
	switch n := root.(type) {
	case *bound.Project:
		return &bound.Project{Input: p.indexForResult(n.Input), Exprs: n.Exprs}
	case *bound.Sort:
		sort := n
		project, lifted := liftAbove(n, n.Input, nil).(*bound.Project)
		if lifted {
			sort = project.Input.(*bound.Sort)
		}
		if indexed := p.indexForOrder(sort.Input, sort.Keys, math.Inf(1)); indexed != nil && lifted {
			return &bound.Project{Input: indexed, Exprs: project.Exprs}
		} else if indexed != nil {
			return indexed
		}
	}
	return root
}

// indexForExtremes finds each min and max in the first row of an index, if there
// is nothing else to compute.
func (p *planner) indexForExtremes(n *bound.Aggregate) (plan bound.Node) {
	source, conditions := unfiltered(n.Input)
	repeatable := !slices.ContainsFunc(conditions, func(c *expr.Expr) bool { return c.HasQuery() || isVolatile(c) })
	other := func(call bound.AggregateCall) bool {
		return call.Filter != nil || call.Func.Name != "min" && call.Func.Name != "max"
	}
	if len(n.GroupBy) > 0 || len(n.Calls) > 1 && !repeatable || slices.ContainsFunc(n.Calls, other) {
		return nil
	}
	for i, call := range n.Calls {
		highest := call.Func.Name == "max"
		input := p.indexForOrder(filtered(source, append(slices.Clip(conditions), expr.Negate(expr.TestNull(call.Args[0])))),
			[]bound.SortKey{{Expr: call.Args[0], Descending: highest, NullsFirst: highest}}, 1)
		if input == nil {
			return nil
		}
		extreme := &bound.Aggregate{Input: &bound.Limit{Input: input, Count: bigint(1)}, Calls: n.Calls[i : i+1]}
		if plan == nil {
			plan = extreme
		} else {
			plan = &bound.Join{Left: plan, Right: extreme}
		}
	}
	return plan
}

// boundSorts tells a sort under a LIMIT how many rows are wanted.
func (p *planner) boundSorts(root bound.Node) bound.Node {
	return bound.Rewrite(root, func(node bound.Node) bound.Node {
		if limit, ok := node.(*bound.Limit); ok && limit.Count != nil && limit.Ties == nil &&
			!isVolatile(limit.Count) && !isVolatile(limit.Offset) {
			if sort, ok := limit.Input.(*bound.Sort); ok {
				return &bound.Limit{Input: &TopN{*sort, limit.Count, limit.Offset}, Count: limit.Count, Offset: limit.Offset}
			}
		}
		return node
	})
}
