package search

import (
	"math/bits"
	"slices"

	"dowse/internal/bitset"
)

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
func (d directory) translate(s *RowSet, live, ordinals bitset.Set) (count int) {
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
