package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// chooseIndexes reads a table through a B-tree or gin index where that is cheaper than
// a scan: for its conditions, or for an order.
func (p *planner) chooseIndexes(root bound.Node) bound.Node {
	return p.indexEach(p.indexForResult(root))
}

func (p *planner) indexEach(node bound.Node) bound.Node {
	var indexed bound.Node
	switch n := node.(type) {
	case *bound.Filter:
		if barrier, ok := joinBarrier(n); ok {
			indexed = p.indexBehind(n, barrier)
		} else {
			indexed = p.indexForFilter(n)
		}
	case *bound.Limit:
		indexed = replaceSort(n, func(sort *bound.Sort) bound.Node {
			return p.indexForOrder(sort.Input, sort.Keys, pageSize(n.Count, n.Offset))
		})
	case *bound.Aggregate:
		indexed = p.indexForExtremes(n)
	}
	if indexed != nil {
		node = indexed
	}
	return bound.MapBelow(node, p.indexEach)
}

// indexPath is a way to find the rows that meet some conditions.
type indexPath struct {
	*IndexScan
	rest []*expr.Expr // the conditions that the index does not check
	// listedKey is the key that In gives values for, if they come from an OR in rest.
	listedKey *expr.Expr
	// loose are the conditions in rest that Low and High come from.
	loose []*expr.Expr
	// unique is set if it finds at most one row.
	unique bool
	cost   float64
}

func (path *indexPath) node() bound.Node { return filtered(path.IndexScan, path.rest) }

func (p *planner) indexForFilter(n *bound.Filter) bound.Node {
	scan, ok := n.Input.(*bound.Scan)
	if !ok {
		return nil
	}
	conditions := n.Condition.Conjuncts()
	path := p.bestIndexPath(scan, conditions)
	if path != nil && path.unique {
		return path.node()
	}
	var best bound.Node
	// The cost of a few calls is in scanRowCost. That of a long OR, or of a list, is not.
	const fewCalls = 8
	least := p.Rows(scan) * (scanRowCost + float64(max(callsIn(n.Condition)-fewCalls, 0)))
	if path != nil && path.In != nil {
		least += p.Rows(scan) * hashProbeCost
	}
	if path != nil && path.cost < least {
		best, least = path.node(), path.cost
	}
	for _, condition := range conditions {
		if paths, cost := p.alternativePaths(scan, condition); paths != nil && cost < least {
			// A subquery must not be in the plan twice, and its paths leave nothing to test.
			_, rest := partition(conditions, func(c *expr.Expr) bool { return c == condition && c.HasQuery() })
			best, least = filtered(p.fetchUnion(scan, paths), rest), cost
		}
	}
	if best == nil && path != nil {
		return p.tryIndex(path, conditions)
	}
	return best
}

// tryIndex plans a range that ends at a parameter or at the time, and so may yet be
// short. Finding that it is not costs a small part of the scan that follows.
func (p *planner) tryIndex(path *indexPath, conditions []*expr.Expr) bound.Node {
	const share, leastRows = 1.0 / 200, 2 * types.BatchSize
	unknown := func(end RangeEnd) bool { return end.Value != nil && !isConst(end.Value) }
	rows := p.Rows(path.Scan)
	// Whether it gives up would tell how many hidden rows are in the range.
	if rows < leastRows || !unknown(path.Low) && !unknown(path.High) || p.hidesRows(path.Scan) {
		return nil
	}
	path.rows, path.GivesUpAt = rows, int(rows*share)
	return filtered(path.IndexScan, conditions)
}

// alternativePaths returns a path for each side of an OR, or nil if one has none.
// If the OR has a subquery, each path must check the whole of its side.
func (p *planner) alternativePaths(scan *bound.Scan, condition *expr.Expr) (paths []*indexPath, cost float64) {
	const mostAlternatives = 32
	if condition.Kind != expr.Or || len(condition.Args) > mostAlternatives {
		return nil, 0
	}
	// A path's values are computed whether or not their alternative is reached. As in
	// Postgres, that is allowed of a subquery.
	mayFail := func(arg *expr.Expr) bool {
		kind := arg.Uncast().Kind
		return !cannotFail(arg) && kind != expr.ScalarQuery && kind != expr.ArrayQuery && !Reads(arg, scan.Columns())
	}
	exact := condition.HasQuery()
	for _, alternative := range condition.Args {
		safe, unsafe := partition(alternative.Conjuncts(), func(c *expr.Expr) bool {
			return !slices.ContainsFunc(c.Args, mayFail) && c.Kind != expr.Or
		})
		path := p.bestIndexPath(scan, safe)
		if path == nil || exact && (len(unsafe)+len(path.rest) > 0 || path.GIN != nil) {
			return nil, 0
		}
		paths, cost = append(paths, path), cost+path.cost+path.rows*hashBuildCost
	}
	return paths, cost
}

// fetchUnion reads each row that any of the paths finds, once.
func (p *planner) fetchUnion(scan *bound.Scan, paths []*indexPath) bound.Node {
	var ids bound.Node
	for i, path := range paths {
		path.Scan = &bound.Scan{Table: scan.Table, Alias: scan.Alias, Reads: []bound.ScanColumn{p.newRowID()}}
		if i == 0 {
			ids = path.IndexScan
		} else {
			ids = &bound.SetOp{Kind: bound.Union, All: i+1 < len(paths), Left: ids, Right: path.IndexScan, Outputs: []expr.Output{p.newRowID().Output()}}
		}
	}
	return withColumns(&Fetch{Input: ids, Row: ids.Columns()[0].ID, Scan: scan}, scan.Columns())
}

func (p *planner) newRowID() bound.ScanColumn {
	return bound.ScanColumn{ID: p.query.NewColumn("row id"), Type: types.Int8, Number: bound.RowID}
}

// bestIndexPath returns the cheapest path that uses a condition, or nil.
func (p *planner) bestIndexPath(scan *bound.Scan, conditions []*expr.Expr) *indexPath {
	var best *indexPath
	for _, index := range p.factsOf(scan).indexes {
		path := p.matchIndex(scan, index, conditions)
		if index.Method == catalog.GIN {
			path = p.matchGIN(scan, index, conditions)
		}
		if path != nil && path.unique {
			return path
		}
		if path != nil && (len(path.rest) < len(conditions) || path.In != nil || path.loose != nil) && (best == nil || path.cost < best.cost) {
			best = path
		}
	}
	return best
}

// onScan returns one of a table's stored expressions in terms of a scan's columns.
func onScan(scan *bound.Scan, stored *expr.Expr) *expr.Expr {
	return stored.Rewrite(func(e *expr.Expr) *expr.Expr {
		for _, column := range scan.Reads {
			if e.Kind == expr.Column && e.ID == expr.ColumnID(column.Number) {
				return column.Output().Ref()
			}
		}
		return e
	})
}

// covers reports whether an index has every row that meets the conditions, and
// returns those that are not just its predicate.
func (p *planner) covers(scan *bound.Scan, index *catalog.Index, conditions []*expr.Expr) ([]*expr.Expr, bool) {
	rest := slices.Clone(conditions)
	if index.Predicate == nil {
		return rest, true
	}
	for _, required := range p.nullAsFalse(p.fold(onScan(scan, index.Predicate))).Conjuncts() {
		if !slices.ContainsFunc(conditions, func(known *expr.Expr) bool { return implies(known, required) }) {
			return nil, false
		}
		rest = slices.DeleteFunc(rest, func(known *expr.Expr) bool { return expr.Equal(known, required) })
	}
	return rest, true
}

func implies(known, required *expr.Expr) bool {
	if required.Kind == expr.Not && required.Args[0].Kind == expr.IsNull && required.Args[0].Args[0].Kind == expr.Column {
		return rejectsNulls(known, columnSet{required.Args[0].Args[0].ID: true})
	}
	return expr.Equal(known, required)
}

// scanFacts are what ordering joins asks about a scan many times over.
type scanFacts struct {
	columns columnSet
	indexes []*catalog.Index
	// keys holds indexes' keys in terms of the scan's columns.
	keys map[*expr.Expr]*expr.Expr
}

func (p *planner) factsOf(scan *bound.Scan) *scanFacts {
	if p.scans[scan] == nil {
		if p.scans == nil {
			p.scans = map[*bound.Scan]*scanFacts{}
		}
		p.scans[scan] = &scanFacts{columnsOf(scan), p.catalog.Indexes(scan.Table.OID), map[*expr.Expr]*expr.Expr{}}
	}
	return p.scans[scan]
}
