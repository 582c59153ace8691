package gin

import (
	"slices"

	"dowse/sql/types"
	"dowse/sql/types/document"
	"dowse/sql/types/tsearch"
)

// Kind says which rows a Formula stands for.
type Kind uint8

// The kinds.
const (
	Everything Kind = iota // the index cannot help; it lacks the rows that have no term
	Term                   // those with the term
	Prefix                 // those with a term that starts so
	AllOf                  // those of every part and of no exception
	AnyOf                  // those of any part
)

// Formula is a set of rows in terms of an index's postings. Neither its parts nor
// its exceptions are Everything.
type Formula struct {
	Kind       Kind
	Key        int // of a Term or a Prefix: its place in the index
	Term       string
	Parts      []Formula
	Exceptions []Formula
	Exact      bool
}

// Nothing is the formula of a condition that no row meets.
var Nothing = Formula{Kind: AnyOf, Exact: true}

// And intersects formulas.
func And(parts ...Formula) Formula {
	f := Formula{Kind: AllOf, Exact: true}
	for _, part := range parts {
		if f.Exact = f.Exact && part.Exact; part.Kind != Everything {
			f.Parts = append(f.Parts, part)
		}
	}
	if len(f.Parts) == 0 {
		return Formula{}
	}
	return f
}

// Or unites formulas.
func Or(parts ...Formula) Formula {
	f := Formula{Kind: AnyOf, Parts: parts, Exact: true}
	for _, part := range parts {
		if f.Exact = f.Exact && part.Exact; part.Kind == Everything {
			return Formula{}
		}
	}
	return f
}

var operators = map[Class][]string{Lexemes: {"@@"}, Elements: {"@>", "&&"}, JSON: {"@>", "?", "?|", "?&"}, JSONPaths: {"@>"}}

// Serves reports whether the class answers "key operator value".
func (c Class) Serves(operator string) bool { return slices.Contains(operators[c], operator) }

// Key is one key of an index.
type Key struct {
	Place int
	Class Class
	Type  *types.Type
}

func (k Key) term(text []byte) Formula {
	return Formula{Kind: Term, Key: k.Place, Term: string(text), Exact: true}
}

// Formula returns the rows that may meet "key operator value".
func (k Key) Formula(operator string, value types.Value) (Formula, error) {
	switch {
	case value.Null:
		return Nothing, nil
	case k.Class == Lexemes:
		q, err := tsearch.DecodeQuery(value.Str)
		if q == nil {
			return Nothing, err
		}
		return k.matching(q, false, 0), nil
	case operator == "?":
		return k.term(appendStringTerm(nil, value.Str)), nil
	case k.Class != Elements && operator == "@>":
		return k.containing(document.Binary(value.Str)), nil
	}
	var terms []Formula
	for element := range types.Array(value.Str).All() {
		switch {
		case element.Null && operator == "@>":
			return Nothing, nil
		case element.Null:
		case k.Class == Elements:
			terms = append(terms, k.term(k.Type.Elem.AppendKey(nil, element)))
		default:
			terms = append(terms, k.term(appendStringTerm(nil, element.Str)))
		}
	}
	if operator == "&&" || operator == "?|" {
		return Or(terms...), nil
	}
	return And(terms...), nil
}

func (k Key) containing(value document.Binary) Formula {
	var terms []Formula
	add := func(term []byte) { terms = append(terms, k.term(term)) }
	exact := eachScalar(value, nil, add)
	if value.Kind().IsScalar() { // which an array may hold too
		eachScalar(value, []byte{'['}, add)
		return Or(terms...)
	}
	f := And(terms...)
	f.Exact = f.Exact && exact
	return f
}

const (
	// maxDepth bounds the bitmaps that a formula holds at once.
	maxDepth = 32
	// maxPrefixBytes is less than what the postings keep of a long term.
	maxPrefixBytes = 200
)

// matching reads a phrase as a conjunction. Within one, a negation speaks of a
// single position, and so rules out no row.
func (k Key) matching(q *tsearch.Query, inPhrase bool, depth int) Formula {
	switch {
	case q.Op == tsearch.Not || depth > maxDepth:
		return Formula{}
	case q.Op == tsearch.Operand && q.Prefix:
		prefix := q.Lexeme[:min(len(q.Lexeme), maxPrefixBytes)]
		return Formula{Kind: Prefix, Key: k.Place, Term: prefix, Exact: q.Weights == 0 && prefix == q.Lexeme}
	case q.Op == tsearch.Operand:
		return Formula{Kind: Term, Key: k.Place, Term: q.Lexeme, Exact: q.Weights == 0}
	}
	inPhrase = inPhrase || q.Op == tsearch.Phrase
	var parts, exceptions []Formula
	for _, side := range appendSides(nil, q, q.Op) {
		if side.Op == tsearch.Not && q.Op == tsearch.And && !inPhrase {
			if excluded := k.matching(side.Right, false, depth+1); excluded.Exact {
				exceptions = append(exceptions, excluded)
				continue
			}
		}
		parts = append(parts, k.matching(side, inPhrase, depth+1))
	}
	if q.Op == tsearch.Or {
		return Or(parts...)
	}
	f := And(parts...)
	f.Exceptions, f.Exact = exceptions, f.Exact && !inPhrase
	return f
}

// appendSides flattens a chain of one operator.
func appendSides(dst []*tsearch.Query, q *tsearch.Query, op tsearch.Operator) []*tsearch.Query {
	if q.Op != op {
		return append(dst, q)
	}
	return appendSides(appendSides(dst, q.Left, op), q.Right, op)
}
