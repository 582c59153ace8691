package planner

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
)

// carriesOrder reports whether n's rows have an order that joins must keep: a
// search's, a subquery's ORDER BY, or an index's that stands in for a sort.
func carriesOrder(node bound.Node) bool {
	switch n := node.(type) {
	case *Ranked, *bound.Sort:
		return true
	case *IndexScan:
		return n.Leads
	case *bound.Join:
		return carriesOrder(n.Left) || n.Kind == bound.InnerJoin && carriesOrder(n.Right)
	case *bound.Filter, *bound.Barrier, *LateFilter, *MatchTest, *bound.Project, *bound.Limit, *Fetch:
		inputs, _ := bound.Parts(n)
		return carriesOrder(inputs[0])
	}
	return false
}

// joinGroup is relations that inner joins connect, in any order.
type joinGroup struct {
	*planner
	columns    columnSet // of all the relations
	relations  []*relation
	conditions []joinCondition
}

type joinCondition struct {
	*expr.Expr
	reads []expr.ColumnID // of the group's columns
}

// maxJoinsTried bounds the groups for which every first relation is tried.
const maxJoinsTried = 12

func (g *joinGroup) collect(node bound.Node) {
	n, ok := node.(*bound.Join)
	if !ok || n.Kind != bound.InnerJoin {
		g.relations = append(g.relations, g.newRelation(node, g.columns))
		return
	}
	g.collect(n.Left)
	g.collect(n.Right)
	for _, condition := range n.On.Conjuncts() {
		read := columnSet{}
		if read.addReads(condition); isVolatile(condition) {
			read = columnsOf(n) // it is evaluated for each of this join's pairs
		}
		c := joinCondition{Expr: condition}
		for id := range read {
			if g.columns[id] {
				c.reads = append(c.reads, id)
			}
		}
		g.conditions = append(g.conditions, c)
	}
}

// plan builds the cheapest of the greedy orders that start from each relation.
func (g *joinGroup) plan() bound.Node {
	starts := slices.DeleteFunc(slices.Clone(g.relations), func(r *relation) bool { return len(r.lateral) > 0 })
	leader := slices.IndexFunc(starts, func(r *relation) bool { return carriesOrder(r.node) })
	if leader >= 0 {
		starts = starts[leader : leader+1]
	} else if len(g.relations) > maxJoinsTried {
		starts = []*relation{slices.MinFunc(starts, func(a, b *relation) int { return cmp.Compare(a.rows, b.rows) })}
	}
	var first *relation
	var best []joinStep
	bestCost := math.Inf(1)
	for _, start := range starts {
		if steps, cost := g.greedyOrder(start); first == nil || cost < bestCost {
			first, best, bestCost = start, steps, cost
		}
	}
	joined, keepsOrder := g.orderJoins(first.node), leader >= 0
	for _, step := range best {
		step.swapped = step.swapped && !keepsOrder
		joined, keepsOrder = g.join(joined, step), keepsOrder || carriesOrder(step.right.node)
	}
	return joined
}

// greedyOrder keeps adding the relation that is cheapest to join and leaves the
// fewest rows, preferring one that a condition connects.
func (g *joinGroup) greedyOrder(first *relation) (steps []joinStep, cost float64) {
	joined, rows := maps.Clone(first.columns), first.rows
	relations := slices.DeleteFunc(slices.Clone(g.relations), func(r *relation) bool { return r == first })
	conditions := slices.Clone(g.conditions)
	for cost = first.cost; len(relations) > 0; {
		var best joinStep
		for _, r := range relations {
			if slices.ContainsFunc(r.lateral, func(id expr.ColumnID) bool { return !joined[id] }) {
				continue
			}
			var on []*expr.Expr
			for _, condition := range conditions {
				if condition.within(joined, r.columns) {
					on = append(on, condition.Expr)
				}
			}
			if len(on) == 0 && len(best.on) > 0 {
				continue
			}
			step := g.weighJoin(bound.InnerJoin, rows, r, on)
			if best.right == nil || len(best.on) == 0 && len(on) > 0 || step.weight() < best.weight() {
				best = step
			}
		}
		maps.Copy(joined, best.right.columns)
		relations = slices.DeleteFunc(relations, func(r *relation) bool { return r == best.right })
		conditions = slices.DeleteFunc(conditions, func(c joinCondition) bool { return c.within(joined, nil) })
		steps, rows, cost = append(steps, best), best.rows, cost+best.cost
	}
	return steps, cost
}

// weight counts a step's rows too, since each later step pays for them.
func (s joinStep) weight() float64 { return s.cost + s.rows*hashBuildCost }

func (c joinCondition) within(a, b columnSet) bool {
	return !slices.ContainsFunc(c.reads, func(id expr.ColumnID) bool { return !a[id] && !b[id] })
}
