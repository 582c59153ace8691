package analysis

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"

	"dowse/lexical/analysis/hangul"
)

// wordScanner finds the words of text[at:end] as Unicode's annex 29 bounds them.
type wordScanner struct {
	text    []byte
	at, end int
	// rules is reading the stretch that starts at base, if inRules.
	rules   words.Iterator[[]byte]
	base    int
	inRules bool
}

func scanWords(text []byte, in span) wordScanner {
	return wordScanner{text: text, at: in.lo, end: in.hi}
}

// next applies the annex's rules only between spaces that hold more than a plain word.
func (s *wordScanner) next() (word span, ok bool) {
	for text := s.text[:s.end]; ; {
		for s.inRules && s.rules.Next() {
			if hasLetterOrDigit(s.rules.Value()) {
				return span{s.base + s.rules.Start(), s.base + s.rules.End()}, true
			}
		}
		s.inRules = false
		if s.at >= len(text) {
			return span{}, false
		}
		lo, hi := s.at, plainWordEnd(text, s.at)
		for ; hi < len(text) && text[hi] != ' '; hi++ {
			s.inRules = true
		}
		if s.at = hi + 1; s.inRules {
			s.rules, s.base = *words.FromBytes(text[lo:hi]), lo
		} else if hi > lo {
			return span{lo, hi}, true
		}
	}
}

// plainWordEnd passes over ASCII small letters and digits, or else Hangul syllables.
func plainWordEnd(text []byte, lo int) int {
	hi := lo
	if lo+8 <= len(text) { // one look spares a short word the branch at its end
		eight := binary.LittleEndian.Uint64(text[lo:])
		hi += bits.TrailingZeros64(^(bytesBetween(eight, 'a', 'z')|bytesBetween(eight, '0', '9'))&highBits) / 8
	}
	for hi < len(text) && (text[hi]-'a' < 26 || text[hi]-'0' < 10) {
		hi++
	}
	for ascii := hi > lo; !ascii && hi < len(text) && text[hi] >= utf8.RuneSelf; {
		r, size := utf8.DecodeRune(text[hi:])
		if !hangul.IsSyllable(r) {
			break
		}
		hi += size
	}
	return hi
}

func hasLetterOrDigit(b []byte) bool {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return true
		}
		b = b[size:]
	}
	return false
}

// eachWord makes an analyzer that hands every Unicode word to add.
func eachWord(add func(t *Tokens, text []byte, word span)) func(*Analyzer, *Tokens, []byte) {
	return func(_ *Analyzer, t *Tokens, text []byte) {
		scanner := scanWords(text, span{0, len(text)})
		for word, ok := scanner.next(); ok; word, ok = scanner.next() {
			add(t, text, word)
		}
	}
}

// addGrams adds a word's character pairs. A document gets the single
// characters too, so that a query of one character finds it.
func (t *Tokens) addGrams(text []byte, word span) {
	if nextRune(text, word.lo) == word.hi {
		t.addWord(text, word)
		return
	}
	for at := word.lo; at < word.hi; at = nextRune(text, at) {
		char := span{at, nextRune(text, at)}
		if char.hi < word.hi {
			pair := span{at, nextRune(text, char.hi)}
			t.add(pair, pair)
		} else {
			t.position++
		}
		if !t.forSearch() {
			t.addExtra(char, char)
		}
	}
	t.endWord()
}

// maxPrefixKeys is how many keystrokes of a word autocomplete looks at.
const maxPrefixKeys = 48

// addPrefixes adds a word as its keystrokes. A document also gets every state
// that the word passes through while it is typed, in full or by its initial
// consonants, so that a query is a single term.
func (t *Tokens) addPrefixes(text []byte, word span) {
	first := len(t.Terms)
	t.add(word, word) // its term is known only after the loop
	typed := span{len(t.bytes), len(t.bytes)}
	hasSyllable, keys := false, 0
	at := word.lo
	for at < word.hi && keys < maxPrefixKeys {
		r, size := utf8.DecodeRune(text[at:])
		at += size
		hasSyllable = hasSyllable || hangul.IsSyllable(r)
		t.keys = hangul.AppendJamo(t.keys[:0], r)
		for _, key := range t.keys[:min(len(t.keys), maxPrefixKeys-keys)] {
			t.bytes = utf8.AppendRune(t.bytes, key)
			typed.hi = len(t.bytes)
			t.addExtra(typed, span{word.lo, at})
			keys++
		}
	}
	t.Terms[first].lo, t.Terms[first].hi = int32(typed.lo), int32(typed.hi)
	t.Terms = t.Terms[:len(t.Terms)-1] // the last prefix is the word itself
	if t.forSearch() {
		t.Terms = t.Terms[:first+1]
	} else if hasSyllable {
		t.addInitials(text, span{word.lo, at})
	}
	t.endWord()
}

// addInitials adds ㅎㅂ and ㅎㅂㅈ for 환불장. Shorter ones are ordinary prefixes.
func (t *Tokens) addInitials(text []byte, word span) {
	lo, pastSyllable := len(t.bytes), false
	for at := word.lo; at < word.hi; {
		r, size := utf8.DecodeRune(text[at:])
		at += size
		t.bytes = utf8.AppendRune(t.bytes, hangul.Initial(r))
		if pastSyllable {
			t.addExtra(span{lo, len(t.bytes)}, span{word.lo, at})
		}
		pastSyllable = pastSyllable || hangul.IsSyllable(r)
	}
}

func nextRune(text []byte, at int) int {
	_, size := utf8.DecodeRune(text[at:])
	return at + size
}
