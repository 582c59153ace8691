package planner

import (
	"cmp"
	"context"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// foldConstants computes what depends on no row and no setting. As in Postgres,
// an error in it fails the statement, unless a constant condition guards it or
// nothing reads its result.
func (p *planner) foldConstants(n bound.Node) bound.Node {
	folded := n.Map(bound.Mapper{MapInput: p.foldConstants, MapExpr: p.foldOrDefer})
	switch folded := folded.(type) {
	case *bound.Barrier:
		return unlessOpen(folded)
	case *bound.Values:
		computed := func(row []*expr.Expr) bool {
			return slices.ContainsFunc(row, func(e *expr.Expr) bool { return !isConst(e) })
		}
		if len(folded.Rows) > unknownRows && !slices.ContainsFunc(folded.Rows, computed) {
			return &Constants{*folded}
		}
	case *bound.Filter, *bound.Join:
		return folded.Map(bound.Mapper{MapExpr: p.nullAsFalse})
	}
	return folded
}

// foldOrDefer replaces an expression that fails by a call that stands for the
// failure, which pruning may yet drop.
func (p *planner) foldOrDefer(e *expr.Expr) *expr.Expr {
	earlier := p.err
	p.err = nil
	folded := p.fold(e)
	err := p.err
	if p.err = earlier; err == nil {
		return folded
	}
	failure := &function.Func{Volatility: function.Stable, Kernel: func(*function.Call, []int32) error { return err }}
	p.failures = append(p.failures, failure)
	return &expr.Expr{Kind: expr.Call, Type: e.Type, Func: failure}
}

// reportFailures fails the plan if it still holds a deferred failure.
func (p *planner) reportFailures(root bound.Node) {
	if len(p.failures) == 0 {
		return
	}
	bound.Walk(root, nil, func(e *expr.Expr) {
		if slices.Contains(p.failures, e.Func) {
			p.fail(e.Func.Kernel(nil, nil))
		}
	})
}

// nullAsFalse simplifies a condition that rejects a row for NULL as for false.
func (p *planner) nullAsFalse(condition *expr.Expr) *expr.Expr {
	if isNull(condition) {
		return expr.NewConst(types.Bool, types.BoolValue(false))
	}
	if condition.Kind == expr.Let {
		return letIfRead(condition, condition.Args[0], p.nullAsFalse(condition.Args[1]))
	}
	if condition.Kind == expr.And || condition.Kind == expr.Or {
		return factorOut(foldConnective(condition, p.nullAsFalse))
	}
	return condition
}

func (p *planner) fold(e *expr.Expr) *expr.Expr {
	switch e.Kind {
	case expr.Const, expr.Param, expr.Column:
		return e
	case expr.And, expr.Or:
		return foldConnective(e, p.fold)
	case expr.Case:
		return p.foldCase(e)
	case expr.Coalesce:
		return p.foldCoalesce(e)
	case expr.Not:
		return p.foldNot(e.Args[0])
	case expr.Let:
		return p.foldLet(e)
	}
	if e = e.MapArgs(p.fold); e.Query != nil {
		folded := *e
		folded.Query = p.foldConstants(e.Query.(bound.Node))
		return &folded
	}
	if e.Kind == expr.Call && (e.Func == nil || !e.Func.TakesNulls) && slices.ContainsFunc(e.Args, isNull) {
		return expr.NewConst(e.Type, types.Null)
	}
	operands := e.Args
	if e.Kind == expr.MapArray {
		operands = operands[:1]
	}
	if slices.ContainsFunc(operands, func(arg *expr.Expr) bool { return !isConst(arg) }) || e.Volatility() != function.Immutable {
		return e
	}
	return p.evaluate(e)
}

// foldLet copies a small value to its uses, where the other passes can see it,
// and drops one that has none.
func (p *planner) foldLet(e *expr.Expr) *expr.Expr {
	value := p.fold(e.Args[0])
	if inlinable(value) {
		return p.fold(substitution{e.ID: value}.expr(e.Args[1]))
	}
	return letIfRead(e, value, p.fold(e.Args[1]))
}

func letIfRead(let, value, body *expr.Expr) *expr.Expr {
	if !(columnSet{let.ID: true}).readBy(body) {
		return body
	}
	return withArgs(let, []*expr.Expr{value, body})
}

func (p *planner) evaluate(e *expr.Expr) *expr.Expr {
	evaluator, err := p.compiler.Compile(e, nil)
	err = cmp.Or(err, context.Cause(p.compiler.Frame.Context.Ctx))
	var v types.Value
	if err == nil {
		v, err = expr.Scalar(evaluator)
	}
	if err != nil {
		p.fail(err)
		return e
	}
	// No budget counts a plan, so it keeps no value far larger than its text.
	const smallValue, growth = 256 << 10, 16
	size := 0
	for _, arg := range e.Args {
		size += 8 + len(arg.Value.Str)
	}
	if len(v.Str) > max(smallValue, growth*size) {
		return e
	}
	return expr.NewConst(e.Type, v)
}

// foldConnective simplifies an AND or an OR, and its arguments by fold.
func foldConnective(e *expr.Expr, fold func(*expr.Expr) *expr.Expr) *expr.Expr {
	decisive := types.BoolValue(e.Kind == expr.Or).Int
	var args []*expr.Expr
	for _, arg := range e.Args {
		switch arg = fold(arg); {
		case arg.Kind == e.Kind:
			args = append(args, arg.Args...)
		case !isConst(arg) || arg.Value.Null:
			args = append(args, arg)
		case arg.Value.Int == decisive:
			return arg
		}
	}
	switch {
	case len(args) == 0:
		return expr.NewConst(types.Bool, types.Value{Int: decisive ^ 1})
	case len(args) == 1 || !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return !isNull(arg) }):
		return args[0]
	}
	return withArgs(e, args)
}

// foldNot moves NOT inside AND and OR, where the parts can be pushed apart.
func (p *planner) foldNot(arg *expr.Expr) *expr.Expr {
	switch arg.Kind {
	case expr.Not:
		return p.fold(arg.Args[0])
	case expr.And, expr.Or:
		opposite := *arg.MapArgs(expr.Negate)
		opposite.Kind = expr.And + expr.Or - arg.Kind
		return p.fold(&opposite)
	case expr.Let:
		return p.fold(withArgs(arg, []*expr.Expr{arg.Args[0], expr.Negate(arg.Args[1])}))
	}
	if arg = p.fold(arg); isConst(arg) {
		return p.evaluate(expr.Negate(arg))
	}
	return expr.Negate(arg)
}

func (p *planner) foldCase(e *expr.Expr) *expr.Expr {
	var kept []*expr.Expr
	args := e.Args
	for ; len(args) > 1; args = args[2:] {
		condition := p.fold(args[0])
		if isTrue(condition) {
			args = args[1:]
			break
		}
		if !isConst(condition) {
			kept = append(kept, condition, p.fold(args[1]))
		}
	}
	otherwise := p.fold(args[0])
	if len(kept) == 0 {
		return otherwise
	}
	return withArgs(e, append(kept, otherwise))
}

func (p *planner) foldCoalesce(e *expr.Expr) *expr.Expr {
	var kept []*expr.Expr
	for _, arg := range e.Args {
		if arg = p.fold(arg); isNull(arg) {
			continue
		}
		if kept = append(kept, arg); isConst(arg) {
			break
		}
	}
	switch len(kept) {
	case 0:
		return expr.NewConst(e.Type, types.Null)
	case 1:
		return kept[0]
	}
	return withArgs(e, kept)
}
