package lexical

import (
	"encoding/binary"
	"errors"
	"slices"

	"dowse/lexical/analysis"
)

// MaxQueryTerms is the most terms in a query, counting those that synonyms add.
const MaxQueryTerms = 16384

// ErrTooManyTerms is what searching returns for a longer query, or for one
// whose phrases, prefixes and fuzzy terms match too much to hold in memory.
var ErrTooManyTerms = errors.New("text query has too many terms")

// FuzzyAuto allows a term 0, 1 or 2 edits, by its length.
const FuzzyAuto = -1

// Column is a field to be searched, by its index in Part.Fields.
type Column struct {
	Field int
	Boost float32
	// With a BigramWeight above 0, the query's bigrams are looked for in
	// BigramField and add to the column's score. They are never required.
	BigramField  int
	BigramWeight float32
}

// Options say how a query's text is read and scored. Boost, K1 and B have no
// defaults: 0 means 0. No number but FuzzyAuto may be negative, nor B above 1.
type Options struct {
	Columns []Column
	K1, B   float32
	// And requires every term. Otherwise one is enough, unless MinShouldMatch
	// asks for several distinct words, each with all its terms. A row may hold
	// them in any of its columns.
	And            bool
	MinShouldMatch int
	// Web reads "a phrase", "near words"~3, +must, -not and prefix*.
	Web bool
	// Fuzziness is the edits allowed in a term: 0, 1, 2 or FuzzyAuto.
	Fuzziness int
	// Sum adds the columns' scores. Otherwise the best one counts.
	Sum      bool
	Synonyms *Synonyms
}

// Query is a parsed search. It is independent of any index, and may be run by
// several searchers at once. Parse reuses its memory.
type Query struct {
	options  Options
	clauses  []clause
	patterns []pattern
	terms    []queryTerm
	texts    termTable
	// words lists each distinct word's clauses, as a range of wordClauses.
	words       []span
	wordClauses []int
	tooLong     bool

	// Used only while parsing.
	analyzer             *analysis.Analyzer
	tokens               analysis.Tokens
	plain                []analysis.Token
	clauseKeys, wordKeys termTable
	key                  []byte
}

type span struct{ lo, hi int }

func within[T any](s []T, r span) []T { return s[r.lo:r.hi] }

type occur uint8

const (
	should occur = iota
	must
	mustNot
)

// clause matches when any of its patterns does, and scores as the best of them.
type clause struct {
	occur  occur
	bigram bool
	// decisive marks a whole code, which outweighs all the other clauses together.
	decisive bool
	repeats  float32
	patterns span
}

type patternKind uint8

const (
	// exact is a term, or a phrase if there are several.
	exact patternKind = iota
	// prefix is like exact, but its last term may be the start of a longer one.
	prefix
	// fuzzy is any term within some edits of its one term.
	fuzzy
	// standIn is a term that satisfies its clause and earns nothing there, since it
	// is scored in a clause of its own.
	standIn
)

type pattern struct {
	kind patternKind
	// leeway is a phrase's slop, or a fuzzy term's edits.
	leeway int
	terms  span
}

type queryTerm struct {
	id       uint32 // in Query.texts
	position int32
}

func (q *Query) reset(analyzer *analysis.Analyzer, options Options) {
	options.Columns = append(q.options.Columns[:0], options.Columns...)
	q.analyzer, q.options, q.tooLong = analyzer, options, false
	q.clauses, q.patterns, q.terms = q.clauses[:0], q.patterns[:0], q.terms[:0]
	q.words, q.wordClauses = q.words[:0], q.wordClauses[:0]
	q.texts.reset()
	q.clauseKeys.reset()
	q.wordKeys.reset()
}

// A query is built from the inside out: terms, then the pattern that takes the
// terms added since the last one, then likewise a clause, then a word.

func (q *Query) addTerm(text []byte, position int32) {
	q.terms = append(q.terms, queryTerm{q.texts.intern(text), position})
	q.tooLong = q.tooLong || len(q.terms) > MaxQueryTerms
}

func (q *Query) endPattern(kind patternKind, leeway int) {
	start := 0
	if n := len(q.patterns); n > 0 {
		start = q.patterns[n-1].terms.hi
	}
	q.patterns = append(q.patterns, pattern{kind, leeway, span{start, len(q.terms)}})
}

// endClause returns the clause's index. A repeat adds weight to the earlier one.
func (q *Query) endClause(occur occur, bigram bool) int {
	start := 0
	if n := len(q.clauses); n > 0 {
		start = q.clauses[n-1].patterns.hi
	}
	q.key = append(q.key[:0], byte(oneIf(occur == mustNot)<<1|oneIf(bigram)))
	for _, p := range q.patterns[start:] {
		terms := within(q.terms, p.terms)
		q.appendKey(int(p.kind), p.leeway, len(terms))
		for _, t := range terms {
			q.appendKey(int(t.id), int(t.position-terms[0].position))
		}
	}
	i := int(q.clauseKeys.intern(q.key))
	if i == len(q.clauses) {
		q.clauses = append(q.clauses, clause{occur: occur, bigram: bigram, repeats: 1, patterns: span{start, len(q.patterns)}})
		return i
	}
	q.terms, q.patterns = q.terms[:q.patterns[start].terms.lo], q.patterns[:start]
	q.clauses[i].repeats++
	q.clauses[i].occur = max(q.clauses[i].occur, occur)
	return i
}

// endWord makes a word of the latest wordClauses. It counts as that many typed
// words, which is more than one where a synonym spans several.
func (q *Query) endWord(typed int) {
	start := 0
	if n := len(q.words); n > 0 {
		start = q.words[n-1].hi
	}
	q.key = q.key[:0]
	q.appendKey(q.wordClauses[start:]...)
	if known := q.wordKeys.len(); len(q.key) == 0 || int(q.wordKeys.intern(q.key)) < known {
		q.wordClauses = q.wordClauses[:start]
		return
	}
	for range typed {
		q.words = append(q.words, span{start, len(q.wordClauses)})
	}
}

func (q *Query) appendKey(numbers ...int) {
	for _, n := range numbers {
		q.key = binary.AppendUvarint(q.key, uint64(n))
	}
}

func (q *Query) requires() bool {
	return slices.ContainsFunc(q.clauses, func(c clause) bool { return c.occur == must })
}
