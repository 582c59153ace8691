package analysis

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxCodeParts keeps paths and long lists from being taken for codes.
const maxCodeParts = 12

// addSpaced adds a run of letters, digits and punctuation. Words tied together
// by one of -_./ or by a change from letters to digits are a code: it is indexed
// as its parts and, as an Extra, as the parts joined. So CORN-2024-A is found
// by 2024, and corn2024a finds it too.
func (a *Analyzer) addSpaced(t *Tokens, text []byte, run span) {
	if isPlainWord(text[run.lo:run.hi]) {
		a.addStemmed(t, run)
		return
	}
	var buf [maxCodeParts]span
	code, count, end := buf[:0], 0, run.lo
	flush := func() {
		if count == len(code) {
			a.addCode(t, code)
		}
		code, count = code[:0], 0
	}
	scanner := scanWords(text, run)
	for word, ok := scanner.next(); ok; word, ok = scanner.next() {
		for lo := word.lo; lo < word.hi; {
			part := nextPart(text, span{lo, word.hi})
			if lo = part.hi; part.lo == part.hi {
				break
			}
			if gap := text[end:part.lo]; len(gap) > 0 && (count == 0 || !isJoiner(gap)) {
				flush()
				t.endWord()
			}
			if count == maxCodeParts {
				for _, p := range code {
					a.addStemmed(t, p)
				}
			}
			if count++; count > maxCodeParts {
				a.addStemmed(t, part)
			} else {
				code = append(code, part)
			}
			end = part.hi
		}
	}
	flush()
	if end < run.hi {
		t.endWord()
	}
}

// addCode adds the parts, and their joined form if there are several.
func (a *Analyzer) addCode(t *Tokens, parts []span) {
	if len(parts) < 2 {
		for _, part := range parts {
			a.addStemmed(t, part)
		}
		return
	}
	first := len(t.Terms)
	for _, part := range parts {
		a.addStemmed(t, part)
	}
	if len(t.Terms) == first {
		return
	}
	lo := len(t.bytes)
	for _, part := range parts {
		t.bytes = append(t.bytes, t.bytes[part.lo:part.hi]...)
	}
	t.insertExtra(first, t.stem(a.language, span{lo, len(t.bytes)}), span{parts[0].lo, parts[len(parts)-1].hi})
	t.Terms[first+1].Code = bytes.ContainsFunc(t.bytes[lo:], unicode.IsDigit)
}

func isJoiner(gap []byte) bool { return len(gap) == 1 && strings.IndexByte("-_./", gap[0]) >= 0 }

func isPlainWord(b []byte) bool {
	for _, c := range b {
		if c-'a' >= 26 {
			return false
		}
	}
	return true
}

// nextPart returns the first run of letters or of digits in a Unicode word.
// Letters keep their apostrophes and marks, and numbers their decimal point
// and thousands separators. The result is empty if there is none.
func nextPart(text []byte, word span) span {
	lo, digits := word.lo, false
	for ; lo < word.hi; lo = nextRune(text, lo) {
		r, _ := utf8.DecodeRune(text[lo:])
		if digits = unicode.IsNumber(r); digits || unicode.IsLetter(r) {
			break
		}
	}
	hi := lo
	for hi < word.hi {
		r, size := utf8.DecodeRune(text[hi:])
		if digits && !unicode.IsNumber(r) && r != '.' && (r != ',' || !startsWithThousands(text[hi+1:word.hi])) {
			break
		}
		if !digits && !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' {
			break
		}
		hi += size
	}
	return span{lo, hi}
}

func startsWithThousands(b []byte) bool {
	n := 0
	for n < len(b) && n < 4 && b[n]-'0' < 10 {
		n++
	}
	return n == 3
}
