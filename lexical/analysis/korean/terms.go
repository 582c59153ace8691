package korean

import "slices"

// piece is one morpheme of the best path, indexed or not.
type piece struct {
	Morpheme
	tag   tag
	first bool // it begins the word or a compound
}

// analyze leaves the word's terms in l.out.
func (s *Segmenter) analyze(l *Lattice, d *dictionary, word []byte, after Context) {
	s.bestPath(l, d, word, after)
	isNew := after == AfterSpace && looksNew(l.path, word)
	if isNew {
		// What is left is read as a query would give it, without the particle.
		if stem := withoutParticle(word, l.path); len(stem) < len(word) {
			word = stem
			s.bestPath(l, d, word, after)
		}
	}
	l.pieces = l.pieces[:0]
	for _, n := range l.path {
		l.pieces = s.appendPieces(l.pieces, word, n)
	}
	l.out = s.appendTerms(l.out[:0], l.pieces, word)

	if last := l.path[len(l.path)-1]; hidesSpokenParticle(last, word) {
		l.out = append(l.out, newMorpheme(last.start, last.start+CharBytes)|extraFlag)
	}

	whole := newMorpheme(0, uint8(len(word)))
	switch {
	case len(l.out) == 0:
		// A name that reads as an exclamation or as bare endings must not vanish.
		if after == AfterSpace && len(word) > CharBytes && l.path[0].tag != modifier && l.path[0].tag != particle {
			l.out = append(l.out, whole)
		}
	case isNew && len(word) <= maxNewWordChars*CharBytes && !slices.Contains(l.out, whole):
		l.out = slices.Insert(l.out, 1, whole|extraFlag|l.out[0]&questionFlag)
	}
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
		if !p.tag.indexed() {
			continue
		}
		text := word[p.Start():p.End()]
		if (p.tag == prefix || p.first && p.tag == noun) && isNegation(string(text)) &&
			i+1 < len(pieces) && pieces[i+1].tag == noun {
			// 비과세 must not be mistaken for 과세, yet is about it.
			i++
			out = append(out, newMorpheme(uint8(p.Start()), uint8(pieces[i].End())), pieces[i].Morpheme|extraFlag)
			continue
		}
		if lemma := s.Lemma(p.Morpheme); isQuestion(lemma) || lemma == "" && isQuestion(string(text)) {
			p.Morpheme |= questionFlag
		}
		out = append(out, p.Morpheme)
	}
	return out
}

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
