package planner

import (
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/vector"
)

// Ranked runs a search. It returns the ids of the rows found, in rank order, and
// the search's own columns; a Fetch above it reads the rest.
type Ranked struct {
	Table *catalog.Table
	Alias string
	// Row is the column of row ids, or 0 if only their number matters.
	Row  expr.ColumnID
	Call *bound.SearchCall
	Adds []bound.SearchColumn
	// Indexes are the table's search indexes that cover every candidate.
	Indexes []*catalog.Index

	// Filter is nil if every row is a candidate.
	Filter *SearchFilter
	// Permitted is set under row-level security. Its Filter passes the rows that
	// statistics cover. OnlyPolicies says that the search's own Filter is the same.
	Permitted    *Ranked
	OnlyPolicies bool
	Demand
	// KeepMisses adds the candidates that were not found, last.
	KeepMisses bool
	// Order is set when the search stands for an ORDER BY on a distance.
	Order *DistanceOrder
	// Latest searches the newest rows in place of the statement's, for a recheck.
	Latest bool
}

// Demand is what the rest of the query needs of a search's rows.
type Demand struct {
	// Only the first Count + Offset matter, if Count is set, and with Ties those
	// that score the same as the last of them.
	Count, Offset *expr.Expr
	Ties          bool
	// Unordered says that their order does not matter.
	Unordered bool
}

// SearchFilter says which rows a search may return, in two ways. Both plans
// return row ids, perhaps more than once.
type SearchFilter struct {
	// Candidates returns all of them.
	Candidates bound.Node
	// Probe returns those in the array that it reads as the outer column Given.
	// It is nil if testing a row twice could give two answers.
	Probe bound.Node
	Given expr.ColumnID
}

// DistanceOrder describes ORDER BY key <op> query. Unlike KNN it must return as
// many rows as a sort would, so rows with no distance fill up a short result.
type DistanceOrder struct {
	Metric vector.Metric
	// Unmeasured asks for those rows in any case, since they may sort first.
	Unmeasured bool
}

// MatchTest is a bound.Matches with its table found.
type MatchTest struct {
	bound.Matches
	Table     *catalog.Table
	Indexes   []*catalog.Index
	Permitted *Ranked // as in Ranked
	Latest    bool    // as in Ranked
}

// LateFilter is an enclosing query's filter on a KNN or a fusion. It tells the
// user when it drops a row, as fewer than k are then left.
type LateFilter struct{ bound.Filter }

// Columns implements bound.Node.
func (n *Ranked) Columns() []expr.Output {
	var columns []expr.Output
	if n.Row != 0 {
		columns = append(columns, expr.Output{ID: n.Row, Type: types.Int8})
	}
	for _, column := range n.Adds {
		columns = append(columns, column.Output())
	}
	return columns
}

// The Map methods implement bound.Node.

func (n *Ranked) Map(m bound.Mapper) bound.Node {
	c := *n
	c.Call, c.Count, c.Offset = m.SearchCall(n.Call), m.Expr(n.Count), m.Expr(n.Offset)
	c.Filter = n.Filter.mapped(m.Input)
	return &c
}

func (f *SearchFilter) mapped(replace func(bound.Node) bound.Node) *SearchFilter {
	if f == nil {
		return nil
	}
	c := &SearchFilter{Candidates: replace(f.Candidates), Given: f.Given}
	if f.Probe != nil {
		c.Probe = replace(f.Probe)
	}
	return c
}

func (n *MatchTest) Map(m bound.Mapper) bound.Node {
	c := *n
	c.Matches = *n.Matches.Map(m).(*bound.Matches)
	return &c
}

func (n *LateFilter) Map(m bound.Mapper) bound.Node {
	return &LateFilter{*n.Filter.Map(m).(*bound.Filter)}
}

func (n *Ranked) prune(needed columnSet) bound.Node {
	c := *n
	if c.Adds = keepNeeded(needed, n.Adds); !needed[n.Row] {
		c.Row = 0
	}
	// The filter's plans have the same columns as the plan around them, and must
	// not keep one because that needs it.
	c.Filter = n.Filter.mapped(func(plan bound.Node) bound.Node {
		needed.addOutputs(plan.Columns())
		return columnSet{}.pruneKeepingAll(plan)
	})
	return &c
}

func (n *MatchTest) prune(needed columnSet) bound.Node {
	if !needed[n.ID] {
		return needed.pruneOwn(n.Input)
	}
	needed[n.Row] = true
	return n
}

// matchShare is the share of a table that a MATCH is assumed to find.
const matchShare = 0.01

func (n *Ranked) estimateRows(e *Estimator) float64 {
	rows := e.tableRows(n.Table)
	if n.Filter != nil {
		rows = min(rows, e.Rows(n.Filter.Candidates))
	}
	switch {
	case n.KeepMisses || n.Order != nil:
	case n.Call.Kind == bound.Match:
		rows *= matchShare
	case n.Call.Kind == bound.KNN:
		rows = min(rows, pageSize(n.Call.Arg("k"), nil))
	default:
		rows = min(rows, float64(unknownRows*len(n.Call.Legs)))
	}
	return min(rows, pageSize(n.Count, n.Offset))
}

func (n *LateFilter) estimateRows(e *Estimator) float64 { return e.Rows(&n.Filter) }
