package tsearch

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/internal/lazy"
	"dowse/lexical/analysis/hangul"
)

type tokenKind uint8

const (
	wordToken    tokenKind = iota // letters, which are stemmed
	literalToken                  // a number, an address or a word with digits: only its case is folded
	hangulToken                   // a run of syllables
	markupToken                   // a tag, an entity or a protocol, which is not indexed
)

// token is a range of a text's bytes.
type token struct {
	kind       tokenKind
	start, end int
	compound   bool // its parts follow
}

// The shapes that Postgres's default parser keeps whole.
const (
	hostShape    = `[a-zA-Z0-9]+(?:[-_.][a-zA-Z0-9]+)*\.[a-zA-Z]{2,}(?::[0-9]+)?`
	fileTail     = `\w[\w-]*(?:(?:\.|/[.~]?)\w[\w-]*)*`
	maxShapeSize = 512 // bounds the look ahead, which keeps the time linear
)

var (
	tagPattern      = lazy.Regexp(`^(?:<!--(?s:.*?)-->|<(?:/?[a-zA-Z_:][\w:.-]*(?:/|\s[^<>]*)?|[!?][dDx][^<>]*)>)`)
	entityPattern   = lazy.Regexp(`^&(?:[a-zA-Z_:][\w:.-]*|#[0-9]+|#[xX][0-9a-fA-F]+);`)
	protocolPattern = lazy.Regexp(`^[a-zA-Z]+://`)
	emailPattern    = lazy.Regexp(`^[a-zA-Z0-9]+(?:[-_.][a-zA-Z0-9]+)*@` + hostShape)
	hostPattern     = lazy.Regexp(`^` + hostShape)
	pathPattern     = lazy.Regexp(`^/[!#-;=?-\[\]_a-z~]+`)
	numberPattern   = lazy.Regexp(`^(?:[0-9]+(?:\.[0-9]+){2,}|[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)`)
	filePattern     = lazy.Regexp(`^(?:[a-zA-Z0-9]*/[.~]?|[0-9]*[a-zA-Z][a-zA-Z0-9]*\.)` + fileTail)
)

func isDigit(c byte) bool        { return c-'0' < 10 }
func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }

// tokenizer cuts a text where Postgres's default parser does.
type tokenizer struct {
	text        string
	hangulApart bool // Hangul is not a letter like others
	found       []token
}

func tokens(text string, hangulApart bool) iter.Seq[token] {
	return func(yield func(token) bool) {
		t := tokenizer{text: text, hangulApart: hangulApart, found: make([]token, 0, 8)}
		for at := 0; at < len(text); t.found = t.found[:0] {
			at = t.read(at)
			for _, found := range t.found {
				if !yield(found) {
					return
				}
			}
		}
	}
}

func (t *tokenizer) add(kind tokenKind, start, end int) int {
	t.found = append(t.found, token{kind: kind, start: start, end: end})
	return end
}

// match returns where a pattern that starts at at ends, which is at if it fails.
func (t *tokenizer) match(pattern *regexp.Regexp, at int) int {
	return at + len(pattern.FindString(t.text[at:min(len(t.text), at+maxShapeSize)]))
}

// read adds the tokens that start at a byte, and returns where to go on.
func (t *tokenizer) read(at int) int {
	r, size := utf8.DecodeRuneInString(t.text[at:])
	end, kind := at, markupToken
	switch {
	case t.hangulApart && hangul.IsSyllable(r):
		return t.add(hangulToken, at, len(t.text)-len(strings.TrimLeftFunc(t.text[at:], hangul.IsSyllable)))
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return t.readWord(at)
	case r == '<':
		end = t.match(tagPattern(), at)
	case r == '&':
		end = t.match(entityPattern(), at)
	case r == '/':
		end, kind = t.match(filePattern(), at), literalToken
	case r == '-' || r == '+':
		end, kind = t.match(numberPattern(), at), literalToken
	}
	if end == at {
		return at + size
	}
	return t.add(kind, at, end)
}

// run finds the end of the letters and digits at a byte.
func (t *tokenizer) run(at int) (end int, kind tokenKind, hasLetter bool) {
	for end = at; end < len(t.text); {
		r, size := utf8.DecodeRuneInString(t.text[end:])
		switch {
		case isDigit(t.text[end]):
			kind = literalToken
		case t.hangulApart && hangul.IsSyllable(r):
			return end, kind, hasLetter
		case unicode.IsLetter(r) || unicode.IsDigit(r) || hasLetter && unicode.IsMark(r):
			hasLetter = true
		default:
			return end, kind, hasLetter
		}
		end += size
	}
	return end, kind, hasLetter
}

func (t *tokenizer) readWord(at int) int {
	end, kind, hasLetter := t.run(at)
	joined := end+1 < len(t.text) && strings.IndexByte(".-_@/:", t.text[end]) >= 0 && t.text[end+1] > ' '
	if joined {
		if next := t.readAddress(at); next > at {
			return next
		}
	}
	if isDigit(t.text[at]) && (joined || hasLetter) {
		// A number wins over a word only by a point or an exponent.
		if next := t.match(numberPattern(), at); strings.ContainsAny(t.text[at:next], ".eE") {
			return t.add(literalToken, at, next)
		}
	}
	if joined {
		if next := t.match(filePattern(), at); next > at {
			return t.add(literalToken, at, next)
		}
	}
	t.add(kind, at, end)
	if !joined || !hasLetter {
		return end
	}
	return t.readHyphenated(end)
}

// readHyphenated turns the one word found into a compound and its parts, if parts follow.
func (t *tokenizer) readHyphenated(end int) int {
	for strings.HasPrefix(t.text[end:], "-") {
		next, kind, hasLetter := t.run(end + 1)
		if !hasLetter && len(t.found) > 1 {
			return end + 1 // this hyphen is no minus sign
		} else if !hasLetter {
			break
		} else if len(t.found) == 1 {
			t.found = append(t.found, t.found[0])
		}
		end = t.add(kind, end+1, next)
		t.found[0] = token{max(t.found[0].kind, kind), t.found[0].start, end, true}
	}
	return end
}

// readAddress adds an email address, a host, or a URL with its host and path.
func (t *tokenizer) readAddress(at int) int {
	if end := t.match(protocolPattern(), at); end > at {
		return t.add(markupToken, at, end)
	}
	if end := t.match(emailPattern(), at); end > at {
		return t.add(literalToken, at, end)
	}
	host := t.match(hostPattern(), at)
	if host == at || host < len(t.text) && isAlphanumeric(t.text[host]) {
		return at
	}
	end := host + len(pathPattern().FindString(t.text[host:]))
	if end == host {
		return t.add(literalToken, at, host)
	}
	t.found = append(t.found, token{literalToken, at, end, true})
	t.add(literalToken, at, host)
	return t.add(literalToken, host, end)
}
