// Package bound is a statement after binding: a tree of relational operations
// with every name resolved and every type settled.
//
// Each column of each intermediate result has an expr.ColumnID that is unique
// in the statement. A reference to a column that a node's inputs do not supply
// reads the current row of an enclosing query, or of the left side of an
// enclosing join, which is all that correlation and LATERAL mean.
//
// Nodes are immutable plain data. The planner rewrites the tree, and adds
// nodes of its own that say how a step is carried out.
package bound

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// Node is a relational operation.
type Node interface {
	// Columns lists the node's result. The caller must not change the list.
	Columns() []expr.Output
	// Map returns a copy with its inputs and its expressions replaced.
	Map(m Mapper) Node
}

// Computed is a column with the expression that gives it.
type Computed struct {
	ID   expr.ColumnID
	Expr *expr.Expr
}

// NumbersOf returns the columns' numbers in their table.
func NumbersOf(columns []ScanColumn) []catalog.ColumnNumber {
	numbers := make([]catalog.ColumnNumber, len(columns))
	for i, column := range columns {
		numbers[i] = column.Number
	}
	return numbers
}

// Output returns the column that c defines.
func (c Computed) Output() expr.Output { return expr.Output{ID: c.ID, Type: c.Expr.Type} }

func outputs[T interface{ Output() expr.Output }](items []T) []expr.Output {
	columns := make([]expr.Output, len(items))
	for i, item := range items {
		columns[i] = item.Output()
	}
	return columns
}

// RowID stands in ScanColumn.Number for the row's id, a bigint.
const RowID catalog.ColumnNumber = 0

// ScanColumn is a column read from a table.
type ScanColumn struct {
	ID     expr.ColumnID
	Type   *types.Type
	Number catalog.ColumnNumber
}

// Output returns the column that c defines.
func (c ScanColumn) Output() expr.Output { return expr.Output{ID: c.ID, Type: c.Type} }

// Scan reads a table. The binder lists the row id and every column; the
// planner drops those that nothing reads.
type Scan struct {
	Table *catalog.Table
	Alias string
	Reads []ScanColumn
}

// Values is a list of rows. A query with no FROM reads one row of no columns.
type Values struct {
	Outputs []expr.Output
	Rows    [][]*expr.Expr
}

// SetCall is a call of a set-returning function.
type SetCall struct {
	Func    *function.Func
	Args    []*expr.Expr
	Outputs []expr.Output
}

// Expand repeats each input row for every row of its Calls, which advance
// together, the shorter ones padded with NULLs. A function in FROM expands the
// empty row. Its columns are the input's, the calls', then Ordinality if set.
type Expand struct {
	Input      Node
	Calls      []SetCall
	Ordinality expr.ColumnID
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

// Project computes a new list of columns. One that is passed on unchanged may
// keep its ID, if it is listed once.
type Project struct {
	Input Node
	Exprs []Computed
}

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The joins. A right join is a left join with its sides swapped. Semi and anti
// joins, which only the planner makes, return the left side's columns alone.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// Join pairs the rows that satisfy On, or all rows if it is nil. In all but a
// full join, Right may read Left's columns.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          *expr.Expr
}

// SortKey orders by an expression, as its type's Compare does.
type SortKey struct {
	Expr                   *expr.Expr
	Descending, NullsFirst bool
}

// AggregateCall is a call of an aggregate or a window function.
type AggregateCall struct {
	ID       expr.ColumnID
	Type     *types.Type
	Func     *function.Func
	Args     []*expr.Expr
	Distinct bool
	Filter   *expr.Expr
	OrderBy  []SortKey
}

// Output returns the column that c defines.
func (c AggregateCall) Output() expr.Output { return expr.Output{ID: c.ID, Type: c.Type} }

// Aggregate gives a row for each value of GroupBy, or one row if it is empty.
// Its columns are GroupBy's, then Calls'.
type Aggregate struct {
	Input   Node
	GroupBy []Computed
	Calls   []AggregateCall
	// Presorted are those of GroupBy that the input is in the order of.
	Presorted []*expr.Expr
}

// FrameMode says what a window frame's offsets count.
type FrameMode uint8

// The frame modes.
const (
	RangeFrame FrameMode = iota
	RowsFrame
	GroupsFrame
)

// BoundKind says where a window frame starts or ends.
type BoundKind uint8

// The ends of a frame.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following: a bigint, but for a RangeFrame.
	Offset *expr.Expr
	// Within is set for a RangeFrame's Offset. It is true when the sort key
	// Window.Other is on the frame's side of this bound, for a current row whose
	// sort key is Window.Current. Neither key is NULL.
	Within *expr.Expr
}

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Window adds a column for each of Calls, which share one window.
type Window struct {
	Input          Node
	PartitionBy    []*expr.Expr
	OrderBy        []SortKey
	Mode           FrameMode
	Start, End     FrameBound
	Exclude        Exclusion
	Current, Other expr.ColumnID // see FrameBound.Within
	Calls          []AggregateCall
}

// Distinct keeps the first row for each value of On, in the input's order.
type Distinct struct {
	Input Node
	On    []*expr.Expr
}

// Sort orders its input. Rows that tie keep their order.
type Sort struct {
	Input Node
	Keys  []SortKey
	// Presorted is how many of the first keys the input is in the order of already.
	Presorted int
}

// KeyExprs returns the expressions that keys sort by.
func KeyExprs(keys []SortKey) []*expr.Expr {
	exprs := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// Limit skips Offset rows and keeps Count. Both are bigints and may be nil.
type Limit struct {
	Input         Node
	Count, Offset *expr.Expr
	// Ties is set for WITH TIES: later rows equal on it to the last are kept.
	Ties []*expr.Expr
}

// SetKind names a set operation.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOp combines two inputs, whose columns match Outputs by place and type.
type SetOp struct {
	Kind        SetKind
	All         bool
	Left, Right Node
	Outputs     []expr.Output
}

// TableID names a common table expression or a recursion's working table,
// uniquely within a statement.
type TableID int32

// CommonTable is one query of a WITH clause.
type CommonTable struct {
	ID    TableID
	Name  string
	Query Node
	// Materialized forbids merging it into the query that reads it.
	Materialized bool
}

// With runs Body. Each of Tables may read those before it, and runs at most
// once; one that changes data runs to its end even if nothing reads it.
type With struct {
	Tables []CommonTable
	Body   Node
}

// CommonScan reads a common table or a working table, by place.
type CommonScan struct {
	Table   TableID
	Name    string
	Outputs []expr.Output
}

// Recursive returns Seed's rows, then runs Step on the rows last produced,
// which it reads as the table Working, until there are no more.
type Recursive struct {
	Working    TableID
	All        bool
	Seed, Step Node
	Outputs    []expr.Output
}

// The Columns methods implement Node.

func (n *Scan) Columns() []expr.Output       { return outputs(n.Reads) }
func (n *Values) Columns() []expr.Output     { return n.Outputs }
func (n *Filter) Columns() []expr.Output     { return n.Input.Columns() }
func (n *Project) Columns() []expr.Output    { return outputs(n.Exprs) }
func (n *Distinct) Columns() []expr.Output   { return n.Input.Columns() }
func (n *Sort) Columns() []expr.Output       { return n.Input.Columns() }
func (n *Limit) Columns() []expr.Output      { return n.Input.Columns() }
func (n *SetOp) Columns() []expr.Output      { return n.Outputs }
func (n *With) Columns() []expr.Output       { return n.Body.Columns() }
func (n *CommonScan) Columns() []expr.Output { return n.Outputs }
func (n *Recursive) Columns() []expr.Output  { return n.Outputs }

func (n *Expand) Columns() []expr.Output {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Outputs...)
	}
	if n.Ordinality != 0 {
		columns = append(columns, expr.Output{ID: n.Ordinality, Type: types.Int8})
	}
	return columns
}

func (n *Join) Columns() []expr.Output {
	if n.Kind == SemiJoin || n.Kind == AntiJoin {
		return n.Left.Columns()
	}
	return slices.Concat(n.Left.Columns(), n.Right.Columns())
}

func (n *Aggregate) Columns() []expr.Output {
	return append(outputs(n.GroupBy), outputs(n.Calls)...)
}

func (n *Window) Columns() []expr.Output {
	return slices.Concat(n.Input.Columns(), outputs(n.Calls))
}
