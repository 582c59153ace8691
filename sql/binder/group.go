package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
)

var groupClause = clause{"GROUP BY", allowSubqueries | allowSets}

// grouping is a bound GROUP BY.
type grouping struct {
	isGrouped bool
	keys      []*expr.Expr
	// sets lists each grouping set's keys, by their places in keys.
	sets [][]int
}

func (b *binder) groupBy(s *selection, n *pg.SelectStmt) {
	s.isGrouped = len(n.GroupClause) > 0
	if s.isGrouped {
		s.sets = b.groupingSets(s, n.GroupClause, n.GroupDistinct)
	}
}

// groupKey binds one expression of GROUP BY and returns its place among the keys.
func (b *binder) groupKey(s *selection, node *pg.Node) int {
	e := b.findTarget(s, groupClause, node).expr
	b.readsAny(e, func(read *expr.Expr) bool {
		if info := &b.columns[read.ID]; info.level == b.level && info.role == aggregateColumn {
			panic(b.errorAt(b.locate(read), sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY"))
		} else if info.level == b.level && info.role == windowColumn {
			panic(b.errorAt(b.locate(read), sqlerr.WindowingError, "window functions are not allowed in GROUP BY"))
		}
		return false
	})
	b.needEquality(e)
	if i := s.indexOfKey(e); i >= 0 {
		return i
	}
	s.keys = append(s.keys, e)
	return len(s.keys) - 1
}

// indexOfKey returns the place of the key that e is, or -1. A constant is a key only
// where GROUP BY names it: a grouping set must not turn equal ones into NULL.
func (g *grouping) indexOfKey(e *expr.Expr) int {
	if e.Kind == expr.Const {
		return slices.Index(g.keys, e)
	}
	return indexOfExpr(g.keys, e)
}

func indexOfExpr(exprs []*expr.Expr, e *expr.Expr) int {
	return slices.IndexFunc(exprs, func(other *expr.Expr) bool { return expr.Equal(other, e) })
}

// aggregateCall adds a call to the innermost level whose columns it reads, and
// returns a reference to its result. Its reads began at firstRead.
func (b *binder) aggregateCall(call bound.AggregateCall, firstRead int, at int32) *expr.Expr {
	owner := b.innermostLevel(firstRead)
	for _, read := range b.reads[firstRead:] {
		if info := &b.columns[read.ID]; info.level == owner && info.role == aggregateColumn {
			panic(b.errorAt(b.locate(read), sqlerr.GroupingError, "aggregate function calls cannot be nested"))
		} else if info.role == windowColumn {
			panic(b.errorAt(b.locate(read), sqlerr.GroupingError, "aggregate function calls cannot contain window function calls"))
		}
	}
	b.refuseSets(firstRead, "aggregate function calls cannot contain set-returning function calls")
	if owner.clause.allows&allowAggregates == 0 {
		panic(b.errorAt(at, sqlerr.GroupingError, "aggregate functions are not allowed in %s", owner.clause.name))
	}
	if owner.recursive {
		panic(b.errorAt(at, sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term"))
	}
	b.forgetReads(firstRead, owner)
	return b.read(b.addCall(&owner.aggregates, call, owner, aggregateColumn), at)
}

// innermostLevel returns the innermost level read since a point of the log, or
// the current one if there were no reads.
func (b *binder) innermostLevel(since int) *level {
	var innermost *level
	for _, read := range b.reads[since:] {
		if l := b.columns[read.ID].level; innermost == nil || l.depth > innermost.depth {
			innermost = l
		}
	}
	if innermost == nil {
		return b.level
	}
	return innermost
}

// addCall adds a call to a list unless it has an equal one, and returns its column.
func (b *binder) addCall(calls *[]bound.AggregateCall, call bound.AggregateCall, owner *level, role columnRole) expr.Output {
	for _, other := range *calls {
		if other.Func == call.Func && other.Distinct == call.Distinct && expr.Equal(other.Filter, call.Filter) &&
			slices.EqualFunc(other.Args, call.Args, expr.Equal) && slices.EqualFunc(other.OrderBy, call.OrderBy, sameKey) &&
			!slices.ContainsFunc(call.Args, isVolatile) {
			return other.Output()
		}
	}
	call.ID = b.newColumn(call.Func.Name, call.Type).ID
	info := &b.columns[call.ID]
	info.level, info.role, info.origin = owner, role, expr.NewCall(call.Func, call.Type, call.Args...)
	*calls = append(*calls, call)
	return call.Output()
}

func sameKey(a, b bound.SortKey) bool {
	return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && expr.Equal(a.Expr, b.Expr)
}

func isVolatile(e *expr.Expr) bool { return e.Volatility() == function.Volatile }

// grouper rewrites expressions over a query's input into ones over its groups.
type grouper struct {
	*binder
	*grouping
	node *bound.Aggregate
}

// aggregate groups the input, and makes all that follows read the groups.
func (b *binder) aggregate(s *selection, input bound.Node) bound.Node {
	l := b.level
	g := &grouper{b, &s.grouping, &bound.Aggregate{Input: b.expandSets(input, b.takeSetsOf(s.keys)), Calls: l.aggregates}}
	for _, key := range s.keys {
		// A plain column keeps its ID, so subqueries read it as they were bound.
		if key.Kind == expr.Column && b.columns[key.ID].level == l && len(s.sets) == 1 {
			g.node.GroupBy = append(g.node.GroupBy, bound.Computed{ID: key.ID, Expr: key})
		} else {
			g.node.GroupBy = append(g.node.GroupBy, b.compute(b.keyLabel(s, key), key))
		}
	}
	for _, t := range s.targets {
		t.expr = g.rewrite(t.expr)
	}
	s.having = g.rewrite(s.having)
	for _, w := range l.windows {
		rewriteWindow(w, g.rewrite)
	}
	for _, set := range l.sets {
		rewriteAll(set.Args, g.rewrite)
	}
	return filter(g.withGroupingSets(), s.having.Conjuncts())
}

func (b *binder) keyLabel(s *selection, key *expr.Expr) string {
	return s.targets[indexOfExpr(targetExprs(s.targets), key)].name
}

func rewriteAll(exprs []*expr.Expr, rewrite func(*expr.Expr) *expr.Expr) {
	for i, e := range exprs {
		exprs[i] = rewrite(e)
	}
}

func (g *grouper) rewrite(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	if i := g.indexOfKey(e); i >= 0 {
		return g.node.GroupBy[i].Output().Ref()
	}
	if e.Kind == expr.Column && !g.isAvailable(e) {
		panic(g.errorAt(g.locate(e), sqlerr.GroupingError,
			"column %q must appear in the GROUP BY clause or be used in an aggregate function", g.qualifiedName(e.ID)))
	}
	for _, read := range g.correlations[e.Query] {
		if len(g.sets) > 1 && indexOfExpr(g.keys, read) >= 0 {
			panic(g.unsupported(g.locate(read), "reading a column of a grouping set in a subquery"))
		}
		if !g.isAvailable(read) {
			panic(g.errorAt(g.locate(read), sqlerr.GroupingError, "subquery uses ungrouped column %q from outer query", g.qualifiedName(read.ID)))
		}
	}
	return e.MapArgs(g.rewrite)
}

// isAvailable reports whether a column has one value in each group. If that is
// because the keys hold its table's primary key, it adds the column to the groups.
func (g *grouper) isAvailable(column *expr.Expr) bool {
	info := g.columns[column.ID]
	if info.level != g.level || info.role != inputColumn || expr.IndexOf(g.node.Columns(), column.ID) >= 0 {
		return true
	}
	if !g.groupsByKeyOf(info.relation) {
		return false
	}
	if ordered(column.Type) {
		g.node.GroupBy = append(g.node.GroupBy, bound.Computed{ID: column.ID, Expr: column})
	} else {
		pick := g.builtin("any_value", column)
		g.node.Calls = append(g.node.Calls, bound.AggregateCall{ID: column.ID, Type: column.Type, Func: pick.Func, Args: pick.Args})
	}
	return true
}

func (g *grouper) groupsByKeyOf(r *relation) bool {
	if r == nil || r.table() == nil || len(g.sets) != 1 {
		return false
	}
	primary := g.env.Catalog.PrimaryKey(r.table())
	if primary == nil {
		return false
	}
	for _, part := range primary.Keys {
		if !slices.ContainsFunc(g.keys, func(key *expr.Expr) bool {
			return key.Kind == expr.Column && g.columns[key.ID].relation == r && g.columns[key.ID].number == part.Column()
		}) {
			return false
		}
	}
	g.recordSource("", "", primary)
	return true
}
