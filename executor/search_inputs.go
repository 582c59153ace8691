package executor

import (
	"slices"
	"strings"

	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/txn"
)

// filterInputs is all that a plan's result depends on, with the values last seen.
type filterInputs struct {
	// repeatable is false if it depends on more, such as the time or a CTE.
	repeatable bool
	params     []int32
	settings   []expr.Evaluator
	columns    []expr.ColumnID
	tables     []*catalog.Table

	values []types.Value
	stamps []txn.Stamp
}

func (b *builder) inputsOf(plan bound.Node) filterInputs {
	outside := planner.FindDependencies(plan)
	in := filterInputs{repeatable: !outside.Volatile && len(outside.Tables) == 0, columns: outside.Columns}
	bound.Walk(plan, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Scan:
			in.tables = append(in.tables, n.Table)
		case *planner.IndexScan:
			in.tables = append(in.tables, n.Table)
		case *bound.Expand:
			in.repeatable = in.repeatable && !slices.ContainsFunc(n.Calls, func(c bound.SetCall) bool { return c.Func.Volatility != function.Immutable })
		case *planner.Ranked, *planner.MatchTest:
			in.repeatable = false // they read synonyms and settings
		}
	}, func(e *expr.Expr) {
		if e.Kind == expr.Param {
			in.params = append(in.params, e.Index)
		}
		if isSetting(e) {
			in.settings = append(in.settings, b.evaluator(e, nil))
		} else if e.Func != nil && !followsFromArguments(e) {
			in.repeatable = false
		}
	})
	in.values, in.stamps = make([]types.Value, len(in.params)+len(in.columns)+len(in.settings)), make([]txn.Stamp, len(in.tables))
	return in
}

// changed reports whether the plan's result may differ from the last call's.
func (in *filterInputs) changed(p *Program) bool {
	changed := !in.repeatable
	note := func(i int, v types.Value) {
		if !v.Identical(in.values[i]) {
			v.Str = strings.Clone(v.Str)
			in.values[i], changed = v, true
		}
	}
	for i, index := range in.params {
		note(i, p.frame.Params[index])
	}
	for i, id := range in.columns {
		note(len(in.params)+i, p.frame.Outer[id])
	}
	for i, setting := range in.settings {
		value, err := expr.Scalar(setting)
		note(len(in.params)+len(in.columns)+i, value)
		changed = changed || err != nil // the plan fails too, if it needs the value
	}
	for i, table := range in.tables {
		stamp := p.env.View.Stamp(table)
		in.stamps[i], changed = stamp, changed || stamp != in.stamps[i]
	}
	return changed
}

// isSetting reports whether e reads only a setting or a role's name, as a tenant's
// policy does. Such a value is cheap to compute, so a filter can watch it for changes.
func isSetting(e *expr.Expr) bool {
	return e.Func != nil && slices.Contains([]string{"current_setting", "current_user", "session_user"}, e.Func.Name) &&
		!slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Kind != expr.Const })
}

// followsFromArguments reports whether a call gives the same for the same arguments.
// A cast from text is only stable, but no setting changes how these types are read.
func followsFromArguments(e *expr.Expr) bool {
	return e.Func.Volatility == function.Immutable || e.Func.Syntax == function.CastSyntax && e.Args[0].Type.Category == types.StringCategory &&
		slices.Contains([]*types.Type{types.Int2, types.Int4, types.Int8, types.UUID, types.Bool, types.JSONB, types.Int4.Array, types.Int8.Array, types.Text.Array, types.UUID.Array}, e.Type)
}
