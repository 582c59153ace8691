package parser

import (
	"strings"

	"dowse/internal/lazy"
)

// Splitter finds where statements end in text that comes a line at a time, which
// the grammar cannot: it needs all of its input, and all of it to be SQL. The
// zero value is ready.
type Splitter struct {
	// closer ends the string or quoted name that the text is in, if any.
	closer           string
	escapes          bool // in an E'' string
	comments, parens int
	// codeBytes counts what is neither blank, quoted nor a comment.
	codeBytes int64
}

var dollarQuote = lazy.Regexp(`^\$([\pL_][\pL\d_]*)?\$`)

// Scan returns how much of a line belongs to the current statement, and whether
// that ends it.
func (s *Splitter) Scan(line string) (length int, ended bool) {
	for i := 0; i < len(line); i++ {
		switch rest, c := line[i:], line[i]; {
		case s.closer != "":
			if s.escapes && (c == '\\' || strings.HasPrefix(rest, "''")) {
				i++
			} else if strings.HasPrefix(rest, s.closer) {
				i += len(s.closer) - 1
				s.closer, s.escapes = "", false
			}
		case strings.HasPrefix(rest, "/*"):
			s.comments++
			i++
		case s.comments > 0:
			if strings.HasPrefix(rest, "*/") {
				s.comments--
				i++
			}
		case strings.HasPrefix(rest, "--"):
			return len(line), false
		case c == '\'' || c == '"':
			s.closer = rest[:1]
			s.escapes = c == '\'' && i > 0 && line[i-1]|0x20 == 'e' && !endsInWord(line[:i-1])
		case c == '$' && !endsInWord(line[:i]):
			s.closer = dollarQuote().FindString(rest)
			i += max(len(s.closer)-1, 0)
		case c == '(':
			s.parens++
		case c == ')':
			s.parens = max(s.parens-1, 0)
		case c == ';' && s.parens == 0:
			return i + 1, true
		}
		if s.closer == "" && s.comments == 0 && line[min(i, len(line)-1)] > ' ' {
			s.codeBytes++
		}
	}
	return len(line), false
}

func endsInWord(text string) bool {
	if text == "" {
		return false
	}
	c := text[len(text)-1]
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Footprint estimates the most memory that a text takes on its way to being run.
// Each token becomes a node of several trees, while a string is only copied.
func Footprint(sql string) int64 {
	const perByte, perCodeByte = 8, 200
	var s Splitter
	for line := range strings.Lines(sql) {
		for line != "" {
			length, _ := s.Scan(line)
			line = line[length:]
		}
	}
	return perByte*int64(len(sql)) + perCodeByte*s.codeBytes
}
