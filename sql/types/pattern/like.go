// Package pattern matches text against SQL's three kinds of pattern: LIKE,
// SIMILAR TO and Postgres's regular expressions.
//
// Regular expressions are translated for Go's regexp, so matching takes linear
// time. What that cannot do, such as back references, is refused.
//
// Start with CompileLike and CompileRegexp.
package pattern

import (
	"context"
	"strings"
	"unicode/utf8"

	"dowse/internal/pace"
	"dowse/sql/sqlerr"
)

// anyCharacter stands for _ in a compiled pattern. Text never contains it.
const anyCharacter = "\x00"

// Like is a compiled LIKE pattern: the pieces between its percent signs.
type Like struct {
	pieces     []string
	ignoreCase bool
}

// CompileLike compiles a pattern whose escape character is the backslash.
func CompileLike(pattern string, ignoreCase bool) (*Like, error) {
	if ignoreCase {
		pattern = strings.ToLower(pattern)
	}
	like := &Like{ignoreCase: ignoreCase}
	var piece []byte
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '%':
			like.pieces, piece = append(like.pieces, string(piece)), piece[:0]
		case '_':
			piece = append(piece, anyCharacter...)
		case '\\':
			if i++; i == len(pattern) {
				return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
			}
			fallthrough
		default:
			piece = append(piece, pattern[i])
		}
	}
	like.pieces = append(like.pieces, string(piece))
	return like, nil
}

// Prefix returns what every match starts with, letter case aside.
func (l *Like) Prefix() string {
	prefix, _, _ := strings.Cut(l.pieces[0], anyCharacter)
	return prefix
}

// Matches reports whether the whole of s fits the pattern. A piece has a fixed
// number of characters, so its earliest match is always the best.
func (l *Like) Matches(ctx context.Context, s string) (bool, error) {
	work := pace.Counter{Ctx: ctx}
	matched := l.matches(&work, s)
	return matched, work.Err
}

func (l *Like) matches(work *pace.Counter, s string) bool {
	if l.ignoreCase {
		s = strings.ToLower(s)
	}
	s, ok := cutPiece(s, l.pieces[0])
	last := len(l.pieces) - 1
	if !ok || last == 0 {
		return ok && s == ""
	}
	for _, piece := range l.pieces[1:last] {
		if s, ok = afterPiece(work, s, piece); !ok {
			return false
		}
	}
	start := len(s)
	for range l.pieces[last] {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	_, ok = cutPiece(s[start:], l.pieces[last])
	return ok
}

// cutPiece matches a piece at the start of s and returns the rest.
func cutPiece(s, piece string) (string, bool) {
	for {
		literal, rest, more := strings.Cut(piece, anyCharacter)
		after, ok := strings.CutPrefix(s, literal)
		if !ok || !more {
			return after, ok
		}
		_, size := utf8.DecodeRuneInString(after)
		if size == 0 {
			return "", false
		}
		s, piece = after[size:], rest
	}
}

// afterPiece returns what follows a piece's first match in s.
func afterPiece(work *pace.Counter, s, piece string) (string, bool) {
	literal, _, wild := strings.Cut(piece, anyCharacter)
	for {
		at := strings.Index(s, literal)
		if at < 0 || wild && (at == len(s) || work.Stop(len(piece))) {
			return "", false
		} else if !wild {
			return s[at+len(literal):], true
		}
		if rest, ok := cutPiece(s[at:], piece); ok {
			return rest, true
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
}

// escapeRune reads an ESCAPE clause, giving -1 for none.
func escapeRune(escape string) (rune, error) {
	r, size := utf8.DecodeRuneInString(escape)
	switch {
	case escape == "":
		return -1, nil
	case size < len(escape):
		return 0, sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	return r, nil
}

// RewriteEscape makes the backslash the escape character of a LIKE pattern.
func RewriteEscape(pattern, escape string) (string, error) {
	marker, err := escapeRune(escape)
	var rewritten strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case r == marker && !escaped:
			rewritten.WriteByte('\\')
		case r == '\\' && !escaped:
			rewritten.WriteString(`\\`)
		default:
			rewritten.WriteRune(r)
		}
		escaped = r == marker && !escaped
	}
	return rewritten.String(), err
}
