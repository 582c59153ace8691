package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
)

func (b *binder) explain(n *pg.ExplainStmt) bound.Statement {
	explain := &bound.Explain{Costs: true}
	var timing *bool
	for _, node := range n.Options {
		switch option := node.GetDefElem(); option.Defname {
		case "analyze":
			explain.Analyze = b.booleanOption(option)
		case "costs":
			explain.Costs = b.booleanOption(option)
		case "timing":
			timing = new(b.booleanOption(option))
		case "format":
			if format := b.textOption(option); format != "text" {
				panic(b.unsupported(option.Location, "EXPLAIN format %q", format))
			}
		case "buffers":
			explain.Buffers = b.booleanOption(option)
		case "verbose", "settings", "wal", "summary", "memory", "generic_plan":
			if b.booleanOption(option) {
				panic(b.unsupported(option.Location, "EXPLAIN option %s", strings.ToUpper(option.Defname)))
			}
		default:
			panic(b.errorAt(option.Location, sqlerr.SyntaxError, "unrecognized EXPLAIN option %q", option.Defname))
		}
	}
	if timing != nil && *timing && !explain.Analyze {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE"))
	}
	explain.Timing = explain.Analyze && (timing == nil || *timing)
	if prepared := n.Query.GetExecuteStmt(); prepared != nil {
		execute := b.execute(prepared)
		execute.Explain = explain
		return execute
	}
	explain.Query = b.topQuery(n.Query)
	return explain
}
