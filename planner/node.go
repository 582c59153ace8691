package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
)

// The nodes here say how a step is carried out. A bound.Join that stays in a
// plan is a nested loop, and a bound.Scan reads the whole table.

// IndexScan reads the rows in a range of a B-tree index, in the index's order.
// Its bounds are evaluated each time that it starts.
type IndexScan struct {
	*bound.Scan
	Index *catalog.Index
	// Equal gives the first keys' values. A nil entry stands for IS NULL.
	Equal []*expr.Expr
	// The next key is one of the array In, or else between Low and High.
	In        *expr.Expr
	Low, High RangeEnd
	// NotNull leaves out that key's NULLs, as Low and High do.
	NotNull bool
	Reverse bool
	// Leads says that the joins above must keep its order, and that it should
	// start with no more rows than it is expected to give.
	Leads bool
	// GivesUpAt, unless 0, is for a range whose size the plan cannot know. If it has more
	// entries, the whole table is read instead. Either way rows come in the table's order.
	GivesUpAt int
	// GIN replaces all of those for a gin index.
	GIN *GINLookup

	rows float64 // as estimated
}

// Expected returns how many rows the scan is thought to give.
func (n *IndexScan) Expected() float64 { return n.rows }

// FindsOneRow reports whether the scan is for one key of a unique index.
func (n *IndexScan) FindsOneRow() bool {
	return n.Index.Unique && len(n.Equal) == len(n.Index.Keys) && !slices.Contains(n.Equal, nil)
}

// RangeEnd is one end of a range of values. With no Value it is open.
type RangeEnd struct {
	Value     *expr.Expr
	Inclusive bool
}

// Fetch appends a table's columns for the rows whose ids are in the column Row.
type Fetch struct {
	Input bound.Node
	Row   expr.ColumnID
	*bound.Scan
}

// HashJoin is a join whose On also needs LeftKeys to equal RightKeys. Right is
// held in memory, and Left's order is kept.
type HashJoin struct {
	bound.Join
	LeftKeys, RightKeys []*expr.Expr
	// onePartner is set if no left row can have two.
	onePartner bool
}

// TopN is a sort of which only the first Count + Offset rows are wanted. A Limit
// above it skips the Offset.
type TopN struct {
	bound.Sort
	Count, Offset *expr.Expr
}

// Constants is a long list of rows with nothing to compute, which no pass need visit.
type Constants struct{ bound.Values }

// Columns implements bound.Node.
func (n *Fetch) Columns() []expr.Output { return slices.Concat(n.Input.Columns(), n.Scan.Columns()) }

// The Map methods implement bound.Node.

func (n *IndexScan) Map(m bound.Mapper) bound.Node {
	c := *n
	c.Equal, c.In, c.Low.Value, c.High.Value = m.Exprs(n.Equal), m.Expr(n.In), m.Expr(n.Low.Value), m.Expr(n.High.Value)
	c.GIN = n.GIN.mapValues(m)
	return &c
}

func (n *Fetch) Map(m bound.Mapper) bound.Node { return &Fetch{m.Input(n.Input), n.Row, n.Scan} }

func (n *HashJoin) Map(m bound.Mapper) bound.Node {
	return &HashJoin{*n.Join.Map(m).(*bound.Join), m.Exprs(n.LeftKeys), m.Exprs(n.RightKeys), n.onePartner}
}

func (n *TopN) Map(m bound.Mapper) bound.Node {
	return &TopN{*n.Sort.Map(m).(*bound.Sort), m.Expr(n.Count), m.Expr(n.Offset)}
}

func (n *Constants) Map(bound.Mapper) bound.Node { return n }

func (n *Constants) estimateRows(*Estimator) float64 { return float64(len(n.Rows)) }
