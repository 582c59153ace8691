package analysis

// The functions here serve a caller that finds the words of a text itself.

// Stem returns the stem of a lower-case word, which is valid until t's next use.
func (a *Analyzer) Stem(t *Tokens, word []byte) []byte {
	t.bytes = append(t.bytes[:0], word...)
	stem := t.stem(a.language, span{0, len(word)})
	return t.bytes[stem.lo:stem.hi]
}

// AnalyzeHangul replaces t's contents with the morphemes of text[from:], a run
// of Hangul syllables. What comes before tells a particle from a word's start.
// The analyzer must have Korean morphology.
func (a *Analyzer) AnalyzeHangul(t *Tokens, text string, from int) {
	t.reset(Document)
	t.bytes = append(t.bytes, text...)
	a.addKorean(t, t.bytes, span{from, len(text)})
}

// AddTerm appends any bytes as a term.
func (t *Tokens) AddTerm(term []byte) {
	t.bytes = append(t.bytes, term...)
	t.addWord(nil, span{len(t.bytes) - len(term), len(t.bytes)})
}
