package binder

import (
	"math"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

func (b *binder) literal(n *pg.A_Const) *expr.Expr {
	switch v := n.Val.(type) {
	case *pg.A_Const_Ival:
		return integer(v.Ival.Ival)
	case *pg.A_Const_Sval:
		return expr.NewConst(types.Unknown, types.Value{Str: v.Sval.Sval})
	case *pg.A_Const_Boolval:
		return boolean(v.Boolval.Boolval)
	case *pg.A_Const_Bsval:
		return b.parse(types.Bit, v.Bsval.Bsval, n.Location)
	case *pg.A_Const_Fval:
		// Any number that is not a small integer arrives as its text.
		if value, err := types.Int8.Parse(nil, v.Fval.Fval); err == nil && value.Int >= math.MinInt32 && value.Int <= math.MaxInt32 {
			return expr.NewConst(types.Int4, value)
		} else if err == nil {
			return expr.NewConst(types.Int8, value)
		}
		return b.parse(types.Numeric, v.Fval.Fval, n.Location)
	}
	return null(types.Unknown)
}

func (b *binder) parse(t *types.Type, text string, at int32) *expr.Expr {
	value, err := t.Parse(b.env.Types, text)
	if err != nil {
		panic(b.wrap(at, err))
	}
	return expr.NewConst(t, value)
}

// elsewhere is a time and a zone that no connection has.
var elsewhere = &types.Env{Location: time.FixedZone("", 4321), Now: time.Unix(1e6, 1e3)}

// typedLiteral reads a string literal as a type. A bound statement outlives the
// clock and the time zone, so a value that depends on them is read at each run.
func (b *binder) typedLiteral(e *expr.Expr, t *types.Type) *expr.Expr {
	if e.Value.Null {
		return null(t)
	}
	value, err := b.parseLiteral(t, e.Value.Str)
	if err != nil {
		panic(b.wrap(b.locate(e), err))
	}
	if r := b.respelt(); r != nil && (t == types.RegClass || t.OID >= types.FirstUserOID) {
		r.literals[b.locate(e)] = string(t.Format(b.env.Types, nil, value))
	}
	if t.Base().Category == types.DateTimeCategory && !b.storing {
		if there, err := t.Parse(elsewhere, e.Value.Str); err != nil || there != value {
			cast, _ := function.FindCast(types.Unknown, t)
			return expr.NewCall(cast.Func, t, expr.NewConst(types.Text, e.Value))
		}
	}
	return expr.NewConst(t, value)
}

// fold computes an immutable call on constants. If that fails, the call stays,
// to fail only if it is reached.
func fold(e *expr.Expr) *expr.Expr {
	if slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Kind != expr.Const }) {
		return e
	}
	if e.Kind == expr.Call && e.Func == nil {
		return expr.NewConst(e.Type, e.Args[0].Value)
	}
	if e.Func != nil && e.Func.Volatility != function.Immutable {
		return e
	}
	compiler := expr.Compiler{Frame: &expr.Frame{}}
	evaluator, err := compiler.Compile(e, nil)
	if err != nil {
		return e
	}
	value, err := expr.Scalar(evaluator)
	if err != nil {
		return e
	}
	return expr.NewConst(e.Type, value)
}
