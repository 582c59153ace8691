package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// leakproof reports whether a condition can neither fail nor have an effect, so
// that testing it on a hidden row shows nothing. Only such conditions pass a barrier.
func leakproof(condition *expr.Expr) bool {
	return !condition.Contains(func(e *expr.Expr) bool {
		switch e.Kind {
		case expr.Const, expr.Param, expr.Column:
			return e.Type == types.Record || e.Type.Elem == types.Record
		case expr.And, expr.Or, expr.Not, expr.IsNull:
			return false
		case expr.Call, expr.Any, expr.All:
			listsValues := e.Func == function.MakeArray && !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Type.Elem != nil })
			return e.Func != nil && e.Func.Comparison == function.NotComparison && !listsValues
		}
		return true
	})
}

// unlessOpen drops a barrier whose conditions hide nothing.
func unlessOpen(n *bound.Barrier) bound.Node {
	if filter, ok := n.Input.(*bound.Filter); ok && n.Table != nil && isTrue(filter.Condition) {
		return filter.Input
	}
	return n
}

// joinBarrier moves a filter into the barrier below it, after that one's own
// conditions, if those filter a table. It is for the passes that keep the order of
// conditions: an index can then serve them all, and still none fails on a hidden row.
func joinBarrier(node bound.Node) (*bound.Barrier, bool) {
	source, late := unfiltered(node)
	barrier, ok := source.(*bound.Barrier)
	if !ok {
		return nil, false
	}
	source, early := unfiltered(barrier.Input)
	if _, indexed := source.(*IndexScan); indexed || scanOf(source) == nil {
		return nil, false
	}
	return barrier.Over(filtered(source, slices.Concat(early, late))), true
}

// indexBehind plans a filter that joinBarrier has joined with a barrier.
func (p *planner) indexBehind(n *bound.Filter, joined *bound.Barrier) bound.Node {
	if indexed := p.indexForFilter(joined.Input.(*bound.Filter)); indexed != nil {
		return partBarrier(n, joined.Over(indexed))
	}
	return joined
}

// partBarrier undoes joinBarrier of a node for the conditions that an index has not
// taken. Below, they would be tested as far as the index's hidden keys made it read.
func partBarrier(node bound.Node, indexed *bound.Barrier) bound.Node {
	_, late := unfiltered(node)
	source, rest := unfiltered(indexed.Input)
	above, below := partition(rest, func(c *expr.Expr) bool { return slices.Contains(late, c) })
	return filtered(indexed.Over(filtered(source, below)), above)
}

// withoutPolicy drops the barriers over the scan that has a column of row ids, for a
// plan in which only permitted rows take the scan's place.
func withoutPolicy(node bound.Node, row expr.ColumnID) bound.Node {
	if barrier, ok := node.(*bound.Barrier); ok && barrier.Row == row {
		source, _ := unfiltered(barrier.Input)
		return withoutPolicy(source, row)
	}
	return node.Map(bound.Mapper{MapInput: func(input bound.Node) bound.Node { return withoutPolicy(input, row) }})
}

// permitted returns a search whose filter is just a barrier, or nil if that is nil
// or hides nothing. It is planned last.
func (p *planner) permitted(barrier *bound.Barrier) *Ranked {
	if barrier == nil {
		return nil
	}
	if _, hides := p.foldConstants(barrier).(*bound.Barrier); !hides {
		return nil
	}
	row := barrier.Row
	n := &Ranked{Table: barrier.Table, Row: row, Call: &bound.SearchCall{}, Filter: p.searchFilter(&bound.Search{Input: barrier, Row: row})}
	p.unplanned = append(p.unplanned, n)
	return n
}
