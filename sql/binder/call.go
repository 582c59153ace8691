package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// maxArguments is the most arguments that a call may have, as in Postgres.
const maxArguments = 100

// arguments are a call's arguments. The last len(names) of them are named.
type arguments struct {
	values []*expr.Expr
	names  []string
	// variadic means that the last ones were the elements of VARIADIC ARRAY[...].
	variadic bool
}

func (b *binder) arguments(n *pg.FuncCall) arguments {
	if len(n.Args) > maxArguments {
		panic(b.errorAt(n.Location, sqlerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments))
	}
	nodes := n.Args
	if n.FuncVariadic {
		array := nodes[len(nodes)-1].GetAArrayExpr()
		if array == nil {
			panic(b.unsupported(n.Location, "VARIADIC with anything but ARRAY[...]"))
		}
		nodes = appendElements(slices.Clone(nodes[:len(nodes)-1]), array)
	}
	args := arguments{values: make([]*expr.Expr, len(nodes)), variadic: n.FuncVariadic}
	for i, node := range nodes {
		named := node.GetNamedArgExpr()
		if named != nil {
			if slices.Contains(args.names, named.Name) {
				panic(b.errorAt(named.Location, sqlerr.SyntaxError, "argument name %q used more than once", named.Name))
			}
			node, args.names = named.Arg, append(args.names, named.Name)
		}
		if args.values[i] = b.expr(node); named == nil && len(args.names) > 0 {
			panic(b.errorAt(b.locate(args.values[i]), sqlerr.SyntaxError, "positional argument cannot follow named argument"))
		}
	}
	return args
}

// appendElements appends the elements of ARRAY[...], through all its dimensions.
func appendElements(nodes []*pg.Node, array *pg.A_ArrayExpr) []*pg.Node {
	for _, element := range array.Elements {
		if inner := element.GetAArrayExpr(); inner != nil {
			nodes = appendElements(nodes, inner)
		} else {
			nodes = append(nodes, element)
		}
	}
	return nodes
}

// match returns fn as a candidate, if it takes the arguments' number and names.
func (args arguments) match(fn *function.Func) (candidate, bool) {
	count, required := len(args.values), len(fn.Args)-len(fn.Defaults)
	c := candidate{fn: fn}
	switch {
	case count < required || count > len(fn.Args) && (!fn.Variadic || len(args.names) > 0):
		return c, false
	case count > len(fn.Args):
		c.params = slices.Concat(fn.Args, slices.Repeat(fn.Args[len(fn.Args)-1:], count-len(fn.Args)))
		return c, true
	case len(args.names) == 0:
		c.params = fn.Args[:count]
		return c, true
	}
	positional := count - len(args.names)
	for i := range count {
		place := i
		if i >= positional {
			named := slices.Index(fn.ArgNames, args.names[i-positional])
			if place = len(fn.Args) - len(fn.ArgNames) + named; named < 0 || place < positional {
				return c, false
			}
		}
		c.params, c.places = append(c.params, fn.Args[place]), append(c.places, place)
	}
	for place := range required {
		if !slices.Contains(c.places, place) {
			return c, false
		}
	}
	return c, true
}

// describe writes a call for a message, as in round(text, n => integer).
func (args arguments) describe(name string) string {
	parts := make([]string, len(args.values))
	for i, value := range args.values {
		parts[i] = value.Type.Display
		if named := i - len(args.values) + len(args.names); named >= 0 {
			parts[i] = args.names[named] + " => " + parts[i]
		}
	}
	return name + "(" + strings.Join(parts, ", ") + ")"
}

// resolve chooses and applies an overload. The result's Func may be an aggregate,
// a window function or a set-returning one, which the caller must take apart.
func (b *binder) resolve(schema, name string, args arguments, at int32) *expr.Expr {
	var candidates []candidate
	for _, fn := range function.Lookup(name) {
		if c, ok := args.match(fn); ok && (fn.Variadic || !args.variadic) {
			candidates = append(candidates, c)
		}
	}
	switch candidates = chooseOverload(candidates, typesOf(args.values)); {
	case len(candidates) == 1:
		b.noteRoutine(candidates[0].fn, at)
		b.needToCall(candidates[0].fn)
		return b.apply(candidates[0], args.values)
	case len(candidates) > 1:
		panic(b.errorAt(at, sqlerr.AmbiguousFunction, "function %s is not unique", args.describe(dotted(schema, name))).
			hint("Could not choose a best candidate function. You might need to add explicit type casts."))
	}
	// A type's name serves as a function that casts to it.
	if len(args.values) == 1 && len(args.names) == 0 {
		if t := b.lookupType(schema, name); t != nil && t.Category != types.PseudoCategory && convertible(args.values[0].Type, t, explicitly) {
			return b.convert(args.values[0], t, explicitly)
		}
	}
	panic(b.errorAt(at, sqlerr.UndefinedFunction, "function %s does not exist", args.describe(dotted(schema, name))).
		hint("No function matches the given name and argument types. You might need to add explicit type casts."))
}

// builtin calls the function behind some syntax.
func (b *binder) builtin(name string, args ...*expr.Expr) *expr.Expr {
	if len(function.Lookup(name)) == 0 {
		panic(b.unsupported(nowhere, "%s", name))
	}
	return b.resolve("", name, arguments{values: args}, nowhere)
}

// resolveCall binds a call's arguments and resolves its function.
func (b *binder) resolveCall(n *pg.FuncCall) *expr.Expr {
	schema, name := b.splitName(identifiers(n.Funcname), n.Location)
	args := b.arguments(n)
	b.checkRoutineSchema(schema, n.Location)
	orderedSet := slices.ContainsFunc(overloadsOf(n), func(fn *function.Func) bool { return fn.OrderedSet })
	switch {
	case orderedSet && !n.AggWithinGroup:
		panic(b.errorAt(n.Location, sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name))
	case orderedSet && n.Over != nil:
		panic(b.errorAt(n.Location, sqlerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name))
	case orderedSet:
		for _, node := range n.AggOrder {
			args.values = append(args.values, b.expr(node.GetSortBy().Node))
		}
	case n.AggWithinGroup:
		panic(b.unsupported(n.Location, "WITHIN GROUP with %s", name))
	}
	return b.resolve(schema, name, args, n.Location)
}

// funcCall binds a call of any kind of function in an expression.
func (b *binder) funcCall(n *pg.FuncCall) *expr.Expr {
	if kind := searchKindOf(n); kind != nil {
		return b.searchCondition(n, kind)
	}
	firstRead := len(b.reads)
	e := b.resolveCall(n)
	if e.Kind == expr.Call && e.Func != nil && (e.Func.NewAggregate != nil || e.Func.Window) {
		return b.callOverRows(n, e, firstRead)
	}
	b.checkPlainCall(n)
	if returnsSet(e) {
		return b.setInSelectList(e, firstRead, n.Location)
	}
	return e
}

// checkPlainCall refuses the clauses that only aggregates and window functions take.
func (b *binder) checkPlainCall(n *pg.FuncCall) {
	name, written := calledName(n), ""
	switch {
	case n.AggStar:
		written = name + "(*)"
	case n.AggDistinct:
		written = "DISTINCT"
	case n.AggOrder != nil:
		written = "ORDER BY"
	case n.AggFilter != nil:
		written = "FILTER"
	case n.Over != nil:
		panic(b.errorAt(n.Location, sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name))
	default:
		return
	}
	panic(b.errorAt(n.Location, sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", written, name))
}

// callOverRows completes the call e of an aggregate or a window function.
func (b *binder) callOverRows(n *pg.FuncCall, e *expr.Expr, firstRead int) *expr.Expr {
	fn, at := e.Func, n.Location
	switch {
	case fn.Window && n.Over == nil:
		panic(b.errorAt(at, sqlerr.WrongObjectType, "window function %s requires an OVER clause", fn.Name))
	case !fn.Window && len(e.Args) == 0 && !n.AggStar:
		panic(b.errorAt(at, sqlerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", fn.Name))
	case n.Over != nil && n.AggDistinct:
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "DISTINCT is not implemented for window functions"))
	case n.Over != nil && n.AggOrder != nil:
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions"))
	case fn.Window && n.AggFilter != nil:
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions"))
	}
	c := bound.AggregateCall{
		Type: e.Type, Func: fn, Args: e.Args, Distinct: n.AggDistinct,
		Filter: b.conditionIn(plainClause("FILTER"), "FILTER", n.AggFilter),
	}
	if fn.OrderedSet {
		c.OrderBy = []bound.SortKey{b.sortKey(e.Args[len(e.Args)-1], n.AggOrder[0].GetSortBy())}
		b.checkDirectArguments(e.Args[:len(e.Args)-1])
	} else {
		c.OrderBy = b.sortKeys(n.AggOrder)
	}
	if c.Distinct {
		b.checkDistinctCall(&c)
	}
	if n.Over != nil {
		return b.windowCall(c, n.Over, firstRead, at)
	}
	return b.aggregateCall(c, firstRead, at)
}

// checkDirectArguments makes sure that an ordered-set aggregate's arguments before
// WITHIN GROUP are the same for all rows.
func (b *binder) checkDirectArguments(args []*expr.Expr) {
	for _, arg := range args {
		if b.readsAny(arg, func(read *expr.Expr) bool { return b.columns[read.ID].level == b.level }) {
			panic(b.unsupported(b.locate(arg), "a column as a direct argument of an ordered-set aggregate"))
		}
	}
}

func (b *binder) checkDistinctCall(c *bound.AggregateCall) {
	for _, arg := range c.Args {
		b.needEquality(arg)
	}
	for _, key := range c.OrderBy {
		if !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return expr.Equal(arg.Uncast(), key.Expr.Uncast()) }) {
			panic(b.errorAt(b.locate(key.Expr), sqlerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
	}
	// Postgres finds duplicates by sorting, and queries rely on the lists that result.
	if c.OrderBy == nil && (c.Type.Elem != nil || strings.HasSuffix(c.Func.Name, "_agg")) {
		c.OrderBy = []bound.SortKey{{Expr: c.Args[0]}}
	}
}
