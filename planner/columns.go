package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// columnSet is a set of columns.
type columnSet map[expr.ColumnID]bool

func columnsOf(n bound.Node) columnSet {
	columns := n.Columns()
	set := make(columnSet, len(columns))
	set.addOutputs(columns)
	return set
}

func (s columnSet) addOutputs(outputs []expr.Output) {
	for _, column := range outputs {
		s[column.ID] = true
	}
}

// addReads adds every column that e names, in its subqueries too.
func (s columnSet) addReads(e *expr.Expr) {
	bound.WalkExpr(e, nil, func(e *expr.Expr) {
		if e.Kind == expr.Column {
			s[e.ID] = true
		}
	})
}

// readBy reports whether e reads a column of the set.
func (s columnSet) readBy(e *expr.Expr) bool {
	found := false
	bound.WalkExpr(e, nil, func(e *expr.Expr) { found = found || e.Kind == expr.Column && s[e.ID] })
	return found
}

// readByNode reports whether anything in the tree reads a column of the set.
func (s columnSet) readByNode(n bound.Node) bool {
	return slices.ContainsFunc(FindDependencies(n).Columns, func(id expr.ColumnID) bool { return s[id] })
}

// Reads reports whether e reads one of the columns, in its subqueries too.
func Reads(e *expr.Expr, columns []expr.Output) bool {
	set := columnSet{}
	set.addOutputs(columns)
	return set.readBy(e)
}
