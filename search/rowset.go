package search

import (
	"math/bits"
	"slices"
)

const (
	blockShift = 12
	blockWords = 1 << blockShift / 64
)

type block [blockWords]uint64

// RowSet is a set of row ids, such as those that pass a filter: a bitmap that
// leaves out its empty blocks. The zero value is empty.
type RowSet struct {
	blocks []*block
	spare  []*block
	count  int
	// allowed remembers the set in terms of each segment's ordinals.
	allowed []allowance
}

// Reset empties the set and keeps its memory.
func (s *RowSet) Reset() {
	for _, b := range s.blocks {
		if b != nil {
			s.spare = append(s.spare, b)
		}
	}
	s.blocks, s.count, s.allowed = s.blocks[:0], 0, s.allowed[:0]
}

// Len returns the number of rows.
func (s *RowSet) Len() int { return s.count }

// Add inserts a row.
func (s *RowSet) Add(row int64) { s.addWord(row>>6, 1<<(row&63)) }

// AddSelected inserts rows[i] for each i in selected.
func (s *RowSet) AddSelected(rows []int64, selected []int32) {
	var at int64
	var word uint64
	for _, i := range selected {
		row := rows[i]
		if row>>6 != at {
			s.addWord(at, word)
			at, word = row>>6, 0
		}
		word |= 1 << (row & 63)
	}
	s.addWord(at, word)
}

// AddWords inserts the rows of a bitmap that starts at first, a multiple of 64.
func (s *RowSet) AddWords(first int64, words []uint64) {
	for at := first >> 6; len(words) > 0; {
		held := s.blockAt(at)[at%blockWords:]
		held = held[:min(len(held), len(words))]
		for i, word := range words[:len(held)] {
			s.count += bits.OnesCount64(word &^ held[i])
			held[i] |= word
		}
		at, words = at+int64(len(held)), words[len(held):]
	}
}

func (s *RowSet) addWord(at int64, word uint64) {
	if word != 0 {
		held := &s.blockAt(at)[at%blockWords]
		s.count += bits.OnesCount64(word &^ *held)
		*held |= word
	}
}

// blockAt returns the block that has a word, which is about to change.
func (s *RowSet) blockAt(word int64) *block {
	n := int(word / blockWords)
	if n >= len(s.blocks) {
		s.blocks = append(s.blocks, make([]*block, n+1-len(s.blocks))...)
	}
	if s.blocks[n] == nil {
		s.blocks[n] = s.newBlock()
	}
	s.allowed = s.allowed[:0]
	return s.blocks[n]
}

func (s *RowSet) newBlock() *block {
	last := len(s.spare) - 1
	if last < 0 {
		return new(block)
	}
	b := s.spare[last]
	s.spare, *b = s.spare[:last], block{}
	return b
}

// Has reports whether the set holds a row.
func (s *RowSet) Has(row int64) bool {
	n := int(row >> blockShift)
	return n < len(s.blocks) && s.blocks[n] != nil && bitmap(s.blocks[n][:]).has(int(row&(1<<blockShift-1)))
}

// AppendTo appends the rows in order.
func (s *RowSet) AppendTo(rows []int64) []int64 {
	rows = slices.Grow(rows, s.count)
	for n, b := range s.blocks {
		if b != nil {
			for i := range bitmap(b[:]).all() {
				rows = append(rows, int64(n)<<blockShift|int64(i))
			}
		}
	}
	return rows
}

// allowance is the live entries of a part that a RowSet holds.
type allowance struct {
	part     *part
	ordinals bitmap
	count    int
}

// allow returns the live entries of p that are in the set, and their number.
// A nil set holds every row, and a nil bitmap every entry.
func (s *RowSet) allow(p *part) (bitmap, int) {
	if s == nil {
		return p.live, p.liveCount
	}
	for _, a := range s.allowed {
		if a.part == p {
			return a.ordinals, a.count
		}
	}
	// Growing within the capacity brings back an earlier bitmap's memory.
	s.allowed = slices.Grow(s.allowed, 1)[:len(s.allowed)+1]
	a := &s.allowed[len(s.allowed)-1]
	a.part, a.ordinals = p, resized(a.ordinals, wordsFor(len(p.rows)))
	if p.segment != nil {
		p.segment.directory.translate(s, a.ordinals)
	} else {
		for ordinal, row := range p.rows {
			if s.Has(row) {
				a.ordinals.set(ordinal)
			}
		}
	}
	for i, word := range p.live {
		a.ordinals[i] &= word
	}
	a.count = a.ordinals.count()
	return a.ordinals, a.count
}

// directory maps row ids to a segment's ordinals 64 at a time. It lists the
// words of the row id space in which the segment has rows.
type directory []directoryWord

type directoryWord struct {
	at      int64  // row id / 64
	present uint64 // which of the 64 rows the segment has
	first   int    // the ordinal of the first of them
}

func newDirectory(rows []int64) (d directory) {
	for ordinal, row := range rows {
		if len(d) == 0 || d[len(d)-1].at != row>>6 {
			d = append(d, directoryWord{at: row >> 6, first: ordinal})
		}
		d[len(d)-1].present |= 1 << (row & 63)
	}
	return d
}

// translate sets the ordinal of each row of the set that the segment has.
func (d directory) translate(s *RowSet, ordinals bitmap) {
	for n, b := range s.blocks {
		if b == nil {
			continue
		}
		start := int64(n) * blockWords
		if len(d) > 0 && d[0].at < start {
			skip, _ := slices.BinarySearchFunc(d, start, func(w directoryWord, at int64) int { return int(w.at - at) })
			d = d[skip:]
		}
		for ; len(d) > 0 && d[0].at < start+blockWords; d = d[1:] {
			w := d[0]
			packed := extractBits(b[w.at-start], w.present)
			ordinals[w.first>>6] |= packed << (w.first & 63)
			if rest := packed >> (64 - w.first&63); rest != 0 {
				ordinals[w.first>>6+1] |= rest
			}
		}
	}
}

// extractBits packs the bits of word that mask selects into the low bits.
func extractBits(word, mask uint64) (packed uint64) {
	if mask == ^uint64(0) {
		return word
	}
	for word &= mask; word != 0; word &= word - 1 {
		packed |= 1 << bits.OnesCount64(mask&(word&-word-1))
	}
	return packed
}
