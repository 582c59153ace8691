package planner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/txn"
)

// Estimator guesses how many rows a tree's nodes return. It learns the tables'
// statistics only when asked, so a plan with no choice to make reads none.
type Estimator struct {
	view     *txn.View
	compiler expr.Compiler // for expressions that read no setting and no parameter
	origins  map[expr.ColumnID]origin
	rows     map[bound.Node]float64
	measured []measurement
	sizes    map[*catalog.Table]float64
	common   map[bound.TableID]bound.Node
	// guarded are the tables with hidden rows. For EXPLAIN, permitted has the number
	// that each barrier lets through, by its Row.
	guarded   []types.OID
	permitted map[expr.ColumnID]float64
	// matchBarriers has the barrier below each boolean MATCH, which planning may drop.
	matchBarriers map[expr.ColumnID]*bound.Barrier
}

// origin is the table's column whose values a column has.
type origin struct {
	scan   *bound.Scan
	number catalog.ColumnNumber
}

// estimable is a node of the planner's own that knows its number of rows.
type estimable interface {
	estimateRows(e *Estimator) float64
}

// What is assumed where nothing is known.
const (
	unknownRows     = 100
	unknownDistinct = 200
)

// NewEstimator returns an estimator for a tree and for rewrites of it.
func NewEstimator(root bound.Node, view *txn.View) *Estimator {
	e := &Estimator{
		view: view, origins: map[expr.ColumnID]origin{}, rows: map[bound.Node]float64{}, sizes: map[*catalog.Table]float64{},
		common:   map[bound.TableID]bound.Node{},
		compiler: expr.Compiler{Frame: &expr.Frame{Context: &function.Context{Ctx: context.Background()}}},
	}
	bound.Walk(root, func(n bound.Node) {
		e.noteBarriers(n)
		if with, ok := n.(*bound.With); ok {
			for _, table := range with.Tables {
				e.common[table.ID] = table.Query
			}
		}
		if scan := scanOf(n); scan != nil {
			for _, column := range scan.Reads {
				e.origins[column.ID] = origin{scan, column.Number}
			}
		}
	}, nil)
	return e
}

func (e *Estimator) tableRows(table *catalog.Table) float64 {
	size, ok := e.sizes[table]
	if !ok {
		size = float64(e.view.RowCount(table))
		e.sizes[table] = size
	}
	return max(size, 1)
}

// Rows estimates the rows that a node returns each time it runs: at least one.
func (e *Estimator) Rows(n bound.Node) float64 {
	rows, ok := e.rows[n]
	if !ok {
		rows = min(max(e.estimate(n), 1), math.MaxFloat32)
		e.rows[n] = rows
	}
	return rows
}

func (e *Estimator) estimate(node bound.Node) float64 {
	switch n := node.(type) {
	case estimable:
		return n.estimateRows(e)
	case *bound.Scan:
		return e.tableRows(n.Table)
	case *bound.Barrier:
		return e.barrierRows(n)
	case *bound.Values:
		return float64(len(n.Rows))
	case *bound.Feed:
		return float64(cmp.Or(n.Expected, unknownRows))
	case *bound.Filter:
		return e.Rows(n.Input) * e.selectivity(n.Condition.Conjuncts())
	case *bound.Join:
		return e.joinRows(n, e.selectivity(n.On.Conjuncts()))
	case *bound.Aggregate:
		keys := make([]*expr.Expr, len(n.GroupBy))
		for i, key := range n.GroupBy {
			keys[i] = key.Expr
		}
		return e.groups(n.Input, keys)
	case *bound.Distinct:
		return e.groups(n.Input, n.On)
	case *bound.Limit:
		return min(e.Rows(n.Input), pageSize(n.Count, nil))
	case *bound.SetOp:
		if n.Kind == bound.Union {
			return e.Rows(n.Left) + e.Rows(n.Right)
		}
	case *bound.Expand:
		if systemScan(n) != nil {
			return systemRows
		}
		return e.Rows(n.Input) * unknownRows
	case *bound.Recursive:
		return e.Rows(n.Seed) * unknownRows
	case *bound.With:
		return e.Rows(n.Body)
	case *bound.CommonScan:
		// The query may not be planned yet, and a search in it then seems to return its whole table.
		if query := e.common[n.Table]; query != nil {
			return min(e.Rows(query), unknownRows)
		}
	}
	if inputs, _ := bound.Parts(node); len(inputs) > 0 {
		return e.Rows(inputs[0])
	}
	return unknownRows
}

// pageSize estimates a LIMIT plus its OFFSET.
func pageSize(count, offset *expr.Expr) float64 {
	if count == nil || isNull(count) {
		return math.Inf(1)
	}
	rows := 0.0
	for _, e := range []*expr.Expr{count, offset} {
		if e != nil && isConst(e) {
			rows += float64(e.Value.Int)
		} else if e != nil {
			rows += unknownRows
		}
	}
	return rows
}

func (n *IndexScan) estimateRows(*Estimator) float64 { return n.rows }

func (n *TopN) estimateRows(e *Estimator) float64 {
	return min(e.Rows(n.Input), pageSize(n.Count, n.Offset))
}

func (n *HashJoin) estimateRows(e *Estimator) float64 {
	selectivity := e.selectivity(n.On.Conjuncts())
	for i := range n.LeftKeys {
		selectivity *= e.equalSelectivity(n.LeftKeys[i], n.RightKeys[i])
	}
	return e.joinRows(&n.Join, selectivity)
}

func (e *Estimator) joinRows(n *bound.Join, selectivity float64) float64 {
	left, right := e.Rows(n.Left), e.Rows(n.Right)
	partners := right * selectivity // of each left row
	switch n.Kind {
	case bound.InnerJoin:
		return left * partners
	case bound.LeftJoin:
		return left * max(partners, 1)
	case bound.SemiJoin:
		return left * min(partners, 1)
	case bound.AntiJoin:
		return left * max(1-partners, 0.1)
	}
	return max(left*partners, left, right)
}

func (e *Estimator) groups(input bound.Node, keys []*expr.Expr) float64 {
	groups := 1.0
	for _, key := range keys {
		distinct, ok := e.distinct(key)
		if !ok {
			distinct = unknownDistinct
		}
		groups = min(groups*distinct, e.Rows(input))
	}
	return groups
}

// distinct estimates how many values a table's column has.
func (e *Estimator) distinct(column *expr.Expr) (float64, bool) {
	statistics, ok := e.statistics(column)
	return max(statistics.Distinct, 1), ok
}

func (e *Estimator) statistics(column *expr.Expr) (txn.Statistics, bool) {
	column = column.Uncast()
	from, ok := e.origins[column.ID]
	if column.Kind != expr.Column || !ok || e.permitted != nil && e.hidesRows(from.scan) {
		return txn.Statistics{}, false
	}
	rows := e.tableRows(from.scan.Table)
	if from.number == bound.RowID {
		return txn.Statistics{Distinct: rows}, true
	}
	// A read that fails here will fail the execution, which reports it.
	statistics, err := e.view.Statistics(from.scan.Table, from.number)
	return statistics, err == nil
}

// noteBarriers records what a node says about hidden rows.
func (e *Estimator) noteBarriers(node bound.Node) {
	switch n := node.(type) {
	case *bound.Barrier:
		bound.Walk(n.Input, func(below bound.Node) {
			if scan := scanOf(below); scan != nil && !e.hidesRows(scan) {
				e.guarded = append(e.guarded, scan.Table.OID)
			}
		}, nil)
	case *bound.Matches:
		if e.matchBarriers == nil {
			e.matchBarriers = map[expr.ColumnID]*bound.Barrier{}
		}
		e.matchBarriers[n.ID] = barrierOver(n.Input, n.Row)
	}
}

// hidesRows reports whether a barrier hides rows of a scan's table.
func (e *Estimator) hidesRows(scan *bound.Scan) bool {
	return slices.Contains(e.guarded, scan.Table.OID)
}

// KnowOnly makes the estimates rest on the number of rows that a barrier permits,
// and on nothing else about its table.
func (e *Estimator) KnowOnly(barrier *bound.Barrier, permitted int64) {
	if e.permitted == nil {
		e.permitted = map[expr.ColumnID]float64{}
	}
	e.permitted[barrier.Row], e.sizes[barrier.Table] = float64(permitted), float64(permitted)
}

func (e *Estimator) barrierRows(n *bound.Barrier) float64 {
	permitted, known := e.permitted[n.Row]
	if !known {
		return e.Rows(n.Input)
	}
	source, _ := unfiltered(n.Input)
	if scan, ok := source.(*IndexScan); ok && scan.FindsOneRow() {
		return 1
	}
	return permitted
}
