package column

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"dowse/importer/record"
)

// vector rewrites {1,2}, (1, 2) and NumPy's [1. 2.] as [1,2].
func (c *Column) vector(text string) string {
	if text[0] == '[' && strings.Contains(text, ",") {
		return text
	}
	inner := strings.Trim(text, "[]{}()")
	if !strings.Contains(inner, ",") {
		inner = strings.Join(strings.Fields(inner), ",")
	}
	return "[" + inner + "]"
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// array takes a JSON array, SQL's own form, or a typed format's single value.
func (c *Column) array(v record.Value) (text string, err error) {
	out := append(c.out[:0], '{')
	add := func(element record.Value) bool {
		if len(out) > 1 {
			out = append(out, ',')
		}
		var null bool
		if element.Kind == record.Array && c.element.family != jsonFamily {
			text, err = (&Column{element: c.element}).array(element)
			out = append(out, text...)
		} else if text, null, err = c.element.Convert(element, nil); null {
			out = append(out, "NULL"...)
		} else {
			out = append(append(append(out, '"'), arrayEscapes.Replace(text)...), '"')
		}
		return err == nil
	}
	switch {
	case v.Kind == record.Array, v.IsCell() && v.Text[0] == '[' && !strings.Contains(v.Text, "]={"):
		if invalid := c.parser.Elements(v.Text, add); invalid != nil {
			return "", fmt.Errorf("%s is not a JSON array", record.Show(v.Text))
		}
	case v.IsCell():
		return v.Text, nil
	default:
		add(v)
	}
	return c.keep(append(out, '}')), err
}

// bits takes Elasticsearch's bit vectors: a list of signed bytes, or those in hexadecimal.
func (c *Column) bits(text string) (string, error) {
	var packed []byte
	if c.Type == fmt.Sprintf("bit(%d)", 4*len(text)) {
		packed, _ = hex.DecodeString(text) // the server refuses a short result
	} else if text[0] != '[' {
		return text, nil
	} else {
		for element := range listElements(strings.Trim(text, "[]")) {
			n, err := strconv.Atoi(element)
			if err != nil || n < -128 || n > 255 {
				return "", fmt.Errorf("%s is not a byte", record.Show(element))
			}
			packed = append(packed, byte(n))
		}
	}
	out := c.out[:0]
	for _, b := range packed {
		out = fmt.Appendf(out, "%08b", b)
	}
	return c.keep(out), nil
}

// SparseType holds the vectors whose tokens a Vocabulary numbers.
const SparseType = "sparsevec(1000000000)"

// Vocabulary numbers tokens from 1, since a sparsevec has numbers where other systems have words.
type Vocabulary struct {
	IDs map[string]int
	// Last is the greatest id, and Added holds the tokens that took the last ids.
	Last  int
	Added []string
}

func (v *Vocabulary) id(token string) int {
	id, known := v.IDs[token]
	if !known {
		v.Last, token = v.Last+1, strings.Clone(token)
		id, v.IDs[token], v.Added = v.Last, v.Last, append(v.Added, token)
	}
	return id
}

// sparse takes an object of tokens and weights.
func (c *Column) sparse(text string, tokens *Vocabulary) (string, error) {
	if tokens == nil || !strings.HasSuffix(text, "}") {
		return text, nil
	}
	members, err := c.parser.Parse(text)
	out := append(c.out[:0], '{')
	for i, member := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(strconv.AppendInt(out, int64(tokens.id(member.Key)), 10), ':'), member.Text...)
	}
	_, dimensions, _ := strings.Cut(strings.TrimSuffix(c.Type, ")"), "(")
	return c.keep(append(append(out, "}/"...), dimensions...)), err
}
