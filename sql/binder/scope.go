package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// clause is a place where expressions stand, and what may stand there.
type clause struct {
	name   string // as in "aggregate functions are not allowed in ..."
	allows allowance
}

type allowance uint8

const (
	allowSubqueries allowance = 1 << iota
	allowAggregates
	allowWindows
	allowSets
	allowAll = allowSubqueries | allowAggregates | allowWindows | allowSets
)

// plainClause is a clause of a query that allows only subqueries.
func plainClause(name string) clause { return clause{name, allowSubqueries} }

// level is one query among those that enclose each other.
type level struct {
	parent *level
	depth  int
	// visible are the relations that a name may mean right now; seen are all so far.
	visible, seen []*relation
	commonTables  []*commonTable
	with          *bound.With
	clause        clause
	locking       []*pg.LockingClause
	search        *search
	firstRead     int // where its part of binder.reads starts

	aggregates []bound.AggregateCall
	groupings  []groupingCall
	windows    []*bound.Window
	named      []*pg.WindowDef
	sets       []setCall
	// recursive means that its FROM reads a recursive query's working table.
	recursive bool
	// targetReads is what its write reads of the table that it changes.
	targetReads *need
}

// enter starts a level inside the current one.
func (b *binder) enter() *level {
	l := &level{parent: b.level, firstRead: len(b.reads)}
	if b.level != nil {
		l.depth = b.level.depth + 1
	}
	b.level = l
	return l
}

// leave ends the current level. Only its reads of outer levels stay in the log.
func (b *binder) leave() {
	b.forgetReads(b.level.firstRead, b.level)
	b.level = b.level.parent
}

// moveTo makes l, which may be nil, the current level until the returned function is called.
func (b *binder) moveTo(l *level) (restore func()) {
	caller := b.level
	b.level = l
	return func() { b.level = caller }
}

func (b *binder) forgetReads(since int, of *level) {
	kept := slices.DeleteFunc(b.reads[since:], func(e *expr.Expr) bool { return b.columns[e.ID].level == of })
	b.reads = b.reads[:since+len(kept)]
}

// correlate notes that q made the reads since a point of the log.
func (b *binder) correlate(q expr.Query, since int) {
	if since == len(b.reads) {
		return
	}
	if b.correlations == nil {
		b.correlations = map[expr.Query][]*expr.Expr{}
	}
	b.correlations[q] = slices.Clone(b.reads[since:])
}

// readsAny reports whether e, or a subquery in it, reads a column that passes test.
func (b *binder) readsAny(e *expr.Expr, test func(*expr.Expr) bool) bool {
	return e.Contains(func(node *expr.Expr) bool {
		return node.Kind == expr.Column && test(node) ||
			node.Query != nil && slices.ContainsFunc(b.correlations[node.Query], test)
	})
}

// columnRole says which step of its query gives a column.
type columnRole uint8

const (
	inputColumn columnRole = iota
	aggregateColumn
	windowColumn
	setColumn
)

// columnInfo is what the binder knows about a column ID. A column that passes
// unchanged out of a subquery keeps its ID, and moves to the outer level.
type columnInfo struct {
	level    *level // nil for the value that a Let or MapArray names
	relation *relation
	role     columnRole
	name     string
	modifier int32
	// table and number are set if it is a table's or a view's column, unchanged.
	table  types.OID
	number catalog.ColumnNumber
	// definition is the expression of a select list that gives it.
	definition *expr.Expr
	// origin is that, or any expression whose values it passes on or collects.
	origin *expr.Expr
}

// maxColumns bounds a statement's size, which views that read other views multiply.
const maxColumns = 1 << 18

// newColumn allocates a column of the current level. EXPLAIN shows its label.
func (b *binder) newColumn(label string, t *types.Type) expr.Output {
	if len(b.columns) > maxColumns {
		panic(b.errorAt(nowhere, sqlerr.StatementTooComplex, "statement computes more than %d columns", maxColumns))
	}
	b.columns = append(b.columns, columnInfo{level: b.level, name: label, modifier: types.NoModifier})
	return expr.Output{ID: b.query.NewColumn(label), Type: t}
}

// newLocal allocates the column that a Let or a MapArray names.
func (b *binder) newLocal(t *types.Type) expr.Output {
	local := b.newColumn("value", t)
	b.columns[local.ID].level = nil
	return local
}

// compute returns a new column of the current level that e gives.
func (b *binder) compute(label string, e *expr.Expr) bound.Computed {
	id := b.newColumn(label, e.Type).ID
	info := &b.columns[id]
	info.definition, info.origin, info.modifier = e, e, b.modifierOf(e)
	if e.Kind == expr.Column {
		info.table, info.number = b.columns[e.ID].table, b.columns[e.ID].number
	}
	return bound.Computed{ID: id, Expr: e}
}

// read returns a reference to a column, written at a location.
func (b *binder) read(column expr.Output, at int32) *expr.Expr {
	ref := column.Ref()
	b.reads = append(b.reads, ref)
	return b.place(ref, at)
}

// modifierOf returns the type modifier that e's values are known to fit.
func (b *binder) modifierOf(e *expr.Expr) int32 {
	switch e.Kind {
	case expr.Column:
		return b.columns[e.ID].modifier
	case expr.Fit:
		return e.Index
	case expr.ScalarQuery:
		return b.columns[e.Query.Columns()[0].ID].modifier
	case expr.Coalesce:
		return b.commonModifier(e.Args)
	}
	return types.NoModifier
}

func (b *binder) commonModifier(exprs []*expr.Expr) int32 {
	modifier := b.modifierOf(exprs[0])
	for _, e := range exprs[1:] {
		if b.modifierOf(e) != modifier {
			return types.NoModifier
		}
	}
	return modifier
}

// passOn returns the columns that copy a node's result unchanged.
func passOn(node bound.Node) []bound.Computed {
	outputs := node.Columns()
	columns := make([]bound.Computed, len(outputs))
	for i, output := range outputs {
		columns[i] = bound.Computed{ID: output.ID, Expr: output.Ref()}
	}
	return columns
}

// oneRow is the input of a query with no FROM.
func oneRow() bound.Node { return &bound.Values{Rows: [][]*expr.Expr{{}}} }

func filter(input bound.Node, conditions []*expr.Expr) bound.Node {
	if len(conditions) == 0 {
		return input
	}
	return &bound.Filter{Input: input, Condition: expr.Conjoin(conditions)}
}
