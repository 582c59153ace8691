package planner

import (
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// orderJoins chooses the order of each group of inner joins, and for every join
// a hash table, an index lookup for each left row, or a nested loop.
func (p *planner) orderJoins(node bound.Node) bound.Node {
	n, ok := node.(*bound.Join)
	if !ok {
		return bound.MapBelow(node, p.orderJoins)
	}
	if n.Kind == bound.SemiJoin {
		n = p.asInnerJoin(n)
	}
	if n.Kind != bound.InnerJoin {
		step := p.weighJoin(n.Kind, p.Rows(n.Left), p.newRelation(n.Right, columnsOf(n.Left)), n.On.Conjuncts())
		return withColumns(p.join(p.orderJoins(n.Left), step), node.Columns())
	}
	group := joinGroup{planner: p, columns: columnsOf(n)}
	group.collect(n)
	return withColumns(group.plan(), node.Columns())
}

// asInnerJoin rewrites a semi join with a much smaller right side as a join with
// that side's distinct keys, which may then drive lookups in the left side.
func (p *planner) asInnerJoin(n *bound.Join) *bound.Join {
	_, keys, rest := hashKeys(n.On.Conjuncts(), columnsOf(n.Left), columnsOf(n.Right))
	if len(rest) > 0 || p.Rows(n.Right)*indexSeekCost > p.Rows(n.Left)*scanRowCost || carriesOrder(n.Left) {
		return n
	}
	return &bound.Join{Kind: bound.InnerJoin, Left: n.Left, Right: &bound.Distinct{Input: n.Right, On: keys}, On: n.On}
}

// relation is one side of a join.
type relation struct {
	node    bound.Node
	columns columnSet
	rows    float64
	cost    float64 // of reading it once
	// lateral are the other relations' columns that it reads.
	lateral  []expr.ColumnID
	volatile bool
}

func (p *planner) newRelation(n bound.Node, others columnSet) *relation {
	reads := FindDependencies(n)
	lateral := slices.DeleteFunc(reads.Columns, func(id expr.ColumnID) bool { return !others[id] })
	return &relation{node: n, columns: columnsOf(n), rows: p.Rows(n), cost: p.readCost(n), lateral: lateral, volatile: reads.Volatile}
}

// joinStep is a way to join one more relation to the rows so far.
type joinStep struct {
	kind  bound.JoinKind
	right *relation
	on    []*expr.Expr
	// lookUp runs the relation again for each left row, through an index.
	lookUp bool
	// swapped holds the rows so far in memory, and streams the relation.
	swapped    bool
	cost, rows float64
}

func (p *planner) weighJoin(kind bound.JoinKind, leftRows float64, right *relation, on []*expr.Expr) joinStep {
	step := joinStep{kind: kind, right: right, on: on, rows: max(1, leftRows*right.rows*p.selectivity(on))}
	if len(right.lateral) > 0 {
		step.cost = leftRows * right.rows * joinPairCost
		return step
	}
	_, keys, _ := hashKeys(on, nil, right.columns)
	build, probe := right.rows, leftRows
	if step.swapped = (kind == bound.InnerJoin || kind == bound.FullJoin) && leftRows < right.rows; step.swapped {
		build, probe = probe, build
	}
	pairs := step.rows
	if len(keys) == 0 {
		pairs = leftRows * right.rows
	}
	step.cost = right.cost + build*hashBuildCost + probe*hashProbeCost + pairs*joinPairCost
	if cost := leftRows * p.lookupCost(right.node, on); cost < step.cost && kind != bound.FullJoin && !right.volatile {
		step.lookUp, step.swapped, step.cost = true, false, cost
	}
	return step
}

// lookupCost estimates the cost of finding one left row's partners by an index. It is infinite if none serves.
func (p *planner) lookupCost(n bound.Node, on []*expr.Expr) float64 {
	if cost, isSystem := systemCost(n, on); isSystem {
		// One that its own conditions narrow gains nothing from the join's.
		if alone, _ := systemCost(n, nil); cost < alone {
			return cost
		}
	} else if scan, conditions := drivingScan(n); scan != nil {
		if path := p.bestIndexPath(scan, slices.Concat(conditions, on)); path != nil {
			return path.cost
		}
		for _, condition := range on {
			if paths, cost := p.alternativePaths(scan, condition); paths != nil && !condition.HasQuery() {
				return cost
			}
		}
	}
	return math.Inf(1)
}

// drivingScan returns the scan that conditions on n would be pushed down to, and
// the conditions that are already there.
func drivingScan(node bound.Node) (*bound.Scan, []*expr.Expr) {
	switch n := node.(type) {
	case *bound.Scan:
		return n, nil
	case *bound.Filter:
		if scan, ok := n.Input.(*bound.Scan); ok {
			return scan, n.Condition.Conjuncts()
		}
		return drivingScan(n.Input)
	case *bound.Barrier:
		return drivingScan(n.Input)
	case *bound.Join:
		if n.Kind != bound.FullJoin {
			return drivingScan(n.Left)
		}
	}
	return nil, nil
}

// readCost estimates the cost of producing a relation's rows once.
func (p *planner) readCost(n bound.Node) float64 {
	if cost, isSystem := systemCost(n, nil); isSystem {
		return cost
	}
	scan, conditions := drivingScan(n)
	if scan == nil {
		return p.Rows(n) * scanRowCost
	}
	if path := p.bestIndexPath(scan, conditions); path != nil {
		return min(path.cost, p.Rows(scan)*scanRowCost)
	}
	return p.Rows(scan) * scanRowCost
}

// hashKeys splits off the conditions that equate something of the right side
// with something that does not read it.
func hashKeys(on []*expr.Expr, left, right columnSet) (leftKeys, rightKeys, rest []*expr.Expr) {
	for _, condition := range on {
		a, b, ok := equality(condition)
		if ok && right.readBy(a) {
			a, b = b, a
		}
		if ok && !right.readBy(a) && right.readBy(b) && !left.readBy(b) && !isVolatile(condition) {
			leftKeys, rightKeys = append(leftKeys, a), append(rightKeys, b)
		} else {
			rest = append(rest, condition)
		}
	}
	return leftKeys, rightKeys, rest
}

// join carries out a step on a left side that is already planned.
func (p *planner) join(left bound.Node, step joinStep) bound.Node {
	if step.lookUp || len(step.right.lateral) > 0 && step.kind != bound.FullJoin {
		inside, on := partition(step.on, func(c *expr.Expr) bool {
			_, _, isEquality := equality(c)
			return !isVolatile(c) && (isEquality || !c.HasQuery())
		})
		right := p.orderJoins(push(step.right.node, inside))
		return &bound.Join{Kind: step.kind, Left: left, Right: right, On: p.orderJoinsIn(on)}
	}
	right := p.orderJoins(step.right.node)
	if step.swapped {
		left, right = right, left
	}
	leftKeys, rightKeys, rest := hashKeys(step.on, columnsOf(left), columnsOf(right))
	join := bound.Join{Kind: step.kind, Left: left, Right: right, On: p.orderJoinsIn(rest)}
	if len(leftKeys) == 0 {
		return &join
	}
	within := bound.Mapper{MapExpr: func(e *expr.Expr) *expr.Expr { return bound.MapQueries(e, p.orderJoins) }}
	onePartner := step.kind == bound.LeftJoin && p.givesUniqueKey(step.right.node, step.on)
	return &HashJoin{Join: join, LeftKeys: within.Exprs(leftKeys), RightKeys: within.Exprs(rightKeys), onePartner: onePartner}
}

// givesUniqueKey reports whether n is a table of which at most one row can meet the conditions.
func (p *planner) givesUniqueKey(n bound.Node, on []*expr.Expr) bool {
	source, conditions := filteredSource(n)
	scan, ok := source.(*bound.Scan)
	if !ok {
		return false
	}
	path := p.bestIndexPath(scan, slices.Concat(conditions, on))
	return path != nil && path.unique
}

func (p *planner) orderJoinsIn(conditions []*expr.Expr) *expr.Expr {
	return bound.MapQueries(expr.Conjoin(conditions), p.orderJoins)
}
