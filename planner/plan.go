// Package planner turns a bound query into a plan: the same kind of tree, with
// an order of joins and a way to read each table chosen by estimated cost.
//
// A plan never depends on a parameter's value, so it is made once for all
// executions. What does depend on one, such as a search's strategy, is left
// for the executor to decide with the same cost model.
//
// Start with the list of passes below.
package planner

import (
	"context"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/txn"
)

// passes rewrite the tree, in this order. Each keeps its root's columns.
var passes = []struct {
	name string
	run  func(*planner, bound.Node) bound.Node
}{
	{"prepare rechecks", (*planner).prepareRechecks},
	{"inline common tables", (*planner).inlineCommonTables},
	{"fold constants", (*planner).foldConstants},
	{"lift projections", (*planner).liftProjections},
	{"plan searches", (*planner).planSearches},
	{"push filters and decorrelate", (*planner).pushFilters},
	{"hash existence tests", (*planner).hashExistenceTests},
	{"push pages", (*planner).pushPages},
	{"order joins", (*planner).orderJoins},
	{"choose indexes", (*planner).chooseIndexes},
	{"narrow system scans", (*planner).narrowSystemScans},
	{"bound sorts", (*planner).boundSorts},
	{"prune columns", (*planner).pruneColumns},
	{"defer wide columns", (*planner).deferWideColumns},
}

// QueryPlan is an immutable plan, valid for as long as the catalog is unchanged.
type QueryPlan struct {
	// Query is the planned query, with the columns that the planner added.
	Query *bound.Query
	Root  bound.Node
	// Notices say why an index that the query seems to want is not used.
	Notices []*sqlerr.Error
	catalog *catalog.Catalog
	sizes   map[*catalog.Table]float64 // as the estimates assumed them
}

// planner is the state that the passes share.
type planner struct {
	*Estimator
	query   *bound.Query
	catalog *catalog.Catalog
	notices []*sqlerr.Error
	err     error // the first that a pass met
	// failures stand for constant expressions that failed: see foldOrDefer.
	failures []*function.Func
	scans    map[*bound.Scan]*scanFacts
	// unplanned are the filters of policies that searches are waiting for.
	unplanned []*Ranked
	// lastTable counts down, so the planner's common tables have IDs that the binder's lack.
	lastTable bound.TableID
}

// Plan plans a query against the tables' sizes and statistics in a view.
func Plan(query *bound.Query, view *txn.View) (*QueryPlan, error) {
	return PlanFor(&function.Context{Ctx: context.Background()}, query, view)
}

// PlanFor is Plan within a statement's time and memory, for a query that a user wrote.
func PlanFor(statement *function.Context, query *bound.Query, view *txn.View) (*QueryPlan, error) {
	return plan(&function.Context{Ctx: statement.Ctx, Budget: statement.Budget}, query, view, nil)
}

// plan shows the tree after each pass to observe, if it is not nil.
func plan(limits *function.Context, query *bound.Query, view *txn.View, observe func(pass string, plan *QueryPlan)) (*QueryPlan, error) {
	own := *query
	own.ColumnNames = slices.Clip(own.ColumnNames)
	p := &planner{Estimator: NewEstimator(query.Root, view), query: &own, catalog: view.Catalog()}
	p.compiler.Frame.Context = limits
	result := &QueryPlan{Query: &own, Root: query.Root, catalog: p.catalog, sizes: p.sizes}
	for _, pass := range passes {
		result.Root = pass.run(p, result.Root)
		if p.fail(context.Cause(limits.Ctx)); p.err != nil {
			return nil, p.err
		}
		if observe != nil {
			observe(pass.name, result)
		}
	}
	for i := 0; i < len(p.unplanned); i++ {
		var node bound.Node = p.unplanned[i]
		for _, pass := range passes {
			node = pass.run(p, node)
		}
		p.unplanned[i].Filter = node.(*Ranked).Filter
	}
	if p.reportFailures(result.Root); p.err != nil {
		return nil, p.err
	}
	result.Notices = p.notices
	return result, nil
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Stale reports whether a table has grown or shrunk so much that another plan
// may be better.
func (p *QueryPlan) Stale(view *txn.View) bool {
	for table, assumed := range p.sizes {
		if now := float64(view.RowCount(table)); now > 2*assumed+16 || assumed > 2*now+16 {
			return true
		}
	}
	return false
}
