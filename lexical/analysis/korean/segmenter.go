// Package korean finds the terms of a Korean word.
package korean

import "errors"

const (
	// CharBytes is the length in UTF-8 of every Hangul and Hanja character.
	CharBytes = 3
	// MaxWordBytes bounds the input of Segment.
	MaxWordBytes = 80 * CharBytes
)

// Context says what stands directly before a word.
type Context uint8

// The contexts.
const (
	AfterSpace Context = iota
	AfterNumber
	AfterNoun
)

// UserWord is a word to be indexed as its parts.
type UserWord struct {
	Word  string
	Parts []string
}

// Morpheme is a term found in a word.
type Morpheme struct{ end int }

func (m Morpheme) Start() int     { return 0 }
func (m Morpheme) End() int       { return m.end }
func (m Morpheme) Extra() bool    { return false }
func (m Morpheme) Question() bool { return false }

// Lattice is one goroutine's working memory.
type Lattice struct{ out [1]Morpheme }

// Segmenter splits words.
type Segmenter struct{}

// Standard has no user words.
var Standard = &Segmenter{}

// NewSegmenter returns a segmenter with user words.
func NewSegmenter([]UserWord) (*Segmenter, error) {
	return nil, errors.New("user words are not supported")
}

// Segment returns the word whole.
func (s *Segmenter) Segment(l *Lattice, word []byte, _ Context) []Morpheme {
	l.out[0].end = len(word)
	return l.out[:]
}

// Lemma returns the term if it differs from the text.
func (s *Segmenter) Lemma(Morpheme) string { return "" }
