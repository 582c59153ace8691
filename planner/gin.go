package planner

import (
	"slices"

	"dowse/search"
	"dowse/search/gin"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// KeyTest is a condition that a gin index answers: a key against a value that is
// fixed for one scan, or an AND or OR of such tests.
type KeyTest struct {
	Kind  expr.Kind // Call, And or Or
	Parts []*KeyTest

	Key      gin.Key
	Operator string // as if the key stood on the left
	Value    *expr.Expr

	written   *expr.Expr
	valueSide int
}

// Condition returns the test as an expression.
func (t *KeyTest) Condition() *expr.Expr {
	c := *t.written
	if c.Args = slices.Clone(c.Args); t.Kind == expr.Call {
		c.Args[t.valueSide] = t.Value
	}
	for i, part := range t.Parts {
		c.Args[i] = part.Condition()
	}
	return &c
}

func (t *KeyTest) mapValues(m bound.Mapper) *KeyTest {
	c := *t
	c.Value, c.Parts = m.Expr(t.Value), mapTests(t.Parts, m)
	return &c
}

func mapTests(tests []*KeyTest, m bound.Mapper) (mapped []*KeyTest) {
	for _, t := range tests {
		mapped = append(mapped, t.mapValues(m))
	}
	return mapped
}

// GINLookup is how an IndexScan reads a gin index. The scan returns just the rows
// that pass, in the order of their ids.
type GINLookup struct {
	Tests []*KeyTest
	// Where the postings leave doubt, rows are tested on these columns, which need
	// not be among the scan's own.
	Reads     []bound.ScanColumn
	predicate *expr.Expr // of a partial index
}

func (l *GINLookup) mapValues(m bound.Mapper) *GINLookup {
	if l == nil {
		return nil
	}
	return &GINLookup{mapTests(l.Tests, m), l.Reads, l.predicate}
}

func (l *GINLookup) conditions() (conditions []*expr.Expr) {
	for _, t := range l.Tests {
		conditions = append(conditions, t.Condition())
	}
	return conditions
}

// Recheck returns all that a row must meet. The predicate comes first, since a
// key may fail on a row that the index leaves out.
func (l *GINLookup) Recheck() *expr.Expr {
	return expr.Conjoin(append(slices.Clip(l.predicate.Conjuncts()), l.conditions()...))
}

// keyTestShare is the share of rows assumed to pass tests that are not measured.
const keyTestShare = 0.005

// matchGIN returns the path through a gin index, or nil if it answers no condition.
func (p *planner) matchGIN(scan *bound.Scan, index *catalog.Index, conditions []*expr.Expr) *indexPath {
	open, ok := p.covers(scan, index, conditions)
	if !ok {
		return nil
	}
	matcher := keyMatcher{keys: search.GINKeys(index), own: columnsOf(scan)}
	measurable := true // computing a key for each row of the sample could cost more than the query
	for _, key := range index.Keys {
		matcher.exprs = append(matcher.exprs, p.fold(onScan(scan, key.Expr)))
		measurable = measurable && key.Column() != 0
	}
	lookup := new(GINLookup)
	path := &indexPath{IndexScan: &IndexScan{Scan: scan, Index: index, GIN: lookup}}
	for _, condition := range open {
		if test := matcher.match(condition); test != nil {
			lookup.Tests = append(lookup.Tests, test)
			measurable = measurable && p.measurableOn(condition) != nil
		} else {
			path.rest = append(path.rest, condition)
		}
	}
	if lookup.Tests == nil {
		return nil
	}
	if index.Predicate != nil {
		lookup.predicate = p.fold(onScan(scan, index.Predicate))
	}
	checked := columnSet{}
	checked.addReads(lookup.Recheck())
	lookup.Reads = keepNeeded(checked, scan.Reads)

	share := keyTestShare
	if measurable {
		share = p.selectivity(lookup.conditions())
	}
	// Where many rows pass they are read by chunk, so this always beats a scan.
	path.rows = p.Rows(scan) * share
	path.cost = min(indexSeekCost+path.rows*indexRowCost, p.Rows(scan)*scanRowCost/2)
	return path
}

type keyMatcher struct {
	keys  []gin.Key
	exprs []*expr.Expr // the keys, on the scan
	own   columnSet
}

// commuted is the operator that holds with the sides swapped.
var commuted = map[string]string{"@@": "@@", "&&": "&&", "<@": "@>"}

func (m *keyMatcher) match(c *expr.Expr) *KeyTest {
	test := &KeyTest{Kind: c.Kind, written: c}
	if c.Kind == expr.And || c.Kind == expr.Or {
		for _, arg := range c.Args {
			test.Parts = append(test.Parts, m.match(arg))
		}
		if slices.Contains(test.Parts, nil) {
			return nil
		}
		return test
	}
	if c.Kind != expr.Call || c.Func == nil || len(c.Args) != 2 {
		return nil
	}
	test.Operator, test.valueSide = c.Func.Name, 1
	if m.own.readBy(c.Args[1]) {
		test.Operator, test.valueSide = commuted[c.Func.Name], 0
	}
	test.Value = c.Args[test.valueSide]
	indexed := c.Args[1-test.valueSide]
	for i, key := range m.keys {
		if key.Class.Serves(test.Operator) && expr.Equal(indexed, m.exprs[i]) && !m.own.readBy(test.Value) && !isVolatile(test.Value) {
			test.Key = key
			return test
		}
	}
	return nil
}

// looksUpLexemes reports whether a plan reads a gin index on a tsvector. Nothing
// else answers such a condition quickly, not even on a sample of the rows.
func looksUpLexemes(plan bound.Node) (found bool) {
	bound.Walk(plan, func(node bound.Node) {
		if scan, ok := node.(*IndexScan); ok && scan.GIN != nil {
			found = found || scan.GIN.Recheck().Contains(func(e *expr.Expr) bool { return e.Type == types.TSVector })
		}
	}, nil)
	return found
}
