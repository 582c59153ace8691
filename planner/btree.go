package planner

import (
	"slices"
	"unicode/utf8"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/sql/types/pattern"
)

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
	facts := p.factsOf(scan)
	for _, key := range index.Keys {
		if facts.keys[key.Expr] == nil {
			facts.keys[key.Expr] = p.fold(onScan(scan, key.Expr))
		}
		if !path.takeKey(facts.keys[key.Expr], facts.columns) {
			break
		}
	}
	seeks := 1.0
	if path.In != nil {
		seeks = listSize(path.In)
	}
	if path.unique = path.FindsOneRow(); path.unique {
		path.rows = 1
	} else {
		used := slices.DeleteFunc(slices.Clone(conditions), func(c *expr.Expr) bool { return !slices.Contains(path.loose, c) && slices.Contains(path.rest, c) })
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
		if path.Low.Value == nil && path.High.Value == nil {
			path.boundByRest(key, fixed)
		}
	}
	return false
}

// boundByRest narrows the range of a key by conditions that must still be tested.
func (path *indexPath) boundByRest(key *expr.Expr, fixed func(*expr.Expr) bool) {
	for _, c := range path.rest {
		path.NotNull = path.NotNull || c.Kind == expr.Not && c.Args[0].Kind == expr.IsNull && sortsAs(c.Args[0].Args[0], key)
		if key.Type == types.Date {
			path.boundByMoment(c, key, fixed)
		}
		if c.Kind != expr.Call || c.Func == nil || c.Func.Name != "~~" || c.Args[0].Type != types.Text || !sortsAs(c.Args[0], key) || !isConst(c.Args[1]) {
			continue
		}
		like, err := pattern.CompileLike(c.Args[1].Value.Str, false)
		if err != nil || like.Prefix() == "" {
			continue
		}
		// Texts sort by code point. The next one after the last may not exist.
		prefix := []rune(like.Prefix())
		path.loose, path.Low = []*expr.Expr{c}, RangeEnd{Value: expr.NewConst(types.Text, types.Value{Str: string(prefix)}), Inclusive: true}
		path.High = RangeEnd{}
		if prefix[len(prefix)-1]++; utf8.ValidRune(prefix[len(prefix)-1]) {
			path.High.Value = expr.NewConst(types.Text, types.Value{Str: string(prefix)})
		}
	}
}

// boundByMoment bounds a date that is compared with a timestamp by that one's date.
func (path *indexPath) boundByMoment(c, key *expr.Expr, fixed func(*expr.Expr) bool) {
	left, comparison, right := comparisonOf(c)
	if comparison != function.NotComparison && fixed(left) {
		left, comparison, right = right, mirrored[comparison], left
	}
	if comparison == function.NotComparison || comparison == function.NotEqual || !fixed(right) ||
		left.Type != types.Timestamp && left.Type != types.Timestamptz || right.Type != left.Type ||
		left.Func == nil || left.Func.Syntax != function.CastSyntax || !expr.Equal(left.Args[0], key) {
		return
	}
	toDate, _ := function.FindCast(right.Type, types.Date)
	end := RangeEnd{Value: &expr.Expr{Kind: expr.Call, Type: types.Date, Func: toDate.Func, Args: []*expr.Expr{right}}, Inclusive: true}
	if path.loose = append(path.loose, c); comparison == function.Equal || comparison >= function.Greater {
		path.Low = end
	}
	if comparison < function.Greater {
		path.High = end
	}
}

// sortsAs reports whether e is an index's key, perhaps cast in a way that keeps
// its order. A cast from varchar to char keeps the bytes but not the order.
func sortsAs(e, key *expr.Expr) bool {
	return expr.Equal(e.Uncast(), key.Uncast()) && (key.Type.Layout != types.StringLayout ||
		function.Compare(function.Equal, e.Type) == function.Compare(function.Equal, key.Type))
}
