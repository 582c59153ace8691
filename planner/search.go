package planner

import (
	"slices"

	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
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
		scan := scanWith(n.Input, n.Row)
		node, demand = &MatchTest{*n, scan.Table, p.searchIndexes(scan, nil)}, Demand{}
	default:
		demand = Demand{}
	}
	return p.lowerBelow(node, demand)
}

func (p *planner) lowerBelow(node bound.Node, demand Demand) bound.Node {
	return node.Map(bound.Mapper{
		MapInput: func(input bound.Node) bound.Node { return p.lower(input, demand) },
		MapExpr:  func(e *expr.Expr) *expr.Expr { return bound.MapQueries(e, p.planSearches) },
	})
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
	if _, ok := replaceScan(rest, matches.Row, nil, func(scan *bound.Scan) bound.Node { return scan }); !ok {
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

// ranked returns the plan of a search. Searches within it are left to be lowered.
func (p *planner) ranked(n *bound.Search, demand Demand, order *DistanceOrder) bound.Node {
	scan := scanWith(n.Input, n.Row)
	r := &Ranked{
		Table: scan.Table, Alias: scan.Alias, Row: n.Row, Call: n.Call, Adds: n.Adds,
		Indexes: p.searchIndexes(scan, requiredConditions(n.Input)),
		Filter:  p.searchFilter(n), Demand: demand, KeepMisses: n.KeepMisses, Order: order,
	}
	joined := !readsOneTable(n.Input)
	var rank expr.Output
	if joined && !demand.Unordered {
		rank = expr.Output{ID: p.query.NewColumn("rank"), Type: types.Int8}
		r.Adds = append(slices.Clip(r.Adds), bound.SearchColumn{ID: rank.ID, Type: rank.Type, Name: "rank"})
	}
	input := n.Input
	if !joined {
		input = withoutFilters(input)
	}
	plan, _ := replaceScan(input, n.Row, r.Columns()[1:], func(scan *bound.Scan) bound.Node { return fetchFrom(r, n.Row, scan) })
	if rank.ID != 0 {
		plan = &bound.Sort{Input: plan, Keys: []bound.SortKey{{Expr: rank.Ref()}}}
	}
	return withColumns(plan, n.Columns())
}

// fetchFrom returns a scan's columns for the rows whose ids an input has.
func fetchFrom(input bound.Node, row expr.ColumnID, scan *bound.Scan) bound.Node {
	rest := *scan
	rest.Reads = slices.DeleteFunc(slices.Clone(scan.Reads), func(c bound.ScanColumn) bool { return c.ID == row })
	return &Fetch{Input: input, Row: row, Scan: &rest}
}

// searchFilter returns the filter that a search's input amounts to, or nil for none.
func (p *planner) searchFilter(n *bound.Search) *SearchFilter {
	row := []expr.Output{{ID: n.Row, Type: types.Int8}}
	input := restricting(n.Input)
	if _, ok := input.(*bound.Scan); ok {
		return nil
	}
	candidates, _ := replaceScan(input, n.Row, row, func(scan *bound.Scan) bound.Node { return scan })
	f := &SearchFilter{Candidates: &bound.Project{Input: candidates, Exprs: passOn(row)}}
	if FindDependencies(input).Volatile {
		if !readsOneTable(n.Input) {
			p.fail(sqlerr.Unsupported("a volatile function in the conditions of a search over a join"))
		}
		return f
	}
	f.Given = p.query.NewColumn("candidates")
	given := &bound.Expand{Input: &bound.Values{Rows: [][]*expr.Expr{{}}}, Calls: []bound.SetCall{{
		Func: function.BySignature("unnest(anyarray)"), Outputs: row,
		Args: []*expr.Expr{expr.Output{ID: f.Given, Type: types.Int8.Array}.Ref()},
	}}}
	probe, _ := replaceScan(input, n.Row, row, func(scan *bound.Scan) bound.Node { return fetchFrom(given, n.Row, scan) })
	f.Probe = &bound.Project{Input: probe, Exprs: passOn(row)}
	return f
}

// restricting returns an input without those of its last steps that keep every row.
func restricting(node bound.Node) bound.Node {
	switch n := node.(type) {
	case *bound.Project:
		return restricting(n.Input)
	case *bound.Matches:
		return restricting(n.Input)
	case *bound.Join:
		if n.Kind == bound.LeftJoin {
			return restricting(n.Left)
		}
	}
	return node
}

// searchIndexes lists a table's search indexes that have every row that meets the conditions.
func (p *planner) searchIndexes(scan *bound.Scan, conditions []*expr.Expr) []*catalog.Index {
	return slices.DeleteFunc(p.catalog.Indexes(scan.Table.OID), func(index *catalog.Index) bool {
		if !search.IsIndex(index) {
			return true
		}
		_, covered := p.covers(scan, index, conditions)
		return !covered
	})
}

// requiredConditions lists conditions that all of a node's rows meet.
func requiredConditions(node bound.Node) []*expr.Expr {
	switch n := node.(type) {
	case *bound.Filter:
		return slices.Concat(n.Condition.Conjuncts(), requiredConditions(n.Input))
	case *bound.Project:
		return requiredConditions(n.Input)
	case *bound.Matches:
		return requiredConditions(n.Input)
	case *bound.Join:
		if n.Kind == bound.InnerJoin {
			return slices.Concat(n.On.Conjuncts(), requiredConditions(n.Left), requiredConditions(n.Right))
		}
	}
	return nil
}

// readsOneTable reports whether a node only filters and projects a scan.
func readsOneTable(node bound.Node) bool {
	switch node.(type) {
	case *bound.Scan:
		return true
	case *bound.Filter, *bound.Project, *bound.Matches:
		inputs, _ := bound.Parts(node)
		return readsOneTable(inputs[0])
	}
	return false
}

func withoutFilters(node bound.Node) bound.Node {
	if filter, ok := node.(*bound.Filter); ok {
		return withoutFilters(filter.Input)
	}
	return node.Map(bound.Mapper{MapInput: withoutFilters})
}

// scanWith returns the scan, or the fetch that stands for one, that has a column.
func scanWith(node bound.Node, column expr.ColumnID) *bound.Scan {
	if scan := scanOf(node); scan != nil {
		if fetch, ok := node.(*Fetch); ok && fetch.Row == column || expr.IndexOf(scan.Columns(), column) >= 0 {
			return scan
		}
	}
	inputs, _ := bound.Parts(node)
	for _, input := range inputs {
		if scan := scanWith(input, column); scan != nil {
			return scan
		}
	}
	return nil
}

// replaceScan replaces the scan that has the column row, and passes the given
// columns up to the root. It fails if more than filters, projections and the
// preserved sides of joins lie between.
func replaceScan(node bound.Node, row expr.ColumnID, passed []expr.Output, replace func(*bound.Scan) bound.Node) (bound.Node, bool) {
	switch n := node.(type) {
	case *bound.Scan:
		if expr.IndexOf(n.Columns(), row) >= 0 {
			return replace(n), true
		}
	case *bound.Project:
		if input, ok := replaceScan(n.Input, row, passed, replace); ok {
			own := columnsOf(n)
			missing := slices.DeleteFunc(slices.Clone(passed), func(c expr.Output) bool { return own[c.ID] })
			return &bound.Project{Input: input, Exprs: slices.Concat(n.Exprs, passOn(missing))}, true
		}
	case *bound.Filter, *bound.Matches, *bound.Expand:
		inputs, _ := bound.Parts(n)
		if input, ok := replaceScan(inputs[0], row, passed, replace); ok {
			return n.Map(bound.Mapper{MapInput: func(bound.Node) bound.Node { return input }}), true
		}
	case *bound.Join:
		if left, ok := replaceScan(n.Left, row, passed, replace); ok && n.Kind != bound.FullJoin {
			return &bound.Join{Kind: n.Kind, Left: left, Right: n.Right, On: n.On}, true
		}
		if n.Kind == bound.InnerJoin {
			if right, ok := replaceScan(n.Right, row, passed, replace); ok {
				return &bound.Join{Kind: n.Kind, Left: n.Left, Right: right, On: n.On}, true
			}
		}
	}
	return node, false
}
