package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Postgres's limits on grouping sets.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
	maxGroupingArgs = 31
)

// groupingSets returns every way to take one set from each item of GROUP BY.
func (b *binder) groupingSets(s *selection, items []*pg.Node, distinct bool) [][]int {
	sets := [][]int{nil}
	for _, item := range items {
		var product [][]int
		choices := b.setsOf(s, item)
		if len(sets)*len(choices) > maxGroupingSets {
			panic(b.errorAt(nowhere, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
		}
		for _, set := range sets {
			for _, choice := range choices {
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, choice)))))
			}
		}
		sets = product
	}
	if distinct {
		slices.SortFunc(sets, slices.Compare)
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	return sets
}

func (b *binder) setsOf(s *selection, item *pg.Node) [][]int {
	n := item.GetGroupingSet()
	if n == nil {
		return [][]int{b.groupKeys(s, item)}
	}
	sets := [][]int{nil}
	switch n.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, element := range n.Content {
			sets = append(sets, slices.Concat(sets[len(sets)-1], b.groupKeys(s, element)))
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(n.Content) > maxCubeElements {
			panic(b.errorAt(n.Location, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements))
		}
		for _, element := range n.Content {
			keys := b.groupKeys(s, element)
			for _, set := range sets {
				sets = append(sets, slices.Concat(set, keys))
			}
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range n.Content {
			sets = append(sets, b.setsOf(s, element)...)
		}
	}
	return sets
}

// groupKeys binds an expression, or a list of them in parentheses.
func (b *binder) groupKeys(s *selection, item *pg.Node) []int {
	row := item.GetRowExpr()
	if row == nil || row.RowFormat != pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return []int{b.groupKey(s, item)}
	}
	var keys []int
	for _, arg := range row.Args {
		keys = append(keys, b.groupKeys(s, arg)...)
	}
	return keys
}

// groupingCall is a call of GROUPING.
type groupingCall struct {
	result expr.Output
	args   []*expr.Expr
}

func (b *binder) groupingFunction(n *pg.GroupingFunc) *expr.Expr {
	if len(n.Args) > maxGroupingArgs {
		panic(b.errorAt(n.Location, sqlerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1))
	}
	firstRead := len(b.reads)
	args := b.exprs(n.Args)
	owner := b.innermostLevel(firstRead)
	if owner.clause.allows&allowAggregates == 0 {
		panic(b.errorAt(n.Location, sqlerr.GroupingError, "grouping operations are not allowed in %s", owner.clause.name))
	}
	b.forgetReads(firstRead, owner)
	for _, call := range owner.groupings {
		if slices.EqualFunc(call.args, args, expr.Equal) {
			return b.read(call.result, n.Location)
		}
	}
	result := b.newColumn("grouping", types.Int4)
	b.columns[result.ID].level, b.columns[result.ID].role = owner, aggregateColumn
	owner.groupings = append(owner.groupings, groupingCall{result, args})
	return b.read(result, n.Location)
}

// withGroupingSets returns the aggregation, made to compute all grouping sets at
// once: each input row is paired with each set, and the keys that a set lacks
// are NULL.
func (g *grouper) withGroupingSets() bound.Node {
	node := g.node
	if len(g.sets) <= 1 && len(g.level.groupings) == 0 {
		return node
	}
	sets := &bound.Values{Rows: make([][]*expr.Expr, max(len(g.sets), 1))}
	addColumn := func(output expr.Output, value func(set []int) int) *expr.Expr {
		sets.Outputs = append(sets.Outputs, output)
		for i, set := range g.sets {
			sets.Rows[i] = append(sets.Rows[i], expr.NewConst(output.Type, types.Value{Int: int64(value(set))}))
		}
		return output.Ref()
	}
	for i := range g.keys {
		if key := &node.GroupBy[i]; len(g.sets) > 1 {
			used := addColumn(g.newColumn("grouped", types.Bool), func(set []int) int { return bit(slices.Contains(set, i)) })
			key.Expr = choose(used, key.Expr, null(key.Expr.Type))
		}
	}
	groupBy := func(e *expr.Expr) { node.GroupBy = append(node.GroupBy, bound.Computed{ID: e.ID, Expr: e}) }
	for _, call := range g.level.groupings {
		groupBy(addColumn(call.result, g.groupingMask(call)))
	}
	number := 0
	groupBy(addColumn(g.newColumn("grouping set", types.Int4), func([]int) int { number++; return number }))
	if !slices.ContainsFunc(g.sets, func(set []int) bool { return len(set) == 0 }) {
		node.Input = &bound.Join{Left: node.Input, Right: sets}
		return node
	}

	// The empty set has a group even with no input, so an outer join gives it a
	// row that the aggregates skip.
	isEmpty := addColumn(g.newColumn("empty set", types.Bool), func(set []int) int { return bit(len(set) == 0) })
	marker := g.compute("present", boolean(true))
	present := expr.TestNotNull(marker.Output().Ref())
	marked := &bound.Project{Input: node.Input, Exprs: append(passOn(node.Input), marker)}
	node.Input = &bound.Filter{Input: &bound.Join{Kind: bound.LeftJoin, Left: sets, Right: marked}, Condition: or(present, isEmpty)}
	for i := range node.Calls {
		node.Calls[i].Filter = expr.Conjoin(append([]*expr.Expr{present}, node.Calls[i].Filter.Conjuncts()...))
	}
	return node
}

// groupingMask returns GROUPING's value in a set: a bit for each key that it lacks.
func (g *grouper) groupingMask(call groupingCall) func(set []int) int {
	keys := make([]int, len(call.args))
	for i, arg := range call.args {
		if keys[i] = indexOfExpr(g.keys, arg); keys[i] < 0 {
			panic(g.errorAt(g.locate(arg), sqlerr.GroupingError,
				"arguments to GROUPING must be grouping expressions of the associated query level"))
		}
	}
	return func(set []int) int {
		mask := 0
		for _, key := range keys {
			mask = mask<<1 | bit(!slices.Contains(set, key))
		}
		return mask
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
