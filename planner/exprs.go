package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// What the passes ask of an expression.

func isConst(e *expr.Expr) bool { return e.Kind == expr.Const }
func isNull(e *expr.Expr) bool  { return e.Kind == expr.Const && e.Value.Null }
func isTrue(e *expr.Expr) bool  { return e.Kind == expr.Const && !e.Value.Null && e.Value.Int != 0 }

func withArgs(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	changed := *e
	changed.Args = args
	return &changed
}

func bigint(n int64) *expr.Expr { return expr.NewConst(types.Int8, types.Value{Int: n}) }

// isVolatile reports whether e calls a volatile function, in its subqueries too.
func isVolatile(e *expr.Expr) bool {
	found := false
	bound.WalkExpr(e, nil, func(e *expr.Expr) { found = found || e.Func != nil && e.Func.Volatility == function.Volatile })
	return found
}

// exceeds reports whether e has more than so many nodes.
func exceeds(e *expr.Expr, nodes int) bool {
	return e.Contains(func(*expr.Expr) bool {
		nodes--
		return nodes < 0
	})
}

// partition splits conditions into those that pass a test and the rest.
func partition(conditions []*expr.Expr, test func(*expr.Expr) bool) (pass, rest []*expr.Expr) {
	for _, condition := range conditions {
		if test(condition) {
			pass = append(pass, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	return pass, rest
}

func cannotFail(value *expr.Expr) bool {
	kind := value.Uncast().Kind
	return kind == expr.Const || kind == expr.Param || kind == expr.Column
}

// comparisonOf returns the parts of left op right, or NotComparison.
func comparisonOf(e *expr.Expr) (left *expr.Expr, comparison function.Comparison, right *expr.Expr) {
	if e.Kind != expr.Call || e.Func == nil || e.Func.Comparison == function.NotComparison {
		return nil, function.NotComparison, nil
	}
	return e.Args[0], e.Func.Comparison, e.Args[1]
}

// mirrored is the comparison that holds with the sides swapped.
var mirrored = [...]function.Comparison{
	function.Equal: function.Equal, function.NotEqual: function.NotEqual,
	function.Less: function.Greater, function.LessOrEqual: function.GreaterOrEqual,
	function.Greater: function.Less, function.GreaterOrEqual: function.LessOrEqual,
}

// equality returns the sides of a = b.
func equality(e *expr.Expr) (a, b *expr.Expr, ok bool) {
	a, comparison, b := comparisonOf(e)
	return a, b, comparison == function.Equal
}

// callsIn is the cost by which Postgres orders conditions. Following it lets the
// same conditions guard each other from errors.
func callsIn(e *expr.Expr) int {
	calls := 0
	e.Walk(func(e *expr.Expr) {
		if e.Func != nil {
			calls++
		}
	})
	return calls
}

// rejectsNulls reports whether a condition fails when all of the columns are NULL.
func rejectsNulls(condition *expr.Expr, columns columnSet) bool {
	rejects := func(arg *expr.Expr) bool { return rejectsNulls(arg, columns) }
	switch {
	case condition.Kind == expr.And:
		return slices.ContainsFunc(condition.Args, rejects)
	case condition.Kind == expr.Or:
		return !slices.ContainsFunc(condition.Args, func(arg *expr.Expr) bool { return !rejects(arg) })
	case condition.Kind == expr.Not && condition.Args[0].Kind == expr.IsNull:
		return followsNulls(condition.Args[0].Args[0], columns)
	case condition.Kind == expr.Any && !condition.Func.TakesNulls:
		return followsNulls(condition.Args[0], columns)
	}
	return followsNulls(condition, columns)
}

// followsNulls reports whether e is NULL when all of the columns are.
func followsNulls(e *expr.Expr, columns columnSet) bool {
	switch e.Kind {
	case expr.Column:
		return columns[e.ID]
	case expr.Call, expr.Fit, expr.Not:
		return (e.Func == nil || !e.Func.TakesNulls) &&
			slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return followsNulls(arg, columns) })
	}
	return false
}

func sameKey(a, b bound.SortKey) bool {
	return expr.Equal(a.Expr, b.Expr) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
}
