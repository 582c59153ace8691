package executor

import (
	"math"
	"slices"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// searchArgs evaluates a search function's arguments by name. Its first error
// sticks, so a caller reads them all and then checks once.
type searchArgs struct {
	call       *bound.SearchCall
	evaluators []expr.Evaluator
	values     []types.Value
	err        error
}

func (b *builder) searchArgs(call *bound.SearchCall) searchArgs {
	return searchArgs{
		call: call, values: make([]types.Value, len(call.Args)),
		evaluators: mapSlice(call.Args, func(arg bound.SearchArg) expr.Evaluator { return b.evaluator(arg.Expr, nil) }),
	}
}

func (a *searchArgs) evaluate() {
	a.err = nil
	for i, evaluator := range a.evaluators {
		if a.values[i] = types.Null; a.err == nil {
			a.values[i], a.err = expr.Scalar(evaluator)
		}
	}
}

// value returns an argument, which is NULL if it was not given.
func (a *searchArgs) value(name string) types.Value {
	for i, arg := range a.call.Args {
		if arg.Name == name {
			return a.values[i]
		}
	}
	return types.Null
}

func (a *searchArgs) fail(code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	err := sqlerr.New(code, string(a.call.Kind)+": "+format, args...)
	if a.err == nil {
		a.err = err
	}
	return err
}

// An optional argument that is NULL takes its default, so that one prepared
// statement can serve callers that set it and callers that do not.

func (a *searchArgs) integer(name string, otherwise, lowest int) int {
	v := a.value(name)
	if v.Null {
		return otherwise
	}
	if v.Int < int64(lowest) {
		_ = a.fail(sqlerr.InvalidParameterValue, "%s must be at least %d, got %d", name, lowest, v.Int)
	}
	return int(min(v.Int, math.MaxInt32))
}

func (a *searchArgs) number(name string, otherwise, lowest, highest float64) float64 {
	v := a.value(name)
	if v.Null {
		return otherwise
	}
	a.checkRange(name, v.Float, lowest, highest)
	return v.Float
}

func (a *searchArgs) checkRange(name string, value, lowest, highest float64) {
	if !(value >= lowest && value <= highest) {
		_ = a.fail(sqlerr.InvalidParameterValue, "%s must be between %v and %v, got %v", name, lowest, highest, value)
	}
}

// choice returns an argument's place among names, or otherwise.
func (a *searchArgs) choice(name string, otherwise int, names []string) int {
	v := a.value(name)
	if v.Null {
		return otherwise
	}
	i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, v.Str) })
	if i < 0 {
		_ = a.fail(sqlerr.InvalidParameterValue, "%s cannot be %q", name, v.Str).WithHint("Use one of %s.", strings.Join(names, ", "))
		return otherwise
	}
	return i
}

// printField prints an expression that reads the table's columns by number.
func (s *searchSite) printField(field *expr.Expr, printer expr.Printer) string {
	printer.Column = func(id expr.ColumnID) string { return parser.QuoteName(s.table.Columns[id-1].Name) }
	return printer.Print(field)
}

// describe prints the call.
func (a *searchArgs) describe(site *searchSite, printer expr.Printer) string {
	parts := mapSlice(a.call.Fields, func(field bound.SearchField) string {
		if field.Boost != nil {
			return site.printField(field.Expr, printer) + "^" + printArgument(field.Boost, printer)
		}
		return site.printField(field.Expr, printer)
	})
	if len(parts) > 1 {
		parts = []string{"(" + strings.Join(parts, ", ") + ")"}
	}
	for _, arg := range a.call.Args {
		text := printArgument(arg.Expr, printer)
		if arg.Name != "query" {
			text = arg.Name + " => " + text
		}
		parts = append(parts, text)
	}
	return "Search: " + string(a.call.Kind) + "(" + strings.Join(parts, ", ") + ")"
}

// maxArgumentShown keeps a query vector from filling the screen.
const maxArgumentShown = 60

// printArgument prints a constant as a user would write it, with no cast.
func printArgument(e *expr.Expr, printer expr.Printer) string {
	text := printer.Print(e)
	if e.Kind == expr.Const && !e.Value.Null {
		if text = string(e.Type.Format(printer.Env, nil, e.Value)); e.Type.Category != types.NumericCategory {
			text = parser.QuoteString(text)
		}
	}
	if runes := []rune(text); len(runes) > maxArgumentShown {
		return string(runes[:maxArgumentShown]) + "..."
	}
	return text
}
