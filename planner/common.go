package planner

import "dowse/sql/bound"

// inlineCommonTables merges each WITH query that is read once into its reader,
// so that filters and joins reach inside it, and drops those that nothing reads.
func (p *planner) inlineCommonTables(root bound.Node) bound.Node {
	return bound.Rewrite(root, func(n bound.Node) bound.Node {
		with, ok := n.(*bound.With)
		if !ok {
			return n
		}
		// From the last table back, rest is what may read the table.
		rest := &bound.With{Body: with.Body}
		for i := len(with.Tables) - 1; i >= 0; i-- {
			table := with.Tables[i]
			reads, repeated := countReads(rest, table.ID)
			switch {
			case bound.Writes(table.Query):
			case reads == 0:
				continue
			case reads == 1 && !repeated && !table.Materialized && isRepeatable(table.Query):
				rest = inline(rest, table).(*bound.With)
				continue
			}
			rest.Tables = append([]bound.CommonTable{table}, rest.Tables...)
		}
		if len(rest.Tables) == 0 {
			return rest.Body
		}
		return rest
	})
}

// countReads counts the scans of a common table, and reports whether one is in
// the step of a recursion, which runs many times.
func countReads(root bound.Node, table bound.TableID) (reads int, repeated bool) {
	bound.Walk(root, func(n bound.Node) {
		switch n := n.(type) {
		case *bound.CommonScan:
			if n.Table == table {
				reads++
			}
		case *bound.Recursive:
			inStep, _ := countReads(n.Step, table)
			repeated = repeated || inStep > 0
		}
	}, nil)
	return reads, repeated
}

func inline(root bound.Node, table bound.CommonTable) bound.Node {
	return bound.Rewrite(root, func(n bound.Node) bound.Node {
		scan, ok := n.(*bound.CommonScan)
		if !ok || scan.Table != table.ID {
			return n
		}
		renamed := passOn(table.Query.Columns())
		for i := range renamed {
			renamed[i].ID = scan.Outputs[i].ID
		}
		return &bound.Project{Input: table.Query, Exprs: renamed}
	})
}
