package analysis

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"dowse/lexical/analysis/hangul"
	"dowse/lexical/analysis/korean"
)

// script groups characters by how their words are found.
type script uint8

const (
	space     script = iota
	spaced           // alphabets, digits and punctuation: Unicode words
	syllables        // Hangul: morphology
	jamo             // ㅋㅋ: the run is a word
	unspaced         // Han, kana, Thai and the like: character pairs
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func scriptOf(r rune) script {
	const firstUnspaced = 0x0E00
	switch {
	case r <= ' ':
		return space
	case r < firstUnspaced:
		return spaced
	case hangul.IsSyllable(r):
		return syllables
	case hangul.IsJamo(r):
		return jamo
	case isHanja(r), r == 'ー', unicode.In(r, unspacedScripts...) && !unicode.IsPunct(r):
		return unspaced
	}
	return spaced
}

// isHanja reports whether r is in the block of Han that Korean draws on.
func isHanja(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF }

// nextRun returns the script at lo, and where that script's run ends.
func nextRun(text []byte, lo int) (script, int) {
	r, size := utf8.DecodeRune(text[lo:])
	s, hi := scriptOf(r), lo+size
	for hi < len(text) {
		if r, size = utf8.DecodeRune(text[hi:]); scriptOf(r) != s {
			break
		}
		hi += size
	}
	return s, hi
}

// splitScripts cuts text into runs of one script and analyses each in its own way.
func (a *Analyzer) splitScripts(t *Tokens, text []byte) {
	// Han is read as Korean only beside Hangul, so Chinese and Japanese text
	// gets no readings and does not load the dictionary.
	var checkedHangul, hasHangul bool
	for lo := 0; lo < len(text); {
		if text[lo] == ' ' {
			t.endWord()
			lo++
			continue
		}
		s, hi := nextRun(text, lo)
		run := span{lo, hi}
		switch s {
		case space:
			t.endWord()
		case spaced:
			a.addSpaced(t, text, run)
		case syllables:
			a.addKorean(t, text, run)
		case jamo:
			t.endWord()
			t.addWord(text, trimRepeats(text, run))
		case unspaced:
			if !checkedHangul {
				checkedHangul, hasHangul = true, bytes.ContainsFunc(text, hangul.IsSyllable)
			}
			a.addUnspaced(t, text, run, hasHangul)
		}
		lo = hi
	}
}

// trimRepeats cuts a run of one letter to two, so that ㅋㅋㅋㅋ matches ㅋㅋ.
func trimRepeats(text []byte, run span) span {
	const width = korean.CharBytes
	if b := text[run.lo:run.hi]; len(b) > 2*width && bytes.Equal(b[width:], b[:len(b)-width]) {
		run.hi = run.lo + 2*width
	}
	return run
}

// addUnspaced adds a run as overlapping character pairs, each a word of its
// own since nothing tells where words end. Hanja also gets its Korean reading.
func (a *Analyzer) addUnspaced(t *Tokens, text []byte, run span, besideHangul bool) {
	readable := (besideHangul || a.hanjaAsHangul) &&
		!bytes.ContainsFunc(text[run.lo:run.hi], func(r rune) bool { return !isHanja(r) })
	if readable && a.hanjaAsHangul {
		a.addKorean(t, text, run)
		return
	}
	var readings []korean.Morpheme
	if readable && run.hi-run.lo <= korean.MaxWordBytes {
		readings = a.korean.Segment(t.koreanLattice(), text[run.lo:run.hi], korean.AfterSpace)
	}
	for pair := range pairs(text, run) {
		t.endWord()
		t.add(pair, pair)
		for ; len(readings) > 0; readings = readings[1:] {
			m := readings[0]
			source := sourceOf(m, run)
			if source.lo > pair.lo && pair.hi < run.hi {
				break
			}
			if lemma := a.korean.Lemma(m); lemma != "" {
				t.addExtra(t.store(lemma), source)
			}
		}
	}
	t.endWord()
}

// pairs yields the overlapping character pairs of a run, or its only character.
func pairs(text []byte, run span) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		lo, mid := run.lo, nextRune(text, run.lo)
		if mid == run.hi {
			yield(run)
		}
		for mid < run.hi {
			hi := nextRune(text, mid)
			if !yield(span{lo, hi}) {
				return
			}
			lo, mid = mid, hi
		}
	}
}
