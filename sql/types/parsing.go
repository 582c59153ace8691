package types

import "strings"

// ParsingBytes estimates the most memory that Parse takes for a text, its result included.
func (t *Type) ParsingBytes(text string) int64 {
	size := 3 * int64(len(text))
	switch {
	case t == JSONB, t.Elem != nil:
		return size + 80*int64(strings.Count(text, ","))
	case t == TSVector:
		return 16 * size
	}
	return size
}
