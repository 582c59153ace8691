package lexical

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"dowse/lexical/analysis"
)

// maxSlop is further than any two positions can be apart.
const maxSlop = 1<<31 - 1

// maxQueryBytes is more than the most terms can take, so a longer text is refused
// before its tokens fill memory.
const maxQueryBytes = 4 << 20

// maxAlternatives bounds the other readings that are tried for a word or a phrase.
const maxAlternatives = 16

// Parse replaces the query with one for text. Any text is a query; one with no
// terms, or only excluded ones, finds nothing.
func (q *Query) Parse(text string, analyzer *analysis.Analyzer, options Options) {
	q.reset(analyzer, options)
	if q.tooLong = len(text) > maxQueryBytes; q.tooLong {
		return
	}
	usual := should
	if options.And {
		usual = must
	}
	if !options.Web {
		q.addWords(text, usual)
		return
	}
	// Loose words are analysed together, so that a synonym can span them.
	loose := text
	for rest := text; !q.tooLong; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		item, after := cutItem(rest, usual)
		if rest == "" || item.marked {
			q.addWords(strings.TrimSpace(loose[:len(loose)-len(rest)]), usual)
			if rest == "" {
				return
			}
			q.addItem(item)
			loose = after
		}
		rest = after
	}
}

// webItem is a word or a quoted phrase, with its operators.
type webItem struct {
	text           string
	occur          occur
	marked         bool // it has an operator
	quoted, prefix bool
	slop           int
}

// cutItem reads the item at the start of text. An unclosed quote runs to the end.
func cutItem(text string, usual occur) (item webItem, rest string) {
	item.occur = usual
	if after, ok := strings.CutPrefix(text, "+"); ok {
		item.occur, item.marked, text = must, true, after
	} else if after, ok := strings.CutPrefix(text, "-"); ok {
		item.occur, item.marked, text = mustNot, true, after
	}
	if after, ok := strings.CutPrefix(text, `"`); ok {
		item.quoted, item.marked = true, true
		item.text, rest, _ = strings.Cut(after, `"`)
		if number, ok := strings.CutPrefix(rest, "~"); ok {
			rest = strings.TrimLeft(number, "0123456789")
			// Atoi gives 0 for no digits and its greatest value for too many.
			slop, _ := strconv.Atoi(number[:len(number)-len(rest)])
			item.slop = min(slop, maxSlop)
		}
		return item, rest
	}
	end := strings.IndexFunc(text, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
	if end < 0 {
		end = len(text)
	}
	item.text = strings.TrimRight(text[:end], "*")
	item.prefix = len(item.text) < end
	item.marked = item.marked || item.prefix
	return item, text[end:]
}

func (q *Query) addItem(item webItem) {
	if !item.quoted && !item.prefix && item.occur != mustNot {
		q.addWords(item.text, item.occur)
		return
	}
	q.analyze(item.text, analysis.Phrase)
	switch {
	case len(q.plain) > 0 && !item.prefix:
		q.addPhrases(q.plain, nil, 0, item.slop)
		q.addOtherReadings(item.slop)
	case item.prefix && (len(q.plain) > 0 || strings.ContainsFunc(item.text, unicode.IsLetter)):
		q.addPrefix(item.text) // a stop word has no term, yet may begin one
	default:
		return
	}
	if q.tooLong {
		return
	}
	if i := q.endClause(item.occur, false); item.occur != mustNot {
		q.wordClauses = append(q.wordClauses, i)
		q.endWord(1)
	}
}

// analyze fills q.tokens, and q.plain with those that are not Extra.
func (q *Query) analyze(text string, mode analysis.Mode) {
	q.analyzer.Analyze(&q.tokens, text, mode)
	q.plain = q.plain[:0]
	for _, tok := range q.tokens.Terms {
		if !tok.Extra {
			q.plain = append(q.plain, tok)
		}
	}
}

func (q *Query) addWords(text string, occur occur) {
	mode := analysis.Query
	if slices.ContainsFunc(q.options.Columns, func(c Column) bool { return c.BigramWeight > 0 }) {
		mode |= analysis.Bigrams
	}
	if q.options.Fuzziness != 0 {
		mode |= analysis.Offsets
	}
	q.analyze(text, mode)
	var word []byte // as typed, for fuzziness
	var alternatives []analysis.Token
	if occur == must || q.options.MinShouldMatch > 1 {
		for _, tok := range q.tokens.Terms {
			if tok.Alternative {
				alternatives = append(alternatives, tok)
			}
		}
	}
	for i, typed := 0, 1; i < len(q.plain) && !q.tooLong; {
		if q.options.Fuzziness != 0 && (i == 0 || q.plain[i-1].Word != q.plain[i].Word) {
			word = []byte(q.analyzer.Fold(firstWord(text, q.plain[i:])))
		}
		n, others := q.options.Synonyms.match(&q.tokens, q.plain[i:])
		n = max(n, 1)
		q.addTokens(q.plain[i:i+n], 0)
		q.endPattern(exact, 0)
		for _, other := range others {
			q.addSynonym(other, 0)
			q.endPattern(exact, 0)
		}
		// Where 문재 is required, a row that has 문재인 will do.
		for len(alternatives) > 0 && alternatives[0].Word < q.plain[i].Word {
			alternatives = alternatives[1:]
		}
		for _, other := range alternatives[:min(len(alternatives), maxAlternatives)] {
			if other.Start <= q.plain[i].Start && other.End >= q.plain[i+n-1].End {
				q.addTerm(q.tokens.Term(&other), 0)
				q.endPattern(standIn, 0)
			}
		}
		if n == 1 && q.options.Fuzziness != 0 {
			term := q.tokens.Term(&q.plain[i])
			if q.addFuzzy(term); !bytes.Equal(word, term) {
				q.addFuzzy(word) // a misspelt word is often cut in the wrong places
			}
		}
		q.wordClauses = append(q.wordClauses, q.endClause(occur, false))
		typed += int(q.plain[i+n-1].Word - q.plain[i].Word)
		if i += n; i == len(q.plain) || q.plain[i].Word != q.plain[i-1].Word {
			q.endWord(typed)
			typed = 1
		}
	}
	for _, tok := range q.tokens.Terms {
		if tok.Extra {
			q.addOptional(tok, false)
		}
	}
	for _, tok := range q.tokens.Bigrams {
		q.addOptional(tok, true)
	}
}

// firstWord returns the text that the first word's tokens cover.
func firstWord(text string, tokens []analysis.Token) string {
	end := tokens[0].End
	for i := 1; i < len(tokens) && tokens[i].Word == tokens[0].Word; i++ {
		end = max(end, tokens[i].End)
	}
	return text[tokens[0].Start:end]
}

func (q *Query) addOptional(tok analysis.Token, bigram bool) {
	if !q.tooLong {
		q.addTerm(q.tokens.Term(&tok), 0)
		q.endPattern(exact, 0)
		i := q.endClause(should, bigram)
		q.clauses[i].decisive = tok.Code && q.tokens.Words == 1
	}
}

func (q *Query) addTokens(tokens []analysis.Token, shift int32) {
	for _, tok := range tokens {
		q.addTerm(q.tokens.Term(&tok), tok.Position+shift)
	}
}

func (q *Query) addSynonym(synonym []synonymTerm, position int32) {
	for _, t := range synonym {
		q.addTerm(t.text, position+t.offset)
	}
}

func (q *Query) addFuzzy(term []byte) {
	if len(term) > analysis.MaxTermBytes {
		return
	}
	if edits := allowedEdits(term, q.options.Fuzziness); edits > 0 {
		q.addTerm(term, 0)
		q.endPattern(fuzzy, edits)
	}
}

// addPrefix looks for terms that begin with the text as typed. The analyzer may
// stem or split such text, so its reading of it is looked for too.
func (q *Query) addPrefix(text string) {
	typed := []byte(q.analyzer.Fold(text))
	q.addTerm(typed, 0)
	q.endPattern(prefix, 0)
	if len(q.plain) == 0 || len(q.plain) == 1 && bytes.Equal(q.tokens.Term(&q.plain[0]), typed) {
		return
	}
	q.addTokens(q.plain, 0)
	if bytes.HasSuffix(typed, q.tokens.Term(&q.plain[len(q.plain)-1])) {
		q.endPattern(prefix, 0)
	} else {
		q.endPattern(exact, 0)
	}
}

// addOtherReadings adds the phrase again for each term that may be the start of a
// longer noun, with that noun in its place.
func (q *Query) addOtherReadings(slop int) {
	tried := 0
	for _, other := range q.tokens.Terms {
		if !other.Alternative || tried == maxAlternatives || q.tooLong || len(q.terms)+len(q.plain) > MaxQueryTerms {
			continue
		}
		tried++
		i := slices.IndexFunc(q.plain, func(tok analysis.Token) bool { return tok.Start == other.Start && tok.End < other.End })
		if i >= 0 && (i+1 == len(q.plain) || q.plain[i+1].Start >= other.End) {
			q.addTokens(q.plain[:i], 0)
			q.addTerm(q.tokens.Term(&other), q.plain[i].Position)
			q.addTokens(q.plain[i+1:], 0)
			q.endPattern(exact, slop)
		}
	}
}

// addPhrases adds a pattern for each way of putting synonyms into tokens. Each
// begins with head, and the tokens' positions move by shift.
func (q *Query) addPhrases(tokens []analysis.Token, head []synonymTerm, shift int32, slop int) {
	plain := 0
	for ; plain < len(tokens) && !q.tooLong; plain++ {
		n, others := q.options.Synonyms.match(&q.tokens, tokens[plain:])
		if n == 0 {
			continue
		}
		for _, tok := range tokens[:plain+n] {
			head = append(head, synonymTerm{q.tokens.Term(&tok), tok.Position + shift})
		}
		if q.tooLong = len(head) > MaxQueryTerms; q.tooLong {
			return
		}
		q.addPhrases(tokens[plain+n:], head, shift, slop)
		before := len(head) - n
		start, end := tokens[plain].Position+shift, tokens[plain+n-1].Position+shift
		for _, other := range others {
			head = head[:before]
			for _, t := range other {
				head = append(head, synonymTerm{t.text, start + t.offset})
			}
			q.addPhrases(tokens[plain+n:], head, shift+head[len(head)-1].offset-end, slop)
		}
		return
	}
	if !q.tooLong {
		q.addSynonym(head, 0)
		q.addTokens(tokens, shift)
		q.endPattern(exact, slop)
	}
}
