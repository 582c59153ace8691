package jsonpath

import (
	"strings"

	"dowse/sql/types/document"
)

// A predicate is True, False or unknown.
const unknown = document.Null

var truths = map[item][]item{document.True: {document.True}, document.False: {document.False}, unknown: {unknown}}

func (e evaluation) test(n *node) (item, error) {
	switch n.op {
	case "&&", "||":
		decisive := document.Bool(n.op == "||")
		left, err := e.test(n.args[0])
		if left == decisive || err != nil {
			return left, err
		}
		right, err := e.test(n.args[1])
		if right != decisive && left == unknown {
			right = unknown
		}
		return right, err
	case "!":
		result, err := e.test(n.args[0])
		if result != unknown {
			result = document.Bool(result == document.False)
		}
		return result, err
	case "is unknown":
		result, err := e.test(n.args[0])
		return document.Bool(result == unknown), err
	}
	if n.op != "exists" {
		if left, right := e.single(n.args[0]), e.single(n.args[1]); isScalar(left) && isScalar(right) {
			return e.testPair(n, left, right)
		}
	}
	var operands [2][]item
	for i, arg := range n.args {
		items, err := e.items(arg)
		if IsSuppressible(err) {
			return unknown, nil
		} else if err != nil {
			return unknown, err
		} else if n.op == "exists" {
			return document.Bool(len(items) > 0), nil
		}
		operands[i] = e.unwrap(items)
	}
	return e.testPairs(n, operands[0], operands[1])
}

func isScalar(it item) bool { return it != "" && it.Kind().IsScalar() }

// testPairs is true if some pair passes. A pair that cannot be compared makes
// it unknown: always in strict mode, and in lax mode if none passes.
func (e evaluation) testPairs(n *node, lefts, rights []item) (item, error) {
	overall := document.False
	for _, left := range lefts {
		if e.work.Stop(len(rights)) {
			return unknown, e.work.Err
		}
		for _, right := range rights {
			switch result, err := e.testPair(n, left, right); {
			case err != nil || result == unknown && e.strict || result == document.True && !e.strict:
				return result, err
			case result != document.False:
				overall = result
			}
		}
	}
	return overall, nil
}

func (e *evaluation) testPair(n *node, left, right item) (item, error) {
	switch kind := left.Kind(); {
	case n.op == "starts with" || n.op == "like_regex":
		if kind != document.StringKind || right.Kind() != kind {
			return unknown, nil
		} else if n.regexp == nil {
			return document.Bool(strings.HasPrefix(string(left), string(right))), nil
		}
		text, _ := left.Unquoted() // which cannot fail for a Binary
		matched, err := n.regexp.Matches(e.work.Ctx, text)
		return document.Bool(matched), err
	case kind != right.Kind() && (left == document.Null || right == document.Null):
		return document.Bool(n.op == "!="), nil
	case kind != right.Kind() || !kind.IsScalar():
		return unknown, nil
	}
	order := document.Compare(left, right)
	if n.op == "!=" {
		return document.Bool(order != 0), nil
	}
	return document.Bool(strings.IndexByte(n.op, "<=>"[order+1]) >= 0), nil
}
