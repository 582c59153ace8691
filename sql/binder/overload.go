package binder

import (
	"cmp"
	"slices"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// candidate is an overload that takes as many arguments as a call has.
type candidate struct {
	fn *function.Func
	// params are the declared types of the call's arguments, in the call's order.
	params []*types.Type
	// places says which of fn's arguments each one is, if the call names some.
	places []int
}

// chooseOverload narrows the candidates by the rules of the chapter "Type
// Conversion" in Postgres's manual. It returns none if none fits, and several if
// the call is ambiguous.
func chooseOverload(candidates []candidate, args []*types.Type) []candidate {
	for i, c := range candidates {
		if !c.fn.Variadic && slices.Equal(c.params, args) {
			return candidates[i : i+1]
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !accepts(c.params, args) })
	candidates = keepBest(candidates, args, func(param, arg *types.Type) bool { return param.OID == arg.OID })
	candidates = keepBest(candidates, args, func(param, arg *types.Type) bool {
		return param.OID == arg.OID || param.Preferred && param.Category == arg.Category
	})
	if len(candidates) > 1 {
		candidates = narrowByUnknowns(candidates, args)
	}
	if len(candidates) > 1 {
		candidates = assumeOneType(candidates, args)
	}
	if len(candidates) == 2 && slices.Equal(candidates[0].params, candidates[1].params) {
		return slices.DeleteFunc(candidates, func(c candidate) bool { return c.fn.Variadic })
	}
	return candidates
}

func accepts(params, args []*types.Type) bool {
	generic := false
	for i, param := range params {
		if param.IsPolymorphic() {
			generic = true
		} else if !convertible(args[i], param, implicitly) {
			return false
		}
	}
	if !generic {
		return true
	}
	_, ok := deduce(params, args)
	return ok
}

// keepBest keeps the candidates for which the most typed arguments pass a test.
func keepBest(candidates []candidate, args []*types.Type, test func(param, arg *types.Type) bool) []candidate {
	best, kept := 0, candidates[:0]
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			if arg != types.Unknown && test(c.params[i], arg) {
				score++
			}
		}
		if score > best {
			best, kept = score, kept[:0]
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// narrowByUnknowns takes each untyped argument to be a string if a candidate
// allows that, or else of the one category that all of them want.
func narrowByUnknowns(candidates []candidate, args []*types.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if arg != types.Unknown {
			continue
		}
		category := candidates[0].params[i].Category
		if slices.ContainsFunc(candidates, func(c candidate) bool { return c.params[i].Category == types.StringCategory }) {
			category = types.StringCategory
		} else if slices.ContainsFunc(candidates, func(c candidate) bool { return c.params[i].Category != category }) {
			return candidates
		}
		preferred := slices.ContainsFunc(candidates, func(c candidate) bool { return c.params[i].Category == category && c.params[i].Preferred })
		kept = slices.DeleteFunc(kept, func(c candidate) bool { return c.params[i].Category != category || preferred && !c.params[i].Preferred })
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// assumeOneType takes the untyped arguments to be of the others' type, if they
// have just one and that leaves one candidate.
func assumeOneType(candidates []candidate, args []*types.Type) []candidate {
	var known *types.Type
	for _, arg := range args {
		if arg != types.Unknown && known != nil && arg.OID != known.OID {
			return candidates
		} else if arg != types.Unknown {
			known = arg
		}
	}
	if known == nil {
		return candidates
	}
	assumed := slices.Repeat([]*types.Type{known}, len(args))
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !accepts(c.params, assumed) })
	if len(kept) != 1 {
		return candidates
	}
	return kept
}

// deduction is what a call's arguments make of the polymorphic types.
type deduction struct {
	element    *types.Type // of anyelement's family; nil if all its arguments are untyped
	compatible *types.Type // of anycompatible's
}

func deduce(params, args []*types.Type) (d deduction, ok bool) {
	var compatibles []*types.Type
	for i, param := range params {
		arg := args[i]
		if arg == types.Unknown {
			continue
		}
		if param == types.AnyArray || param == types.AnyCompatibleArray {
			if arg = arg.Elem; arg == nil {
				return d, false
			}
		}
		switch param {
		case types.AnyElement, types.AnyArray, types.AnyNonArray, types.AnyEnum:
			if d.element != nil && d.element.OID != arg.OID {
				return d, false
			}
			d.element = arg
		case types.AnyCompatible, types.AnyCompatibleArray, types.AnyCompatibleNonArray:
			compatibles = append(compatibles, arg)
		}
	}
	if d.compatible = sharedType(compatibles); d.compatible == nil {
		return d, false
	}
	for _, param := range params {
		if param == types.AnyNonArray && d.element != nil && d.element.Elem != nil ||
			param == types.AnyEnum && (d.element == nil || d.element.Category != types.EnumCategory) ||
			param == types.AnyCompatibleNonArray && d.compatible.Elem != nil ||
			param == types.AnyCompatibleArray && d.compatible.Elem != nil {
			return d, false
		}
	}
	return d, true
}

// concrete returns the type that a declared one stands for in a call.
func (b *binder) concrete(declared *types.Type, d deduction) *types.Type {
	var t *types.Type
	switch declared {
	case types.AnyElement, types.AnyArray, types.AnyNonArray, types.AnyEnum:
		t = d.element
	case types.AnyCompatible, types.AnyCompatibleArray, types.AnyCompatibleNonArray:
		t = d.compatible
	default:
		return declared
	}
	if t == nil {
		panic(b.errorAt(nowhere, sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown"))
	}
	if declared == types.AnyArray || declared == types.AnyCompatibleArray {
		return b.arrayOf(t, nowhere)
	}
	return t
}

func (b *binder) arrayOf(t *types.Type, at int32) *types.Type {
	if t.Array == nil {
		panic(b.errorAt(at, sqlerr.UndefinedObject, "could not find array type for data type %s", t.Display))
	}
	return t.Array
}

func (c candidate) deduce(args []*types.Type) (d deduction) {
	if slices.ContainsFunc(c.params, (*types.Type).IsPolymorphic) {
		d, _ = deduce(c.params, args)
	}
	return d
}

// apply calls the chosen overload: it converts the arguments, puts them in the
// declared order and fills in the defaults.
func (b *binder) apply(c candidate, args []*expr.Expr) *expr.Expr {
	fn := c.fn
	d := c.deduce(typesOf(args))
	converted := make([]*expr.Expr, max(len(args), len(fn.Args)))
	for i, arg := range args {
		place := i
		if c.places != nil {
			place = c.places[i]
		}
		if param := c.params[i]; param == types.Any || param == types.AnyArray && arg.Type != types.Unknown {
			converted[place] = b.known(arg)
		} else {
			converted[place] = b.convert(arg, b.concrete(param, d), implicitly)
		}
	}
	for i, text := range fn.Defaults {
		place := len(fn.Args) - len(fn.Defaults) + i
		converted[place] = cmp.Or(converted[place], b.parse(b.concrete(fn.Args[place], d), text, nowhere))
	}
	if fn.Volatility == function.Volatile {
		b.volatileCalls++
	}
	b.callsModel = b.callsModel || fn.CallsModel
	return expr.NewCall(fn, b.concrete(fn.Returns, d), converted...)
}
