package lexical

import (
	"unicode/utf8"

	"dowse/lexical/analysis/hangul"
)

// allowedEdits never lets a term be replaced entirely.
func allowedEdits(term []byte, fuzziness int) int {
	var buf [8]rune
	keys, jamo := 0, 0
	for _, r := range string(term) {
		n := len(hangul.AppendJamo(buf[:0], r))
		keys += n
		if hangul.IsSyllable(r) {
			jamo += n
		}
	}
	if fuzziness == FuzzyAuto {
		// Three jamo tell words apart about as well as two letters do.
		length := keys - jamo/3
		fuzziness = oneIf(length > 2) + oneIf(length > 5)
	}
	return min(fuzziness, keys-1)
}

// editMeter measures how far terms are from a target, in insertions, deletions,
// replacements and swaps of neighbouring keys. A key is a character, or a jamo
// of a Hangul syllable. Work on a prefix shared with the last term is reused.
type editMeter struct {
	target []rune
	limit  int

	term []byte // as much of the last term as was measured
	keys []rune
	// keysBefore[i] counts the keys of term[:i], if a character ends there.
	keysBefore []int
	// Row i holds the distances from keys[:i] to each prefix of target.
	rows []uint8
}

func (m *editMeter) reset(target []byte, limit int) {
	m.target, m.limit = m.target[:0], limit
	for _, r := range string(target) {
		m.target = hangul.AppendJamo(m.target, r)
	}
	m.term, m.keysBefore, m.rows = m.term[:0], append(m.keysBefore[:0], 0), m.rows[:0]
	for i := range len(m.target) + 1 {
		m.rows = append(m.rows, uint8(min(i, limit+1)))
	}
}

// measure returns the term's distance, or something above the limit. If
// hopeless is not 0, no term that begins with term[:hopeless] is within it.
func (m *editMeter) measure(term []byte) (edits, hopeless int) {
	at := sharedPrefix(m.term, term)
	for m.keysBefore[at] < 0 {
		at--
	}
	m.term, m.keysBefore, m.keys = m.term[:at], m.keysBefore[:at+1], m.keys[:m.keysBefore[at]]
	for at < len(term) {
		r, size := utf8.DecodeRune(term[at:])
		done := len(m.keys)
		m.keys = hangul.AppendJamo(m.keys, r)
		for ; done < len(m.keys); done++ {
			if !m.fillRow(done + 1) {
				return m.limit + 1, at + size
			}
		}
		m.term = append(m.term, term[at:at+size]...)
		for range size - 1 {
			m.keysBefore = append(m.keysBefore, -1)
		}
		m.keysBefore = append(m.keysBefore, len(m.keys))
		at += size
	}
	return int(m.rows[(len(m.keys)+1)*(len(m.target)+1)-1]), 0
}

// fillRow reports whether any distance in row i is within the limit.
func (m *editMeter) fillRow(i int) bool {
	width, over := len(m.target)+1, uint8(m.limit+1)
	if len(m.rows) < (i+1)*width {
		m.rows = append(m.rows, make([]uint8, width)...)
	}
	above, row, key := m.rows[(i-1)*width:], m.rows[i*width:], m.keys[i-1]
	row[0] = min(above[0]+1, over)
	best := row[0]
	for j, want := range m.target {
		d := min(above[j]+uint8(oneIf(key != want)), above[j+1]+1, row[j]+1, over)
		if j > 0 && i > 1 && key == m.target[j-1] && m.keys[i-2] == want {
			d = min(d, m.rows[(i-2)*width+j-1]+1)
		}
		row[j+1], best = d, min(best, d)
	}
	return best < over
}
