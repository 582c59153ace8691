package planner

import (
	"maps"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
)

// columnSet is a set of columns.
type columnSet map[expr.ColumnID]bool

func columnsOf(n bound.Node) columnSet {
	set := columnSet{}
	set.addOutputs(n.Columns())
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

// isVolatile reports whether e calls a volatile function, in its subqueries too.
func isVolatile(e *expr.Expr) bool {
	found := false
	bound.WalkExpr(e, nil, func(e *expr.Expr) { found = found || e.Func != nil && e.Func.Volatility == function.Volatile })
	return found
}

// substitution gives columns' definitions.
type substitution map[expr.ColumnID]*expr.Expr

func definitionsOf(columns []bound.Computed) substitution {
	s := make(substitution, len(columns))
	for _, column := range columns {
		s[column.ID] = column.Expr
	}
	return s
}

// expr replaces the columns in e, and in its subqueries, by their definitions.
func (s substitution) expr(e *expr.Expr) *expr.Expr {
	return bound.MapQueries(e, s.node).Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Kind == expr.Column && s[e.ID] != nil {
			return s[e.ID]
		}
		return e
	})
}

func (s substitution) node(n bound.Node) bound.Node {
	return n.Map(bound.Mapper{MapInput: s.node, MapExpr: s.expr})
}

// maxInlined bounds the nodes of a definition that is copied to its uses, so
// that nested subqueries cannot grow an expression exponentially.
const maxInlined = 32

// inlinable reports whether a definition may be evaluated where it is used.
func inlinable(definition *expr.Expr) bool {
	size := 0
	return !definition.Contains(func(e *expr.Expr) bool {
		size++
		return size > maxInlined || e.Query != nil || e.Func != nil && e.Func.Volatility == function.Volatile
	})
}

// maxGrowth bounds the nodes that inlining adds to one expression. A condition that
// is pushed through many projections would otherwise multiply in each.
const maxGrowth = 32 * maxInlined

// exceeds reports whether e has more than so many nodes.
func exceeds(e *expr.Expr, nodes int) bool {
	return e.Contains(func(*expr.Expr) bool {
		nodes--
		return nodes < 0
	})
}

// canInline reports whether every definition that exprs use is inlinable, and none
// of them grows too much.
func (s substitution) canInline(exprs ...*expr.Expr) bool {
	ok := true
	for _, e := range exprs {
		growth := 0
		bound.WalkExpr(e, nil, func(e *expr.Expr) {
			if !ok || e.Kind != expr.Column || s[e.ID] == nil {
				return
			}
			s[e.ID].Walk(func(part *expr.Expr) { growth += len(part.Args) })
			ok = inlinable(s[e.ID]) && growth <= maxGrowth
		})
	}
	return ok
}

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

// addChecked adds the columns of the row that a check, which may be nil, reads.
func (s columnSet) addChecked(check *bound.RowCheck) {
	if check != nil {
		for _, column := range check.Row {
			s[column.ID] = true
		}
	}
}
