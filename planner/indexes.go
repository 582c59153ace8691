package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// chooseIndexes reads a table through a B-tree or gin index where that is cheaper than
// a scan: for its conditions, or for the first rows of an order.
func (p *planner) chooseIndexes(node bound.Node) bound.Node {
	var indexed bound.Node
	switch n := node.(type) {
	case *bound.Filter:
		indexed = p.indexForFilter(n)
	case *bound.Limit:
		indexed = p.indexForFirstRows(n, pageSize(n.Count, n.Offset))
	case *bound.Aggregate:
		indexed = p.indexForExtreme(n)
	}
	if indexed != nil {
		node = indexed
	}
	return bound.MapBelow(node, p.chooseIndexes)
}

// indexPath is a way to find the rows that meet some conditions.
type indexPath struct {
	*IndexScan
	rest []*expr.Expr // the conditions that the index does not check
	// listedKey is the key that In gives values for, if they come from an OR in rest.
	listedKey *expr.Expr
	// unique is set if it finds at most one row.
	unique bool
	cost   float64
}

func (path *indexPath) node() bound.Node { return filtered(path.IndexScan, path.rest) }

func (p *planner) indexForFilter(n *bound.Filter) bound.Node {
	scan, ok := n.Input.(*bound.Scan)
	if !ok {
		return nil
	}
	if path := p.bestIndexPath(scan, n.Condition.Conjuncts()); path != nil && (path.unique || path.cost < p.Rows(scan)*scanRowCost) {
		return path.node()
	}
	return nil
}

// bestIndexPath returns the cheapest path that uses a condition, or nil.
func (p *planner) bestIndexPath(scan *bound.Scan, conditions []*expr.Expr) *indexPath {
	var best *indexPath
	for _, index := range p.catalog.Indexes(scan.Table.OID) {
		path := p.matchIndex(scan, index, conditions)
		if index.Method == catalog.GIN {
			path = p.matchGIN(scan, index, conditions)
		}
		if path != nil && path.unique {
			return path
		}
		if path != nil && (len(path.rest) < len(conditions) || path.In != nil) && (best == nil || path.cost < best.cost) {
			best = path
		}
	}
	return best
}

// onScan returns one of a table's stored expressions in terms of a scan's columns.
func onScan(scan *bound.Scan, stored *expr.Expr) *expr.Expr {
	return stored.Rewrite(func(e *expr.Expr) *expr.Expr {
		for _, column := range scan.Reads {
			if e.Kind == expr.Column && e.ID == expr.ColumnID(column.Number) {
				return column.Output().Ref()
			}
		}
		return e
	})
}

// covers reports whether an index has every row that meets the conditions, and
// returns those that are not just its predicate.
func (p *planner) covers(scan *bound.Scan, index *catalog.Index, conditions []*expr.Expr) ([]*expr.Expr, bool) {
	rest := slices.Clone(conditions)
	if index.Predicate == nil {
		return rest, true
	}
	for _, required := range p.nullAsFalse(p.fold(onScan(scan, index.Predicate))).Conjuncts() {
		if !slices.ContainsFunc(conditions, func(known *expr.Expr) bool { return implies(known, required) }) {
			return nil, false
		}
		rest = slices.DeleteFunc(rest, func(known *expr.Expr) bool { return expr.Equal(known, required) })
	}
	return rest, true
}

func implies(known, required *expr.Expr) bool {
	if required.Kind == expr.Not && required.Args[0].Kind == expr.IsNull && required.Args[0].Args[0].Kind == expr.Column {
		return rejectsNulls(known, columnSet{required.Args[0].Args[0].ID: true})
	}
	return expr.Equal(known, required)
}

// matchIndex takes equalities on an index's first keys and then a list or a range
// on the next. It returns nil for an index that cannot serve at all.
func (p *planner) matchIndex(scan *bound.Scan, index *catalog.Index, conditions []*expr.Expr) *indexPath {
	if index.Method != catalog.BTree {
		return nil
	}
	rest, ok := p.covers(scan, index, conditions)
	if !ok {
		return nil
	}
	path := &indexPath{IndexScan: &IndexScan{Scan: scan, Index: index}, rest: rest}
	own := columnsOf(scan)
	for _, key := range index.Keys {
		if !path.takeKey(p.fold(onScan(scan, key.Expr)), own) {
			break
		}
	}
	seeks := 1.0
	if path.In != nil {
		seeks = listSize(path.In)
	}
	if path.unique = index.Unique && len(path.Equal) == len(index.Keys) && !slices.Contains(path.Equal, nil); path.unique {
		path.rows = 1
	} else {
		used := slices.DeleteFunc(slices.Clone(conditions), func(c *expr.Expr) bool { return slices.Contains(path.rest, c) })
		if path.rows = p.Rows(scan) * p.selectivity(used); path.listedKey != nil {
			path.rows *= min(1, seeks*p.equalSelectivity(path.listedKey, path.In))
		}
	}
	path.cost = seeks*indexSeekCost + path.rows*indexRowCost
	return path
}

// takeKey moves the conditions on a key into the scan, and reports whether they
// leave it one value, so that the next key can be used too.
func (path *indexPath) takeKey(key *expr.Expr, own columnSet) bool {
	take := func(match func(c *expr.Expr) bool) bool {
		i := slices.IndexFunc(path.rest, match)
		if i >= 0 {
			path.rest = slices.Delete(path.rest, i, i+1)
		}
		return i >= 0
	}
	fixed := func(value *expr.Expr) bool { return !own.readBy(value) && !isVolatile(value) }
	compared := func(strict, inclusive function.Comparison) (end RangeEnd) {
		take(func(c *expr.Expr) bool {
			left, comparison, right := comparisonOf(c)
			if comparison != function.NotComparison && !sortsAs(left, key) {
				left, comparison, right = right, mirrored[comparison], left
			}
			if (comparison == strict || comparison == inclusive) && sortsAs(left, key) && fixed(right) {
				end = RangeEnd{Value: right, Inclusive: comparison == inclusive}
			}
			return end.Value != nil
		})
		return end
	}
	value := compared(function.Equal, function.Equal).Value
	if value != nil || take(func(c *expr.Expr) bool { return c.Kind == expr.IsNull && sortsAs(c.Args[0], key) }) {
		path.Equal = append(path.Equal, value)
		return true
	}
	listed := take(func(c *expr.Expr) bool {
		if c.Kind == expr.Any && c.Func.Comparison == function.Equal && sortsAs(c.Args[0], key) && fixed(c.Args[1]) {
			path.In = c.Args[1]
		}
		return path.In != nil
	})
	for i := 0; !listed && i < len(path.rest); i++ {
		if path.In = listedValues(path.rest[i], key, fixed); path.In != nil {
			listed, path.listedKey = true, key
		}
	}
	if !listed {
		path.Low, path.High = compared(function.Greater, function.GreaterOrEqual), compared(function.Less, function.LessOrEqual)
	}
	return false
}

// mirrored is the comparison that holds with the sides swapped.
var mirrored = [...]function.Comparison{
	function.Equal: function.Equal, function.NotEqual: function.NotEqual,
	function.Less: function.Greater, function.LessOrEqual: function.GreaterOrEqual,
	function.Greater: function.Less, function.GreaterOrEqual: function.LessOrEqual,
}

// sortsAs reports whether e is an index's key, perhaps cast in a way that keeps
// its order. A cast from varchar to char keeps the bytes but not the order.
func sortsAs(e, key *expr.Expr) bool {
	return expr.Equal(e.Uncast(), key.Uncast()) && (key.Type.Layout != types.StringLayout ||
		function.Compare(function.Equal, e.Type) == function.Compare(function.Equal, key.Type))
}

// indexForFirstRows replaces the sort under a limit, perhaps with a lock between.
func (p *planner) indexForFirstRows(above bound.Node, wanted float64) bound.Node {
	return above.Map(bound.Mapper{MapInput: func(input bound.Node) bound.Node {
		switch n := input.(type) {
		case *bound.Lock:
			return p.indexForFirstRows(n, wanted)
		case *bound.Sort:
			if indexed := p.indexForOrder(n.Input, n.Keys, wanted); indexed != nil {
				return indexed
			}
		}
		return input
	}})
}

// indexForOrder returns a plan for a filtered scan whose rows come in the keys'
// order, if reading the first wanted of them that way beats sorting.
func (p *planner) indexForOrder(input bound.Node, keys []bound.SortKey, wanted float64) bound.Node {
	source, conditions := unfiltered(input)
	scan, ok := source.(*bound.Scan)
	if !ok {
		return nil
	}
	var best *indexPath
	for _, index := range p.catalog.Indexes(scan.Table.OID) {
		path := p.matchIndex(scan, index, conditions)
		if path == nil || !path.follow(keys) {
			continue
		}
		path.cost = min(path.cost, indexSeekCost+wanted/p.selectivity(path.rest)*indexRowCost)
		if best == nil || path.cost < best.cost {
			best = path
		}
	}
	if best == nil || best.cost > p.readCost(input)+p.Rows(input)*sortRowCost {
		return nil
	}
	return best.node()
}

// follow sets the scan's direction to give the keys' order, if one does.
func (path *indexPath) follow(keys []bound.SortKey) bool {
	free := path.Index.Keys[len(path.Equal):]
	if path.In != nil || len(keys) > len(free) {
		return false
	}
	path.Reverse = keys[0].Descending != free[0].Descending
	for i, key := range keys {
		neverNull := free[i].Column() != 0 && path.Table.Column(free[i].Column()).NotNull
		if !sortsAs(key.Expr, onScan(path.Scan, free[i].Expr)) || (key.Descending != free[i].Descending) != path.Reverse ||
			(key.NullsFirst != free[i].NullsFirst) != path.Reverse && !neverNull {
			return false
		}
	}
	return true
}

// indexForExtreme finds a lone min or max in the first row of an index.
func (p *planner) indexForExtreme(n *bound.Aggregate) bound.Node {
	if len(n.GroupBy) > 0 || len(n.Calls) != 1 || n.Calls[0].Filter != nil {
		return nil
	}
	call := n.Calls[0]
	if call.Func.Name != "min" && call.Func.Name != "max" {
		return nil
	}
	source, conditions := unfiltered(n.Input)
	highest := call.Func.Name == "max"
	input := p.indexForOrder(filtered(source, append(conditions, expr.Negate(expr.TestNull(call.Args[0])))),
		[]bound.SortKey{{Expr: call.Args[0], Descending: highest, NullsFirst: highest}}, 1)
	if input == nil {
		return nil
	}
	return &bound.Aggregate{Input: &bound.Limit{Input: input, Count: expr.NewConst(types.Int8, types.Value{Int: 1})}, Calls: n.Calls}
}
