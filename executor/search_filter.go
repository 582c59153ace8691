package executor

import (
	"fmt"
	"math"
	"slices"

	"dowse/planner"
	"dowse/search"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// searchFilter is the rest of a search's FROM and WHERE, shared by all its legs.
// It implements search.Filter. What it finds is kept from one execution to the
// next for as long as nothing that it depends on changes.
type searchFilter struct {
	*Program
	node              *planner.Ranked
	candidates, probe operator
	compiler          *expr.Compiler
	inputs            filterInputs

	model    *planner.FilterModel
	table    *tableFilter // nil unless the filter is a condition on the table alone
	estimate search.Estimate
	rows     search.RowSet

	estimated, known bool
	byIndex          bool // a B-tree is the cheapest way to the rows
	tested, passed   int  // by Keep, in this execution
	listings         int  // how many times rows has been filled

	ids   types.ArrayBuilder
	kept  []int64
	outer []types.Value
}

func (b *builder) searchFilter(n *planner.Ranked) *searchFilter {
	f := &searchFilter{
		Program: b.Program, node: n, compiler: &b.compiler, inputs: b.inputsOf(n.Filter.Candidates),
		ids: types.NewArrayBuilder(types.Int8),
	}
	if n.ScannedCondition() == nil {
		f.candidates = b.build(n.Filter.Candidates)
	}
	if n.Filter.Probe != nil {
		f.probe = unshown(b, func() operator { return b.build(n.Filter.Probe) })
	}
	return f
}

func (f *searchFilter) start() {
	f.tested, f.passed = 0, 0
	if f.inputs.changed(f.Program) {
		f.estimated, f.known = false, false
	}
}

// Known implements search.Filter.
func (f *searchFilter) Known() bool { return f.known }

// Estimate implements search.Filter.
func (f *searchFilter) Estimate() (search.Estimate, error) {
	if f.estimated {
		return f.estimate, nil
	}
	if f.model == nil {
		model := f.node.Model(planner.NewEstimator(f.node, f.env.View))
		if model.Condition != nil {
			var err error
			if f.table, err = newTableFilter(f.Program, f.compiler, model); err != nil {
				return f.estimate, err
			}
		}
		f.model = model
	}
	ofTerms, share := 1.0, f.model.Selectivity
	if f.table != nil {
		f.table.start()
		if terms, all, ok := f.table.shares(); ok {
			ofTerms, share = terms, all
		}
	}
	rows := float64(f.env.View.RowCount(f.node.Table))
	cost := f.model.ScanCost(rows, ofTerms)
	if f.byIndex = f.model.Indexed && (f.table == nil || f.model.IndexedCost(rows*share) < cost); f.byIndex {
		cost = f.model.IndexedCost(rows * share)
	}
	f.estimate, f.estimated = search.Estimate{Selectivity: share, KeepCost: f.model.ProbeCost}, true
	if f.probe != nil {
		f.estimate.RowsCost = cost
	}
	return f.estimate, nil
}

// byChunks reports whether to list the rows from the table's chunks, and not by
// the candidates' plan.
func (f *searchFilter) byChunks() bool {
	if f.table == nil || f.byIndex {
		return false
	}
	rows := float64(f.env.View.RowCount(f.node.Table))
	candidates := rows * f.estimate.Selectivity
	return !f.model.Indexed || f.model.ScanBeatsIndex(rows, candidates) || f.table.worthBuilding(int64(candidates))
}

// run drains one of the filter's plans. They have the same columns as the plan
// around the search, so the outer rows that they publish are taken back.
func (f *searchFilter) run(plan operator, consume func(*types.Batch) error) error {
	f.outer = append(f.outer[:0], f.frame.Outer...)
	err := drain(plan, consume)
	copy(f.frame.Outer, f.outer)
	return err
}

// Rows implements search.Filter.
func (f *searchFilter) Rows() (*search.RowSet, error) {
	if f.known {
		return &f.rows, nil
	}
	_, err := f.Estimate()
	if err != nil {
		return nil, err
	}
	if f.rows.Reset(); f.byChunks() {
		err = f.table.list(&f.rows)
	} else {
		err = f.run(f.candidates, func(batch *types.Batch) error {
			f.rows.AddSelected(batch.Columns[0].Ints, batch.Rows)
			return nil
		})
	}
	f.known, f.listings = err == nil, f.listings+1
	return &f.rows, err
}

// Keep implements search.Filter.
func (f *searchFilter) Keep(hits []search.Hit) ([]search.Hit, error) {
	f.tested += len(hits)
	if f.known {
		hits = slices.DeleteFunc(hits, func(hit search.Hit) bool { return !f.rows.Has(hit.Row) })
	} else if err := f.test(hits); err != nil {
		return nil, err
	} else {
		hits = slices.DeleteFunc(hits, func(hit search.Hit) bool {
			_, ok := slices.BinarySearch(f.kept, hit.Row)
			return !ok
		})
	}
	f.passed += len(hits)
	return hits, nil
}

// test sets kept to the rows of the hits that pass, in order.
func (f *searchFilter) test(hits []search.Hit) error {
	f.ids.Reset()
	for _, hit := range hits {
		f.ids.Append(types.Value{Int: hit.Row})
	}
	ids, err := f.ids.Build()
	if err != nil {
		return err
	}
	given := &f.frame.Outer[f.node.Filter.Given]
	given.Str, f.kept = ids, f.kept[:0]
	err = f.run(f.probe, func(batch *types.Batch) error {
		for _, row := range batch.Rows {
			f.kept = append(f.kept, batch.Columns[0].Ints[row])
		}
		return nil
	})
	given.Str = ""
	slices.Sort(f.kept)
	return err
}

func (f *searchFilter) describeCondition(printer expr.Printer) []string {
	if condition := f.node.ScannedCondition(); condition != nil {
		return []string{"Filter: " + printer.List(condition.Conjuncts(), " AND ")}
	}
	return nil
}

func (f *searchFilter) describe(printer expr.Printer, analyzed bool) ([]string, error) {
	lines := f.describeCondition(printer)
	estimate, err := f.Estimate()
	selectivity := "Selectivity: estimated " + percent(estimate.Selectivity)
	if !analyzed || err != nil {
		return append(lines, selectivity), err
	}
	if !f.known && f.tested > 0 {
		lines = append(lines, fmt.Sprintf("Candidates Tested: %d, of which %d passed", f.tested, f.passed))
	}
	rows, err := f.Rows()
	if err != nil {
		return nil, err
	}
	share := float64(rows.Len()) / float64(max(1, f.env.View.RowCount(f.node.Table)))
	return append(lines, selectivity+", actual "+percent(share)), nil
}

func percent(share float64) string {
	decimals := 1
	if share > 0 && share < 0.01 {
		decimals = 1 - int(math.Floor(math.Log10(100*share)))
	}
	return fmt.Sprintf("%.*f%%", decimals, 100*share)
}
