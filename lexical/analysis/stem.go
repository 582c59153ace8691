package analysis

import (
	"bytes"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// language is what a Snowball analyzer adds to the default one.
type language struct {
	stem      func(*snowballstem.Env) bool
	stopWords map[string]bool
	// elisions are the articles and pronouns that are written onto the next
	// word, as in l'avion.
	elisions map[string]bool
}

var languages = map[string]*language{
	"english": {stem: english.Stem, stopWords: setOf(`a an and are as at be but by for if in into is it
		no not of on or such that the their then there these they this to was will with`)},
	"french":     {stem: french.Stem, elisions: setOf("c d j l m n qu s t jusqu lorsqu puisqu quoiqu")},
	"italian":    {stem: italian.Stem, elisions: setOf("all c d dall dell l m nell quell quest s sull t un v")},
	"arabic":     {stem: arabic.Stem},
	"danish":     {stem: danish.Stem},
	"dutch":      {stem: dutch.Stem},
	"finnish":    {stem: finnish.Stem},
	"german":     {stem: german.Stem},
	"hungarian":  {stem: hungarian.Stem},
	"irish":      {stem: irish.Stem},
	"norwegian":  {stem: norwegian.Stem},
	"portuguese": {stem: portuguese.Stem},
	"romanian":   {stem: romanian.Stem},
	"russian":    {stem: russian.Stem},
	"spanish":    {stem: spanish.Stem},
	"swedish":    {stem: swedish.Stem},
	"tamil":      {stem: tamil.Stem},
	"turkish":    {stem: turkish.Stem},
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// addStemmed adds a word of letters or a number. A stop word leaves a gap in
// the positions.
func (a *Analyzer) addStemmed(t *Tokens, word span) {
	term, b := word, t.bytes[word.lo:word.hi]
	if b[0]-'0' < 10 {
		t.add(t.withoutCommas(word), word)
		return
	}
	if lang := a.language; lang != nil {
		if lang.stopWords[string(b)] {
			t.position++
			return
		}
		if i := bytes.IndexByte(b, '\''); i > 0 && i+1 < len(b) && lang.elisions[string(b[:i])] {
			term.lo += i + 1
		}
		term = t.stem(lang, term)
	}
	t.add(term, word)
}

// withoutCommas makes 1,000 and 1000 one term.
func (t *Tokens) withoutCommas(number span) span {
	b := t.bytes[number.lo:number.hi]
	if bytes.IndexByte(b, ',') < 0 {
		return number
	}
	lo := len(t.bytes)
	for _, c := range b {
		if c != ',' {
			t.bytes = append(t.bytes, c)
		}
	}
	return span{lo, len(t.bytes)}
}

const (
	// maxStemBytes keeps the stemmers, which copy the word at each step, off long runs.
	maxStemBytes   = 64
	maxCachedStems = 1 << 16
)

// stemCache remembers stems, because the stemmers are slow and allocate.
type stemCache struct {
	language *language
	stems    map[string]string
}

func (t *Tokens) stem(lang *language, word span) span {
	b := t.bytes[word.lo:word.hi]
	if lang == nil || len(b) > maxStemBytes {
		return word
	}
	c := &t.stems
	if c.language != lang || len(c.stems) == maxCachedStems {
		c.language, c.stems = lang, map[string]string{}
	}
	stem, ok := c.stems[string(b)]
	if !ok {
		key := string(b)
		env := snowballstem.NewEnv(key)
		lang.stem(env)
		stem = env.Current()
		c.stems[key] = stem
	}
	if stem == "" {
		return word
	}
	return t.store(stem)
}
