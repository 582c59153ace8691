package lexical

import (
	"bytes"
	"slices"

	"dowse/lexical/analysis"
)

// Synonyms are groups of words or phrases that stand for one another in
// queries. They are immutable, and belong with the analyzer that made them.
type Synonyms struct {
	// byFirstTerm lists the longest entries first.
	byFirstTerm map[string][]*synonymEntry
}

type synonymEntry struct {
	terms  []synonymTerm
	others [][]synonymTerm // from all its groups
}

type synonymTerm struct {
	text   []byte
	offset int32 // its position, from the first term's
}

func sameTerms(a, b []synonymTerm) bool {
	return slices.EqualFunc(a, b, func(x, y synonymTerm) bool {
		return x.offset == y.offset && bytes.Equal(x.text, y.text)
	})
}

// NewSynonyms analyses the groups' members. One with no terms is left out.
func NewSynonyms(analyzer *analysis.Analyzer, groups [][]string) *Synonyms {
	s := &Synonyms{byFirstTerm: map[string][]*synonymEntry{}}
	q := Query{analyzer: analyzer}
	for _, group := range groups {
		var members [][]synonymTerm
		for _, text := range group {
			q.analyze(text, analysis.Phrase)
			var terms []synonymTerm
			for _, tok := range q.plain {
				terms = append(terms, synonymTerm{bytes.Clone(q.tokens.Term(&tok)), tok.Position - q.plain[0].Position})
			}
			if len(terms) > 0 {
				members = append(members, terms)
			}
		}
		for _, member := range members {
			s.link(member, members)
		}
	}
	for _, entries := range s.byFirstTerm {
		slices.SortStableFunc(entries, func(a, b *synonymEntry) int { return len(b.terms) - len(a.terms) })
	}
	return s
}

func (s *Synonyms) link(terms []synonymTerm, group [][]synonymTerm) {
	first := string(terms[0].text)
	entries := s.byFirstTerm[first]
	i := slices.IndexFunc(entries, func(e *synonymEntry) bool { return sameTerms(e.terms, terms) })
	if i < 0 {
		i, entries = len(entries), append(entries, &synonymEntry{terms: terms})
		s.byFirstTerm[first] = entries
	}
	for _, other := range group {
		isOther := func(t []synonymTerm) bool { return sameTerms(t, other) }
		if !isOther(terms) && !slices.ContainsFunc(entries[i].others, isOther) {
			entries[i].others = append(entries[i].others, other)
		}
	}
}

// match returns how many of the first tokens the longest entry covers, and
// what may stand for them. A nil Synonyms has no entries.
func (s *Synonyms) match(t *analysis.Tokens, tokens []analysis.Token) (n int, others [][]synonymTerm) {
	if s == nil {
		return 0, nil
	}
	same := func(term synonymTerm, tok analysis.Token) bool { return bytes.Equal(term.text, t.Term(&tok)) }
	for _, e := range s.byFirstTerm[string(t.Term(&tokens[0]))] {
		if n := len(e.terms); len(e.others) > 0 && n <= len(tokens) && slices.EqualFunc(e.terms, tokens[:n], same) {
			return n, e.others
		}
	}
	return 0, nil
}
