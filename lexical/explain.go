package lexical

import (
	"context"
	"slices"
	"strings"
)

// Explanation shows how a hit's score came about.
type Explanation struct {
	Score float32 `json:"score"`
	// Terms' scores add up to Score. Where the best column counts, they are
	// that column's alone.
	Terms []TermScore `json:"terms"`
}

// TermScore is one term's share of a score:
//
//	Boost * IDF * TF / (TF + K1 * (1 - B + B * Length / MeanLength)) + ExactBonus
//
// A phrase's Term is its terms with spaces between, its IDF is the sum of
// theirs, and its DocFreq is its rarest term's. A prefix's Term ends in *.
// Synonyms and fuzzy variants have the IDF and DocFreq of the commonest.
type TermScore struct {
	Column     int     `json:"column"` // an index into Options.Columns
	Bigram     bool    `json:"bigram,omitempty"`
	Term       string  `json:"term"`
	Score      float32 `json:"score"`
	Boost      float32 `json:"boost"`
	IDF        float32 `json:"idf"`
	Docs       uint64  `json:"N"`
	DocFreq    uint64  `json:"n"`
	TF         float32 `json:"tf"`
	Length     uint32  `json:"dl"`
	MeanLength float32 `json:"avgdl"`
	K1         float32 `json:"k1"`
	B          float32 `json:"b"`
	Edits      int     `json:"edits,omitempty"`
	ExactBonus float32 `json:"exact_bonus,omitempty"`
}

// Explain returns an explanation for each of the hits, which a search for the
// same query in the same index found. It leaves that search's result intact.
func (s *Searcher) Explain(ctx context.Context, index *Index, query *Query, hits []Hit) ([]Explanation, error) {
	if err := s.begin(ctx, index, query, true); err != nil {
		return nil, err
	}
	byPart := make([][]int, len(index.Parts))
	for i, hit := range hits {
		byPart[hit.Part] = append(byPart[hit.Part], i)
	}
	out := make([]Explanation, len(hits))
	for part, indexes := range byPart {
		for i := range s.units {
			if u := &s.units[i]; u.occur != mustNot && len(indexes) > 0 {
				if err := s.explainUnit(u, part, hits, indexes, out); err != nil {
					return nil, err
				}
			}
		}
	}
	for i := range out {
		out[i].total(&query.options)
	}
	return out, nil
}

// explainUnit adds the unit's best leaf to the explanations of the indexed hits.
func (s *Searcher) explainUnit(u *unit, part int, hits []Hit, indexes []int, out []Explanation) error {
	sim, norms := &s.similarities[u.field], s.index.Parts[part].Fields[u.field].norms()
	explained := make([]bool, len(indexes))
	for _, l := range within(s.leaves, u.leaves) {
		if l.standIn {
			continue
		}
		s.lists.truncate(0)
		if err := s.appendFrequencies(&l, u.field, part); err != nil {
			return err
		}
		t := TermScore{
			Column: u.column, Bigram: s.query.clauses[u.clause].bigram, Term: s.describe(&l),
			Boost: l.boost, IDF: l.idf, Docs: s.index.Totals[u.field].Docs, DocFreq: l.n,
			MeanLength: sim.meanLength, K1: sim.k1, B: sim.b, Edits: l.edits, ExactBonus: l.bonus,
		}
		for j, i := range indexes {
			at, found := slices.BinarySearch(s.lists.docs, hits[i].Ord)
			if !found {
				continue
			}
			norm, terms := norms[hits[i].Ord], out[i].Terms
			t.TF, t.Length = s.lists.values[at], normLength(norm)
			t.Score = l.score(sim, t.TF, norm)
			if !explained[j] {
				out[i].Terms, explained[j] = append(terms, t), true
			} else if t.Score > terms[len(terms)-1].Score {
				terms[len(terms)-1] = t
			}
		}
	}
	return nil
}

func (s *Searcher) describe(l *leaf) string {
	var words []string
	for _, t := range within(s.terms, l.terms) {
		words = append(words, string(t.text))
	}
	if l.joined {
		return words[0] + "*"
	}
	return strings.Join(words, " ")
}

func (e *Explanation) total(options *Options) {
	sums := make([]float64, len(options.Columns))
	for _, t := range e.Terms {
		sums[t.Column*oneIf(!options.Sum)] += float64(t.Score)
	}
	best := slices.Index(sums, slices.Max(sums))
	e.Score = float32(sums[best])
	if !options.Sum {
		e.Terms = slices.DeleteFunc(e.Terms, func(t TermScore) bool { return t.Column != best })
	}
}

// Terms calls found with each term by which the query matches some document,
// for highlighting: its bigrams, or else its words. A phrase's terms count only if
// the phrase matches. If prefix is set, every term that begins with term matches.
func (s *Searcher) Terms(ctx context.Context, index *Index, query *Query, bigrams bool, found func(term []byte, prefix bool)) error {
	if err := s.begin(ctx, index, query, false); err != nil {
		return err
	}
	for _, u := range s.units {
		if u.occur == mustNot || query.clauses[u.clause].bigram != bigrams {
			continue
		}
		for _, l := range within(s.leaves, u.leaves) {
			s.lists.truncate(0)
			for part := range index.Parts {
				if err := s.appendFrequencies(&l, u.field, part); err != nil {
					return err
				}
			}
			if len(s.lists.docs) > 0 {
				for _, t := range within(s.terms, l.terms) {
					found(t.text, l.joined)
				}
			}
		}
	}
	return nil
}
