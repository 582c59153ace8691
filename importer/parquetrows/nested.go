package parquetrows

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"dowse/importer/record"
)

// node is a column of the schema. Rows are put together from their leaves'
// repetition and definition levels, as in Dremel (Melnik and others, 2010).
type node struct {
	name     string
	children []*node
	// leaves are the numbers of the leaf columns at or under it.
	leaves []int
	scalar scalar

	repeated bool
	// definition is the level at which it is present, and repetition that at which it repeats.
	definition, repetition int
	// wrapper is a group that stands for its only child: the outer and middle levels of a list.
	wrapper bool
	// entries is the repeated group of a map's keys and values.
	entries bool
}

// newNode builds a column's tree. Elements are the file's own schema from that
// column on, since the library drops some annotations.
func newNode(column *parquet.Column, elements *[]format.SchemaElement) *node {
	element := (*elements)[0]
	*elements = (*elements)[1:]
	n := &node{name: column.Name(), repeated: column.Repeated(), definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel()}
	if column.Leaf() {
		n.leaves, n.scalar = []int{column.Index()}, scalarOf(column.Type())
		if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
			n.scalar = halfFloat
		}
		return n
	}
	for _, child := range column.Columns() {
		n.children = append(n.children, newNode(child, elements))
		n.leaves = append(n.leaves, n.children[len(n.children)-1].leaves...)
	}
	if len(n.children) != 1 || !n.children[0].repeated {
		return n
	}
	_, isList := element.LogicalType.Value.(*format.ListType)
	_, isMap := element.LogicalType.Value.(*format.MapType)
	switch middle, converted := n.children[0], element.ConvertedType; {
	case isList, converted.Valid && converted.V == deprecated.List:
		// Old writers have two levels, and name the repeated one so.
		n.wrapper, middle.wrapper = true, len(middle.children) == 1 && middle.name != "array" && !strings.HasSuffix(middle.name, "_tuple")
	case isMap, converted.Valid && (converted.V == deprecated.Map || converted.V == deprecated.MapKeyValue):
		n.wrapper, middle.entries = true, len(middle.children) == 2
	}
	return n
}

// sqlType returns the type that the schema fixes, or "" if the values must decide.
func (n *node) sqlType() string {
	if n.repeated {
		return ""
	}
	return n.scalar.sqlType
}

// value appends a node's next value to r.out: a scalar's own text, or JSON.
func (r *Reader) value(n *node) record.Kind {
	present := r.present(n)
	if !n.repeated {
		if !present {
			return record.Null
		}
		return r.single(n)
	}
	kind, brackets := record.Array, "[]"
	if n.entries {
		kind, brackets = record.Object, "{}"
	}
	for r.out = append(r.out, brackets[0]); present; {
		if from := len(r.out); n.entries {
			r.value(n.children[0])
			r.asJSON(from, record.String)
			r.member(n.children[1])
		} else {
			r.asJSON(from, r.single(n))
		}
		rest := r.leaves[n.leaves[0]]
		if present = len(rest) > 0 && rest[0].RepetitionLevel() == n.repetition; present {
			r.out = append(r.out, ',')
		}
	}
	r.out = append(r.out, brackets[1])
	return kind
}

// present reports whether the node has a value next, and if not, moves past the mark of that.
func (r *Reader) present(n *node) bool {
	if r.leaves[n.leaves[0]][0].DefinitionLevel() >= n.definition {
		return true
	}
	for _, leaf := range n.leaves {
		r.leaves[leaf] = r.leaves[leaf][1:]
	}
	return false
}

// single appends one value of a node that is present.
func (r *Reader) single(n *node) (kind record.Kind) {
	if n.children == nil {
		values := &r.leaves[n.leaves[0]]
		r.out, kind = n.scalar.append(r.out, (*values)[0])
		*values = (*values)[1:]
		return kind
	}
	if n.wrapper {
		return r.value(n.children[0])
	}
	separator := byte('{')
	for _, child := range n.children {
		r.out, _ = jsontext.AppendQuote(append(r.out, separator), child.name) // it replaces invalid UTF-8
		r.member(child)
		separator = ','
	}
	r.out = append(r.out, '}')
	return record.Object
}

func (r *Reader) member(n *node) {
	r.out = append(r.out, ':')
	from := len(r.out)
	r.asJSON(from, r.value(n))
}

// asJSON rewrites the value at the end of r.out as JSON. Bytes that are not text go in hexadecimal.
func (r *Reader) asJSON(from int, kind record.Kind) {
	switch kind {
	case record.Null:
		r.out = append(r.out, "null"...)
	case record.String, record.Binary:
		text := string(r.out[from:])
		if !utf8.ValidString(text) || kind == record.Binary && strings.ContainsRune(text, 0) {
			text = `\x` + hex.EncodeToString(r.out[from:])
		}
		r.out, _ = jsontext.AppendQuote(r.out[:from], text) // it is valid now
	}
}
