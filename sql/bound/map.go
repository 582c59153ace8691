package bound

import (
	"slices"

	"dowse/sql/expr"
)

// Mapper says how to replace the parts of a node. A nil field changes nothing.
type Mapper struct {
	MapInput func(Node) Node
	// MapExpr is given each whole expression that is not nil.
	MapExpr func(*expr.Expr) *expr.Expr
}

// Input maps an input.
func (m Mapper) Input(n Node) Node {
	if m.MapInput == nil {
		return n
	}
	return m.MapInput(n)
}

// Expr maps an expression, which may be nil.
func (m Mapper) Expr(e *expr.Expr) *expr.Expr {
	if m.MapExpr == nil || e == nil {
		return e
	}
	return m.MapExpr(e)
}

// mapEach returns a copy of items, with the expressions in each replaced.
func mapEach[T any](m Mapper, items []T, replace func(*T)) []T {
	if m.MapExpr == nil || len(items) == 0 {
		return items
	}
	mapped := slices.Clone(items)
	for i := range mapped {
		replace(&mapped[i])
	}
	return mapped
}

// Exprs maps a list of expressions.
func (m Mapper) Exprs(exprs []*expr.Expr) []*expr.Expr {
	return mapEach(m, exprs, func(e **expr.Expr) { *e = m.Expr(*e) })
}

// SortKeys maps the keys' expressions.
func (m Mapper) SortKeys(keys []SortKey) []SortKey {
	return mapEach(m, keys, func(k *SortKey) { k.Expr = m.Expr(k.Expr) })
}

// SearchCall maps a call's arguments and boosts, and its legs'. The searched
// fields read their table by number, and stay as they are.
func (m Mapper) SearchCall(call *SearchCall) *SearchCall {
	c := *call
	c.Fields = mapEach(m, c.Fields, func(f *SearchField) { f.Boost = m.Expr(f.Boost) })
	c.Legs = mapEach(m, c.Legs, func(leg **SearchCall) { *leg = m.SearchCall(*leg) })
	c.Args = mapEach(m, c.Args, func(arg *SearchArg) { arg.Expr = m.Expr(arg.Expr) })
	return &c
}

func (m Mapper) computed(columns []Computed) []Computed {
	return mapEach(m, columns, func(c *Computed) { c.Expr = m.Expr(c.Expr) })
}

func (m Mapper) calls(calls []AggregateCall) []AggregateCall {
	return mapEach(m, calls, func(c *AggregateCall) {
		c.Args, c.Filter, c.OrderBy = m.Exprs(c.Args), m.Expr(c.Filter), m.SortKeys(c.OrderBy)
	})
}

func (m Mapper) assignments(set []Assignment) []Assignment {
	return mapEach(m, set, func(a *Assignment) { a.Expr = m.Expr(a.Expr) })
}

func (m Mapper) frameBound(b FrameBound) FrameBound {
	return FrameBound{Kind: b.Kind, Offset: m.Expr(b.Offset), Within: m.Expr(b.Within)}
}

// The Map methods implement Node.

func (n *Scan) Map(Mapper) Node       { return n }
func (n *CommonScan) Map(Mapper) Node { return n }
func (n *Feed) Map(Mapper) Node       { return n }

func (n *Values) Map(m Mapper) Node {
	return &Values{n.Outputs, mapEach(m, n.Rows, func(row *[]*expr.Expr) { *row = m.Exprs(*row) })}
}

func (n *Expand) Map(m Mapper) Node {
	return &Expand{m.Input(n.Input), mapEach(m, n.Calls, func(c *SetCall) { c.Args = m.Exprs(c.Args) }), n.Ordinality}
}

func (n *Filter) Map(m Mapper) Node   { return &Filter{m.Input(n.Input), m.Expr(n.Condition)} }
func (n *Project) Map(m Mapper) Node  { return &Project{m.Input(n.Input), m.computed(n.Exprs)} }
func (n *Distinct) Map(m Mapper) Node { return &Distinct{m.Input(n.Input), m.Exprs(n.On)} }
func (n *Sort) Map(m Mapper) Node     { return &Sort{m.Input(n.Input), m.SortKeys(n.Keys), n.Presorted} }

func (n *Join) Map(m Mapper) Node {
	return &Join{n.Kind, m.Input(n.Left), m.Input(n.Right), m.Expr(n.On)}
}

func (n *Aggregate) Map(m Mapper) Node {
	return &Aggregate{m.Input(n.Input), m.computed(n.GroupBy), m.calls(n.Calls), m.Exprs(n.Presorted)}
}

func (n *Window) Map(m Mapper) Node {
	c := *n
	c.Input, c.PartitionBy, c.OrderBy = m.Input(n.Input), m.Exprs(n.PartitionBy), m.SortKeys(n.OrderBy)
	c.Start, c.End, c.Calls = m.frameBound(n.Start), m.frameBound(n.End), m.calls(n.Calls)
	return &c
}

func (n *Limit) Map(m Mapper) Node {
	return &Limit{m.Input(n.Input), m.Expr(n.Count), m.Expr(n.Offset), m.Exprs(n.Ties)}
}

func (n *SetOp) Map(m Mapper) Node {
	return &SetOp{n.Kind, n.All, m.Input(n.Left), m.Input(n.Right), n.Outputs}
}

func (n *With) Map(m Mapper) Node {
	tables := slices.Clone(n.Tables)
	for i := range tables {
		tables[i].Query = m.Input(tables[i].Query)
	}
	return &With{tables, m.Input(n.Body)}
}

func (n *Recursive) Map(m Mapper) Node {
	return &Recursive{n.Working, n.All, m.Input(n.Seed), m.Input(n.Step), n.Outputs}
}

func (n *Search) Map(m Mapper) Node {
	c := *n
	c.Input, c.Call = m.Input(n.Input), m.SearchCall(n.Call)
	return &c
}

func (n *Matches) Map(m Mapper) Node {
	c := *n
	c.Input, c.Call = m.Input(n.Input), m.SearchCall(n.Call)
	return &c
}

func (n *Insert) Map(m Mapper) Node {
	c := *n
	c.Input, c.Values, c.Check = m.Input(n.Input), m.assignments(n.Values), m.rowCheck(n.Check)
	if n.OnConflict != nil {
		conflict := *n.OnConflict
		conflict.Set, conflict.Where = m.assignments(conflict.Set), m.Expr(conflict.Where)
		conflict.Reach, conflict.Check = m.rowCheck(conflict.Reach), m.rowCheck(conflict.Check)
		c.OnConflict = &conflict
	}
	return &c
}

func (n *Update) Map(m Mapper) Node {
	c := *n
	c.Input, c.Set, c.Check = m.Input(n.Input), m.assignments(n.Set), m.rowCheck(n.Check)
	return &c
}

func (n *Delete) Map(m Mapper) Node { return &Delete{n.Table, m.Input(n.Input), n.Row} }

func (n *Lock) Map(m Mapper) Node {
	partners := mapEach(m, n.Partners, func(p *Partner) { p.On = m.Expr(p.On) })
	return &Lock{m.Input(n.Input), n.Targets, m.Expr(n.Recheck), partners, m.computed(n.Refresh)}
}
