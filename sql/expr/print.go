package expr

import (
	"maps"
	"math"
	"strconv"
	"strings"

	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// Printer writes expressions as SQL, spelled as Postgres spells them in EXPLAIN
// and in the definitions of defaults, constraints and indexes.
type Printer struct {
	Env *types.Env
	// Column names a column, quoted if need be.
	Column func(ColumnID) string
	// Query names a subquery.
	Query func(Query) string
	// TypeName, if set, spells a type in place of types.FormatName.
	TypeName func(t *types.Type, modifier int32) string

	// Schema, if set, returns the schema that a function or operator must be named with, if any.
	Schema func(*function.Func) string

	pretty bool
	bound  map[ColumnID]string // the values of the enclosing Let nodes
}

// maxRepeated bounds what a Let may repeat, since nested ones multiply.
const maxRepeated = 1 << 16

// Print returns e as SQL.
func (p Printer) Print(e *Expr) string {
	switch e.Kind {
	case Const:
		return p.constant(e)
	case Param:
		return "$" + strconv.Itoa(int(e.Index)+1)
	case Column:
		if text, ok := p.bound[e.ID]; ok {
			return text
		}
		return p.Column(e.ID)
	case Call:
		return p.call(e)
	case Fit:
		return p.cast(e, e.Index)
	case And:
		return "(" + p.List(e.Args, " AND ") + ")"
	case Or:
		return "(" + p.List(e.Args, " OR ") + ")"
	case Not:
		return p.not(e.Args[0])
	case IsNull:
		return "(" + p.Print(e.Args[0]) + " IS NULL)"
	case Case:
		return p.choice(e.Args)
	case Coalesce:
		return "COALESCE(" + p.List(e.Args, ", ") + ")"
	case Let:
		return p.let(e)
	case Any:
		return "(" + p.Print(e.Args[0]) + " " + e.Func.Name + " ANY (" + p.Print(e.Args[1]) + "))"
	case All:
		return "(" + p.Print(e.Args[0]) + " " + e.Func.Name + " ALL (" + p.Print(e.Args[1]) + "))"
	case MapArray:
		return p.cast(e, types.NoModifier)
	case ArrayQuery:
		return "ARRAY(" + p.Query(e.Query) + ")"
	case Exists:
		return "EXISTS(" + p.Query(e.Query) + ")"
	case AnyQuery:
		return "(ANY " + p.Print(e.Args[0]) + " OVER " + p.Query(e.Query) + ")"
	}
	return "(" + p.Query(e.Query) + ")"
}

// List prints exprs with a separator between them.
func (p Printer) List(exprs []*Expr, separator string) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = p.Print(e)
	}
	return strings.Join(texts, separator)
}

func (p Printer) constant(e *Expr) string {
	if e.Value.Null {
		return "NULL::" + p.typeName(e.Type, types.NoModifier)
	}
	if e.Type == types.Bool {
		return strconv.FormatBool(e.Value.Int != 0)
	}
	text := string(e.Type.Format(p.Env, nil, e.Value))
	unsigned := text != "" && text[0] >= '0' && text[0] <= '9'
	if unsigned && (e.Type == types.Int4 || e.Type == types.Numeric && strings.Contains(text, ".")) {
		return text
	}
	text = parser.QuoteString(text)
	if e.Type == types.Unknown {
		return text
	}
	return text + "::" + p.typeName(e.Type, types.NoModifier)
}

func (p Printer) typeName(t *types.Type, modifier int32) string {
	if p.TypeName != nil {
		return p.TypeName(t, modifier)
	}
	return types.FormatName(t, modifier)
}

func (p Printer) cast(e *Expr, modifier int32) string {
	// One written cast is a conversion and then a Fit.
	if arg := e.Args[0]; e.Kind == Fit && arg.Explicit && (arg.Kind == Call || arg.Kind == MapArray) {
		return p.cast(arg, modifier)
	}
	if arg := e.Args[0]; p.pretty && (arg.Kind == Column && arg.ID > 0 || isEnclosed(arg)) {
		return p.Print(arg) + "::" + p.typeName(e.Type, modifier)
	}
	return "(" + p.Print(e.Args[0]) + ")::" + p.typeName(e.Type, modifier)
}

func (p Printer) call(e *Expr) string {
	switch f := e.Func; {
	case f == nil || f.Syntax == function.CastSyntax:
		return p.cast(e, types.NoModifier)
	case f.Syntax == function.OperatorSyntax && len(e.Args) == 1:
		return "(" + f.Name + " " + p.Print(e.Args[0]) + ")"
	case f.Syntax == function.OperatorSyntax:
		symbol := f.Name
		if prefix := p.schemaPrefix(f); prefix != "" {
			symbol = "OPERATOR(" + prefix + symbol + ")"
		}
		return "(" + p.List(e.Args, " "+symbol+" ") + ")"
	case f == function.MakeArray && len(e.Args) == 0:
		return "ARRAY[]::" + p.typeName(e.Type, types.NoModifier)
	case f == function.MakeArray:
		return "ARRAY[" + p.List(e.Args, ", ") + "]"
	case f == function.Subscript || f.Name == "jsonb_subscript":
		return "(" + p.Print(e.Args[0]) + ")[" + p.List(e.Args[1:], "][") + "]"
	case f == function.Slice:
		return p.slice(e.Args)
	case f == function.MakeRow:
		return "ROW(" + p.List(e.Args, ", ") + ")"
	case f == function.MakeNamedRow:
		return "ROW(" + p.List(e.Args[1:], ", ") + ")"
	case f == function.RowField:
		return "(" + p.Print(e.Args[0]) + ").f" + strconv.FormatInt(e.Args[1].Value.Int+1, 10)
	case f == function.RowIsNull:
		return "(" + p.Print(e.Args[0]) + " IS NULL)"
	case f == function.RowIsNotNull:
		return "(" + p.Print(e.Args[0]) + " IS NOT NULL)"
	case f == function.IsDistinct:
		return "(" + p.List(e.Args, " IS DISTINCT FROM ") + ")"
	case f == function.Greatest || f == function.Least:
		return strings.ToUpper(f.Name) + "(" + p.List(e.Args, ", ") + ")"
	case keywordCalls[f.Name] && len(e.Args) == 0:
		return strings.ToUpper(f.Name)
	case keywordCalls[f.Name]:
		return strings.ToUpper(f.Name) + "(" + p.List(e.Args, ", ") + ")"
	}
	return p.schemaPrefix(e.Func) + parser.QuoteName(e.Func.Name) + "(" + p.List(e.Args, ", ") + ")"
}

func (p Printer) schemaPrefix(f *function.Func) string {
	if p.Schema == nil || p.Schema(f) == "" {
		return ""
	}
	return p.Schema(f) + "."
}

// keywordCalls are written without parentheses when they have no argument.
var keywordCalls = map[string]bool{
	"current_date": true, "current_time": true, "current_timestamp": true, "localtime": true, "localtimestamp": true,
	"current_user": true, "session_user": true,
}

func (p Printer) slice(args []*Expr) string {
	bound := func(e *Expr) string {
		if e.Kind == Const && (e.Value.Int == math.MinInt32 || e.Value.Int == math.MaxInt32) {
			return ""
		}
		return p.Print(e)
	}
	text := "(" + p.Print(args[0]) + ")"
	for i := 1; i+1 < len(args); i += 2 {
		text += "[" + bound(args[i]) + ":" + bound(args[i+1]) + "]"
	}
	return text
}

func (p Printer) not(arg *Expr) string {
	if arg.Kind == IsNull {
		return "(" + p.Print(arg.Args[0]) + " IS NOT NULL)"
	}
	return "(NOT " + p.Print(arg) + ")"
}

func (p Printer) choice(args []*Expr) string {
	var text strings.Builder
	text.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + p.Print(args[0]) + " THEN " + p.Print(args[1]))
	}
	return text.String() + " ELSE " + p.Print(args[0]) + " END"
}

func (p Printer) let(e *Expr) string {
	value := p.Print(e.Args[0])
	if len(value) > maxRepeated {
		value = "(...)"
	}
	enclosing := p.bound
	p.bound = map[ColumnID]string{}
	maps.Copy(p.bound, enclosing)
	p.bound[e.ID] = value
	return p.Print(e.Args[1])
}

// DescribeOrder returns what follows a sort key, leaving out the defaults.
func DescribeOrder(descending, nullsFirst bool) string {
	switch {
	case descending && nullsFirst:
		return " DESC"
	case descending:
		return " DESC NULLS LAST"
	case nullsFirst:
		return " NULLS FIRST"
	}
	return ""
}
