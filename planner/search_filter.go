package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// FilterModel is what each execution needs to estimate a search's filter and to
// choose how to list its rows. Costs are in about nanoseconds.
type FilterModel struct {
	// Condition is set if the filter is just that, on the columns of Scan. Its
	// selectivity is then measured on the table's sample.
	Scan      *bound.Scan
	Condition *expr.Expr
	// Selectivity stands in otherwise.
	Selectivity float64

	// Terms are parts of Condition that a value index can answer. A row that meets
	// them and Residual meets Condition.
	Terms    []FilterTerm
	Residual *expr.Expr

	// Indexed says that the plan of the candidates does not scan the table.
	Indexed bool
	// The costs of testing a row by Condition, by Residual, and by the probe's plan.
	rowCost, residualCost, ProbeCost float64
}

// TermKind says how a FilterTerm reads its values.
type TermKind uint8

// The kinds of term.
const (
	Compared   TermKind = iota // the key passes each comparison with a value
	OneOf                      // the key is in the array
	AllOf                      // the key's elements include all of the array's
	HasMembers                 // the key, a jsonb, has the object's members
)

// FilterTerm tests an immutable expression of a row, or any of its elements,
// against values that are fixed for an execution. The key may read parameters
// and outer columns too.
type FilterTerm struct {
	Kind        TermKind
	Key         *expr.Expr
	Elements    bool
	Comparisons []function.Comparison
	Values      []*expr.Expr
}

// What a filter's steps cost on cached columns.
const (
	filterRowCost   = 1
	fixedCallCost   = 1
	varyingCallCost = 20 // on a text, a jsonb or another value of varying size
	probeRowCost    = 40
	lookupRowCost   = 0.2 // a binary search for each chunk, mostly out of cache
	lookupMatchCost = 1
)

// ScanCost is the cost of listing the candidates among a table's rows by chunk,
// if the given share passes the terms.
func (m *FilterModel) ScanCost(rows, termShare float64) float64 {
	if len(m.Terms) == 0 {
		return rows * m.rowCost
	}
	return rows * (lookupRowCost*float64(len(m.Terms)) + termShare*(lookupMatchCost+m.residualCost))
}

// Costly reports whether Condition does more than compare values of fixed size.
func (m *FilterModel) Costly() bool { return m.rowCost >= varyingCallCost }

// ScanBeatsIndex reports whether scanning a table, cached or not, costs less than
// reading some number of candidates from a B-tree.
func (m *FilterModel) ScanBeatsIndex(rows, candidates float64) bool {
	return rows*(scanRowCost+m.rowCost) < m.IndexedCost(candidates)
}

// IndexedCost is the cost of listing some number of candidates from a B-tree.
func (m *FilterModel) IndexedCost(candidates float64) float64 {
	return indexSeekCost + candidates*indexRowCost
}

func (n *Ranked) scansTable() (scans bool) {
	bound.Walk(n.Filter.Candidates, func(node bound.Node) {
		scan, ok := node.(*bound.Scan)
		if tried, is := node.(*IndexScan); is && tried.GivesUpAt > 0 {
			scan, ok = tried.Scan, true
		}
		scans = scans || ok && scan.Table.OID == n.Table.OID
	}, nil)
	return scans
}

// ScannedCondition returns the filter if it is a condition on the table alone
// that no B-tree serves. The plan of its candidates is then not needed.
func (n *Ranked) ScannedCondition() *expr.Expr {
	if _, condition := n.Filter.plainCondition(); n.scansTable() {
		return condition
	}
	return nil
}

// Model describes the filter of a planned search.
func (n *Ranked) Model(e *Estimator) *FilterModel {
	m := &FilterModel{Indexed: !n.scansTable(), Selectivity: unknownShare}
	if !looksUpLexemes(n.Filter.Candidates) {
		m.Scan, m.Condition = n.Filter.plainCondition()
	}
	if m.Condition == nil {
		m.Selectivity = min(1, e.Rows(n.Filter.Candidates)/e.tableRows(n.Table))
		m.rowCost, m.ProbeCost = hashProbeCost, indexSeekCost
		return m
	}
	var residual []*expr.Expr
	own := columnsOf(m.Scan)
	for _, condition := range m.Condition.Conjuncts() {
		term, ok := termOf(condition, own)
		if !ok || term.Kind == AllOf || term.Kind == HasMembers {
			residual = append(residual, condition)
		}
		if ok {
			m.addTerm(term)
		}
	}
	m.Residual = expr.Conjoin(residual)
	m.rowCost, m.residualCost = conditionCost(m.Condition), conditionCost(m.Residual)
	m.ProbeCost = probeRowCost + m.rowCost
	return m
}

func conditionCost(condition *expr.Expr) (cost float64) {
	if condition != nil {
		cost = filterRowCost
	}
	condition.Walk(func(part *expr.Expr) {
		if part.Func != nil && slices.ContainsFunc(part.Args, func(arg *expr.Expr) bool { return arg.Type.Size < 0 }) {
			cost += varyingCallCost
		} else if part.Func != nil {
			cost += fixedCallCost
		}
	})
	return cost
}

// addTerm joins the two ends of a range in one term.
func (m *FilterModel) addTerm(term FilterTerm) {
	joinable := func(t FilterTerm) bool { return t.Kind == Compared && !t.Elements && expr.Equal(t.Key, term.Key) }
	if i := slices.IndexFunc(m.Terms, joinable); i >= 0 && joinable(term) {
		t := &m.Terms[i]
		t.Comparisons, t.Values = append(t.Comparisons, term.Comparisons...), append(t.Values, term.Values...)
	} else {
		m.Terms = append(m.Terms, term)
	}
}

// termOf returns the term that a condition on the columns own amounts to, or implies.
func termOf(c *expr.Expr, own columnSet) (FilterTerm, bool) {
	isKey := func(e *expr.Expr) bool {
		return own.readBy(e) && e.Type.AppendKey != nil && (e.Type.Elem == nil || e.Type.Elem.AppendKey != nil) &&
			!e.Contains(func(part *expr.Expr) bool {
				return part.Kind == expr.Let || part.Kind == expr.MapArray || part.Func != nil && part.Func.Volatility != function.Immutable
			})
	}
	// sides returns the key and the value, in whichever order they were written.
	sides := func() (key, value *expr.Expr, swapped, ok bool) {
		if swapped = !own.readBy(c.Args[0]); swapped {
			return c.Args[1], c.Args[0], true, isKey(c.Args[1])
		}
		return c.Args[0], c.Args[1], false, isKey(c.Args[0]) && !own.readBy(c.Args[1])
	}
	compared := func(key *expr.Expr, comparison function.Comparison, value *expr.Expr) FilterTerm {
		return FilterTerm{Key: key, Comparisons: []function.Comparison{comparison}, Values: []*expr.Expr{value}}
	}
	if c.Func != nil && len(c.Args) == 2 && (c.Kind == expr.Call || c.Kind == expr.Any) {
		key, value, swapped, ok := sides()
		listed := FilterTerm{Kind: OneOf, Key: key, Values: []*expr.Expr{value}}
		switch comparison := c.Func.Comparison; {
		case !ok:
		case c.Kind == expr.Any && comparison == function.Equal && swapped:
			term := compared(key, comparison, value)
			term.Elements = true
			return term, sameOrder(key.Type.Elem, value.Type)
		case c.Kind == expr.Any && comparison == function.Equal:
			return listed, sameOrder(key.Type, value.Type.Elem)
		case c.Kind == expr.Any:
		case comparison != function.NotComparison && comparison != function.NotEqual:
			if swapped {
				comparison = mirrored[comparison]
			}
			return compared(key, comparison, value), sameOrder(key.Type, value.Type)
		case c.Func.Name == "&&" && key.Type.Elem != nil:
			listed.Elements = true
			return listed, true
		case c.Func.Name == "@>" && !swapped && key.Type.Elem != nil:
			listed.Kind, listed.Elements = AllOf, true
			return listed, true
		case c.Func.Name == "@>" && !swapped && key.Type.OID == types.JSONB.OID:
			listed.Kind = HasMembers
			return listed, true
		}
	}
	// Any other condition with no parameter is itself a key, of two values.
	fixed := !c.Contains(func(part *expr.Expr) bool {
		return part.Kind == expr.Param || part.Kind == expr.Column && !own[part.ID]
	})
	return compared(c, function.Equal, expr.NewConst(types.Bool, types.BoolValue(true))), fixed && isKey(c)
}

// sameOrder reports whether two types' sort keys can be compared.
func sameOrder(a, b *types.Type) bool {
	return a.OID == b.OID || a.Category == types.NumericCategory && b.Category == a.Category && a.Layout == b.Layout && a.Layout != types.StringLayout
}

// plainCondition returns the filter's condition if it reads only the searched table.
func (f *SearchFilter) plainCondition() (*bound.Scan, *expr.Expr) {
	node := f.Probe
	if project, ok := node.(*bound.Project); ok {
		node = project.Input
	}
	if barrier, ok := node.(*bound.Barrier); ok {
		node = barrier.Input
	}
	filter, ok := node.(*bound.Filter)
	if !ok || filter.Condition.HasQuery() {
		return nil, nil
	}
	fetch, ok := filter.Input.(*Fetch)
	if !ok {
		return nil, nil
	}
	// What is below must be the given ids alone, and the condition must not read them.
	if _, given := fetch.Input.(*bound.Expand); !given || Reads(filter.Condition, fetch.Input.Columns()) {
		return nil, nil
	}
	return fetch.Scan, filter.Condition
}
