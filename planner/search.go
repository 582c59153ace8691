package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// planSearches turns the search functions, and each ORDER BY that an hnsw index
// serves, into Ranked nodes.
//
// A search's input is planned twice. One copy returns only row ids, and is the
// search's filter. In the other the table is replaced by the rows found, so that
// values are fetched, and joins made, for those alone.
func (p *planner) planSearches(root bound.Node) bound.Node { return p.lower(root, Demand{}) }

// lower plans the searches in a tree, whose rows are wanted as demand says.
func (p *planner) lower(node bound.Node, demand Demand) bound.Node {
	switch n := node.(type) {
	case *bound.Project:
		if limit, ok := n.Input.(*bound.Limit); ok {
			if planned := p.orderByDistance(limit, n.Exprs); planned != nil {
				return p.lower(planned, Demand{})
			}
		}
	case *bound.Limit:
		if planned := p.orderByDistance(n, passOn(n.Columns())); planned != nil {
			return p.lower(planned, Demand{})
		}
		demand = demandOf(n)
	case *bound.Sort:
		found, keys := searchBelow(n.Input, n.Keys)
		if found == nil || !found.ranksBy(keys[0]) {
			demand = Demand{Unordered: true}
		} else if len(keys) == 1 {
			return p.lower(n.Input, Demand{Count: demand.Count, Offset: demand.Offset, Ties: demand.Ties})
		} else {
			demand = Demand{Count: demand.Count, Offset: demand.Offset, Ties: true}
		}
	case *bound.Aggregate:
		demand = Demand{Unordered: !slices.ContainsFunc(n.Calls, dependsOnOrder)}
	case *bound.Filter:
		return p.lowerFilter(n, demand)
	case *bound.Search:
		return p.lower(p.ranked(n, demand, nil), Demand{})
	case *bound.Matches:
		node, demand = p.matchTest(*n, scanWith(n.Input, n.Row), p.matchBarriers[n.ID]), Demand{}
	default:
		demand = Demand{}
	}
	return p.lowerBelow(node, demand)
}

func (p *planner) lowerBelow(node bound.Node, demand Demand) bound.Node {
	return node.Map(bound.Mapper{
		MapInput: func(input bound.Node) bound.Node { return p.lower(input, demand) },
		MapExpr: func(e *expr.Expr) *expr.Expr {
			return bound.MapQueries(e, p.planSearches).Rewrite(p.withHighlightIndex)
		},
	})
}

// matchTest plans a boolean MATCH on a scan's table. The barrier over that may be nil.
func (p *planner) matchTest(n bound.Matches, scan *bound.Scan, barrier *bound.Barrier) *MatchTest {
	return &MatchTest{Matches: n, Table: scan.Table, Indexes: p.searchIndexes(scan, nil), Permitted: p.permitted(barrier)}
}

func demandOf(limit *bound.Limit) Demand {
	if limit.Count == nil || isVolatile(limit.Count) || isVolatile(limit.Offset) {
		return Demand{}
	}
	return Demand{Count: limit.Count, Offset: limit.Offset, Ties: limit.Ties != nil}
}

func dependsOnOrder(call bound.AggregateCall) bool {
	return !slices.Contains([]string{"count", "sum", "avg", "min", "max", "bool_and", "bool_or", "every"}, call.Func.Name)
}

// foundSearch is a search whose rows reach some node in their order.
type foundSearch struct{ *bound.Search }

// searchBelow looks through projections and filters for a search, and returns it
// with the keys in terms of its columns.
func searchBelow(node bound.Node, keys []bound.SortKey) (*foundSearch, []bound.SortKey) {
	for {
		switch n := node.(type) {
		case *bound.Search:
			return &foundSearch{n}, keys
		case *bound.Project:
			node, keys = n.Input, bound.Mapper{MapExpr: definitionsOf(n.Exprs).expr}.SortKeys(keys)
			if slices.ContainsFunc(keys, func(key bound.SortKey) bool { return exceeds(key.Expr, maxGrowth) }) {
				return nil, nil
			}
		case *bound.Filter:
			node = n.Input
		default:
			return nil, nil
		}
	}
}

// ranksBy reports whether rank order is also the key's order.
func (s *foundSearch) ranksBy(key bound.SortKey) bool {
	if key.Expr.Kind != expr.Column || s.KeepMisses {
		return false
	}
	return slices.ContainsFunc(s.Adds, func(c bound.SearchColumn) bool {
		return c.ID == key.Expr.ID && (c.Name == "score" && key.Descending || (c.Name == "rank" || c.Name == "distance") && !key.Descending)
	})
}

// keepsPrefix reports whether a condition passes the first rows and no later ones.
func (s *foundSearch) keepsPrefix(condition *expr.Expr) bool {
	column, comparison, limit := comparisonOf(condition)
	return comparison >= function.Less && !Reads(limit, s.Columns()) && !isVolatile(limit) &&
		s.ranksBy(bound.SortKey{Expr: column, Descending: comparison >= function.Greater})
}

func (p *planner) lowerFilter(n *bound.Filter, demand Demand) bound.Node {
	conditions := n.Condition.Conjuncts()
	if planned := p.searchForCondition(n.Input, conditions); planned != nil {
		return p.lower(planned, demand)
	}
	for i, condition := range conditions {
		if input, ok := requireBelowJoin(n.Input, condition); ok {
			return p.lower(filtered(input, slices.Delete(slices.Clone(conditions), i, i+1)), demand)
		}
	}
	found, keys := searchBelow(n.Input, mapKeys(conditions))
	if found == nil {
		return p.lowerBelow(n, Demand{Unordered: demand.Unordered})
	}
	if slices.ContainsFunc(keys, func(key bound.SortKey) bool { return !found.keepsPrefix(key.Expr) }) {
		demand = Demand{Unordered: demand.Unordered}
	}
	// The binder puts a search's own WHERE below it, but for what reads its columns.
	var own, enclosing []*expr.Expr
	for i, condition := range conditions {
		if Reads(keys[i].Expr, found.Columns()[len(found.Input.Columns()):]) || found.Call.Kind == bound.Match || found.KeepMisses {
			own = append(own, condition)
		} else {
			enclosing = append(enclosing, condition)
		}
	}
	if len(enclosing) == 0 {
		return p.lowerBelow(n, demand)
	}
	return p.lowerBelow(&LateFilter{bound.Filter{Input: filtered(n.Input, own), Condition: expr.Conjoin(enclosing)}}, Demand{})
}

// requireBelowJoin moves a condition that is a boolean MATCH down to its table.
func requireBelowJoin(node bound.Node, condition *expr.Expr) (bound.Node, bool) {
	join, ok := node.(*bound.Join)
	if !ok || condition.Kind != expr.Column || join.Kind == bound.FullJoin {
		return nil, false
	}
	moved := *join
	sides := []*bound.Node{&moved.Left, &moved.Right}
	if join.Kind != bound.InnerJoin {
		sides = sides[:1]
	}
	for _, side := range sides {
		if matches, ok := (*side).(*bound.Matches); ok && matches.ID == condition.ID {
			*side = &bound.Filter{Input: matches, Condition: condition}
			return &moved, true
		}
		if input, ok := requireBelowJoin(*side, condition); ok {
			*side = input
			return &moved, true
		}
	}
	return nil, false
}

func mapKeys(exprs []*expr.Expr) []bound.SortKey {
	keys := make([]bound.SortKey, len(exprs))
	for i, e := range exprs {
		keys[i].Expr = e
	}
	return keys
}

// searchForCondition rewrites a filter that requires a boolean MATCH so that it
// reads only the matching rows. It returns nil for any other filter.
func (p *planner) searchForCondition(input bound.Node, conditions []*expr.Expr) bound.Node {
	var matches *bound.Matches
	required := func(c *expr.Expr) bool { return c.Kind == expr.Column && c.ID == matches.ID }
	var others []*bound.Matches
	for node := input; ; node, others = matches.Input, append(others, matches) {
		var ok bool
		if matches, ok = node.(*bound.Matches); !ok {
			return nil
		}
		if slices.ContainsFunc(conditions, required) {
			break
		}
	}
	rest := matches.Input
	for _, other := range slices.Backward(others) {
		rest = &bound.Matches{Input: rest, Row: other.Row, Call: other.Call, ID: other.ID}
	}
	if searchableScan(rest, matches.Row) == nil {
		return nil
	}
	holds := substitution{matches.ID: expr.NewConst(types.Bool, types.BoolValue(true))}
	conditions = bound.Mapper{MapExpr: holds.expr}.Exprs(slices.DeleteFunc(slices.Clone(conditions), required))
	var found bound.Node
	if readsOneTable(rest) {
		found = p.ranked(&bound.Search{Input: filtered(rest, conditions), Row: matches.Row, Call: matches.Call}, Demand{Unordered: true}, nil)
	} else {
		found, _ = replaceScan(filtered(rest, conditions), matches.Row, nil, func(scan *bound.Scan) bound.Node {
			return p.ranked(&bound.Search{Input: scan, Row: matches.Row, Call: matches.Call}, Demand{Unordered: true}, nil)
		})
	}
	return &bound.Project{Input: found, Exprs: mapComputed(passOn(input.Columns()), holds.expr)}
}

func mapComputed(columns []bound.Computed, replace func(*expr.Expr) *expr.Expr) []bound.Computed {
	mapped := make([]bound.Computed, len(columns))
	for i, column := range columns {
		mapped[i] = bound.Computed{ID: column.ID, Expr: replace(column.Expr)}
	}
	return mapped
}
