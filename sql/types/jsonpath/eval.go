package jsonpath

import (
	"context"
	"strings"

	"dowse/internal/pace"
	"dowse/sql/sqlerr"
	"dowse/sql/types/document"
	"dowse/sql/types/numeric"
)

type item = document.Binary

// maxItems bounds a sequence, which repeated wildcards can multiply.
const maxItems = 1 << 22

// evaluation is the context of one node: what $, @ and last stand for.
type evaluation struct {
	work           *pace.Counter
	strict         bool
	root, current  item
	variables      item
	lastSubscript  int
	ignoreMismatch bool // in lax mode, and after .**
}

// Query returns the items, read-only, that the path finds in a document. The
// variables are an object.
func (p *Path) Query(ctx context.Context, root, variables document.Binary) ([]document.Binary, error) {
	if variables.Kind() != document.ObjectKind {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `"vars" argument is not an object`)
	}
	return evaluation{work: &pace.Counter{Ctx: ctx}, strict: p.strict, ignoreMismatch: !p.strict, root: root, variables: variables}.items(p.root)
}

// IsSuppressible reports whether an error comes from the data, so that a
// predicate turns it into unknown and the silent functions into no result.
func IsSuppressible(err error) bool {
	return err != nil && strings.HasPrefix(string(sqlerr.From(err).Code), "22") && !sqlerr.Is(err, sqlerr.InvalidParameterValue)
}

// single returns the one item of a primary or of a chain of keys that exist,
// which most filters are made of. For anything else it returns no value.
func (e *evaluation) single(n *node) item {
	switch n.op {
	case "$":
		return e.root
	case "@":
		return e.current
	case "last":
		return document.Number(numeric.FromInt(int64(e.lastSubscript)))
	case literal:
		return n.value
	case variable:
		return e.variables.Get(n.name)
	case member:
		if object := e.single(n.args[0]); object != "" {
			return object.Get(n.name)
		}
	}
	return ""
}

func (e evaluation) items(n *node) ([]item, error) {
	if it := e.single(n); it != "" {
		return []item{it}, nil
	}
	switch n.op {
	case variable:
		return nil, sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.name)
	case "+", "-", "*", "/", "%":
		return e.arithmetic(n)
	}
	if n.isPredicate() {
		result, err := e.test(n)
		return truths[result], err
	}
	inputs, err := e.items(n.args[0])
	if n.op != anyLevel && n.op != anyElement && n.op != elements && (n.op != method || n.name != "type" && n.name != "size") {
		inputs = e.unwrap(inputs)
	}
	for base := n.args[0]; len(base.args) > 0 && !e.ignoreMismatch; base = base.args[0] {
		e.ignoreMismatch = base.op == anyLevel
	}
	var results []item
	for i := 0; i < len(inputs) && err == nil; i++ {
		before := len(results)
		if results, err = e.step(results, n, inputs[i]); len(results) > maxItems {
			err = errTooMany()
		} else if err == nil && e.work.Stop(1+len(results)-before) {
			err = e.work.Err
		}
	}
	return results, err
}

func errTooMany() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a jsonpath cannot find more than %d items", maxItems)
}

func appendMembers(dst []item, container item) []item {
	for _, value := range container.Members() {
		dst = append(dst, value)
	}
	return dst
}

// unwrap replaces arrays by their elements, in lax mode.
func (e evaluation) unwrap(items []item) (flat []item) {
	if e.strict || len(items) == 1 && items[0].Kind() != document.ArrayKind {
		return items
	}
	for _, it := range items {
		if it.Kind() == document.ArrayKind {
			flat = appendMembers(flat, it)
		} else {
			flat = append(flat, it)
		}
	}
	return flat
}

func (e evaluation) mismatch(code sqlerr.Code, format string, args ...any) error {
	if e.ignoreMismatch {
		return nil
	}
	return sqlerr.New(code, format, args...)
}

// step appends what an accessor, method or sign gives for one item.
func (e evaluation) step(dst []item, n *node, it item) ([]item, error) {
	isObject := it.Kind() == document.ObjectKind
	switch n.op {
	case member:
		if value := it.Get(n.name); value != "" {
			return append(dst, value), nil
		} else if isObject {
			return dst, e.mismatch(sqlerr.SQLJSONMemberNotFound, `JSON object does not contain key "%s"`, n.name)
		}
		return dst, e.mismatch(sqlerr.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case anyMember:
		if isObject {
			return appendMembers(dst, it), nil
		}
		return dst, e.mismatch(sqlerr.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case anyLevel:
		return descend(dst, n, it, 0), nil
	case anyElement, elements:
		return e.subscripts(dst, n, it)
	case filter:
		e.current = it
		result, err := e.test(n.args[1])
		if result == document.True {
			dst = append(dst, it)
		}
		return dst, err
	case method:
		return e.call(dst, n.name, it)
	}
	if it.Kind() != document.NumberKind {
		return dst, sqlerr.New(sqlerr.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.String()[:1])
	} else if n.op == negate {
		it = document.Number(it.Number().Neg())
	}
	return append(dst, it), nil
}

func descend(dst []item, n *node, it item, level int) []item {
	if level >= n.from || n.from == lastLevel && level > 0 && it.Kind().IsScalar() {
		dst = append(dst, it)
	}
	if level < n.to {
		for _, child := range it.Members() {
			dst = descend(dst, n, child, level+1)
		}
	}
	return dst
}

func (e evaluation) subscripts(dst []item, n *node, array item) ([]item, error) {
	if array.Kind() != document.ArrayKind {
		if e.strict && n.op == anyElement {
			return dst, e.mismatch(sqlerr.SQLJSONArrayNotFound, "jsonpath wildcard array accessor can only be applied to an array")
		} else if e.strict {
			return dst, e.mismatch(sqlerr.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
		}
		array = document.Container(document.ArrayKind, []document.Member{{Value: array}})
	}
	if n.op == anyElement {
		return appendMembers(dst, array), nil
	}
	e.lastSubscript = array.Len() - 1
	for _, subscript := range n.args[1:] {
		bounds := []*node{subscript, subscript}
		if subscript.op == "to" {
			bounds = subscript.args
		}
		from, err := e.index(bounds[0])
		to := from
		if err == nil && bounds[0] != bounds[1] {
			to, err = e.index(bounds[1])
		}
		if err == nil && (from < 0 || from > to || to > e.lastSubscript) {
			err = e.mismatch(sqlerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		if err != nil {
			return dst, err
		} else if len(dst) > maxItems {
			return dst, errTooMany()
		}
		for i := max(from, 0); i <= min(to, e.lastSubscript); i++ {
			dst = append(dst, array.At(i))
		}
	}
	return dst, nil
}

func isOneNumber(items []item) bool { return len(items) == 1 && items[0].Kind() == document.NumberKind }

func (e evaluation) index(n *node) (int, error) {
	items, err := e.items(n)
	if err != nil {
		return 0, err
	} else if !isOneNumber(items) {
		return 0, sqlerr.New(sqlerr.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := items[0].Number().Trunc(0).Int64()
	if !fits || index != int64(int32(index)) {
		return 0, sqlerr.New(sqlerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

func (e evaluation) arithmetic(n *node) (_ []item, err error) {
	var operands [2]numeric.Number
	for i, side := range [...]string{"left", "right"} {
		items, err := e.items(n.args[i])
		if err != nil {
			return nil, err
		} else if items = e.unwrap(items); !isOneNumber(items) {
			return nil, sqlerr.New(sqlerr.SingletonSQLJSONItemRequired, "%s operand of jsonpath operator %s is not a single numeric value", side, n.op)
		}
		operands[i] = items[0].Number()
	}
	a, b := operands[0], operands[1]
	switch n.op {
	case "+":
		a, err = numeric.Add(a, b).Check()
	case "-":
		a, err = numeric.Sub(a, b).Check()
	case "*":
		a, err = numeric.Mul(a, b).Check()
	case "/":
		a, err = numeric.Div(a, b)
	default:
		a, err = numeric.Mod(a, b)
	}
	if err != nil {
		return nil, err
	}
	return []item{document.Number(a)}, nil
}
