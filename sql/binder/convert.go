package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The contexts of a conversion.
const (
	implicitly   = function.Implicit
	onAssignment = function.Assignment
	explicitly   = function.Explicit
)

// convertible reports whether a context allows converting between two types.
func convertible(from, to *types.Type, context function.CastContext) bool {
	if from == types.Unknown {
		return true
	}
	if cast, ok := function.FindCast(from, to); ok {
		return cast.Context <= context
	}
	return byElements(from, to) && convertible(from.Elem, to.Elem, context)
}

func byElements(from, to *types.Type) bool {
	return from.Elem != nil && to.Elem != nil && to.Elem.Array == to
}

// convert returns e as another type, or nil if the context does not allow it.
func (b *binder) convert(e *expr.Expr, to *types.Type, context function.CastContext) *expr.Expr {
	from := e.Type
	switch {
	case from.OID == to.OID:
		return e
	case !convertible(from, to, context):
		return nil
	case from == types.Unknown && e.Kind == expr.Param:
		return b.inferParam(e, to)
	case from == types.Unknown && e.Kind == expr.Const:
		return b.typedLiteral(e, to)
	}
	converted := &expr.Expr{Kind: expr.Call, Type: to, Args: []*expr.Expr{e}, Explicit: context == explicitly}
	if cast, ok := function.FindCast(from, to); ok {
		converted.Func = cast.Func
		return fold(converted)
	}
	element := b.newLocal(from.Elem)
	body := b.convert(element.Ref(), to.Elem, context)
	converted.Kind, converted.ID, converted.Args = expr.MapArray, element.ID, []*expr.Expr{e, body}
	return converted
}

// known gives a literal or a parameter that has no type yet the type text.
func (b *binder) known(e *expr.Expr) *expr.Expr {
	if e = b.inferredSince(e); e.Type != types.Unknown {
		return e
	}
	return b.convert(e, types.Text, implicitly)
}

// fit applies a type modifier to e, unless its values are known to fit.
func (b *binder) fit(e *expr.Expr, modifier int32, explicit bool) *expr.Expr {
	if modifier < 0 || e.Type.Fit == nil || e.Kind == expr.Const && e.Value.Null || b.modifierOf(e) == modifier {
		return e
	}
	return &expr.Expr{Kind: expr.Fit, Type: e.Type, Args: []*expr.Expr{e}, Index: modifier, Explicit: explicit}
}

func (b *binder) typeCast(n *pg.TypeCast) *expr.Expr {
	to, modifier := b.typeName(n.TypeName)
	var e *expr.Expr
	if array := n.Arg.GetAArrayExpr(); array != nil && to.Elem != nil {
		e = b.arrayConstructor(array, to.Elem)
	} else {
		e = b.expr(n.Arg)
	}
	switch {
	case to == types.Interval && modifier >= 0 && e.Type == types.Unknown && e.Kind == expr.Const && !e.Value.Null:
		// The declared fields say what the bare number in INTERVAL '3' DAY counts.
		value, err := types.ParseInterval(e.Value.Str, modifier)
		if err != nil {
			panic(b.wrap(b.locate(e), err))
		}
		e = expr.NewConst(to, value)
	case to == types.Bit && (e.Type == types.Int4 || e.Type == types.Int8):
		e = expr.NewCall(function.IntToBits, to, b.convert(e, types.Int8, implicitly), integer(max(modifier, 1)))
	}
	return b.fit(b.cast(e, to, n.Location), modifier, true)
}

// castStart returns where a cast starts. A literal's cast leaves no trace of the literal.
func castStart(n *pg.TypeCast) int32 {
	if n.Location == nowhere { // DATE '...'
		return n.TypeName.Location
	} else if literal := n.Arg.GetAConst(); literal != nil {
		return min(n.Location, literal.Location)
	}
	return n.Location
}

// cast applies a cast that the user wrote.
func (b *binder) cast(e *expr.Expr, to *types.Type, at int32) *expr.Expr {
	if to.IsPolymorphic() {
		panic(b.unsupported(at, "a cast to %s", to.Display))
	}
	converted := b.convert(e, to, explicitly)
	if converted == nil {
		panic(b.errorAt(at, sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Display, to.Display))
	}
	return converted
}

// commonType picks the type to which values of several types all convert. If two
// are of different categories, it returns the type so far and the other's place.
func commonType(candidates []*types.Type) (common *types.Type, misfit int) {
	common = types.Unknown
	for i, t := range candidates {
		switch {
		case t == types.Unknown || t.OID == common.OID:
		case common == types.Unknown:
			common = t
		case t.Category != common.Category:
			return common, i
		case !common.Preferred && convertible(common, t, implicitly) && !convertible(t, common, implicitly):
			common = t
		}
	}
	if common == types.Unknown {
		common = types.Text
	}
	return common, -1
}

// sharedType returns the common type, or nil unless all the types convert to it.
func sharedType(candidates []*types.Type) *types.Type {
	common, misfit := commonType(candidates)
	for _, t := range candidates {
		if misfit >= 0 || !convertible(t, common, implicitly) {
			return nil
		}
	}
	return common
}

func typesOf(exprs []*expr.Expr) []*types.Type {
	list := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.Type
	}
	return list
}

// unify converts the alternatives of a construct, such as CASE, to their common type.
func (b *binder) unify(construct string, exprs []*expr.Expr) []*expr.Expr {
	common, misfit := commonType(typesOf(exprs))
	if misfit >= 0 {
		e := exprs[misfit]
		panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common.Display, e.Type.Display))
	}
	unified := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		if unified[i] = b.convert(e, common, implicitly); unified[i] == nil {
			panic(b.errorAt(b.locate(e), sqlerr.CannotCoerce, "%s could not convert type %s to %s", construct, e.Type.Display, common.Display))
		}
	}
	return unified
}
