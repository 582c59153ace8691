package expr

import (
	"math"
	"slices"

	"dowse/sql/function"
)

// Contains reports whether test holds for e or a node below it, outside
// subqueries. A nil expression contains nothing.
func (e *Expr) Contains(test func(*Expr) bool) bool {
	if e == nil {
		return false
	}
	if test(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Contains(test) {
			return true
		}
	}
	return false
}

// Walk visits e and every node below it, outside subqueries.
func (e *Expr) Walk(visit func(*Expr)) {
	e.Contains(func(node *Expr) bool {
		visit(node)
		return false
	})
}

// Rewrite replaces each node, leaves first, by what replace returns for it.
// Parts that do not change are shared with e.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	return replace(e.MapArgs(func(arg *Expr) *Expr { return arg.Rewrite(replace) }))
}

// MapArgs returns e with its arguments replaced, or e itself if none changes.
func (e *Expr) MapArgs(replace func(*Expr) *Expr) *Expr {
	result := e
	for i, arg := range e.Args {
		if replaced := replace(arg); replaced != arg {
			if result == e {
				changed := *e
				changed.Args = slices.Clone(e.Args)
				result = &changed
			}
			result.Args[i] = replaced
		}
	}
	return result
}

// Equal reports whether two expressions compute the same thing in the same way.
func Equal(a, b *Expr) bool {
	return a == b || a != nil && b != nil && equalWithin(a, b, nil)
}

// equalWithin compares under renames: each pair is the IDs that enclosing Let
// or MapArray nodes gave to the same value in a and in b.
func equalWithin(a, b *Expr, renames [][2]ColumnID) bool {
	if a.Kind != b.Kind || a.Type.OID != b.Type.OID || a.Func != b.Func || a.Index != b.Index ||
		a.Query != b.Query || len(a.Args) != len(b.Args) {
		return false
	}
	switch a.Kind {
	case Const:
		return a.Value.Null == b.Value.Null && a.Value.Int == b.Value.Int && a.Value.Str == b.Value.Str &&
			math.Float64bits(a.Value.Float) == math.Float64bits(b.Value.Float)
	case Column:
		return a.ID == b.ID || slices.Contains(renames, [2]ColumnID{a.ID, b.ID})
	case Fit:
		if a.Explicit != b.Explicit {
			return false
		}
	case Let, MapArray:
		renames = append(renames, [2]ColumnID{a.ID, b.ID})
	}
	for i := range a.Args {
		if !equalWithin(a.Args[i], b.Args[i], renames) {
			return false
		}
	}
	return true
}

// Volatility returns the highest volatility of the functions in e, outside
// subqueries. A parameter or a subquery is at least stable.
func (e *Expr) Volatility() function.Volatility {
	highest := function.Immutable
	e.Walk(func(node *Expr) {
		if node.Func != nil {
			highest = max(highest, node.Func.Volatility)
		}
		if node.Kind == Param || node.Query != nil {
			highest = max(highest, function.Stable)
		}
	})
	return highest
}

// HasQuery reports whether e holds a subquery.
func (e *Expr) HasQuery() bool {
	return e.Contains(func(node *Expr) bool { return node.Query != nil })
}

// Conjuncts returns the conditions that e joins by AND; none if e is nil.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	if e.Kind != And {
		return []*Expr{e}
	}
	var conditions []*Expr
	for _, arg := range e.Args {
		conditions = append(conditions, arg.Conjuncts()...)
	}
	return conditions
}

// Uncast returns e without the casts around it that keep its bytes.
func (e *Expr) Uncast() *Expr {
	for e.Kind == Call && e.Func == nil {
		e = e.Args[0]
	}
	return e
}

// IsImpliedCast reports whether e converts Args[0] without the user having asked for it.
func (e *Expr) IsImpliedCast() bool {
	return !e.Explicit && (e.Kind == Fit || e.Kind == MapArray || e.Kind == Call && (e.Func == nil || e.Func.Syntax == function.CastSyntax))
}
