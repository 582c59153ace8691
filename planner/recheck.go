package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// prepareRechecks mends the conditions by which a Lock judges a row that changed
// meanwhile. They start as a copy of the WHERE, which would run too much again in
// one way and too little in another.
func (p *planner) prepareRechecks(root bound.Node) bound.Node {
	if !slices.ContainsFunc(p.query.Tables, func(use bound.TableUse) bool { return use.Access != bound.ReadAccess }) {
		return root
	}
	var prepare func(bound.Node) bound.Node
	prepare = func(node bound.Node) bound.Node {
		if lock, ok := node.(*bound.Lock); ok {
			if with := p.shareSubqueries(lock); with != nil {
				node = with // whose body is prepared below
			} else {
				node = p.searchAgain(lock)
			}
		}
		return bound.MapBelow(node, prepare)
	}
	return prepare(root)
}

// shareSubqueries makes a common table of each uncorrelated subquery in a lock's
// conditions that might give other rows a second time. It returns nil if there is none.
func (p *planner) shareSubqueries(lock *bound.Lock) *bound.With {
	var with bound.With
	scans := map[bound.Node]bound.Node{}
	_, conditions := bound.Parts(lock)
	for _, condition := range conditions {
		condition.Walk(func(e *expr.Expr) {
			query, ok := e.Query.(bound.Node)
			if !ok || scans[query] != nil || len(FindDependencies(query).Columns) > 0 || isRepeatable(query) {
				return
			}
			p.lastTable--
			table := bound.CommonTable{ID: p.lastTable, Name: "subquery", Query: query, Materialized: true}
			with.Tables, p.common[table.ID] = append(with.Tables, table), query
			scans[query] = &bound.CommonScan{Table: table.ID, Name: table.Name, Outputs: query.Columns()}
		})
	}
	if with.Tables == nil {
		return nil
	}
	var share func(bound.Node) bound.Node
	share = func(node bound.Node) bound.Node {
		if scan := scans[node]; scan != nil {
			return scan
		}
		return bound.MapBelow(node, share)
	}
	with.Body = share(lock)
	return &with
}

// searchAgain has a lock search the new version of a row that a search found or passed
// over. A KNN or a fusion keeps its choice of rows, as a LIMIT does, and ranks stay.
func (p *planner) searchAgain(lock *bound.Lock) bound.Node {
	changed, recheck := *lock, slices.Clip(lock.Recheck.Conjuncts())
	locked := func(row expr.ColumnID) bool {
		return slices.ContainsFunc(lock.Targets, func(target bound.LockTarget) bool { return target.Row == row })
	}
	changed.Refresh = nil
	bound.Walk(lock.Input, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Matches:
			if locked(n.Row) {
				changed.Refresh = append(changed.Refresh, bound.Computed{ID: n.ID, Expr: p.matchesNow(n.Input, n.Row, n.Call)})
			}
		case *bound.Search:
			if !locked(n.Row) || n.Call.Legs != nil {
				return
			}
			if n.Call.Kind == bound.Match && !n.KeepMisses {
				recheck = append(recheck, p.matchesNow(n.Input, n.Row, n.Call))
			}
			for _, column := range n.Adds {
				if column.Name != "rank" {
					changed.Refresh = append(changed.Refresh, bound.Computed{ID: column.ID, Expr: p.scoreNow(n, column)})
				}
			}
		}
	}, nil)
	changed.Recheck = expr.Conjoin(recheck)
	return &changed
}

// matchesNow returns a subquery that says whether the newest version of one of an input's rows matches.
func (p *planner) matchesNow(input bound.Node, row expr.ColumnID, call *bound.SearchCall) *expr.Expr {
	result := expr.Output{ID: p.query.NewColumn("match"), Type: types.Bool}
	return p.searchOne(row, call, result, func(one *bound.Values, call *bound.SearchCall) bound.Node {
		test := p.matchTest(bound.Matches{Input: one, Row: one.Outputs[0].ID, Call: call, ID: result.ID}, scanWith(input, row), barrierOver(input, row))
		test.Latest = true
		return test
	})
}

// scoreNow returns a subquery for what a search's column is for the newest version of a row.
func (p *planner) scoreNow(n *bound.Search, old bound.SearchColumn) *expr.Expr {
	scan, column := scanWith(n.Input, n.Row), old
	column.ID = p.query.NewColumn(old.Name)
	now := p.searchOne(n.Row, n.Call, column.Output(), func(one *bound.Values, call *bound.SearchCall) bound.Node {
		return &Ranked{
			Table: scan.Table, Alias: scan.Alias, Row: p.newRowID().ID, Call: call, Adds: []bound.SearchColumn{column},
			Indexes: p.searchIndexes(scan, requiredConditions(n.Input)), Filter: &SearchFilter{Candidates: one},
			Permitted: p.permitted(barrierOver(n.Input, n.Row)), Latest: true,
		}
	})
	if n.Call.Kind == bound.KNN && n.KeepMisses {
		before := old.Output().Ref()
		return &expr.Expr{Kind: expr.Case, Type: old.Type, Args: []*expr.Expr{expr.TestNull(before), before, now}}
	}
	return now
}

// searchOne returns a subquery for the result of a search of one row. The subqueries
// among its arguments stay outside, where they read the statement's rows.
func (p *planner) searchOne(row expr.ColumnID, call *bound.SearchCall, result expr.Output, search func(*bound.Values, *bound.SearchCall) bound.Node) *expr.Expr {
	var outside []bound.Computed
	call = bound.Mapper{MapExpr: func(arg *expr.Expr) *expr.Expr {
		if !arg.HasQuery() {
			return arg
		}
		named := bound.Computed{ID: p.query.NewColumn("argument"), Expr: arg}
		outside = append(outside, named)
		return named.Output().Ref()
	}}.SearchCall(call)
	id := p.newRowID().Output()
	one := &bound.Values{Outputs: []expr.Output{id}, Rows: [][]*expr.Expr{{expr.Output{ID: row, Type: id.Type}.Ref()}}}
	e := &expr.Expr{Kind: expr.ScalarQuery, Type: result.Type, Query: withColumns(search(one, call), []expr.Output{result})}
	for _, named := range outside {
		e = &expr.Expr{Kind: expr.Let, Type: e.Type, ID: named.ID, Args: []*expr.Expr{named.Expr, e}}
	}
	return e
}
