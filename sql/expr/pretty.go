package expr

import (
	"strings"

	"dowse/sql/function"
)

// Pretty is Print without the parentheses that the grammar plainly does not need.
func (p Printer) Pretty(e *Expr) string {
	p.pretty = true
	switch e.Kind {
	case And:
		return p.connect(e, " AND ")
	case Or:
		return p.connect(e, " OR ")
	case Not:
		if e.Args[0].Kind == Column {
			return "NOT " + p.Print(e.Args[0])
		}
	}
	text := p.Print(e)
	if isEnclosed(e) {
		return text[1 : len(text)-1]
	}
	return text
}

func (p Printer) connect(e *Expr, separator string) string {
	parts := make([]string, len(e.Args))
	for i, arg := range e.Args {
		if parts[i] = p.Pretty(arg); arg.Kind == Or && e.Kind == And {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, separator)
}

// isEnclosed reports whether Print puts parentheses around all of an expression.
func isEnclosed(e *Expr) bool {
	return e.Kind == Not || e.Kind == IsNull || e.Kind == Any || e.Kind == All ||
		e.Kind == Call && e.Func != nil && e.Func.Syntax == function.OperatorSyntax
}
