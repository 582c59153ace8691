package search

import (
	"math/bits"
	"slices"

	"dowse/internal/bitset"
	"dowse/internal/slab"
)

const (
	blockShift = 12
	blockWords = 1 << blockShift / 64
)

type block struct {
	used  uint64 // has a bit for each word that is not zero, so that few rows cost little
	words [blockWords]uint64
}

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

// Mirror makes s a read-only twin of a set that no longer changes. Searching a set
// writes to it, so each goroutine needs its own.
func (s *RowSet) Mirror(of *RowSet) {
	s.blocks, s.count, s.allowed = of.blocks, of.count, s.allowed[:0]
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
		b, from := s.blockAt(at), int(at%blockWords)
		n := min(blockWords-from, len(words))
		for i, word := range words[:n] {
			if word != 0 {
				s.count += b.add(from+i, word)
			}
		}
		at, words = at+int64(n), words[n:]
	}
}

func (s *RowSet) addWord(at int64, word uint64) {
	if word != 0 {
		s.count += s.blockAt(at).add(int(at%blockWords), word)
	}
}

// add sets some bits of a word, and returns how many of them are new.
func (b *block) add(i int, word uint64) int {
	i &= blockWords - 1
	added := bits.OnesCount64(word &^ b.words[i])
	b.words[i] |= word
	b.used |= 1 << i
	return added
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
	return n < len(s.blocks) && s.blocks[n] != nil && bitset.Set(s.blocks[n].words[:]).Has(int(row&(1<<blockShift-1)))
}

// AppendTo appends the rows in order.
func (s *RowSet) AppendTo(rows []int64) []int64 {
	rows = slices.Grow(rows, s.count)
	for n, b := range s.blocks {
		if b != nil {
			for i := range bitset.Set(b.words[:]).All() {
				rows = append(rows, int64(n)<<blockShift|int64(i))
			}
		}
	}
	return rows
}

// allowance is the live entries of a part that a RowSet holds.
type allowance struct {
	part     *part
	ordinals bitset.Set
	count    int
}

// allow returns the live entries of p that are in the set, and their number.
// A nil set holds every row, and a nil bitmap every entry.
func (s *RowSet) allow(p *part) (bitset.Set, int) {
	if s == nil {
		return p.live.bits(), p.liveCount
	}
	for _, a := range s.allowed {
		if a.part == p {
			return a.ordinals, a.count
		}
	}
	// Growing within the capacity brings back an earlier bitmap's memory.
	s.allowed = slices.Grow(s.allowed, 1)[:len(s.allowed)+1]
	a := &s.allowed[len(s.allowed)-1]
	a.part, a.ordinals = p, slab.Zeroed(a.ordinals, bitset.Words(len(p.rows)))
	if p.segment != nil {
		a.count = p.segment.directory.translate(s, p.live.bits(), a.ordinals)
		return a.ordinals, a.count
	}
	a.count = 0
	for ordinal, row := range p.rows {
		if s.Has(row) && p.isLive(ordinal) {
			a.ordinals.Add(ordinal)
			a.count++
		}
	}
	return a.ordinals, a.count
}
