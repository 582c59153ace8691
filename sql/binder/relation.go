package binder

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
)

// relation is something in FROM that has columns: a table, a subquery, a
// function or a join.
type relation struct {
	name    string // empty if it has none, as a join without an alias
	columns []column
	// node gives its rows, unless it names a join or a search.
	node bound.Node
	join *fromItem
	// object is the table or view that it names, and aliased says under another name.
	object  catalog.Object
	aliased bool
	// source is set if it is a table, or only filters and projects one.
	source *tableSource
	// joined means that unqualified names reach its columns through a join's.
	joined bool
	// nullable means that it is on the nullable side of an outer join.
	nullable bool
	// barred says why a lateral reference to it is an error just now.
	barred string
	// scalar means that its name stands for its one column, as a function's does.
	scalar bool
	// presence is a column that is NULL only where an outer join found no row.
	presence expr.Output
	// reads collects the columns that need SELECT. It is nil if none does.
	reads *need
	// barrier is set if row-level security applies, and holds the conditions in policies.
	barrier  *bound.Barrier
	policies []*expr.Expr
}

// column is a name in a relation. Its value is a reference, except where USING
// merges two columns.
type column struct {
	name   string
	value  *expr.Expr
	hidden bool // left out of *
}

// tableSource is a scan, and the projections through which a relation sees it.
type tableSource struct {
	scan    *bound.Scan
	through []*bound.Project
}

func (s *tableSource) row() expr.Output { return s.scan.Reads[0].Output() }

// rowID makes the projections pass the table's row id on, and returns it.
func (s *tableSource) rowID() expr.ColumnID {
	row := s.row()
	for _, project := range s.through {
		if !slices.ContainsFunc(project.Exprs, func(c bound.Computed) bool { return c.ID == row.ID }) {
			project.Exprs = append(project.Exprs, bound.Computed{ID: row.ID, Expr: row.Ref()})
		}
	}
	return row.ID
}

// table returns the table that the relation names directly, or nil.
func (r *relation) table() *catalog.Table {
	table, _ := r.object.(*catalog.Table)
	return table
}

// addColumn gives the relation a column, which moves to the current level.
func (b *binder) addColumn(r *relation, name string, output expr.Output) {
	info := &b.columns[output.ID]
	info.level, info.relation, info.role, info.name = b.level, r, inputColumn, name
	r.columns = append(r.columns, column{name: name, value: output.Ref()})
}
