package tsearch

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/sql/sqlerr"
)

const operatorCharacters = "!&|()<"

// piece is a part of a query, with the places that stop words took on each side
// of it. They lengthen the phrases that it becomes a part of.
type piece struct {
	query         *Query // nil if there were only stop words; before and after are then equal
	before, after int
}

func joinPieces(op Operator, left, right piece, distance int) (joined piece, err error) {
	gap := 0
	if op == Phrase {
		gap = left.after + distance + right.before
	}
	switch {
	case left.query == nil && right.query == nil:
		gap = max(gap, left.after, right.before)
		return piece{nil, gap, gap}, nil
	case left.query == nil:
		return piece{right.query, max(gap, right.before), right.after}, nil
	case right.query == nil:
		return piece{left.query, left.before, max(gap, left.after)}, nil
	case op == Phrase:
		joined.before, joined.after = left.before, right.after
	}
	joined.query, err = Join(op, left.query, right.query, gap)
	return joined, err
}

// queryParser reads the operators of a query, and has its operands made into pieces.
type queryParser struct {
	scanner
	web     bool
	operand func(text string, labels Query) (piece, error)
}

// ParseQuery reads a tsquery's text form.
func ParseQuery(text string) (*Query, error) {
	return parseQuery(text, false, func(lexeme string, q Query) (piece, error) {
		if q.Lexeme = lexeme; len(lexeme) > maxLexemeBytes {
			return piece{}, errLongWord(lexeme)
		}
		return piece{query: &q}, nil
	})
}

func parseQuery(text string, web bool, operand func(string, Query) (piece, error)) (*Query, error) {
	p := queryParser{scanner{"tsquery", text, text}, web, operand}
	if len(text) > maxQueryBytes {
		return nil, errLargeQuery()
	} else if !p.more() {
		return nil, nil
	}
	whole, err := p.expression(0, 0)
	if p.skip(); err == nil && p.rest != "" {
		err = p.errSyntax()
	}
	return whole.query, err
}

// expression reads operators for as long as they bind tighter than outer.
func (p *queryParser) expression(outer, depth int) (piece, error) {
	left, err := p.term(depth)
	for err == nil {
		before := p.rest
		op, distance := p.operator()
		if distance > MaxDistance {
			return left, errDistance()
		} else if op == Operand || precedence[op] <= outer {
			p.rest = before
			break
		}
		var right piece
		if right, err = p.expression(precedence[op], depth+1); err == nil {
			left, err = joinPieces(op, left, right, distance)
		}
	}
	return left, err
}

// operator returns Operand if no operator comes next.
func (p *queryParser) operator() (op Operator, distance int) {
	p.skip()
	switch {
	case p.rest == "":
	case p.web && p.takeOr(), p.take("|"):
		return Or, 0
	case p.web, p.take("&"):
		return And, 0
	case p.take("<->"):
		return Phrase, 1
	case p.take("<"):
		if distance, ok := p.number(); ok && p.take(">") {
			return Phrase, distance
		}
	}
	return Operand, 0
}

// skip passes spaces, and in a web search the operators that it does not have.
func (p *queryParser) skip() {
	for p.more() && p.web && strings.IndexByte(operatorCharacters, p.rest[0]) >= 0 {
		p.rest = p.rest[1:]
	}
}

// takeOr reads a web search's "or", unless it is the last word or starts one.
func (p *queryParser) takeOr() bool {
	if len(p.rest) < 3 || !strings.EqualFold(p.rest[:2], "or") {
		return false
	}
	r, size := utf8.DecodeRuneInString(p.rest[2:])
	if r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.TrimSpace(p.rest[2+size:]) == "" {
		return false
	}
	p.rest = p.rest[2:]
	return true
}

func (p *queryParser) term(depth int) (term piece, err error) {
	p.skip()
	switch {
	case depth > maxDepth:
		return term, errTooDeep()
	case p.web && p.take("-"), p.take("!"):
		if term, err = p.term(depth + 1); err == nil {
			term.query, err = Join(Not, nil, term.query, 0)
		}
		return term, err
	case p.web:
		return p.operand(p.webWords(), Query{})
	case p.take("("):
		if term, err = p.expression(0, depth+1); err == nil && (!p.more() || !p.take(")")) {
			err = p.errSyntax()
		}
		return term, err
	case p.rest == "":
		return term, sqlerr.New(sqlerr.SyntaxError, `no operand in tsquery: "%s"`, p.text)
	}
	word, err := p.word(operatorCharacters)
	if err != nil {
		return term, err
	}
	return p.operand(word, p.labels())
}

// labels reads what may follow an operand, as in word:*AB.
func (p *queryParser) labels() (labels Query) {
	for more := p.take(":"); more; {
		if w, ok := p.weight(); ok {
			labels.Weights |= 1 << w
		} else if more = p.take("*"); more {
			labels.Prefix = true
		}
	}
	return labels
}

// webWords reads a word, or words in quotes.
func (p *queryParser) webWords() (words string) {
	if p.take(`"`) {
		words, p.rest, _ = strings.Cut(p.rest, `"`)
		return words
	}
	p.take(":")
	end := strings.IndexFunc(p.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(operatorCharacters+`":`, r) })
	if end < 0 {
		end = len(p.rest)
	}
	words, p.rest = p.rest[:end], p.rest[end:]
	return words
}
