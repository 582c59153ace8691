package tsearch

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"dowse/lexical/analysis"
	"dowse/sql/sqlerr"
)

// Config is a text search configuration: the rules that turn words into lexemes.
type Config struct {
	OID  uint32
	Name string

	analyzer  *analysis.Analyzer // nil for simple
	stopWords map[string]bool
}

const (
	simpleOID     = 3748
	firstOtherOID = 13200
)

// Configs lists the configurations. Rows and stored expressions hold their OIDs,
// so a new one goes last.
var Configs = newConfigs(`korean arabic danish dutch english finnish french german hungarian irish italian
	norwegian portuguese romanian russian spanish swedish tamil turkish`)

// englishStopWords are the words that Postgres's english configuration drops.
const englishStopWords = `a about above after again against all am an and any are as at be because been before being
	below between both but by can did do does doing don down during each few for from further had has have having he her
	here hers herself him himself his how i if in into is it its itself just me more most my myself no nor not now of off
	on once only or other our ours ourselves out over own s same she should so some such t than that the their theirs them
	themselves then there these they this those through to too under until up very was we were what when where which
	while who whom why will with you your yours yourself yourselves`

func newConfigs(names string) []*Config {
	configs := []*Config{{OID: simpleOID, Name: "simple"}}
	for i, name := range strings.Fields(names) {
		analyzer, err := analysis.New(name, analysis.Options{})
		if err != nil {
			panic(err)
		}
		c := &Config{OID: firstOtherOID + uint32(i), Name: name, analyzer: analyzer, stopWords: map[string]bool{}}
		if name == "english" {
			for word := range strings.FieldsSeq(englishStopWords) {
				c.stopWords[word] = true
			}
		}
		configs = append(configs, c)
	}
	return configs
}

// ConfigNamed finds a configuration by a name that may be quoted or qualified.
func ConfigNamed(name string) (*Config, error) {
	bare := strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), `"`, "")), "pg_catalog.")
	if i := slices.IndexFunc(Configs, func(c *Config) bool { return c.Name == bare }); i >= 0 {
		return Configs[i], nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `text search configuration "%s" does not exist`, name)
}

// ConfigOf finds a configuration by its OID.
func ConfigOf(oid uint32) (*Config, error) {
	if i := slices.IndexFunc(Configs, func(c *Config) bool { return c.OID == oid }); i >= 0 {
		return Configs[i], nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "text search configuration with OID %d does not exist", oid)
}

// lexeme is what a word of a text is indexed as.
type lexeme struct {
	text       string
	place      int  // from 1; a stop word leaves a gap
	start, end int  // in the text
	extra      bool // a second reading, which queries leave out
	compound   bool
}

// lexer is the reusable memory of one text's analysis.
type lexer struct {
	tokens      analysis.Tokens
	word        []byte
	lexemes     []lexeme
	occurrences []occurrence
	known       map[string]string // saves an allocation for each word that is not new
}

const maxKnownLexemes = 1 << 16

var lexers = sync.Pool{New: func() any { return &lexer{known: map[string]string{}} }}

func (l *lexer) keep(word []byte) string {
	text, ok := l.known[string(word)]
	if !ok {
		if text = string(word); len(l.known) == maxKnownLexemes {
			clear(l.known)
		}
		l.known[text] = text
	}
	return text
}

// analyze returns a text's lexemes, which are valid until l's next use.
func (l *lexer) analyze(c *Config, text string) []lexeme {
	l.lexemes = l.lexemes[:0]
	place := 0
	for t := range tokens(text, c.analyzer != nil) {
		if t.kind == hangulToken {
			place = l.addMorphemes(c, text, t, place)
			continue
		} else if t.kind == markupToken || t.end-t.start > maxLexemeBytes {
			continue
		}
		place++
		l.word = l.word[:0]
		for _, r := range text[t.start:t.end] {
			l.word = utf8.AppendRune(l.word, unicode.ToLower(r))
		}
		word := l.word
		if t.kind == wordToken && c.analyzer != nil {
			if c.stopWords[string(word)] {
				continue
			}
			word = c.analyzer.Stem(&l.tokens, word)
		}
		if len(word) <= maxLexemeBytes {
			l.lexemes = append(l.lexemes, lexeme{text: l.keep(word), place: place, start: t.start, end: t.end, compound: t.compound})
		}
	}
	return l.lexemes
}

// addMorphemes returns the last place taken. A particle takes none, so a phrase
// matches whichever particles it was written with.
func (l *lexer) addMorphemes(c *Config, text string, run token, place int) int {
	from := max(0, run.start-utf8.UTFMax)
	c.analyzer.AnalyzeHangul(&l.tokens, text[from:run.end], run.start-from)
	for _, m := range l.tokens.Terms {
		if !m.Extra {
			place++
		}
		l.lexemes = append(l.lexemes, lexeme{
			text: l.keep(l.tokens.Term(&m)), place: max(place, 1), start: from + int(m.Start), end: from + int(m.End), extra: m.Extra,
		})
	}
	return place
}

// Vector is to_tsvector. No phrase spans two texts.
func (c *Config) Vector(texts ...string) (Vector, error) {
	l := lexers.Get().(*lexer)
	defer lexers.Put(l)
	l.occurrences = l.occurrences[:0]
	shift := 0
	for _, text := range texts {
		lexemes := l.analyze(c, text)
		for _, x := range lexemes {
			l.occurrences = append(l.occurrences, occurrence{x.text, positionOf(shift+x.place, 0)})
		}
		if len(lexemes) > 0 {
			shift += lexemes[len(lexemes)-1].place + 1
		}
	}
	return buildVector(l.occurrences, maxPositions-1)
}

// chain joins a text's lexemes with And or Phrase.
func (c *Config) chain(op Operator, text string, labels Query) (q *Query, err error) {
	if len(text) > maxQueryBytes {
		return nil, errLargeQuery()
	}
	l := lexers.Get().(*lexer)
	defer lexers.Put(l)
	last := 0
	for _, x := range l.analyze(c, text) {
		if x.extra {
			continue
		}
		operand, distance := labels, 0
		if operand.Lexeme = x.text; op == Phrase && q != nil {
			distance = x.place - last
		}
		if q, err = Join(op, q, &operand, distance); err != nil {
			return nil, err
		}
		last = x.place
	}
	return q, nil
}

func (c *Config) operand(text string, labels Query) (p piece, err error) {
	p.query, err = c.chain(Phrase, text, labels)
	return p, err
}

// Query is to_tsquery.
func (c *Config) Query(text string) (*Query, error) { return parseQuery(text, false, c.operand) }

// WebQuery is websearch_to_tsquery.
func (c *Config) WebQuery(text string) (*Query, error) { return parseQuery(text, true, c.operand) }

// PlainQuery is plainto_tsquery.
func (c *Config) PlainQuery(text string) (*Query, error) { return c.chain(And, text, Query{}) }

// PhraseQuery is phraseto_tsquery.
func (c *Config) PhraseQuery(text string) (*Query, error) { return c.chain(Phrase, text, Query{}) }
