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

// ranked returns the plan of a search. Searches within it are left to be lowered.
func (p *planner) ranked(n *bound.Search, demand Demand, order *DistanceOrder) bound.Node {
	scan := scanWith(n.Input, n.Row)
	r := &Ranked{
		Table: scan.Table, Alias: scan.Alias, Row: n.Row, Call: n.Call, Adds: n.Adds,
		Indexes: p.searchIndexes(scan, requiredConditions(n.Input)),
		Filter:  p.searchFilter(n), Demand: demand, KeepMisses: n.KeepMisses, Order: order,
	}
	barrier := barrierOver(n.Input, n.Row)
	if r.Permitted = p.permitted(barrier); r.Permitted != nil {
		r.OnlyPolicies = restricting(n.Input) == bound.Node(barrier)
	}
	joined := !readsOneTable(n.Input)
	var rank expr.Output
	if joined && !demand.Unordered {
		rank = expr.Output{ID: p.query.NewColumn("rank"), Type: types.Int8}
		r.Adds = append(slices.Clip(r.Adds), bound.SearchColumn{ID: rank.ID, Type: rank.Type, Name: "rank"})
	}
	input := withoutPolicy(n.Input, n.Row)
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
	case *bound.Filter:
		if isTrue(n.Condition) {
			return restricting(n.Input)
		}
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
	case *bound.Barrier:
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
	case *bound.Filter, *bound.Barrier, *bound.Project, *bound.Matches:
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
	case *bound.Filter, *bound.Barrier, *bound.Matches, *bound.Expand:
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

// searchableScan returns the scan that has a column, or nil if replaceScan cannot reach it.
func searchableScan(node bound.Node, column expr.ColumnID) (scan *bound.Scan) {
	if _, ok := replaceScan(node, column, nil, func(found *bound.Scan) bound.Node { scan = found; return found }); !ok {
		return nil
	}
	return scan
}
