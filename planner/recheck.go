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
				node = p.matchAgain(lock)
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

// matchAgain has a lock search the new text of a row that a MATCH found or passed
// over. A KNN or a fusion keeps its choice of rows, as a LIMIT does.
func (p *planner) matchAgain(lock *bound.Lock) bound.Node {
	again, recheck := substitution{}, lock.Recheck.Conjuncts()
	bound.Walk(lock.Input, func(node bound.Node) {
		for _, target := range lock.Targets {
			switch n := node.(type) {
			case *bound.Matches:
				if n.Row == target.Row {
					again[n.ID] = p.matchesNow(n.Input, n.Row, n.Call)
				}
			case *bound.Search:
				if n.Row == target.Row && n.Call.Kind == bound.Match && !n.KeepMisses {
					recheck = append(slices.Clip(recheck), p.matchesNow(n.Input, n.Row, n.Call))
				}
			}
		}
	}, nil)
	changed := *lock
	if changed.Recheck = expr.Conjoin(recheck); len(again) == 0 {
		return &changed
	}
	return changed.Map(bound.Mapper{MapExpr: again.expr})
}

// matchesNow returns a subquery that says whether the newest version of one of an input's rows matches.
func (p *planner) matchesNow(input bound.Node, row expr.ColumnID, call *bound.SearchCall) *expr.Expr {
	id, result := p.newRowID().Output(), expr.Output{ID: p.query.NewColumn("match"), Type: types.Bool}
	one := &bound.Values{Outputs: []expr.Output{id}, Rows: [][]*expr.Expr{{expr.Output{ID: row, Type: id.Type}.Ref()}}}
	test := p.matchTest(bound.Matches{Input: one, Row: id.ID, Call: call, ID: result.ID}, scanWith(input, row), barrierOver(input, row))
	test.Latest = true
	return &expr.Expr{Kind: expr.ScalarQuery, Type: types.Bool, Query: withColumns(test, []expr.Output{result})}
}
