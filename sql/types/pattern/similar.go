package pattern

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"dowse/sql/sqlerr"
)

// SimilarToRegexp translates a SIMILAR TO pattern. The part between two escaped
// double quotes, if any, becomes the only capturing group.
func SimilarToRegexp(pattern, escape string) (string, error) {
	marker, err := escapeRune(escape)
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	re, escaped := []byte("^(?:"), false
	var set bracket
	for _, r := range pattern {
		switch inBracket := set.depth > 0; {
		case escaped && r == '"' && !inBracket:
			if len(separators) == 0 {
				return "", sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			re, separators = append(re, separators[0]...), separators[1:]
		case !escaped && r == marker:
		case escaped || r == '\\' || !inBracket && strings.ContainsRune(".^$", r):
			re = utf8.AppendRune(append(re, '\\'), r)
		case inBracket || r == '[':
			re = utf8.AppendRune(re, r)
			set.follow(re)
		case r == '%':
			re = append(re, ".*"...)
		case r == '_':
			re = append(re, '.')
		case r == '(':
			re = append(re, "(?:"...)
		default:
			re = utf8.AppendRune(re, r)
		}
		escaped = r == marker && !escaped
	}
	return string(re) + ")$", err
}

// bracket tracks a set of characters, such as [^][:digit:]_], as it is written out.
type bracket struct {
	start int // of its opening bracket
	depth int // 2 inside a class's name, and 0 outside the set
}

// follow notes the last byte of a regular expression.
func (b *bracket) follow(re []byte) {
	switch written := re[b.start:]; {
	case b.depth == 0:
		b.start, b.depth = len(re)-1, 1
	case string(written) == "[]" || string(written) == "[^]": // the first character is a member
	case written[len(written)-1] == ']':
		b.depth--
	case bytes.HasSuffix(written[1:], []byte("[:")):
		b.depth++
	}
}
