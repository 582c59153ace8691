package function

import (
	"slices"
	"strings"

	"dowse/sql/types"
)

// The tables are filled during package initialization and then only read.
var (
	all         []*Func
	byName      = map[string][]*Func{}
	bySymbol    = map[string][]*Func{}
	bySignature = map[string]*Func{}
)

// Register adds an overload. It is for package initialization only.
func Register(f *Func) *Func {
	signature := f.Signature()
	if bySignature[signature] != nil {
		panic("function declared twice: " + signature)
	}
	all, bySignature[signature] = append(all, f), f
	switch f.Syntax {
	case CallSyntax:
		byName[f.Name] = append(byName[f.Name], f)
	case OperatorSyntax:
		bySymbol[f.Name] = append(bySymbol[f.Name], f)
	}
	return f
}

// All returns every function, operator and cast. The slice is read-only.
func All() []*Func { return all }

// Lookup returns the overloads of a function, aggregate or window function.
func Lookup(name string) []*Func { return byName[name] }

// Operators returns the overloads of an operator.
func Operators(symbol string) []*Func { return bySymbol[symbol] }

// BySignature returns the overload with the given Signature, or nil.
func BySignature(signature string) *Func { return bySignature[signature] }

// Signature names an overload, as +(int4,int4) or ::text(bool). Stored
// expressions hold it, so it never changes.
func (f *Func) Signature() string {
	names := make([]string, len(f.Args))
	for i, t := range f.Args {
		names[i] = t.Name
	}
	signature := f.Name + "(" + strings.Join(names, ",") + ")"
	if f.Syntax == CastSyntax {
		return "::" + signature
	}
	return signature
}

// Declare registers a function or operator and returns it, for the caller to
// give it a body. A declaration reads
//
//	name(type, name type, name type = default, type...) result flags
//
// with pg_type's names and [] for arrays. The result may be a list of output
// columns, (name type, name type). The flags are stable, volatile, stateful and nulls
// (for TakesNulls).
func Declare(declaration string) *Func {
	name, rest, _ := strings.Cut(declaration, "(")
	arguments, rest, _ := strings.Cut(rest, ") ")
	f := &Func{Name: name}
	if strings.ContainsAny(name, "+-*/<>=~!@#%^&|?") {
		f.Syntax = OperatorSyntax
	}
	arguments, f.Variadic = strings.CutSuffix(arguments, "...")
	for argument := range strings.FieldsFuncSeq(arguments, func(r rune) bool { return r == ',' }) {
		argument, value, hasDefault := strings.Cut(argument, " = ")
		if hasDefault {
			f.Defaults = append(f.Defaults, value)
		}
		words := strings.Fields(argument)
		if len(words) == 2 {
			f.ArgNames = append(f.ArgNames, words[0])
		}
		f.Args = append(f.Args, TypeNamed(words[len(words)-1]))
	}
	if columns, ok := strings.CutPrefix(rest, "("); ok {
		columns, rest, _ = strings.Cut(columns, ")")
		for column := range strings.SplitSeq(columns, ",") {
			words := strings.Fields(column)
			f.Columns = append(f.Columns, OutColumn{words[0], TypeNamed(words[1])})
		}
		if f.Returns = types.Record; len(f.Columns) == 1 {
			f.Returns = f.Columns[0].Type
		}
	}
	flags := strings.Fields(rest)
	if f.Returns == nil {
		f.Returns = TypeNamed(flags[0])
	}
	f.TakesNulls = slices.Contains(flags, "nulls")
	f.Stateful = slices.Contains(flags, "stateful")
	if slices.Contains(flags, "stable") {
		f.Volatility = Stable
	} else if f.Stateful || slices.Contains(flags, "volatile") {
		f.Volatility = Volatile
	}
	return Register(f)
}

// TypeNamed returns a type as a declaration spells it.
func TypeNamed(name string) *types.Type {
	if elem, isArray := strings.CutSuffix(name, "[]"); isArray {
		return TypeNamed(elem).Array
	}
	t := types.ByName(name)
	if t == nil {
		panic("no type named " + name)
	}
	return t
}

// Define declares a scalar function or operator with its kernel.
func Define(declaration string, kernel Kernel) *Func {
	f := Declare(declaration)
	f.Kernel = kernel
	return f
}

// defineAs defines one function under several names, separated by spaces.
func defineAs(names, rest string, kernel Kernel) {
	for name := range strings.FieldsSeq(names) {
		Define(name+rest, kernel)
	}
}

// forType writes t's name for each T in a declaration.
func forType(t *types.Type, declaration string) string {
	return strings.ReplaceAll(declaration, "T", t.Name)
}
