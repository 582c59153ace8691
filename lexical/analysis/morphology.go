package analysis

import (
	"unicode"
	"unicode/utf8"

	"dowse/lexical/analysis/korean"
)

// addKorean adds the morphemes of a run of Hangul or of Hanja.
func (a *Analyzer) addKorean(t *Tokens, text []byte, run span) {
	after := contextBefore(text, run.lo)
	for run.lo < run.hi {
		word := span{run.lo, min(run.hi, run.lo+korean.MaxWordBytes)}
		morphemes := a.korean.Segment(t.koreanLattice(), text[word.lo:word.hi], after)
		if word.hi < run.hi {
			morphemes, word.hi = withoutLast(morphemes, word)
		}
		stem, filler := span{word.lo, word.lo}, false
		for _, m := range morphemes {
			if m.Doubtful() && t.forSearch() {
				continue
			}
			source := sourceOf(m, word)
			term := source
			if lemma := a.korean.Lemma(m); lemma != "" {
				term = t.store(lemma)
			}
			if m.Extra() {
				t.addExtra(term, source)
			} else {
				t.add(term, source)
			}
			tok := &t.Terms[len(t.Terms)-1]
			tok.filler, tok.Alternative = m.Filler(), m.Extra()
			if !m.Doubtful() {
				stem.hi, filler = max(stem.hi, source.hi), filler || m.Filler()
			}
		}
		if t.mode&Bigrams != 0 && stem.hi > stem.lo {
			for pair := range pairs(text, stem) {
				t.push(&t.Bigrams, pair, pair, int32(len(t.Bigrams))).filler = filler
			}
		}
		run.lo, after = word.hi, korean.AfterSpace
	}
}

// withoutLast takes back the last morpheme of a piece of a very long run, which
// the cut may have broken, and returns where the next piece starts.
func withoutLast(morphemes []korean.Morpheme, piece span) ([]korean.Morpheme, int) {
	for i := len(morphemes) - 1; i > 0; i-- {
		if lo := sourceOf(morphemes[i], piece).lo; !morphemes[i].Extra() && lo > (piece.lo+piece.hi)/2 {
			return morphemes[:i], lo
		}
	}
	return morphemes, piece.hi
}

func sourceOf(m korean.Morpheme, word span) span {
	return span{word.lo + m.Start(), word.lo + m.End()}
}

// contextBefore tells a particle or counter (CPU를, 3개) from the start of a word.
func contextBefore(text []byte, at int) korean.Context {
	if at == 0 || text[at-1] == ' ' {
		return korean.AfterSpace
	}
	r, _ := utf8.DecodeLastRune(text[:at])
	switch {
	case unicode.IsDigit(r):
		return korean.AfterNumber
	case scriptOf(r) == jamo:
		return korean.AfterSpace
	case unicode.IsLetter(r), r == '%', unicode.In(r, unicode.Pe, unicode.Pf):
		return korean.AfterNoun
	case (r == '\'' || r == '"' || r == '>') && at > 1 && text[at-2] > ' ': // closing, not opening
		return korean.AfterNoun
	}
	return korean.AfterSpace
}
