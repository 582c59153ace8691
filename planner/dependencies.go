package planner

import (
	"maps"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
)

// Dependencies is what a tree's result depends on, besides the statement's
// snapshot and parameters.
type Dependencies struct {
	// Columns are read from enclosing queries.
	Columns []expr.ColumnID
	// Tables are common or working tables that are defined outside the tree.
	Tables   []bound.TableID
	Volatile bool
}

// FindDependencies returns a tree's dependencies.
func FindDependencies(root bound.Node) Dependencies {
	var d Dependencies
	read, defined := columnSet{}, columnSet{}
	var definedTables []bound.TableID
	bound.Walk(root, func(n bound.Node) {
		switch n := n.(type) {
		case *bound.Filter, *bound.Join, *HashJoin, *bound.Sort, *bound.Limit:
			return // these define nothing, and listing their columns is not free
		case *bound.Project:
			// A column that is only passed on may be an enclosing query's.
			for _, c := range n.Exprs {
				defined[c.ID] = defined[c.ID] || c.Expr.Kind != expr.Column || c.Expr.ID != c.ID
			}
			return
		case *bound.CommonScan:
			d.Tables = append(d.Tables, n.Table)
		case *bound.With:
			for _, table := range n.Tables {
				definedTables = append(definedTables, table.ID)
			}
		case *bound.Recursive:
			definedTables = append(definedTables, n.Working)
		case *Ranked:
			if n.Filter != nil {
				defined[n.Filter.Given] = true
			}
		case *bound.Window:
			defined[n.Current], defined[n.Other] = true, true
		case *bound.Update:
			defined.addChecked(n.Check)
		case *bound.Insert:
			defined.addChecked(n.Check)
			if conflict := n.OnConflict; conflict != nil {
				defined.addChecked(conflict.Reach)
				defined.addChecked(conflict.Check)
				for _, column := range slices.Concat(conflict.Existing, conflict.Excluded) {
					defined[column.ID] = true
				}
			}
		case *bound.Expand:
			d.Volatile = d.Volatile || slices.ContainsFunc(n.Calls, func(c bound.SetCall) bool {
				return c.Func.Volatility == function.Volatile
			})
		}
		defined.addOutputs(n.Columns())
	}, func(e *expr.Expr) {
		switch e.Kind {
		case expr.Column:
			read[e.ID] = true
		case expr.Let, expr.MapArray:
			defined[e.ID] = true
		}
		d.Volatile = d.Volatile || e.Func != nil && e.Func.Volatility == function.Volatile
	})
	maps.DeleteFunc(read, func(id expr.ColumnID, _ bool) bool { return defined[id] })
	d.Columns = slices.Sorted(maps.Keys(read))
	d.Tables = slices.DeleteFunc(d.Tables, func(id bound.TableID) bool { return slices.Contains(definedTables, id) })
	return d
}

// addChecked adds the columns of the row that a check, which may be nil, reads.
func (s columnSet) addChecked(check *bound.RowCheck) {
	if check != nil {
		for _, column := range check.Row {
			s[column.ID] = true
		}
	}
}

// isRepeatable reports whether a tree gives the same rows if it runs again. One that
// locks rows might lock others.
func isRepeatable(root bound.Node) bool {
	locks := false
	bound.Walk(root, func(n bound.Node) {
		_, isLock := n.(*bound.Lock)
		locks = locks || isLock
	}, nil)
	return !locks && !FindDependencies(root).Volatile
}
