package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is a text that every match of a regular expression holds. Looking for it
// rules most rows out at a small part of the matcher's cost.
type needle struct {
	text   string
	folded bool // text is in lower case, and any case will do
}

// longestNeedle returns the zero needle, which any text holds, if it finds none.
func longestNeedle(re *syntax.Regexp) (best needle) {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if found := longestNeedle(part); len(found.text) > len(best.text) {
				best = found
			}
		}
	case syntax.OpLiteral:
		if best.text, best.folded = string(re.Rune), re.Flags&syntax.FoldCase != 0; !best.folded {
			break
		}
		if strings.ContainsFunc(best.text, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r }) {
			return needle{}
		}
		best.text = strings.ToLower(best.text)
	}
	return best
}

func (n needle) mayBeIn(s string) bool {
	if !n.folded {
		return strings.Contains(s, n.text)
	}
	// Of the letters that fold to ASCII, only the long s does not become it in lower case.
	return strings.Contains(strings.ToLower(s), n.text) || strings.Contains(s, "ſ")
}
