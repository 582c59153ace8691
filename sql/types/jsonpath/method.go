package jsonpath

import (
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types/document"
	"dowse/sql/types/numeric"
)

var roundings = map[string]func(numeric.Number) numeric.Number{
	"abs": numeric.Number.Abs, "floor": numeric.Number.Floor, "ceiling": numeric.Number.Ceil,
}

// call appends what a method gives for one item.
func (e evaluation) call(dst []item, name string, it item) ([]item, error) {
	const onlyFor = "jsonpath item method .%s() can only be applied to %s"
	kind := it.Kind()
	switch name {
	case "type":
		return append(dst, document.String(kind.String())), nil
	case "size":
		size := 1
		if kind == document.ArrayKind {
			size = it.Len()
		} else if e.strict {
			return dst, e.mismatch(sqlerr.SQLJSONArrayNotFound, onlyFor, name, "an array")
		}
		return append(dst, document.Number(numeric.FromInt(int64(size)))), nil
	case "keyvalue":
		if kind != document.ObjectKind {
			return dst, sqlerr.New(sqlerr.SQLJSONObjectNotFound, onlyFor, name, "an object")
		}
		id := document.Number(numeric.FromInt(int64(len(dst)))) // which only needs to differ between objects
		for key, value := range it.Members() {
			pair := []document.Member{{Key: "id", Value: id}, {Key: "key", Value: document.String(key)}, {Key: "value", Value: value}}
			dst = append(dst, document.Container(document.ObjectKind, pair))
		}
		return dst, nil
	case "abs", "floor", "ceiling":
		if kind != document.NumberKind {
			return dst, sqlerr.New(sqlerr.NonNumericSQLJSONItem, onlyFor, name, "a numeric value")
		}
		return append(dst, document.Number(roundings[name](it.Number()))), nil
	}
	if !kind.IsScalar() || kind == document.NullKind {
		return dst, sqlerr.New(sqlerr.NonNumericSQLJSONItem, onlyFor, name, "a string or numeric value")
	}
	text, _ := it.Unquoted() // which cannot fail for a Binary
	if converted := convert(name, it, text); converted != "" {
		return append(dst, converted), nil
	}
	return dst, sqlerr.New(sqlerr.NonNumericSQLJSONItem, `argument "%s" of jsonpath item method .%s() is invalid`, text, name)
}

// convert applies a conversion method to a scalar, giving no value if it fails.
func convert(name string, it item, text string) item {
	n, err := numeric.Parse(text)
	isNumber := err == nil && n.IsFinite()
	whole, fits := n.Int64()
	switch name {
	case "string":
		return document.String(text)
	case "boolean":
		if isNumber && n.Scale() == 0 {
			return document.Bool(n.Sign() != 0)
		}
		return map[string]item{
			"t": document.True, "true": document.True, "y": document.True, "yes": document.True, "on": document.True,
			"f": document.False, "false": document.False, "n": document.False, "no": document.False, "off": document.False,
		}[strings.ToLower(text)]
	case "double":
		f, fits := n.Float(64)
		if isNumber = isNumber && fits; it.Kind() == document.StringKind {
			n = numeric.FromFloat(f, 64)
		}
	case "integer", "bigint":
		isNumber = isNumber && fits && (name == "bigint" || whole == int64(int32(whole))) && (it.Kind() == document.NumberKind || n.Scale() == 0)
		n = numeric.FromInt(whole)
	}
	if !isNumber {
		return ""
	}
	return document.Number(n)
}
