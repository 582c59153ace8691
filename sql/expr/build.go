package expr

import (
	"dowse/sql/function"
	"dowse/sql/types"
)

// NewConst returns a constant.
func NewConst(t *types.Type, v types.Value) *Expr { return &Expr{Kind: Const, Type: t, Value: v} }

// NewText returns a constant of the type text.
func NewText(s string) *Expr { return NewConst(types.Text, types.Value{Str: s}) }

// NewCall applies a function to arguments that already have the types it takes.
func NewCall(fn *function.Func, result *types.Type, args ...*Expr) *Expr {
	return &Expr{Kind: Call, Type: result, Func: fn, Args: args}
}

// Cast converts e to a type that it is known to have a cast to.
func Cast(e *Expr, to *types.Type) *Expr {
	if e.Type.OID == to.OID {
		return e
	}
	cast, _ := function.FindCast(e.Type, to)
	return NewCall(cast.Func, to, e)
}

// Conjoin joins conditions by AND. It returns nil for none.
func Conjoin(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Expr{Kind: And, Type: types.Bool, Args: conditions}
}

// Disjoin joins one or more conditions by OR.
func Disjoin(conditions []*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return &Expr{Kind: Or, Type: types.Bool, Args: conditions}
}

// Negate returns NOT e.
func Negate(e *Expr) *Expr { return &Expr{Kind: Not, Type: types.Bool, Args: []*Expr{e}} }

// TestNull returns e IS NULL.
func TestNull(e *Expr) *Expr { return &Expr{Kind: IsNull, Type: types.Bool, Args: []*Expr{e}} }

// TestNotNull returns e IS NOT NULL.
func TestNotNull(e *Expr) *Expr { return Negate(TestNull(e)) }
