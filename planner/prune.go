package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// pruneColumns drops the columns, expressions, aggregates and left joins that nothing reads.
func (p *planner) pruneColumns(root bound.Node) bound.Node { return columnSet{}.pruneKeepingAll(root) }

// prunable is a node of the planner's own that has columns to drop, or that
// reads a column by its ID and not through an expression.
type prunable interface {
	// prune returns the node without what is not needed, and adds to needed the
	// columns that it reads outside its expressions.
	prune(needed columnSet) bound.Node
}

func (needed columnSet) pruneKeepingAll(n bound.Node) bound.Node {
	needed.addOutputs(n.Columns())
	return needed.prune(n)
}

// prune works from the root down. IDs are unique, so one set that only grows
// serves the whole tree: a column's readers are all met before its source.
func (needed columnSet) prune(node bound.Node) bound.Node {
	if join := needed.unusedJoin(node); join != nil {
		return needed.prune(join.Left)
	}
	node = needed.pruneOwn(node).Map(bound.Mapper{MapExpr: needed.pruneExpr})
	switch n := node.(type) {
	case *Fetch:
		if len(n.Reads) == 0 {
			return needed.prune(n.Input)
		}
	case *bound.Join:
		return needed.pruneSides(*n)
	case *HashJoin:
		return &HashJoin{*needed.pruneSides(n.Join), n.LeftKeys, n.RightKeys, n.onePartner}
	case *bound.SetOp, *bound.Recursive:
		return node.Map(bound.Mapper{MapInput: needed.pruneKeepingAll})
	case *bound.With:
		return node.Map(bound.Mapper{MapInput: func(input bound.Node) bound.Node {
			if input == n.Body {
				return needed.prune(input)
			}
			return needed.pruneKeepingAll(input)
		}})
	}
	return node.Map(bound.Mapper{MapInput: needed.prune})
}

// unusedJoin returns a node if it is a left join that gives each left row once, and
// whose right side nothing reads.
func (needed columnSet) unusedJoin(node bound.Node) *bound.Join {
	var join *bound.Join
	switch n := node.(type) {
	case *HashJoin:
		if n.onePartner {
			join = &n.Join
		}
	case *bound.Join:
		source, _ := filteredSource(n.Right)
		if scan, ok := source.(*IndexScan); ok && scan.FindsOneRow() {
			join = n
		}
	}
	isNeeded := func(column expr.Output) bool { return needed[column.ID] }
	if join == nil || join.Kind != bound.LeftJoin || slices.ContainsFunc(join.Right.Columns(), isNeeded) || FindDependencies(node).Volatile {
		return nil
	}
	return join
}

// pruneSides takes the right side first, since it may read the left's columns.
func (needed columnSet) pruneSides(n bound.Join) *bound.Join {
	n.Right = needed.prune(n.Right)
	n.Left = needed.prune(n.Left)
	return &n
}

func (needed columnSet) pruneExpr(root *expr.Expr) *expr.Expr {
	return root.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Kind == expr.Column {
			needed[e.ID] = true
		}
		if e.Query == nil {
			return e
		}
		pruned := *e
		if e.Kind == expr.ScalarQuery || e.Kind == expr.ArrayQuery {
			needed.addOutputs(e.Query.Columns())
		}
		pruned.Query = needed.prune(e.Query.(bound.Node))
		return &pruned
	})
}

func keepNeeded[T interface{ Output() expr.Output }](needed columnSet, columns []T) []T {
	return slices.DeleteFunc(slices.Clone(columns), func(c T) bool { return !needed[c.Output().ID] })
}

func (needed columnSet) pruneScan(n *bound.Scan) *bound.Scan {
	return &bound.Scan{Table: n.Table, Alias: n.Alias, Reads: keepNeeded(needed, n.Reads)}
}

func (n *IndexScan) prune(needed columnSet) bound.Node {
	c := *n
	c.Scan = needed.pruneScan(n.Scan)
	return &c
}

func (n *Fetch) prune(needed columnSet) bound.Node {
	scan := needed.pruneScan(n.Scan)
	needed[n.Row] = needed[n.Row] || len(scan.Reads) > 0
	return &Fetch{Input: n.Input, Row: n.Row, Scan: scan}
}

func (needed columnSet) pruneOwn(node bound.Node) bound.Node {
	switch n := node.(type) {
	case prunable:
		return n.prune(needed)
	case *bound.Scan:
		return needed.pruneScan(n)
	case *bound.Project:
		return &bound.Project{Input: n.Input, Exprs: slices.DeleteFunc(slices.Clone(n.Exprs), func(c bound.Computed) bool {
			return !needed[c.ID] && !isVolatile(c.Expr)
		})}
	case *bound.Aggregate:
		return &bound.Aggregate{Input: n.Input, GroupBy: n.GroupBy, Calls: keepNeeded(needed, n.Calls), Presorted: n.Presorted}
	case *bound.Insert:
		c := *n
		if c.Written = keepNeeded(needed, n.Written); n.OnConflict != nil {
			_, exprs := bound.Parts(n)
			for _, e := range exprs {
				needed.addReads(e)
			}
			conflict := *n.OnConflict
			conflict.Existing, conflict.Excluded = keepNeeded(needed, conflict.Existing), keepNeeded(needed, conflict.Excluded)
			c.OnConflict = &conflict
		}
		return &c
	case *bound.Update:
		c := *n
		c.Written, needed[n.Row] = keepNeeded(needed, n.Written), true
		return &c
	case *bound.Delete:
		needed[n.Row] = true
	case *bound.Lock:
		c := *n
		c.Targets = slices.Clone(n.Targets)
		needed.addReads(n.Recheck)
		for _, partner := range n.Partners {
			needed.addReads(partner.On)
		}
		c.Refresh = keepNeeded(needed, n.Refresh)
		for _, column := range c.Refresh {
			needed.addReads(column.Expr)
		}
		for i, target := range c.Targets {
			needed[target.Row] = true
			c.Targets[i].Reads = keepNeeded(needed, target.Reads)
		}
		return &c
	}
	return node
}
