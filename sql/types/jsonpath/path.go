// Package jsonpath is the SQL/JSON path language over jsonb, as Postgres has
// it, less the date and time methods.
//
// Start with Parse in parse.go and Path.Query in eval.go.
package jsonpath

import (
	"strconv"

	"dowse/sql/types/document"
	"dowse/sql/types/pattern"
)

// Path is a parsed path. It is immutable.
type Path struct {
	strict bool
	root   *node
}

// node is an expression. An accessor or method applies to args[0].
type node struct {
	// op is an operator's or primary's spelling, or one of the constants below.
	op   string
	args []*node

	name     string // of a key, variable or method, or a like_regex's flags
	value    document.Binary
	regexp   *pattern.Regexp
	from, to int // the levels of .**
}

const (
	literal    = "literal"
	variable   = "variable"
	negate     = "negate"
	affirm     = "affirm"
	member     = ".key"
	anyMember  = ".*"
	anyLevel   = ".**"
	anyElement = "[*]"
	elements   = "[]" // args[1:] are subscripts, each an expression or a "to"
	filter     = "?"
	method     = ".()"
)

const lastLevel = 1<<31 - 1

// precedences ranks the operators; everything else binds tighter.
var precedences = map[string]int{
	"||": 1, "&&": 2,
	"==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "starts with": 3, "like_regex": 3,
	"+": 4, "-": 4, "*": 5, "/": 5, "%": 5, negate: 6, affirm: 6,
}

const comparisonPrecedence, tightest = 3, 7

func (n *node) precedence() int {
	if p, ok := precedences[n.op]; ok {
		return p
	}
	return tightest
}

func (n *node) isPredicate() bool {
	return n.precedence() <= comparisonPrecedence || n.op == "!" || n.op == "exists" || n.op == "is unknown"
}

// String returns the path as Postgres prints it.
func (p *Path) String() string {
	if p.strict {
		return "strict " + p.root.within(tightest-1)
	}
	return p.root.within(tightest - 1)
}

// within prints n, in parentheses unless it binds tighter than its parent.
func (n *node) within(parent int) string {
	if n.precedence() <= parent {
		return "(" + n.String() + ")"
	}
	return n.String()
}

func quote(s string) string { return string(document.AppendQuoted(nil, s)) }

func (n *node) String() string {
	switch n.op {
	case "$", "@", "last":
		return n.op
	case literal:
		return string(n.value.AppendText(nil))
	case variable:
		return "$" + quote(n.name)
	case negate:
		return "-" + n.args[0].within(n.precedence())
	case affirm:
		return "+" + n.args[0].within(n.precedence())
	case "!":
		return "!(" + n.args[0].String() + ")"
	case "exists":
		return "exists (" + n.args[0].String() + ")"
	case "is unknown":
		return "(" + n.args[0].String() + ") is unknown"
	case "to":
		return n.args[0].String() + " to " + n.args[1].String()
	}
	if n.precedence() < tightest {
		text := n.args[0].within(n.precedence()) + " " + n.op + " " + n.args[1].within(n.precedence())
		if n.name != "" {
			text += " flag " + quote(n.name)
		}
		return text
	}
	if base := n.args[0]; base.isPredicate() || base.op == literal && base.value.Kind() == document.NumberKind {
		return "(" + base.String() + ")" + n.accessor()
	}
	return n.args[0].within(tightest-1) + n.accessor()
}

func (n *node) accessor() string {
	switch n.op {
	case member:
		return "." + quote(n.name)
	case method:
		return "." + n.name + "()"
	case filter:
		return "?(" + n.args[1].String() + ")"
	case elements:
		text := ""
		for _, subscript := range n.args[1:] {
			text += "," + subscript.String()
		}
		return "[" + text[1:] + "]"
	case anyLevel:
		if n.from == n.to {
			return ".**{" + levelText(n.from) + "}"
		} else if n.from != 0 || n.to != lastLevel {
			return ".**{" + levelText(n.from) + " to " + levelText(n.to) + "}"
		}
	}
	return n.op
}

func levelText(level int) string {
	if level == lastLevel {
		return "last"
	}
	return strconv.Itoa(level)
}
