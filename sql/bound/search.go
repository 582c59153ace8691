package bound

import (
	"slices"

	"dowse/sql/expr"
	"dowse/sql/types"
)

// SearchKind names a search function.
type SearchKind string

// The search functions.
const (
	Match    SearchKind = "MATCH"
	KNN      SearchKind = "KNN"
	RRF      SearchKind = "RRF"
	Weighted SearchKind = "WEIGHTED"
)

// SearchField is a searched column, or an indexed expression.
type SearchField struct {
	// Expr reads the table's columns by number, as an index's keys do.
	Expr *expr.Expr
	// Boost is a double precision, or nil for 1.
	Boost *expr.Expr
}

// SearchArg is an argument under its public name, such as query or k. It reads
// no column of its own FROM.
type SearchArg struct {
	Name string
	Expr *expr.Expr
}

// SearchCall is a call of a search function.
type SearchCall struct {
	Kind   SearchKind
	Fields []SearchField // of Match and KNN
	Legs   []*SearchCall // of RRF and Weighted
	Args   []SearchArg   // those that were given
}

// Arg returns the named argument, or nil if it was not given.
func (c *SearchCall) Arg(name string) *expr.Expr {
	for _, arg := range c.Args {
		if arg.Name == name {
			return arg.Expr
		}
	}
	return nil
}

// SearchColumn is a column that a search adds, under its public name: score,
// rank, distance, ranks, scores or explanation.
type SearchColumn struct {
	ID   expr.ColumnID
	Type *types.Type
	Name string
}

// Output returns the column that c defines.
func (c SearchColumn) Output() expr.Output { return expr.Output{ID: c.ID, Type: c.Type} }

// Search ranks the rows of one table that appear in Input, and returns the rows
// of Input in which it found them, in rank order, with Adds appended.
//
// Input is the rest of the FROM and WHERE. Conditions on Adds, and whatever is
// joined by them, stand above the Search.
type Search struct {
	Input Node
	// Row is the row id of the searched table's Scan, which Input returns. Only
	// filters, projections and the preserved sides of joins lie between.
	Row  expr.ColumnID
	Call *SearchCall
	Adds []SearchColumn
	// KeepMisses is set by LEFT JOIN: rows not found come last, with NULL Adds.
	KeepMisses bool
}

// Matches appends the boolean column ID, which says whether the row Row of a
// Scan below matches Call. It is MATCH used as a condition.
type Matches struct {
	Input Node
	Row   expr.ColumnID
	Call  *SearchCall
	ID    expr.ColumnID
}

// The Columns methods implement Node.

func (n *Search) Columns() []expr.Output { return slices.Concat(n.Input.Columns(), outputs(n.Adds)) }

func (n *Matches) Columns() []expr.Output {
	return append(slices.Clip(n.Input.Columns()), expr.Output{ID: n.ID, Type: types.Bool})
}
