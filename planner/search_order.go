package planner

import (
	"math"
	"slices"

	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

// orderByDistance plans the columns of a LIMIT over an ORDER BY on a distance as
// a search. It returns nil if there is no such thing, or no index for it.
func (p *planner) orderByDistance(limit *bound.Limit, columns []bound.Computed) bound.Node {
	sort, ok := limit.Input.(*bound.Sort)
	demand := demandOf(limit)
	if !ok || demand.Count == nil {
		return nil
	}
	// A select list that holds a subquery is still below the sort.
	input, key := sort.Input, sort.Keys[0]
	selected, _ := input.(*bound.Project)
	if selected != nil {
		input, key.Expr = selected.Input, definitionsOf(selected.Exprs).expr(key.Expr)
	}
	window, _ := input.(*bound.Window)
	if window != nil {
		if key, ok = numberedBy(window, key); !ok || selected != nil {
			return nil
		}
		input, demand.Ties = window.Input, demand.Ties || len(window.OrderBy) > 1
	}
	call, reversed := distanceIn(key.Expr)
	if call == nil || reversed != key.Descending {
		return nil
	}
	found, order := p.searchForDistance(input, call)
	if found == nil {
		return nil
	}
	order.Unmeasured = key.Descending || key.NullsFirst
	demand.Ties = demand.Ties || len(sort.Keys) > 1

	// The search gives the distance, so the vectors need not be fetched.
	distance := found.Adds[0].Output().Ref()
	if call.Func.Name == "inner_product" {
		distance = &expr.Expr{Kind: expr.Call, Type: types.Float8, Func: function.BySignature("-(float8)"), Args: []*expr.Expr{distance}}
	}
	reuse := func(e *expr.Expr) *expr.Expr {
		return e.Rewrite(func(e *expr.Expr) *expr.Expr {
			if expr.Equal(e, call) {
				return distance
			}
			return e
		})
	}

	// A bound on the distance keeps the first rows, so it can wait for the search.
	source, conditions := unfiltered(found.Input)
	bounds, conditions := partition(conditions, func(c *expr.Expr) bool {
		bounded, comparison, by := comparisonOf(c)
		if comparison < function.Less || Reads(by, input.Columns()) || isVolatile(by) {
			return false
		}
		inner, reversed := distanceIn(bounded)
		if !expr.Equal(inner, call) || reversed != (comparison >= function.Greater) {
			return false
		}
		order.Unmeasured = order.Unmeasured || reversed // NaN is above every number
		return true
	})
	found.Input = filtered(source, conditions)

	plan := filtered(p.ranked(found, demand, order), bound.Mapper{MapExpr: reuse}.Exprs(bounds))
	if window != nil {
		plan = window.Map(bound.Mapper{MapInput: func(bound.Node) bound.Node { return plan }, MapExpr: reuse})
	}
	keys := sort.Keys
	if selected != nil {
		plan = &bound.Project{Input: plan, Exprs: mapComputed(selected.Exprs, reuse)}
	} else {
		keys, columns = bound.Mapper{MapExpr: reuse}.SortKeys(keys), mapComputed(columns, reuse)
	}
	if order.Unmeasured || len(keys) > 1 || window != nil {
		plan = &bound.Sort{Input: plan, Keys: keys}
	}
	ties := limit.Ties
	if selected == nil {
		ties = bound.Mapper{MapExpr: reuse}.Exprs(ties)
	}
	return &bound.Project{Input: &bound.Limit{Input: plan, Count: limit.Count, Offset: limit.Offset, Ties: ties}, Exprs: columns}
}

// numberedBy returns the key by which a window numbers its rows, if sorting by
// key gives that order. A row's number then depends only on those before it.
func numberedBy(window *bound.Window, key bound.SortKey) (bound.SortKey, bool) {
	if len(window.PartitionBy) > 0 || len(window.OrderBy) == 0 {
		return key, false
	}
	first := window.OrderBy[0]
	same := sameKey(first, key)
	for _, call := range window.Calls {
		if !slices.Contains([]string{"row_number", "rank", "dense_rank"}, call.Func.Name) {
			return key, false
		}
		same = same || key.Expr.Kind == expr.Column && key.Expr.ID == call.ID && !key.Descending
	}
	return first, same
}

// distanceIn returns the distance that e rises or, if reversed, falls with.
func distanceIn(e *expr.Expr) (call *expr.Expr, reversed bool) {
	if e.Kind != expr.Call || e.Func == nil || e.Type.OID != types.Float8.OID {
		return nil, false
	}
	if _, ok := search.MetricNamed(e.Func.Name); ok && len(e.Args) == 2 {
		return e, e.Func.Name == "inner_product"
	}
	if e.Func.Name == "-" && len(e.Args) == 1 {
		call, reversed = distanceIn(e.Args[0])
		return call, !reversed
	}
	for side, arg := range e.Args {
		other := e.Args[len(e.Args)-1-side]
		if !isConst(other) || other.Type.Layout != types.FloatLayout || math.IsNaN(other.Value.Float) || math.IsInf(other.Value.Float, 0) {
			continue
		}
		call, reversed = distanceIn(arg)
		switch name := e.Func.Name; {
		case name == "+":
			return call, reversed
		case name == "-":
			return call, reversed != (side == 1)
		case (name == "*" || name == "/" && side == 0) && other.Value.Float != 0:
			return call, reversed != (other.Value.Float < 0)
		}
	}
	return nil, false
}

// searchForDistance returns the search of an input's table that a distance asks
// for, if one side of it is the key of an hnsw index and the other is fixed.
func (p *planner) searchForDistance(input bound.Node, call *expr.Expr) (*bound.Search, *DistanceOrder) {
	metric, _ := search.MetricNamed(call.Func.Name)
	key, query := call.Args[0], call.Args[1]
	if Reads(query, input.Columns()) {
		key, query = query, key
	}
	if Reads(query, input.Columns()) || isVolatile(query) || !readsOneTable(input) && FindDependencies(input).Volatile {
		return nil, nil
	}
	var scan *bound.Scan
	key.Walk(func(e *expr.Expr) {
		if e.Kind == expr.Column && scan == nil {
			scan = searchableScan(input, e.ID)
		}
	})
	if scan == nil {
		return nil, nil
	}
	row := slices.IndexFunc(scan.Reads, func(c bound.ScanColumn) bool { return c.Number == bound.RowID })
	if row < 0 {
		return nil, nil
	}
	index := p.indexForDistance(scan, requiredConditions(input), key, metric)
	if index == nil {
		return nil, nil
	}
	return &bound.Search{
		Input: input, Row: scan.Reads[row].ID,
		Call: &bound.SearchCall{Kind: bound.KNN, Fields: []bound.SearchField{{Expr: index.Keys[0].Expr}}, Args: []bound.SearchArg{{Name: "query", Expr: query}}},
		Adds: []bound.SearchColumn{{ID: p.query.NewColumn("distance"), Type: types.Float8, Name: "distance"}},
	}, &DistanceOrder{Metric: metric}
}

func (p *planner) indexForDistance(scan *bound.Scan, conditions []*expr.Expr, key *expr.Expr, metric vector.Metric) *catalog.Index {
	var other *catalog.Index
	for _, index := range p.searchIndexes(scan, conditions) {
		if index.Method == catalog.HNSW && expr.Equal(p.fold(onScan(scan, index.Keys[0].Expr)), key) {
			if search.MetricOf(index) == metric {
				return index
			}
			other = index
		}
	}
	if other != nil {
		notice := sqlerr.New(sqlerr.SuccessfulCompletion, "index %q is for the %s metric, so ordering by %s scans the table", other.Name, search.MetricOf(other), metric).
			WithHint("Order by the index's own distance, or add an index with this one's operator class.")
		if !slices.ContainsFunc(p.notices, func(told *sqlerr.Error) bool { return told.Message == notice.Message }) {
			p.notices = append(p.notices, notice)
		}
	}
	return nil
}
