package lexical

import "math/bits"

// Field is one field of a set of documents: a Segment or a Buffer's view.
type Field struct {
	Segment *Segment
	Buffer  *View
	// Deleted, if set, must agree with the part's Live. Without it a search
	// counts a term's live documents by reading its postings.
	Deleted DeletedCounts
	// Counts, if set, keeps what was counted that way for the same Live.
	Counts LiveCounts
}

// LiveCounts remembers how many of a segment's live documents hold a term.
type LiveCounts interface {
	Remember(termOrd uint32, count func() uint32) uint32
}

// DeletedCounts tells how many of a segment's deleted documents hold a term.
type DeletedCounts interface {
	Count(termOrd uint32) uint32
}

// Docs returns the number of ordinals.
func (f Field) Docs() int { return len(f.norms()) }

// Length returns a document's exact length.
func (f Field) Length(ord uint32) uint32 {
	if f.Buffer != nil {
		return f.Buffer.Length(ord)
	}
	return f.Segment.Length(ord)
}

// LiveTotals returns the totals of the documents in a bitset, or of all if it is nil.
func (f Field) LiveTotals(live []uint64) (t Totals) {
	switch {
	case live == nil && f.Buffer != nil:
		return f.Buffer.totals
	case live == nil:
		return f.Segment.totals
	}
	docs := uint32(f.Docs())
	for i, word := range live[:wordsFor(docs)] {
		for ; word != 0; word &= word - 1 {
			if doc := uint32(64*i + bits.TrailingZeros64(word)); doc < docs {
				t.count(f.Length(doc))
			}
		}
	}
	return t
}

func (f *Field) norms() []uint8 {
	if f.Buffer != nil {
		return f.Buffer.norms
	}
	return f.Segment.norms
}

func (f *Field) hasPositions() bool { return f.Buffer != nil || f.Segment.positions.data != nil }

func (f *Field) lookup(term []byte) termInfo {
	if f.Buffer == nil {
		return f.Segment.dictionary.lookup(term)
	}
	if id, ok := f.Buffer.terms.lookup(term); ok {
		return f.Buffer.info(id)
	}
	return termInfo{}
}
