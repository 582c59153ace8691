package executor

import (
	"dowse/memory"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// builder compiles a plan's nodes into a program's operators. Its first error
// sticks, so the functions that build need not pass errors around.
type builder struct {
	*Program
	plan     *planner.QueryPlan
	compiler expr.Compiler
	tables   map[bound.TableID]*commonTable
	limits   int // how many are above the node being built
	err      error
	// When building for EXPLAIN, step is the node being built.
	step       *step
	subqueries []expr.Query
}

func newBuilder(plan *planner.QueryPlan) *builder {
	b := &builder{Program: &Program{notices: plan.Notices}, plan: plan, tables: map[bound.TableID]*commonTable{}}
	b.frame.Outer = make([]types.Value, len(plan.Query.ColumnNames))
	b.compiler = expr.Compiler{Frame: &b.frame, Subquery: b.subquery, NewAccount: b.newAccount}
	return b
}

func (b *builder) program() (*Program, error) {
	b.root = b.build(b.plan.Root)
	return b.Program, b.err
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// build returns a node's operator.
func (b *builder) build(node bound.Node) operator {
	if b.step != nil {
		return b.buildStep(node)
	}
	return b.operatorFor(node)
}

func (b *builder) operatorFor(node bound.Node) operator {
	switch n := node.(type) {
	case *bound.Scan:
		return b.scan(n)
	case *planner.IndexScan:
		return b.indexScan(n)
	case *planner.Fetch:
		return b.fetch(n)
	case *planner.Ranked:
		return b.ranked(n)
	case *planner.MatchTest:
		return b.matchTest(n)
	case *planner.LateFilter:
		return b.lateFilter(n)
	case *bound.Values:
		return b.values(n)
	case *planner.Constants:
		return b.values(&n.Values)
	case *bound.Feed:
		return feed{b.Program}
	case *bound.Expand:
		return b.expand(n)
	case *bound.Filter:
		return b.filter(n)
	case *bound.Barrier:
		return b.barrier(n)
	case *bound.Project:
		return b.project(n)
	case *bound.Join:
		return b.join(n, nil, nil)
	case *planner.HashJoin:
		return b.join(&n.Join, n.LeftKeys, n.RightKeys)
	case *bound.Aggregate:
		return b.aggregate(n)
	case *bound.Window:
		return b.window(n)
	case *bound.Distinct:
		return b.distinct(b.build(n.Input), n.On, n.Columns())
	case *bound.Sort:
		return b.sort(n, nil, nil)
	case *planner.TopN:
		return b.sort(&n.Sort, n.Count, n.Offset)
	case *bound.Limit:
		return b.limit(n)
	case *bound.SetOp:
		return b.setOp(n)
	case *bound.With:
		return b.with(n)
	case *bound.CommonScan:
		return &commonScan{table: b.tables[n.Table]}
	case *bound.Recursive:
		return b.recursive(n)
	case *bound.Lock:
		return b.lock(n)
	case *bound.Insert:
		return b.insert(n)
	case *bound.Update:
		return b.update(n)
	case *bound.Delete:
		return b.delete(n)
	}
	b.fail(sqlerr.New(sqlerr.InternalError, "no operator for the plan node %T", node))
	return nil
}

// newAccount returns an account that is cleared when an execution closes.
func (b *builder) newAccount() *memory.Account {
	account := new(memory.Account)
	b.accounts = append(b.accounts, account)
	return account
}

// onClose adds something to do when an execution closes, opened or not.
func (b *builder) onClose(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func mapSlice[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func typesOf(columns []expr.Output) []*types.Type {
	return mapSlice(columns, func(c expr.Output) *types.Type { return c.Type })
}

func exprTypes(exprs []*expr.Expr) []*types.Type {
	return mapSlice(exprs, func(e *expr.Expr) *types.Type { return e.Type })
}

func columnTypes(columns []*types.Column) []*types.Type {
	return mapSlice(columns, func(c *types.Column) *types.Type { return c.Type })
}

func assignedExprs(set []bound.Assignment) []*expr.Expr {
	return mapSlice(set, func(a bound.Assignment) *expr.Expr { return a.Expr })
}

func definitions(columns []bound.Computed) []*expr.Expr {
	return mapSlice(columns, func(c bound.Computed) *expr.Expr { return c.Expr })
}
