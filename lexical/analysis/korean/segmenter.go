// Package korean finds the terms of a Korean word, by a Viterbi search over
// mecab-ko-dic.
//
// Each word is read alone, so it gives the same terms in a query as in any
// sentence, and the result can be cached. Compounds become their parts,
// inflected forms their stems, and particles and endings are dropped.
//
// Start with Segment in segmenter.go, then readings.go.
package korean

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"dowse/lexical/analysis/hangul"
)

const (
	// CharBytes is the length in UTF-8 of every Hangul and Hanja character.
	CharBytes = 3
	// MaxWordBytes bounds the input of Segment, so that offsets fit a byte.
	MaxWordBytes = 80 * CharBytes

	maxUserWordChars = 32
)

// Context says what stands directly before a word.
type Context uint8

// The contexts.
const (
	AfterSpace  Context = iota
	AfterNumber         // 3개를
	AfterNoun           // CPU를, (주)와
)

// UserWord is a noun to be indexed as its parts, or whole if it has none.
type UserWord struct {
	Word  string
	Parts []string
}

// Morpheme is a term found in a word. From the low bits up it packs the start
// and end (a byte each), flags (16 bits) and its lemma's offset in a pool.
type Morpheme uint64

const (
	extraFlag Morpheme = 1 << (16 + iota)
	fillerFlag
	userFlag
	doubtFlag
)

func newMorpheme(start, end uint8) Morpheme { return Morpheme(start) | Morpheme(end)<<8 }

// Start returns the morpheme's byte offset in the word.
func (m Morpheme) Start() int { return int(uint8(m)) }

// End returns the byte offset after the morpheme.
func (m Morpheme) End() int { return int(uint8(m >> 8)) }

// Extra reports whether this is a second reading, stacked on the morpheme before it.
func (m Morpheme) Extra() bool { return m&extraFlag != 0 }

// Doubtful reports whether this is an Extra that a row may be found by, but a query should not look for.
func (m Morpheme) Doubtful() bool { return m&doubtFlag != 0 }

// Filler reports whether this says nothing of what a query is after, as 무엇 and 언제 do not.
func (m Morpheme) Filler() bool { return m&fillerFlag != 0 }

// Segmenter is safe for concurrent use.
type Segmenter struct {
	userWords       map[string]entry
	userPool        partPool
	longestUserWord int // in bytes
	cache           func() *cache
}

// Standard has no user words.
var Standard = &Segmenter{cache: sync.OnceValue(func() *cache { return newCache(1 << 18) })}

// NewSegmenter returns a segmenter that knows the given words too. Of two with
// one spelling, the later counts.
func NewSegmenter(words []UserWord) (*Segmenter, error) {
	s := &Segmenter{
		userWords: make(map[string]entry, len(words)),
		cache:     sync.OnceValue(func() *cache { return newCache(1 << 16) }),
	}
	pool := []byte{0}
	for _, w := range words {
		if err := checkUserText(w.Word); err != nil {
			return nil, fmt.Errorf("user word %w", err)
		}
		if len(w.Parts) > maxUserWordChars {
			return nil, fmt.Errorf("user word %q has more than %d parts", w.Word, maxUserWordChars)
		}
		e := entry{left: nounLeft, right: nounRightOpen, tag: noun}
		if last, _ := utf8.DecodeLastRuneInString(w.Word); hangul.Final(last) != 0 {
			e.right = nounRightShut
		}
		var parts []rawPart
		for _, part := range w.Parts {
			if err := checkUserText(part); err != nil {
				return nil, fmt.Errorf("user word %q: part %w", w.Word, err)
			}
			parts = append(parts, rawPart{[]byte(part), noun})
		}
		if len(parts) > 0 {
			e.parts = uint32(len(pool))
			pool = appendParts(pool, parts)
		}
		s.userWords[w.Word] = e
		s.longestUserWord = max(s.longestUserWord, len(w.Word))
	}
	s.userPool = partPool(pool)
	return s, nil
}

func checkUserText(text string) error {
	other := func(r rune) bool { return !hangul.IsSyllable(r) }
	if text == "" || len(text) > maxUserWordChars*CharBytes || strings.ContainsFunc(text, other) {
		return fmt.Errorf("%q must be 1 to %d Hangul syllables with no space", text, maxUserWordChars)
	}
	return nil
}

// Segment returns the terms of a word of Hangul syllables or of Hanja, 1 to
// MaxWordBytes long, in order. The result is valid until l is used again.
func (s *Segmenter) Segment(l *Lattice, word []byte, after Context) []Morpheme {
	c := s.cache()
	key, cacheable := makeKey(word, after)
	if cacheable {
		if found, ok := c.get(key, l.out[:0]); ok {
			l.out = found
			return found
		}
	}
	s.analyze(l, system(), word, after)
	if cacheable {
		c.put(key, l.out)
	}
	return l.out
}

// Lemma returns the morpheme's term, or "" if the term is the text it covers.
func (s *Segmenter) Lemma(m Morpheme) string {
	if m>>32 == 0 {
		return ""
	}
	return s.pool(m&userFlag != 0).text(uint32(m >> 32))
}

func (s *Segmenter) pool(user bool) partPool {
	if user {
		return s.userPool
	}
	return system().pool
}
