package jsonpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
	"dowse/sql/types/document"
	"dowse/sql/types/numeric"
	"dowse/sql/types/pattern"
)

// maxTokens bounds a path's length, and so its depth.
const maxTokens = 10000

var tokenPattern = lazy.Regexp(`^(?s:\$?"(?:[^"\\]|\\.)*"|(?:\d+\.\d+|\d+|\.\d+)(?:[eE][-+]?\d+)?|\$?[\pL\pN_]+|[=!<>]=|<>|&&|\|\||\*\*|.)`)

// parser descends the grammar. After its first error it sees no more tokens.
type parser struct {
	token, rest         string
	count               int
	filters, subscripts int // how many enclose the token
	err                 error
}

// Parse reads a path.
func Parse(text string) (*Path, error) {
	p := parser{rest: text}
	if p.next(); p.token == "" {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := &Path{strict: !p.take("lax") && p.take("strict")}
	path.root = p.expression(0)
	p.require(p.token == "")
	return path, p.err
}

// next returns the current token and moves on.
func (p *parser) next() string {
	current := p.token
	p.rest = strings.TrimSpace(p.rest)
	p.token = tokenPattern().FindString(p.rest)
	p.rest = p.rest[len(p.token):]
	if p.count++; p.count > maxTokens {
		p.fail(document.ErrTooDeep())
	}
	return current
}

func (p *parser) fail(err error) { p.err, p.token, p.rest = cmp.Or(p.err, err), "", "" }

func (p *parser) require(ok bool) {
	switch {
	case ok:
	case p.token == "":
		p.fail(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	default:
		p.fail(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s" of jsonpath input`, p.token))
	}
}

func (p *parser) take(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(token string) { p.require(p.take(token)) }

func apply(op string, args ...*node) *node { return &node{op: op, args: args} }

// expression reads operators that bind tighter than the given precedence.
func (p *parser) expression(above int) *node {
	left := p.unary()
	for {
		op := strings.ToLower(p.token)
		switch op {
		case "<>":
			op = "!="
		case "starts":
			op = "starts with"
		}
		precedence := precedences[op]
		if precedence <= above || precedence == precedences[negate] {
			return left
		}
		logical := precedence < comparisonPrecedence
		p.require(left.isPredicate() == logical)
		if p.next(); op == "starts with" {
			p.expect("with")
		}
		right := p.expression(precedence)
		p.require(right.isPredicate() == logical)
		if left = apply(op, left, right); op == "like_regex" {
			p.compile(left)
		}
	}
}

func (p *parser) compile(n *node) {
	source := n.args[1]
	p.require(source.op == literal && source.value.Kind() == document.StringKind)
	if p.take("flag") {
		n.name = p.name(p.next())
	}
	if p.err != nil {
		return
	}
	if strings.Contains(n.name, "x") {
		p.fail(sqlerr.Unsupported(`the flag "x" of like_regex`))
	} else if strings.Trim(n.name, "ismq") != "" {
		p.fail(sqlerr.New(sqlerr.SyntaxError, "invalid input syntax for type jsonpath").WithDetail("Unrecognized flag in LIKE_REGEX predicate."))
	}
	// Here a dot stops at a newline unless s is given, and m frees the anchors.
	flags := map[[2]bool]string{{false, false}: "p", {true, false}: "s", {false, true}: "n", {true, true}: "w"}[[2]bool{
		strings.Contains(n.name, "s"), strings.Contains(n.name, "m"),
	}]
	text, err := source.value.Unquoted()
	if err == nil {
		n.regexp, err = pattern.CompileRegexp(text, n.name+flags)
	}
	if err != nil {
		p.fail(err)
	}
}

func (p *parser) unary() *node {
	op := negate
	if !p.take("-") {
		if op = affirm; !p.take("+") {
			return p.accessors(p.primary())
		}
	}
	operand := p.unary()
	p.require(!operand.isPredicate())
	if operand.op != literal || operand.value.Kind() != document.NumberKind {
		return apply(op, operand)
	}
	if op == negate {
		operand.value = document.Number(operand.value.Number().Neg())
	}
	return operand
}

func (p *parser) parenthesized() *node {
	p.expect("(")
	if p.err != nil {
		return apply("$")
	}
	n := p.expression(0)
	p.expect(")")
	return n
}

var barePattern = lazy.Regexp(`^[\pL_]`)

// name returns the characters of a quoted or bare name.
func (p *parser) name(token string) string {
	if !strings.HasPrefix(token, `"`) {
		return token
	}
	value, err := document.Parse(strings.NewReplacer("\n", `\n`, "\t", `\t`, "\r", `\r`).Replace(unknownEscape().ReplaceAllString(token, "$1$2")))
	if p.require(err == nil); err != nil {
		return ""
	}
	return string(value[1:])
}

// unknownEscape finds the backslashes that JSON would refuse and a path drops.
var unknownEscape = lazy.Regexp(`(\\["\\/bfnrtu])|\\(.)`)

func (p *parser) primary() *node {
	switch token := p.token; {
	case token == "(":
		n := p.parenthesized()
		if n.isPredicate() && p.take("is") {
			p.expect("unknown")
			return apply("is unknown", n)
		}
		return n
	case p.take("!"):
		n := p.primary()
		p.require(n.isPredicate())
		return apply("!", n)
	case p.take("exists"):
		n := p.parenthesized()
		p.require(!n.isPredicate())
		return apply("exists", n)
	case token == "@" && p.filters == 0:
		p.fail(sqlerr.New(sqlerr.SyntaxError, "@ is not allowed in root expressions"))
	case strings.EqualFold(token, "last") && p.subscripts == 0:
		p.fail(sqlerr.New(sqlerr.SyntaxError, "LAST is allowed only in array subscripts"))
	case p.take("$") || p.take("@") || p.take("last"):
		return apply(strings.ToLower(token))
	case strings.HasPrefix(token, "$"):
		return &node{op: variable, name: p.name(p.next()[1:])}
	case strings.HasPrefix(token, `"`):
		return &node{op: literal, value: document.String(p.name(p.next()))}
	case token == "true" || token == "false":
		return &node{op: literal, value: document.Bool(p.next() == "true")}
	case p.take("null"):
		return &node{op: literal, value: document.Null}
	default:
		n, err := numeric.Parse(token)
		if p.require(err == nil && n.IsFinite()); p.err == nil {
			p.next()
			return &node{op: literal, value: document.Number(n)}
		}
	}
	return apply("$")
}

func (p *parser) accessors(n *node) *node {
	for {
		switch {
		case p.take("?"):
			p.filters++
			n = apply(filter, n, p.parenthesized())
			p.require(n.args[1].isPredicate())
			p.filters--
		case p.take("["):
			n = p.subscript(n)
		case p.take("."):
			n = p.dotted(n)
		default:
			return n
		}
	}
}

func (p *parser) subscript(base *node) *node {
	defer p.expect("]")
	if p.take("*") {
		return apply(anyElement, base)
	}
	p.subscripts++
	n := apply(elements, base)
	for first := true; first || p.take(","); first = false {
		index := p.expression(comparisonPrecedence)
		if p.take("to") {
			index = apply("to", index, p.expression(comparisonPrecedence))
		}
		n.args = append(n.args, index)
	}
	p.subscripts--
	return n
}

var (
	methods            = strings.Fields("type size double abs floor ceiling keyvalue string boolean number integer bigint")
	unsupportedMethods = strings.Fields("datetime date time time_tz timestamp timestamp_tz decimal")
)

func (p *parser) dotted(base *node) *node {
	n := apply(member, base)
	switch {
	case p.take("*"):
		n.op = anyMember
	case p.take("**"):
		if n.op, n.to = anyLevel, lastLevel; p.take("{") {
			n.from = p.level()
			if n.to = n.from; p.take("to") {
				n.to = p.level()
			}
			p.expect("}")
		}
	default:
		p.require(strings.HasPrefix(p.token, `"`) || barePattern().MatchString(p.token))
		if n.name = p.name(p.next()); p.token != "(" {
			break
		}
		if n.op, n.name = method, strings.ToLower(n.name); slices.Contains(unsupportedMethods, n.name) {
			p.fail(sqlerr.Unsupported("the jsonpath method .%s()", n.name))
		}
		p.require(slices.Contains(methods, n.name))
		p.expect("(")
		p.expect(")")
	}
	return n
}

func (p *parser) level() int {
	if p.take("last") {
		return lastLevel
	}
	level, err := strconv.ParseUint(p.token, 10, 31)
	p.require(err == nil)
	p.next()
	return int(level)
}
