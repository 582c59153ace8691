package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// operation binds an operator, or syntax that stands for operators.
func (b *binder) operation(n *pg.A_Expr) *expr.Expr {
	name, at := b.operatorName(n.Name, n.Location), n.Location
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		if n.Lexpr == nil {
			operand := b.expr(n.Rexpr)
			return b.apply(b.chooseOperator(name, at, operand.Type), []*expr.Expr{operand})
		}
		if link := n.Rexpr.GetSubLink(); n.Lexpr.GetRowExpr() != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
			return b.compareWithRowQuery(name, n.Lexpr.GetRowExpr(), link, at)
		}
		return b.compare(name, b.operand(n.Lexpr), b.operand(n.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return b.quantified(expr.Any, name, b.expr(n.Lexpr), b.expr(n.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(expr.All, name, b.expr(n.Lexpr), b.expr(n.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return b.isDistinct(b.operand(n.Lexpr), b.operand(n.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return expr.Negate(b.isDistinct(b.operand(n.Lexpr), b.operand(n.Rexpr), at))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		equal := b.operator("=", b.expr(n.Lexpr), b.expr(n.Rexpr), at)
		return b.share(equal.Args[0], func(value *expr.Expr) *expr.Expr {
			return choose(expr.NewCall(equal.Func, types.Bool, value, equal.Args[1]), null(value.Type), value)
		})
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.shareOperand(b.operand(n.Lexpr), func(left operand) *expr.Expr { return b.inList(name, left, n.Rexpr.GetList().Items, at) })
	}
	return b.between(n)
}

// operator applies a binary operator.
func (b *binder) operator(name string, left, right *expr.Expr, at int32) *expr.Expr {
	left, right = b.inferredSince(left), b.inferredSince(right)
	c := b.chooseOperator(name, at, left.Type, right.Type)
	b.noteRoutine(c.fn, at)
	return b.apply(c, []*expr.Expr{left, right})
}

func (b *binder) chooseOperator(name string, at int32, args ...*types.Type) candidate {
	// An untyped operand is first taken to be of the other one's type.
	exact := args
	if i := slices.Index(args, types.Unknown); i >= 0 && len(args) == 2 {
		exact = []*types.Type{args[1-i], args[1-i]}
	}
	overloads := function.Operators(name)
	for _, fn := range overloads {
		if slices.Equal(fn.Args, exact) {
			return candidate{fn: fn, params: fn.Args}
		}
	}
	candidates := make([]candidate, 0, len(overloads))
	for _, fn := range overloads {
		if len(fn.Args) == len(args) {
			candidates = append(candidates, candidate{fn: fn, params: fn.Args})
		}
	}
	if candidates = chooseOverload(candidates, args); len(candidates) == 1 {
		return candidates[0]
	}
	written := name + " " + args[len(args)-1].Display
	if len(args) == 2 {
		written = args[0].Display + " " + written
	}
	if len(candidates) == 0 {
		panic(b.errorAt(at, sqlerr.UndefinedFunction, "operator does not exist: %s", written).
			hint("No operator matches the given name and argument types. You might need to add explicit type casts."))
	}
	panic(b.errorAt(at, sqlerr.AmbiguousFunction, "operator is not unique: %s", written).
		hint("Could not choose a best candidate operator. You might need to add explicit type casts."))
}

// operand is a value, or a row constructor, whose fields are compared one by one.
type operand struct {
	fields []*expr.Expr
	isRow  bool
}

func (b *binder) operand(node *pg.Node) operand {
	if row := node.GetRowExpr(); row != nil {
		return operand{b.rowItems(row), true}
	}
	return operand{fields: []*expr.Expr{b.expr(node)}}
}

func (b *binder) valueOf(o operand) *expr.Expr {
	if o.isRow {
		return b.rowConstructor(o.fields)
	}
	return o.fields[0]
}

// shareOperand is share for each field of an operand.
func (b *binder) shareOperand(o operand, body func(operand) *expr.Expr) *expr.Expr {
	shared := operand{slices.Clone(o.fields), o.isRow}
	var from func(i int) *expr.Expr
	from = func(i int) *expr.Expr {
		if i == len(o.fields) {
			return body(shared)
		}
		return b.share(o.fields[i], func(field *expr.Expr) *expr.Expr {
			shared.fields[i] = field
			return from(i + 1)
		})
	}
	return from(0)
}

func (b *binder) checkRowWidths(left, right operand, at int32) {
	if len(left.fields) != len(right.fields) {
		panic(b.errorAt(at, sqlerr.SyntaxError, "unequal number of entries in row expressions"))
	}
}

// compare applies a binary operator to two values or to two rows.
func (b *binder) compare(name string, left, right operand, at int32) *expr.Expr {
	if !left.isRow || !right.isRow {
		return b.operator(name, b.valueOf(left), b.valueOf(right), at)
	}
	b.checkRowWidths(left, right, at)
	if len(left.fields) == 0 {
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "cannot compare rows of zero length"))
	}
	pairs := make([]*expr.Expr, len(left.fields))
	for i := range pairs {
		if pairs[i] = b.operator(name, left.fields[i], right.fields[i], at); pairs[i].Type != types.Bool {
			panic(b.errorAt(at, sqlerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", pairs[i].Type.Display))
		}
	}
	switch {
	case name == "=" || len(pairs) == 1:
		return and(pairs...)
	case name == "<>":
		return or(pairs...)
	case !slices.Contains([]string{"<", "<=", ">", ">="}, name):
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", name))
	}
	// (a, b) < (x, y) is a <= x AND (a < x OR b < y), in which an index can serve the first part.
	strict, result := name[:1], pairs[len(pairs)-1]
	for _, pair := range slices.Backward(pairs[:len(pairs)-1]) {
		result = b.shareOperand(operand{fields: pair.Args}, func(o operand) *expr.Expr {
			l, r := o.fields[0], o.fields[1]
			return and(b.operator(strict+"=", l, r, at), or(b.operator(strict, l, r, at), and(b.operator("=", l, r, at), result)))
		})
	}
	return result
}

func (b *binder) isDistinct(left, right operand, at int32) *expr.Expr {
	if left.isRow && right.isRow {
		b.checkRowWidths(left, right, at)
		differences := []*expr.Expr{boolean(false)}
		for i := range left.fields {
			differences = append(differences, b.isDistinct(operand{fields: left.fields[i:]}, operand{fields: right.fields[i:]}, at))
		}
		return or(differences...)
	}
	sides := []*expr.Expr{b.valueOf(left), b.valueOf(right)}
	for i, side := range sides {
		if side.Type == types.Unknown && side.Value.Null {
			return expr.TestNotNull(b.known(sides[1-i]))
		}
	}
	equal := b.operator("=", sides[0], sides[1], at)
	return expr.NewCall(function.IsDistinct, types.Bool, b.unify("IS DISTINCT FROM", equal.Args)...)
}

func (b *binder) between(n *pg.A_Expr) *expr.Expr {
	kind, at := n.Kind.String(), n.Location
	within := func(value, low, high operand) *expr.Expr {
		if strings.Contains(kind, "NOT") {
			return or(b.compare("<", value, low, at), b.compare(">", value, high, at))
		}
		return and(b.compare(">=", value, low, at), b.compare("<=", value, high, at))
	}
	bounds := n.Rexpr.GetList().Items
	return b.shareOperand(b.operand(n.Lexpr), func(value operand) *expr.Expr {
		low, high := b.operand(bounds[0]), b.operand(bounds[1])
		if !strings.HasSuffix(kind, "SYM") {
			return within(value, low, high)
		}
		return b.shareOperand(low, func(low operand) *expr.Expr {
			return b.shareOperand(high, func(high operand) *expr.Expr {
				if strings.Contains(kind, "NOT") {
					return and(within(value, low, high), within(value, high, low))
				}
				return or(within(value, low, high), within(value, high, low))
			})
		})
	})
}

// inList binds IN, whose operator is =, or NOT IN, whose operator is <>. The
// items that read no column become one array, if they have a common type.
func (b *binder) inList(name string, left operand, items []*pg.Node, at int32) *expr.Expr {
	var fixed []*expr.Expr
	var others []operand
	for _, item := range items {
		firstRead := len(b.reads)
		if right := b.operand(item); left.isRow || right.isRow || len(b.reads) > firstRead {
			others = append(others, right)
		} else {
			fixed = append(fixed, right.fields[0])
		}
	}
	kind, combine := expr.Any, or
	if name != "=" {
		kind, combine = expr.All, and
	}
	var tests []*expr.Expr
	if array := b.listAsArray(left, fixed); array != nil {
		tests, fixed = append(tests, b.quantified(kind, name, left.fields[0], array, at)), nil
	}
	for _, right := range fixed {
		tests = append(tests, b.operator(name, left.fields[0], right, at))
	}
	for _, right := range others {
		tests = append(tests, b.compare(name, left, right, at))
	}
	return combine(tests...)
}

func (b *binder) listAsArray(left operand, items []*expr.Expr) *expr.Expr {
	if len(items) < 2 {
		return nil
	}
	common := sharedType(typesOf(slices.Concat(left.fields, items)))
	if common == nil || common.Array == nil || common == types.Record {
		return nil
	}
	rewriteAll(items, func(item *expr.Expr) *expr.Expr { return b.convert(item, common, implicitly) })
	return makeArray(common.Array, items)
}

// quantified applies an operator to a value and ANY or ALL elements of an array.
func (b *binder) quantified(kind expr.Kind, name string, left, array *expr.Expr, at int32) *expr.Expr {
	element := types.Unknown
	if array.Type != types.Unknown {
		if element = array.Type.Elem; element == nil {
			panic(b.errorAt(at, sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side"))
		}
	}
	c := b.chooseOperator(name, at, left.Type, element)
	if c.fn.Returns != types.Bool {
		panic(b.errorAt(at, sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean"))
	}
	d := c.deduce([]*types.Type{left.Type, element})
	left = b.convert(left, b.concrete(c.params[0], d), implicitly)
	array = b.convert(array, b.arrayOf(b.concrete(c.params[1], d), at), implicitly)
	return &expr.Expr{Kind: kind, Type: types.Bool, Func: c.fn, Args: []*expr.Expr{left, array}}
}
