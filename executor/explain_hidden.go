package executor

import (
	"slices"

	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// countPermitted tells EXPLAIN's estimator how many rows each policy permits.
func countPermitted(estimator *planner.Estimator, query *bound.Query, env *Env) error {
	var barriers []*bound.Barrier
	bound.Walk(query.Root, func(n bound.Node) {
		if barrier, ok := n.(*bound.Barrier); ok && barrier.Table != nil {
			barriers = append(barriers, barrier)
		}
	}, nil)
	// Of two over one table, the outer comes last and stands.
	for _, barrier := range slices.Backward(barriers) {
		if planner.FindDependencies(barrier).Volatile {
			estimator.KnowOnly(barrier, 1)
			continue
		}
		rows, err := countRows(&bound.Query{Root: &bound.Project{Input: barrier}, ColumnNames: query.ColumnNames}, env)
		if err != nil {
			return err
		}
		estimator.KnowOnly(barrier, rows)
	}
	return nil
}

func countRows(query *bound.Query, env *Env) (rows int64, _ error) {
	plan, err := planner.Plan(query, env.View)
	if err != nil {
		return 0, err
	}
	program, err := Compile(plan)
	if err != nil {
		return 0, err
	}
	program.attach(env)
	defer program.Close()
	err = drain(program.root, func(batch *types.Batch) error {
		rows += int64(len(batch.Rows))
		return nil
	})
	return rows, err
}

// describeWithin is describe for a search under policies. Its share is of the
// permitted rows, and is counted because the table's sample has hidden ones.
func (f *searchFilter) describeWithin(permitted *searchFilter, printer expr.Printer, analyzed bool) ([]string, error) {
	lines := f.describeCondition(printer)
	if !analyzed && f.probe == nil { // counting would call a volatile function
		return lines, nil
	}
	all, err := permitted.Rows()
	if err != nil {
		return nil, err
	}
	passing, err := f.Rows()
	if err != nil {
		return nil, err
	}
	share := percent(float64(passing.Len()) / float64(max(1, all.Len())))
	if analyzed {
		share += ", actual " + share
	}
	return append(lines, "Selectivity: estimated "+share), nil
}
