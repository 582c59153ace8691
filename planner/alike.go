package planner

import (
	"reflect"
	"slices"

	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// step is how a node reads or combines rows, whatever its expressions are.
type step struct {
	kind    reflect.Type
	table   *catalog.Table
	index   *catalog.Index
	join    bound.JoinKind
	keys    int // that are tested for equality
	choices [5]bool
}

// Alike reports whether two plans take the same steps, and have nothing to tell the user.
func Alike(a, b *QueryPlan) bool {
	return len(a.Notices)+len(b.Notices) == 0 && slices.Equal(stepsOf(a.Root), stepsOf(b.Root))
}

func stepsOf(root bound.Node) (steps []step) {
	bound.Walk(root, func(node bound.Node) {
		s := step{kind: reflect.TypeOf(node)}
		if scan := scanOf(node); scan != nil {
			s.table = scan.Table
		}
		switch n := node.(type) {
		case *bound.Project:
			return
		case *Constants:
			s.kind = reflect.TypeFor[*bound.Values]()
		case *IndexScan:
			s.index, s.keys = n.Index, len(n.Equal)
			s.choices = [...]bool{n.In != nil, n.Low.Value != nil, n.High.Value != nil, n.Reverse, n.GivesUpAt > 0}
		case *bound.Join:
			s.join = n.Kind
		case *HashJoin:
			s.join, s.keys = n.Kind, len(n.LeftKeys)
		case *Ranked:
			s.table, s.keys = n.Table, len(n.Indexes)
		case *MatchTest:
			s.table, s.keys = n.Table, len(n.Indexes)
		}
		steps = append(steps, s)
	}, nil)
	return steps
}

// Foldable returns the expressions that planning would have computed, had the plan's
// parameters been literals. It reports false if their values could change its result
// in a way that the plans for other values do not show.
func Foldable(plan *QueryPlan) (parts []*expr.Expr, ok bool) {
	ok = true
	var collect func(e *expr.Expr)
	collect = func(e *expr.Expr) {
		switch {
		case !e.Contains(isParam):
		case !followsFromParams(e):
			if e.Func != nil && e.Func.Name == "highlight" && e.Args[0].Contains(isParam) && !followsFromParams(e.Args[0]) {
				ok = false // the text's expression decides which index's analyzer marks it
			}
			for _, arg := range e.Args {
				collect(arg)
			}
		case e.Type == types.Bool:
			ok = false // a constant condition spares other expressions their errors
		case !isParam(e):
			parts = append(parts, e)
		}
	}
	var volatile, matchesExprs bool
	bound.Walk(plan.Root, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Sort, *bound.Distinct, *bound.Aggregate, *bound.Window:
			matchesExprs = true
		case *Ranked:
			ok = ok && !n.mayGainIndex(plan.catalog)
		}
		_, exprs := bound.Parts(node)
		for _, e := range exprs {
			collect(e)
		}
	}, func(e *expr.Expr) { volatile = volatile || e.Func != nil && e.Func.Volatility == function.Volatile })
	// ORDER BY random() * 2 is the select list's random() * 2, if the numbers are equal.
	return parts, ok && (!volatile || !matchesExprs)
}

func isParam(e *expr.Expr) bool { return e.Kind == expr.Param }

// followsFromParams reports whether e reads no row and no setting.
func followsFromParams(e *expr.Expr) bool {
	locals := columnSet{}
	return !e.Contains(func(part *expr.Expr) bool {
		if part.Kind == expr.Let || part.Kind == expr.MapArray {
			locals[part.ID] = true
		}
		return part.Query != nil || part.Kind == expr.Column && !locals[part.ID] || part.Func != nil && part.Func.Volatility != function.Immutable
	})
}

// mayGainIndex reports whether some values in the filter might let a partial index serve
// the search. That has its own analyzer and statistics.
func (n *Ranked) mayGainIndex(c *catalog.Catalog) (may bool) {
	unused := func(index *catalog.Index) bool { return search.IsIndex(index) && !slices.Contains(n.Indexes, index) }
	if n.Filter != nil && slices.ContainsFunc(c.Indexes(n.Table.OID), unused) {
		bound.Walk(n.Filter.Candidates, nil, func(e *expr.Expr) { may = may || isParam(e) })
	}
	return may
}
