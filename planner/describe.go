package planner

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// Printer returns a printer for the plan's expressions. A computed column is
// shown as what computes it.
func (p *QueryPlan) Printer(env *types.Env, subquery func(expr.Query) string) expr.Printer {
	printer := expr.Printer{Env: env, Query: subquery}
	computed := map[expr.ColumnID]func() string{}
	defineColumns := func(columns []bound.Computed) {
		for _, c := range columns {
			if c.Expr.Kind != expr.Column || c.Expr.ID != c.ID {
				computed[c.ID] = sync.OnceValue(func() string { return printer.Print(c.Expr) })
			}
		}
	}
	defineCalls := func(calls []bound.AggregateCall) {
		for _, c := range calls {
			computed[c.ID] = func() string { return c.Func.Name + "(" + cmp.Or(printer.List(c.Args, ", "), "*") + ")" }
		}
	}
	bound.Walk(p.Root, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Project:
			defineColumns(n.Exprs)
		case *bound.Aggregate:
			defineColumns(n.GroupBy)
			defineCalls(n.Calls)
		}
	}, nil)
	printer.Column = func(id expr.ColumnID) string {
		if definition := computed[id]; definition != nil && len(definition()) < maxDefinitionShown {
			return definition()
		}
		return p.Query.ColumnNames[id]
	}
	return printer
}

const maxDefinitionShown = 200

var joinKinds = [...]string{
	bound.InnerJoin: "", bound.LeftJoin: "Left ", bound.FullJoin: "Full ", bound.SemiJoin: "Semi ", bound.AntiJoin: "Anti ",
}

var setKinds = [...]string{bound.Union: "Union", bound.Intersect: "Intersect", bound.Except: "Except"}

// Describe returns a node's title and details for EXPLAIN. A node that only
// computes or renames columns has no title.
func Describe(node bound.Node, printer expr.Printer) (title string, details []string) {
	add := func(label, text string) {
		if text != "" {
			details = append(details, label+": "+text)
		}
	}
	conditions := func(e *expr.Expr) string { return printer.List(e.Conjuncts(), " AND ") }
	switch n := node.(type) {
	case *bound.Scan:
		title = "Seq Scan on " + TableName(n)
	case *IndexScan:
		if title = "Index Scan "; n.Reverse {
			title += "Backward "
		}
		title += "using " + parser.QuoteName(n.Index.Name) + " on " + TableName(n.Scan)
		add("Index Cond", n.describeRange(printer))
		if n.GivesUpAt > 0 {
			add("Seq Scan If Over", strconv.Itoa(n.GivesUpAt)+" rows")
		}
	case *Fetch:
		title = "Fetch from " + TableName(n.Scan)
	case *Constants:
		return Describe(&n.Values, printer)
	case *bound.Values:
		if title = "Result"; len(n.Outputs) > 0 {
			title = "Values Scan"
		}
	case *bound.Expand:
		title = "Function Scan on " + joinEach(n.Calls, ", ", func(c bound.SetCall) string { return c.Func.Name })
	case *bound.Filter:
		title = "Filter: " + conditions(n.Condition)
	case *bound.Join:
		title = "Nested Loop " + joinKinds[n.Kind] + "Join"
		add("Join Filter", conditions(n.On))
	case *HashJoin:
		title = "Hash " + joinKinds[n.Kind] + "Join"
		add("Hash Cond", "("+printer.List(n.LeftKeys, ", ")+") = ("+printer.List(n.RightKeys, ", ")+")")
		add("Join Filter", conditions(n.On))
	case *bound.Aggregate:
		title = "Aggregate"
		add("Group Key", joinEach(n.GroupBy, ", ", func(c bound.Computed) string { return printer.Print(c.Expr) }))
		add("Presorted Key", printer.List(n.Presorted, ", "))
	case *bound.Window:
		title = "Window"
		add("Partition Key", printer.List(n.PartitionBy, ", "))
		add("Sort Key", describeKeys(n.OrderBy, printer))
	case *bound.Distinct:
		title = "Distinct"
		add("Key", printer.List(n.On, ", "))
	case *bound.Sort:
		title = "Sort"
		add("Sort Key", describeKeys(n.Keys, printer))
		add("Presorted Key", describeKeys(n.Keys[:n.Presorted], printer))
	case *TopN:
		_, details = Describe(&n.Sort, printer)
		title = "Top-N Sort"
	case *bound.Limit:
		title = "Limit"
	case *bound.SetOp:
		if title = setKinds[n.Kind]; n.All {
			title += " All"
		}
	case *bound.With:
		title = "With"
	case *bound.CommonScan:
		title = "CTE Scan on " + parser.QuoteName(n.Name)
	case *bound.Recursive:
		title = "Recursive Union"
	case *bound.Insert:
		title = "Insert on " + parser.QuoteName(n.Table.Name)
	case *bound.Update:
		title = "Update on " + parser.QuoteName(n.Table.Name)
	case *bound.Delete:
		title = "Delete on " + parser.QuoteName(n.Table.Name)
	case *bound.Barrier:
		if title = "Security Barrier"; n.Table != nil {
			title = "Row Security on " + parser.QuoteName(n.Table.Name)
		}
	case *bound.Lock:
		title = "Lock Rows"
	}
	return title, details
}

// TableName returns a scanned table's name, and its alias if it has one.
func TableName(n *bound.Scan) string {
	name := parser.QuoteName(n.Table.Name)
	if n.Alias != "" && n.Alias != n.Table.Name {
		name += " " + parser.QuoteName(n.Alias)
	}
	return name
}

func joinEach[T any](items []T, separator string, describe func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return strings.Join(texts, separator)
}

func describeKeys(keys []bound.SortKey, printer expr.Printer) string {
	return joinEach(keys, ", ", func(key bound.SortKey) string {
		return printer.Print(key.Expr) + expr.DescribeOrder(key.Descending, key.NullsFirst)
	})
}

func (n *IndexScan) describeRange(printer expr.Printer) string {
	if n.GIN != nil {
		return printer.List(n.GIN.conditions(), " AND ")
	}
	stored := printer
	stored.Column = func(id expr.ColumnID) string { return parser.QuoteName(n.Table.Columns[id-1].Name) }
	var parts []string
	add := func(key int, test string) {
		parts = append(parts, "("+stored.Print(n.Index.Keys[key].Expr)+" "+test+")")
	}
	for key, value := range n.Equal {
		if value == nil {
			add(key, "IS NULL")
		} else {
			add(key, "= "+printer.Print(value))
		}
	}
	if n.In != nil {
		add(len(n.Equal), "= ANY ("+printer.Print(n.In)+")")
	}
	for i, end := range []RangeEnd{n.Low, n.High} {
		if symbol := "><"[i : i+1]; end.Value != nil && end.Inclusive {
			add(len(n.Equal), symbol+"= "+printer.Print(end.Value))
		} else if end.Value != nil {
			add(len(n.Equal), symbol+" "+printer.Print(end.Value))
		}
	}
	return strings.Join(parts, " AND ")
}
