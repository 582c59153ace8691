package korean

import (
	"cmp"
	"slices"
	"unicode/utf8"
	"unsafe"

	"dowse/lexical/analysis/hangul"
)

// piece is one morpheme of the best path, indexed or not.
type piece struct {
	Morpheme
	tag   tag
	first bool // it begins the word or a compound
}

// analyze leaves the word's terms in l.out.
func (s *Segmenter) analyze(l *Lattice, d *dictionary, word []byte, after Context) {
	s.fill(l, d, word, after)
	readings := l.findReadings(d, word)
	l.out = s.appendReading(l.out[:0], l, readings[0], word, after)
	if len(l.out) == 0 {
		// A name that reads as an exclamation or as bare endings must not vanish.
		if first := l.path[0].tag; after == AfterSpace && len(word) > CharBytes && first != conjunction && first != particle {
			l.out = append(l.out, newMorpheme(0, uint8(len(word))))
		}
		return
	}
	s.addOtherReadings(l, readings[0], readings[1:], word, after)
}

// addOtherReadings adds to l.out, as Extra, the terms that it lacks.
func (s *Segmenter) addOtherReadings(l *Lattice, first reading, others []reading, word []byte, after Context) {
	grammar := 0
	for _, m := range l.out {
		grammar = max(grammar, m.End())
	}
	for _, r := range others {
		// A search for 가면 is not for all forms of 가다, nor one for 오스만 for 오스.
		flags := extraFlag | l.out[0]&fillerFlag
		if !r.noun || first.noun && r.chars < first.chars {
			flags |= doubtFlag
		}
		l.other = s.appendReading(l.other[:0], l, r, word, after)
		for _, m := range l.other {
			// A lone first syllable is too little to go on, and so is what may be only grammar.
			if r.noun && m.End() == CharBytes || m.Start() >= grammar {
				continue
			}
			if !slices.ContainsFunc(l.out, func(known Morpheme) bool { return s.term(known, word) == s.term(m, word) }) {
				l.out = append(l.out, m|flags)
			}
		}
	}
}

// term returns a morpheme's term, which may share the word's memory.
func (s *Segmenter) term(m Morpheme, word []byte) string {
	return cmp.Or(s.Lemma(m), unsafe.String(&word[m.Start()], m.End()-m.Start()))
}

// appendReading adds a reading's terms to an empty list. A noun that looks
// new is also a term as a whole.
func (s *Segmenter) appendReading(out []Morpheme, l *Lattice, r reading, word []byte, after Context) []Morpheme {
	l.pieces = l.pieces[:0]
	for _, n := range l.pathOf(r) {
		l.pieces = s.appendPieces(l.pieces, word, n)
	}
	out = s.appendTerms(out, l.pieces, word)
	whole := newMorpheme(0, uint8(r.chars*CharBytes))
	if first, _ := utf8.DecodeRune(word); r.noun && after == AfterSpace && hangul.IsSyllable(first) &&
		len(out) > 0 && looksNew(system(), l.path) && !slices.Contains(out, whole) {
		out = slices.Insert(out, 1, whole|extraFlag|out[0]&fillerFlag)
	}
	return out
}

// appendPieces adds a node, or the parts of a compound or inflected one.
func (s *Segmenter) appendPieces(pieces []piece, word []byte, n node) []piece {
	if n.parts == 0 {
		return append(pieces, piece{newMorpheme(n.start, n.end), n.tag, n.start == 0})
	}
	pool, at, start := s.pool(n.user), n.parts+1, int(n.start)
	for i := range pool[n.parts] {
		// An inflected part is not in the text (갔 is 가 and 았), so it gets
		// the syllables where it would be.
		text := pool.text(at)
		lo := min(start, int(n.end)-CharBytes)
		start = min(start+(len(text)+CharBytes-1)/CharBytes*CharBytes, int(n.end))
		m := newMorpheme(uint8(lo), uint8(start))
		if text != string(word[lo:start]) {
			m |= Morpheme(at) << 32
			if n.user {
				m |= userFlag
			}
		}
		pieces = append(pieces, piece{m, tag(pool[at]), i == 0 && (lo == 0 || pool[n.parts] > 1)})
		at += 2 + uint32(len(text))
	}
	return pieces
}

func (s *Segmenter) appendTerms(out []Morpheme, pieces []piece, word []byte) []Morpheme {
	for i := 0; i < len(pieces); i++ {
		p := pieces[i]
		text := s.term(p.Morpheme, word)
		if !p.tag.indexed() || p.tag == determiner && isDemonstrative(text) {
			continue
		}
		if (p.tag == prefix || p.first && p.tag.isNoun()) && isNegation(text) &&
			i+1 < len(pieces) && pieces[i+1].tag.isNoun() {
			// 비과세 must not be mistaken for 과세, yet is about it.
			i++
			out = append(out, newMorpheme(uint8(p.Start()), uint8(pieces[i].End())), pieces[i].Morpheme|extraFlag)
			continue
		}
		if isQuestion(text) || p.tag == verb && isLightVerb(text) {
			p.Morpheme |= fillerFlag
		}
		out = append(out, p.Morpheme)
	}
	return out
}

func isDemonstrative(text string) bool { return text == "이" || text == "그" || text == "저" }

// isLightVerb reports whether a verb is dropped as an ending when no space comes
// before it: 환불 되나요 is 환불되나요.
func isLightVerb(text string) bool { return text == "하" || text == "되" }

func isNegation(text string) bool {
	switch text {
	case "비", "무", "불", "미", "부":
		return true
	}
	return false
}

func isQuestion(term string) bool {
	switch term {
	case "무엇", "뭐", "무어", "언제", "어디", "누구", "누", "얼마", "얼마나", "몇",
		"어느", "어떤", "어떻", "어떠", "어떻게", "왜", "무슨", "어찌":
		return true
	}
	return false
}
