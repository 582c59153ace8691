package analysis

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"dowse/lexical/analysis/korean"
)

// MaxTermBytes bounds a term's length. A longer term keeps its beginning and
// ends in a hash of the whole, so it still matches only itself.
const MaxTermBytes = 255

// Token is one occurrence of a term.
type Token struct {
	lo, hi int32 // the term, in Tokens.bytes

	// Position never decreases along a text. A dropped particle leaves no gap,
	// so a phrase matches whichever particles it was written with.
	Position int32
	// Word numbers the typed word that the token came from, from 0.
	Word int32
	// Start and End are byte offsets into the text if Offsets was asked for, and
	// otherwise into the folded text.
	Start, End int32
	// Extra marks a second reading of the same text, such as a whole product
	// code beside its parts. It is indexed and scored, but a query never
	// requires it, a phrase skips it and it does not add to a row's length.
	Extra bool
	// Code marks an Extra that joins the parts of a code with a digit in it.
	Code bool
	// Alternative marks an Extra from another reading of a Korean word. In a query
	// it may stand for any term that lies within it.
	Alternative bool

	filler bool
}

// Tokens is a reusable buffer for one goroutine. Its zero value is ready.
type Tokens struct {
	Terms []Token
	// Bigrams are the character pairs of Korean stems: a field of their own,
	// with positions of their own.
	Bigrams []Token
	// Length counts the Terms that are not Extra.
	Length int
	// Words counts the typed words. Each has a term that is not Extra.
	Words int

	mode     Mode
	bytes    []byte // the folded text, then the terms that are not part of it
	position int32  // the next term's
	inWord   bool   // the next term belongs to the same word as the last
	folder   folder
	lattice  *korean.Lattice
	stems    stemCache
	keys     []rune
}

// koreanLattice makes the lattice when it is first needed. It is large, and each row of a batch has Tokens.
func (t *Tokens) koreanLattice() *korean.Lattice {
	if t.lattice == nil {
		t.lattice = new(korean.Lattice)
	}
	return t.lattice
}

// span is a range of Tokens.bytes.
type span struct{ lo, hi int }

// Term returns the token's term. It is valid until the next Analyze.
func (t *Tokens) Term(tok *Token) []byte { return t.bytes[tok.lo:tok.hi:tok.hi] }

func (t *Tokens) reset(mode Mode) {
	t.Terms, t.Bigrams, t.bytes = t.Terms[:0], t.Bigrams[:0], t.bytes[:0]
	t.Length, t.Words, t.position, t.inWord = 0, 0, 0, false
	t.mode = mode
	t.folder.edits = t.folder.edits[:0]
}

// forSearch reports whether the text is a query of either kind.
func (t *Tokens) forSearch() bool { return t.mode&(Query|Phrase) != 0 }

// endWord makes the next term the first of a new word.
func (t *Tokens) endWord() { t.inWord = false }

// add appends a term, read from the given part of the text, at the next position.
func (t *Tokens) add(term, source span) {
	if !t.inWord {
		t.inWord = true
		t.Words++
	}
	t.push(&t.Terms, term, source, t.position)
	t.position++
	t.Length++
}

// addExtra stacks a term on the last position.
func (t *Tokens) addExtra(term, source span) {
	t.push(&t.Terms, term, source, t.position-1).Extra = true
}

// insertExtra stacks a term on the position of Terms[i], just after it.
func (t *Tokens) insertExtra(i int, term, source span) {
	tok := *t.push(&t.Terms, term, source, t.Terms[i].Position)
	tok.Word, tok.Extra = t.Terms[i].Word, true
	t.Terms = slices.Insert(t.Terms[:len(t.Terms)-1], i+1, tok)
}

// addWord appends a part of the text as a word of its own.
func (t *Tokens) addWord(_ []byte, word span) {
	t.add(word, word)
	t.endWord()
}

// push appends a token to a list. It fills it in place: copying a struct whose
// fields were just written stalls the processor.
func (t *Tokens) push(list *[]Token, term, source span, position int32) *Token {
	if term.hi-term.lo > MaxTermBytes {
		term = t.shorten(term)
	}
	*list = append(*list, Token{})
	tok := &(*list)[len(*list)-1]
	tok.lo, tok.hi, tok.Start, tok.End = int32(term.lo), int32(term.hi), int32(source.lo), int32(source.hi)
	tok.Position, tok.Word = position, int32(t.Words-1)
	return tok
}

// store keeps a term that is not a part of the text.
func (t *Tokens) store(term string) span {
	t.bytes = append(t.bytes, term...)
	return span{len(t.bytes) - len(term), len(t.bytes)}
}

func (t *Tokens) shorten(term span) span {
	const hashBytes = 16
	sum := sha256.Sum256(t.bytes[term.lo:term.hi])
	cut := term.lo + MaxTermBytes - hex.EncodedLen(hashBytes)
	for cut > term.lo && !utf8.RuneStart(t.bytes[cut]) {
		cut--
	}
	lo := len(t.bytes)
	t.bytes = hex.AppendEncode(append(t.bytes, t.bytes[term.lo:cut]...), sum[:hashBytes])
	return span{lo, len(t.bytes)}
}

// dropFillers removes words such as 무엇 and 언제, which are rare in answers and
// so would weigh heavily, and renumbers the words that remain.
func (t *Tokens) dropFillers() {
	isFiller := func(tok Token) bool { return tok.filler }
	if !slices.ContainsFunc(t.Terms, func(tok Token) bool { return !tok.filler && !tok.Extra }) {
		return
	}
	t.Terms = slices.DeleteFunc(t.Terms, isFiller)
	t.Bigrams = slices.DeleteFunc(t.Bigrams, isFiller)
	t.Length, t.Words = 0, 0
	last := int32(-1)
	for i := range t.Terms {
		tok := &t.Terms[i]
		if !tok.Extra {
			t.Length++
			if tok.Word != last {
				last = tok.Word
				t.Words++
			}
		}
		tok.Word = int32(max(t.Words-1, 0))
	}
}
