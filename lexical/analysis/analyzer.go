// Package analysis turns text into the terms that are indexed and searched.
//
// Text is first folded (NFKC and case), with a map back to the stored bytes,
// and then cut into terms by the named analyzer. Any bytes are accepted, time
// is linear in their length, and a warmed-up Tokens buffer does not allocate.
//
// The terms depend only on the text, the analyzer's name, its user words and
// its Version, so rows and queries agree wherever they are analysed.
//
// Start with New and Analyze in analyzer.go, then Token in tokens.go.
package analysis

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dowse/lexical/analysis/korean"
)

// Default names the analyzer that is used when none is asked for.
const Default = "auto"

// version must rise with any change that gives some text other terms or
// positions. That includes new Unicode tables, stemmers and dictionaries.
const version = 3

// ErrUnknown is returned by New for a name that is not among Names.
var ErrUnknown = errors.New("unknown analyzer")

// Mode says what the text is and which extras are wanted.
type Mode uint8

const (
	// Document is text to be indexed.
	Document Mode = 0
	// Query is a search's loose words. Question words and other fillers are
	// dropped, unless nothing else would remain.
	Query Mode = 1 << iota
	// Phrase is a search's quoted words, of which none is dropped.
	Phrase
	// Offsets asks for Token.Start and Token.End.
	Offsets
	// Bigrams asks for Tokens.Bigrams.
	Bigrams
)

// UserWord is a Korean word that the dictionary lacks or splits badly. It is
// indexed as its Parts, or whole if it has none.
type UserWord struct {
	Word  string
	Parts []string
}

// Options are an analyzer's settings.
type Options struct {
	// UserWords need an analyzer with Korean morphology.
	UserWords []UserWord
}

// Analyzer is immutable and safe for concurrent use.
type Analyzer struct {
	name     string
	split    func(a *Analyzer, t *Tokens, text []byte)
	verbatim bool              // the text is not folded
	korean   *korean.Segmenter // nil without morphology
	language *language         // nil without stemming
	// hanjaAsHangul indexes Hanja by its Korean reading, not as bigrams.
	hanjaAsHangul bool
}

var analyzers = map[string]Analyzer{
	"auto":         {split: (*Analyzer).splitScripts, korean: korean.Standard},
	"korean":       {split: (*Analyzer).splitScripts, korean: korean.Standard, hanjaAsHangul: true},
	"simple":       {split: eachWord((*Tokens).addWord)},
	"ngram":        {split: eachWord((*Tokens).addGrams)},
	"autocomplete": {split: eachWord((*Tokens).addPrefixes)},
	"keyword":      {split: (*Analyzer).keepWhole, verbatim: true},
}

// Names lists the analyzers in alphabetical order.
func Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(analyzers)), maps.Keys(languages))
	slices.Sort(names)
	return names
}

// New returns the named analyzer. It is cheap: the Korean dictionary is loaded
// when Korean text is first met.
func New(name string, opts Options) (*Analyzer, error) {
	a, ok := analyzers[name]
	if lang := languages[name]; lang != nil {
		a, ok = analyzers[Default], true
		a.language = lang
	}
	if !ok {
		return nil, fmt.Errorf("%w %q", ErrUnknown, name)
	}
	a.name = name
	if len(opts.UserWords) == 0 {
		return &a, nil
	}
	if a.korean == nil {
		return nil, fmt.Errorf("analyzer %q does not take user words", name)
	}
	words := make([]korean.UserWord, len(opts.UserWords))
	for i, w := range opts.UserWords {
		words[i].Word = strings.TrimSpace(a.Fold(w.Word))
		for _, part := range w.Parts {
			words[i].Parts = append(words[i].Parts, strings.TrimSpace(a.Fold(part)))
		}
	}
	var err error
	if a.korean, err = korean.NewSegmenter(words); err != nil {
		return nil, err
	}
	return &a, nil
}

// Name returns the name that the analyzer was made from.
func (a *Analyzer) Name() string { return a.name }

// Version identifies the rules. An index built under another version holds
// terms that queries may no longer produce, and must be rebuilt.
func (a *Analyzer) Version() uint32 { return version }

// Analyze replaces t's contents with the tokens of text, which it does not retain.
func (a *Analyzer) Analyze(t *Tokens, text string, mode Mode) {
	t.reset(mode)
	if a.verbatim {
		t.bytes = append(t.bytes, text...)
	} else {
		t.bytes = t.folder.fold(t.bytes, text, mode&Offsets != 0)
	}
	a.split(a, t, t.bytes)
	if mode&Query != 0 {
		t.dropFillers()
	}
	if mode&Offsets != 0 {
		t.folder.restoreOffsets(t.Terms)
		t.folder.restoreOffsets(t.Bigrams)
	}
}

// Fold normalizes text as Analyze does, without splitting or stemming it.
// A prefix is compared with terms in this form.
func (a *Analyzer) Fold(text string) string {
	if a.verbatim {
		return text
	}
	var f folder
	return string(f.fold(nil, text, false))
}

func (a *Analyzer) keepWhole(t *Tokens, text []byte) {
	if len(text) > 0 {
		t.addWord(text, span{0, len(text)})
	}
}
