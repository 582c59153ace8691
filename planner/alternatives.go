package planner

import (
	"slices"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// factorOut rewrites (a AND b) OR (a AND c) as a AND (b OR c), so that a can join
// tables or use an index.
func factorOut(e *expr.Expr) *expr.Expr {
	if e.Kind != expr.Or {
		return e
	}
	among := func(conditions []*expr.Expr) func(*expr.Expr) bool {
		return func(c *expr.Expr) bool {
			return slices.ContainsFunc(conditions, func(other *expr.Expr) bool { return expr.Equal(c, other) })
		}
	}
	_, common := partition(e.Args[0].Conjuncts(), isVolatile)
	for _, alternative := range e.Args[1:] {
		if common, _ = partition(common, among(alternative.Conjuncts())); len(common) == 0 {
			return e
		}
	}
	var alternatives []*expr.Expr
	for _, alternative := range e.Args {
		_, own := partition(alternative.Conjuncts(), among(common))
		if len(own) == 0 {
			return expr.Conjoin(common)
		}
		alternatives = append(alternatives, expr.Conjoin(own))
	}
	return expr.Conjoin(append(common, withArgs(e, alternatives)))
}

// listedValues returns an array of the values that an OR leaves an index's key, as
// in (a, b) IN ((1, 2), (3, 4)), or nil if some alternative leaves it free.
func listedValues(e, key *expr.Expr, fixed func(*expr.Expr) bool) *expr.Expr {
	if e.Kind != expr.Or || key.Type.Elem != nil {
		return nil
	}
	// A value is computed whether or not its alternative is reached, so it must not fail.
	plain := func(value *expr.Expr) bool { return cannotFail(value) && fixed(value) }
	valueIn := func(alternative *expr.Expr) *expr.Expr {
		for _, condition := range alternative.Conjuncts() {
			a, b, ok := equality(condition)
			if ok && !sortsAs(a, key) {
				a, b = b, a
			}
			if ok && sortsAs(a, key) && plain(b) {
				return b
			}
		}
		return nil
	}
	var values []*expr.Expr
	var array *types.Type
	for _, alternative := range e.Args {
		value := valueIn(alternative)
		if value == nil || value.Type.Array == nil || array != nil && value.Type.Array != array {
			return nil
		}
		values, array = append(values, value), value.Type.Array
	}
	return &expr.Expr{Kind: expr.Call, Type: array, Func: function.MakeArray, Args: values}
}
