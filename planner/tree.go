package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// Ways to build, take apart and search a tree that all passes share.

// passOn returns the projection of columns that changes nothing.
func passOn(columns []expr.Output) []bound.Computed {
	exprs := make([]bound.Computed, len(columns))
	for i, column := range columns {
		exprs[i] = bound.Computed{ID: column.ID, Expr: column.Ref()}
	}
	return exprs
}

// withColumns returns n with exactly the given columns of its own, in that order.
func withColumns(n bound.Node, columns []expr.Output) bound.Node {
	if slices.Equal(n.Columns(), columns) {
		return n
	}
	return &bound.Project{Input: n, Exprs: passOn(columns)}
}

// filtered returns n under a filter of the conditions, if there are any.
func filtered(n bound.Node, conditions []*expr.Expr) bound.Node {
	if len(conditions) == 0 {
		return n
	}
	return &bound.Filter{Input: n, Condition: expr.Conjoin(conditions)}
}

// unfiltered splits a node into what it filters and the conditions.
func unfiltered(n bound.Node) (bound.Node, []*expr.Expr) {
	if filter, ok := n.(*bound.Filter); ok {
		return filter.Input, filter.Condition.Conjuncts()
	}
	return n, nil
}

// filteredSource returns what is below a node's filters and barriers, and their conditions.
func filteredSource(n bound.Node) (bound.Node, []*expr.Expr) {
	source, conditions := unfiltered(n)
	if barrier, ok := source.(*bound.Barrier); ok {
		source, below := filteredSource(barrier.Input)
		return source, slices.Concat(below, conditions)
	}
	return source, conditions
}

// scanOf returns the columns that a node reads from a table, or nil.
func scanOf(node bound.Node) *bound.Scan {
	switch n := node.(type) {
	case *bound.Scan:
		return n
	case *IndexScan:
		return n.Scan
	case *Fetch:
		return n.Scan
	}
	return nil
}

// outermost returns the first of a node and the inputs below it that passes a test, or nil.
func outermost(node bound.Node, test func(bound.Node) bool) bound.Node {
	if test(node) {
		return node
	}
	inputs, _ := bound.Parts(node)
	for _, input := range inputs {
		if found := outermost(input, test); found != nil {
			return found
		}
	}
	return nil
}

// scanWith returns the scan, or the fetch that stands for one, that has a column.
func scanWith(root bound.Node, column expr.ColumnID) *bound.Scan {
	return scanOf(outermost(root, func(node bound.Node) bool {
		fetch, _ := node.(*Fetch)
		scan := scanOf(node)
		return fetch != nil && fetch.Row == column || scan != nil && expr.IndexOf(scan.Columns(), column) >= 0
	}))
}

// barrierOver returns the outermost barrier over the scan that has a column of row ids, or nil.
func barrierOver(root bound.Node, row expr.ColumnID) *bound.Barrier {
	barrier, _ := outermost(root, func(node bound.Node) bool {
		barrier, ok := node.(*bound.Barrier)
		return ok && barrier.Row == row
	}).(*bound.Barrier)
	return barrier
}
