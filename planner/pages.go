package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
)

// pushPages takes a LIMIT, with its ORDER BY, into joins, groups, windows and UNION ALL,
// so that only the rows for the page are read.
func (p *planner) pushPages(node bound.Node) bound.Node {
	switch n := node.(type) {
	case *bound.Limit:
		if n.Count != nil {
			node = p.pushPage(n)
		}
	case *bound.Filter:
		node = firstRanked(n)
	}
	return bound.MapBelow(node, p.pushPages)
}

func (p *planner) pushPage(limit *bound.Limit) bound.Node {
	wanted := pageSize(limit.Count, limit.Offset)
	if led := p.anyPageOfJoin(limit.Input, wanted); led != nil {
		return substitute(limit, led, nil)
	}
	return replaceSort(limit, func(sort *bound.Sort) bound.Node {
		source, _ := unfiltered(sort.Input)
		bounded := sort == limit.Input && source == sort.Input && limit.Ties == nil
		switch n := source.(type) {
		case *bound.SetOp:
			if bounded {
				return p.pageOfUnion(limit, sort, n)
			}
		case *bound.Window:
			if bounded && isConst(limit.Count) && (limit.Offset == nil || isConst(limit.Offset)) && slices.EqualFunc(sort.Keys, n.OrderBy, sameKey) {
				return substitute(sort, firstOfWindow(n, wanted), nil)
			}
		case *bound.Join, *bound.Aggregate, *bound.Distinct, *bound.Project:
			if ordered, presorted := p.inOrder(sort.Input, sort.Keys, wanted); ordered != nil {
				return &bound.Sort{Input: ordered, Keys: sort.Keys, Presorted: presorted}
			}
		}
		return nil
	})
}

// inOrder returns a node whose rows come in the order of the first so many keys, by
// an index, or nil if the first wanted rows are not cheaper that way.
func (p *planner) inOrder(node bound.Node, keys []bound.SortKey, wanted float64) (_ bound.Node, presorted int) {
	source, conditions := unfiltered(node)
	var input bound.Node
	var definitions substitution
	switch n := source.(type) {
	case *bound.Project:
		input, definitions = n.Input, definitionsOf(n.Exprs)
	case *bound.Aggregate:
		input, definitions = n.Input, definitionsOf(n.GroupBy)
	case *bound.Distinct:
		input, definitions = n.Input, definitionsOf(passOn(n.Columns()))
	default:
		return p.lead(node, keys, wanted)
	}
	var below []bound.SortKey
	for _, key := range keys {
		if key.Expr.Kind != expr.Column || definitions[key.Expr.ID] == nil {
			break
		}
		key.Expr = definitions[key.Expr.ID]
		below = append(below, key)
	}
	if below == nil || FindDependencies(source).Volatile {
		return nil, 0
	}
	if input, presorted = p.inOrder(input, below, wanted*p.Rows(input)/p.Rows(node)); input == nil {
		return nil, 0
	}
	source = substitute(source, input, nil)
	if groups, ok := source.(*bound.Aggregate); ok {
		groups.Presorted = bound.KeyExprs(below[:presorted])
	}
	return filtered(source, conditions), presorted
}

// lead is inOrder for a table, or for joins, which then start from the table that the keys do.
func (p *planner) lead(node bound.Node, keys []bound.SortKey, wanted float64) (_ bound.Node, presorted int) {
	leader := leaderFor(node, keys[0].Expr)
	if leader == nil || carriesOrder(node) {
		return nil, 0
	}
	rows := p.Rows(node)
	share := min(1, wanted/rows)
	path := p.bestOrderedPath(leader, keys, share*p.Rows(leader))
	if path.indexPath == nil {
		return nil, 0
	}
	// Otherwise the table is read whole, or looked up from another, which is read first.
	lookedUp := rows * indexRowCost
	if leader != node {
		path.cost += share * p.Rows(leader) * indexSeekCost
		lookedUp += p.cheapestRead(node)
	}
	if path.cost > min(p.readCost(leader), lookedUp)+rows*(hashProbeCost+sortRowCost) {
		return nil, 0
	}
	path.rows *= share
	path.Leads = true
	var replace func(bound.Node) bound.Node
	replace = func(n bound.Node) bound.Node {
		if n == leader {
			return path.node()
		}
		return n.Map(bound.Mapper{MapInput: replace})
	}
	return replace(node), path.presorted
}

// cheapestRead estimates the cost of reading the cheapest of the relations that a node joins.
func (p *planner) cheapestRead(node bound.Node) float64 {
	source, _ := unfiltered(node)
	if join, ok := source.(*bound.Join); ok {
		return min(p.cheapestRead(join.Left), p.cheapestRead(join.Right))
	}
	return p.readCost(node)
}

// anyPageOfJoin leads a join that has no ORDER BY by its first table's primary key. A
// lone row is left to hash joins, since it is often sought where there is none.
func (p *planner) anyPageOfJoin(node bound.Node, wanted float64) (led bound.Node) {
	join, ok := node.(*bound.Join)
	if !ok || join.Kind > bound.LeftJoin || wanted <= 1 {
		return nil
	}
	if scan, _ := drivingScan(join); scan != nil {
		for _, index := range p.catalog.Indexes(scan.Table.OID) {
			if index.Constraint == catalog.PrimaryKey {
				led, _ = p.lead(join, []bound.SortKey{{Expr: onScan(scan, index.Keys[0].Expr)}}, wanted)
			}
		}
	}
	return led
}

// firstRanked shortens the input of a window if a filter keeps only its first ranks.
func firstRanked(filter *bound.Filter) bound.Node {
	window, ok := filter.Input.(*bound.Window)
	if !ok {
		return filter
	}
	for _, condition := range filter.Condition.Conjuncts() {
		rank, comparison, most := comparisonOf(condition)
		if comparison != function.Less && comparison != function.LessOrEqual && comparison != function.Equal ||
			rank.Uncast().Kind != expr.Column || !isConst(most) {
			continue
		}
		if slices.ContainsFunc(window.Calls, func(c bound.AggregateCall) bool {
			return c.ID == rank.Uncast().ID && (c.Func.Name == "row_number" || c.Func.Name == "rank")
		}) {
			return substitute(filter, firstOfWindow(window, float64(most.Value.Int)), nil)
		}
	}
	return filter
}

// firstOfWindow returns a window of which only the first rows are wanted. If none
// of its calls looks beyond a row's peers, the others are not read.
func firstOfWindow(n *bound.Window, rows float64) bound.Node {
	looksAhead := func(c bound.AggregateCall) bool {
		if c.Func.Window {
			return !slices.Contains([]string{"row_number", "rank", "dense_rank", "lag"}, c.Func.Name) || len(c.Args) > 1
		}
		return n.End.Kind != bound.CurrentRow
	}
	const mostRows = 1 << 30
	if len(n.PartitionBy) > 0 || len(n.OrderBy) == 0 || rows < 1 || rows > mostRows ||
		slices.ContainsFunc(n.Calls, looksAhead) || FindDependencies(n).Volatile {
		return n
	}
	// With ties, this is a whole sort unless an index gives the order.
	first := &bound.Limit{Input: &bound.Sort{Input: n.Input, Keys: n.OrderBy}, Count: bigint(int64(rows)), Ties: bound.KeyExprs(n.OrderBy)}
	return substitute(n, first, nil)
}

// pageOfUnion takes from each side just the rows that could be on the page.
func (p *planner) pageOfUnion(limit *bound.Limit, sort *bound.Sort, union *bound.SetOp) bound.Node {
	count, wanted := limit.Count, pageSize(limit.Count, limit.Offset)
	if union.Kind != bound.Union || !union.All || wanted > deferredShare*p.Rows(union) ||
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

// leaderFor returns the relation that a key reads, if the joins can start from it.
func leaderFor(node bound.Node, key *expr.Expr) bound.Node {
	source, _ := unfiltered(node)
	switch n := source.(type) {
	case *bound.Scan:
		return node
	case *bound.Barrier:
		return leaderFor(n.Input, key)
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
