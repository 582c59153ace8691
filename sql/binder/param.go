package binder

import (
	"cmp"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// maxParams is the most parameters that the protocol can carry.
const maxParams = math.MaxUint16

// parameters are a statement's parameters while their types are inferred.
type parameters struct {
	types []*types.Type // nil until known
	open  bool          // there may be more
	// untyped are the references that were made before the type was known.
	untyped []*expr.Expr
}

func (b *binder) param(n *pg.ParamRef) *expr.Expr {
	p, number := &b.params, int(n.Number)
	if number < 1 || number > maxParams || number > len(p.types) && !p.open || b.storing {
		panic(b.errorAt(n.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", number))
	}
	for len(p.types) < number {
		p.types = append(p.types, nil)
	}
	if p.types[number-1] == types.Unknown {
		p.types[number-1] = nil
	}
	known := p.types
	if b.env.ParamsAreLiterals && number <= len(b.env.Params) {
		known = b.env.Params
	}
	e := &expr.Expr{Kind: expr.Param, Type: cmp.Or(known[number-1], types.Unknown), Index: n.Number - 1}
	if e.Type == types.Unknown {
		p.untyped = append(p.untyped, e)
	}
	return e
}

// inferParam gives a parameter the type that its context needs.
func (b *binder) inferParam(e *expr.Expr, t *types.Type) *expr.Expr {
	known := &b.params.types[e.Index]
	if *known != nil && (*known).OID != t.OID {
		panic(b.errorAt(b.locate(e), sqlerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Index+1).
			detail("%s versus %s", (*known).Display, t.Display))
	}
	*known = t
	return &expr.Expr{Kind: expr.Param, Type: t, Index: e.Index}
}

// inferredSince returns e with its type, if it is a parameter that has got one
// since e was bound.
func (b *binder) inferredSince(e *expr.Expr) *expr.Expr {
	if e.Kind == expr.Param && e.Type == types.Unknown && b.params.types[e.Index] != nil && !b.env.ParamsAreLiterals {
		return b.inferParam(e, b.params.types[e.Index])
	}
	return e
}

// settleParams returns the parameters' types, all of which must be known by now.
func (b *binder) settleParams() []*types.Type {
	for i, t := range b.params.types {
		if t == nil {
			panic(b.errorAt(nowhere, sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1))
		}
	}
	for _, e := range b.params.untyped {
		e.Type = b.params.types[e.Index]
	}
	return b.params.types
}
