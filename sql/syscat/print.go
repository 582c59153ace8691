package syscat

import (
	"fmt"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var quote = parser.QuoteName

func columnList(t *catalog.Table, numbers []catalog.ColumnNumber) string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = quote(t.Column(number).Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// print spells an expression over a table's columns.
func (e *env) print(t *catalog.Table, root *expr.Expr, pretty bool) string {
	printer := expr.Printer{
		Env: &e.ctx.Env, TypeName: e.typeName, Schema: e.routineSchema,
		Column: func(id expr.ColumnID) string { return quote(t.Column(catalog.ColumnNumber(id)).Name) },
	}
	if pretty {
		return printer.Pretty(root)
	}
	return printer.Print(root)
}

// printDefault spells a column's default or generation, without the conversions
// that storing it in the column implies.
func (e *env) printDefault(t *catalog.Table, c *catalog.Column, pretty bool) string {
	value := defaultOf(c)
	for value.IsImpliedCast() {
		value = value.Args[0]
	}
	if value.Kind == expr.Const && !value.Value.Null && isNumber(value.Type) {
		if text := string(value.Type.Format(nil, nil, value.Value)); strings.Trim(text, "0123456789.") == "" {
			return text
		}
	}
	return e.print(t, value, pretty)
}

func isNumber(t *types.Type) bool { return numberPrecisions[t] != 0 || t == types.Numeric }

// functionName returns the name of an expression that is written name(arguments), or "".
func functionName(e *expr.Expr) string {
	switch {
	case e.Kind == expr.Coalesce:
		return "coalesce"
	case e.Kind != expr.Call || e.Func == nil || e.Func.Syntax != function.CallSyntax:
		return ""
	}
	// Some functions stand for other syntax, such as a subscript.
	text := expr.Printer{Column: func(expr.ColumnID) string { return "" }}.Print(e)
	return either(strings.HasPrefix(text, quote(e.Func.Name)+"(") || e.Func == function.Greatest || e.Func == function.Least, e.Func.Name, "")
}

// exprRef stands for an expression in a column such as pg_attrdef.adbin, so that
// only those that pg_get_expr is asked for are printed.
type exprRef struct {
	kind   string
	object types.OID
	member int
}

// The kinds of exprRef.
const (
	defaultRef   = "default"   // of a table's column, by number
	checkRef     = "check"     // of a table, by the constraint's OID
	usingRef     = "using"     // of a table's policy, by its OID
	withCheckRef = "withcheck" // likewise
	keysRef      = "keys"      // of an index: those that are expressions
	predicateRef = "predicate" // of an index
)

const exprRefFormat = "{%s %d %d}"

func (ref exprRef) String() string {
	return fmt.Sprintf(exprRefFormat, ref.kind, ref.object, ref.member)
}

// printRef is pg_get_expr. It returns nil if the expression is gone.
func (e *env) printRef(text string, pretty bool) any {
	var ref exprRef
	if _, err := fmt.Sscanf(text, exprRefFormat, &ref.kind, &ref.object, &ref.member); err != nil {
		e.check(sqlerr.New(sqlerr.InvalidParameterValue, "input is not an expression of the catalog"))
	}
	switch o := e.object(ref.object).(type) {
	case *catalog.Table:
		for i := range o.Columns {
			if c := &o.Columns[i]; ref.kind == defaultRef && int(c.Number) == ref.member && defaultOf(c) != nil {
				return e.printDefault(o, c, pretty)
			}
		}
		for _, p := range o.Policies {
			if int(p.OID) == ref.member && (ref.kind == usingRef || ref.kind == withCheckRef) {
				return e.printCondition(o, either(ref.kind == usingRef, p.Using, p.Check), pretty)
			}
		}
		for _, check := range o.Checks {
			if ref.kind == checkRef && int(check.OID) == ref.member {
				return e.print(o, check.Condition, pretty)
			}
		}
	case *catalog.Index:
		if ref.kind == predicateRef && o.Predicate != nil {
			return e.print(e.tableOf(o), o.Predicate, pretty)
		}
		var keys []string
		for _, key := range o.Keys {
			if key.Column() == 0 {
				keys = append(keys, e.print(e.tableOf(o), key.Expr, pretty))
			}
		}
		return strings.Join(keys, ", ")
	}
	return nil
}

func (e *env) viewDefinition(view *catalog.View) string {
	text, err := e.session.ViewDefinition(view)
	e.check(err)
	return " " + text + ";"
}
