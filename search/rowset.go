package search

import (
	"math/bits"
	"slices"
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
	return n < len(s.blocks) && s.blocks[n] != nil && bitmap(s.blocks[n].words[:]).has(int(row&(1<<blockShift-1)))
}

// AppendTo appends the rows in order.
func (s *RowSet) AppendTo(rows []int64) []int64 {
	rows = slices.Grow(rows, s.count)
	for n, b := range s.blocks {
		if b != nil {
			for i := range bitmap(b.words[:]).all() {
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
		a.count = p.segment.directory.translate(s, p.live, a.ordinals)
		return a.ordinals, a.count
	}
	a.count = 0
	for ordinal, row := range p.rows {
		if s.Has(row) && p.isLive(ordinal) {
			a.ordinals.set(ordinal)
			a.count++
		}
	}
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

// translate sets the ordinal of each row of the set that is live in the segment,
// and returns their number.
func (d directory) translate(s *RowSet, live, ordinals bitmap) (count int) {
	put := func(i int, word uint64) {
		if live != nil {
			word &= live[i]
		}
		ordinals[i] |= word
		count += bits.OnesCount64(word)
	}
	for n, b := range s.blocks {
		if b == nil {
			continue
		}
		for used := b.used; used != 0; used &= used - 1 {
			i := bits.TrailingZeros64(used)
			at := int64(n*blockWords + i)
			if d = d.from(at); len(d) == 0 {
				return count
			}
			if w := &d[0]; w.at == at {
				packed := extractBits(b.words[i], w.present)
				put(w.first>>6, packed<<(w.first&63))
				if rest := packed >> (64 - w.first&63); rest != 0 {
					put(w.first>>6+1, rest)
				}
			}
		}
	}
	return count
}

// from drops the words before a given one. Where there are no gaps, it needs no search.
func (d directory) from(at int64) directory {
	if len(d) == 0 || d[0].at >= at {
		return d
	}
	skip := int(min(at-d[0].at, int64(len(d)-1)))
	if d[skip].at != at {
		skip, _ = slices.BinarySearchFunc(d[:skip+1], at, func(w directoryWord, at int64) int { return int(w.at - at) })
	}
	return d[skip:]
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
