package planner

import (
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// orderedPath is an index path whose rows come in the order of the first so many
// keys of a sort.
type orderedPath struct {
	*indexPath
	presorted int
}

// sortedRest returns the sort over an input that the path leads, or just the input
// if nothing is left to sort.
func (path orderedPath) sortedRest(input bound.Node, keys []bound.SortKey) bound.Node {
	if path.presorted == len(keys) {
		return input
	}
	return &bound.Sort{Input: input, Keys: keys, Presorted: path.presorted}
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

func sortCost(rows, wanted float64) float64 {
	return rows*sortRowCost + min(rows, wanted)*sortedRowCost
}

// indexForOrder returns a plan for a filtered scan whose rows come in the keys'
// order, if reading the first wanted of them that way beats sorting.
func (p *planner) indexForOrder(input bound.Node, keys []bound.SortKey, wanted float64) bound.Node {
	barrier, guarded := joinBarrier(input)
	if guarded {
		input = barrier.Input
	}
	path := p.bestOrderedPath(input, keys, wanted)
	if path.indexPath == nil || path.cost > p.readCost(input)+sortCost(p.Rows(input), wanted) {
		return nil
	}
	if guarded {
		return path.sortedRest(barrier.Over(path.node()), keys)
	}
	return path.sortedRest(path.node(), keys)
}

// bestOrderedPath returns the cheapest path to the first wanted rows of a filtered
// scan, with that cost. Its indexPath is nil if there is none.
func (p *planner) bestOrderedPath(input bound.Node, keys []bound.SortKey, wanted float64) (best orderedPath) {
	source, conditions := unfiltered(input)
	scan, ok := source.(*bound.Scan)
	if !ok {
		return best
	}
	for _, index := range p.catalog.Indexes(scan.Table.OID) {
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
	free := path.Index.Keys[len(path.Equal):]
	if path.In != nil || len(free) == 0 {
		return 0
	}
	path.Reverse = keys[0].Descending != free[0].Descending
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
	if len(n.GroupBy) > 0 || len(n.Calls) > 1 && !repeatable {
		return nil
	}
	for i, call := range n.Calls {
		if call.Filter != nil || call.Func.Name != "min" && call.Func.Name != "max" {
			return nil
		}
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

func bigint(n int64) *expr.Expr { return expr.NewConst(types.Int8, types.Value{Int: n}) }

// pushPages takes an ORDER BY with a LIMIT into a join or a UNION ALL, so that
// only the rows for the page are read.
func (p *planner) pushPages(node bound.Node) bound.Node {
	if limit, ok := node.(*bound.Limit); ok && limit.Count != nil {
		node = replaceSort(limit, func(sort *bound.Sort) bound.Node {
			if union, ok := sort.Input.(*bound.SetOp); ok && sort == limit.Input {
				return p.pageOfUnion(limit, sort, union)
			}
			return p.pageOfJoin(sort, pageSize(limit.Count, limit.Offset))
		})
	}
	return bound.MapBelow(node, p.pushPages)
}

// pageOfUnion takes from each side just the rows that could be on the page.
func (p *planner) pageOfUnion(limit *bound.Limit, sort *bound.Sort, union *bound.SetOp) bound.Node {
	count, wanted := limit.Count, pageSize(limit.Count, limit.Offset)
	if union.Kind != bound.Union || !union.All || limit.Ties != nil || wanted > deferredShare*p.Rows(union) ||
		count.HasQuery() || isVolatile(count) || FindDependencies(union).Volatile ||
		slices.ContainsFunc(sort.Keys, func(key bound.SortKey) bool { return key.Expr.Kind != expr.Column }) {
		return nil
	}
	if limit.Offset != nil {
		if !isConst(count) || !isConst(limit.Offset) {
			return nil
		}
		count = bigint(int64(wanted))
	}
	return &bound.Sort{Keys: sort.Keys, Input: union.Map(bound.Mapper{MapInput: func(side bound.Node) bound.Node {
		keys := bound.Mapper{MapExpr: sideOf(union, side).expr}.SortKeys(sort.Keys)
		return lift(&bound.Limit{Input: &bound.Sort{Input: side, Keys: keys}, Count: count})
	}})}
}

// pageOfJoin reads the table that the order starts with through its index, and has
// the joins keep that order.
func (p *planner) pageOfJoin(sort *bound.Sort, wanted float64) bound.Node {
	source, _ := unfiltered(sort.Input)
	if _, joins := source.(*bound.Join); !joins || carriesOrder(source) {
		return nil
	}
	leader := leaderFor(sort.Input, sort.Keys[0].Expr)
	if leader == nil {
		return nil
	}
	rows := p.Rows(sort.Input)
	share := min(1, wanted/rows)
	path := p.bestOrderedPath(leader, sort.Keys, share*p.Rows(leader))
	// With a sort, the table is read whole or looked up from the others.
	otherwise := min(p.readCost(leader), rows*indexRowCost) + rows*hashProbeCost + sortCost(rows, wanted)
	if path.indexPath == nil || path.cost+share*p.Rows(leader)*indexSeekCost > otherwise {
		return nil
	}
	path.rows *= share
	path.Leads = true
	var lead func(bound.Node) bound.Node
	lead = func(n bound.Node) bound.Node {
		if n == leader {
			return path.node()
		}
		return n.Map(bound.Mapper{MapInput: lead})
	}
	return path.sortedRest(lead(sort.Input), sort.Keys)
}

// leaderFor returns the relation that a key reads, if the joins can start from it.
func leaderFor(node bound.Node, key *expr.Expr) bound.Node {
	source, _ := unfiltered(node)
	switch n := source.(type) {
	case *bound.Scan:
		return node
	case *bound.Join:
		left := columnsOf(n.Left)
		if n.Kind != bound.FullJoin && left.readBy(key) {
			return leaderFor(n.Left, key)
		} else if n.Kind == bound.InnerJoin && !left.readByNode(n.Right) {
			return leaderFor(n.Right, key)
		}
	}
	return nil
}
