package lexical

import (
	"bytes"
	"fmt"
	"math/bits"

	"dowse/lexical/internal/kernel"
)

// OpenVerified is Open for bytes that have been stored. It reads all of them, and
// checks what a search relies on to end and to stay within the segment's memory:
// the kernels test no bounds. Scores and frequencies are left to the checksum.
func OpenVerified(enc Encoded) (s *Segment, err error) {
	// Go tests the bounds of every read here, and one out of range is the verdict.
	defer func() {
		if cause := recover(); cause != nil {
			s, err = nil, fmt.Errorf("%w: %v", ErrFormat, cause)
		}
	}()
	if s, err = Open(enc); err != nil {
		return nil, err
	}
	v := verifier{Segment: s, field: Field{Segment: s}}
	if !v.lengthsAgree() {
		return nil, fmt.Errorf("%w: its lengths contradict its header", ErrFormat)
	}
	var previous []byte
	terms := termIterator{dictionary: &s.dictionary}
	for terms.next() {
		ord := terms.info.ord
		if ord > 0 && bytes.Compare(previous, terms.term) >= 0 || !v.entryIsSound(terms.term, ord, len(previous)) || !v.listIsSound(terms.info) {
			return nil, fmt.Errorf("%w: term %d is damaged", ErrFormat, ord)
		}
		previous = append(previous[:0], terms.term...)
	}
	return s, nil
}

type verifier struct {
	*Segment
	field     Field
	entries   entryReader
	postings  cursor
	positions positionReader
}

func (v *verifier) lengthsAgree() bool {
	if v.Docs() > MaxDocs || v.remainderWidth > 32 || v.Terms() > len(v.dictionary.entries) {
		return false
	}
	var totals Totals
	for doc, norm := range v.norms {
		length := v.Length(uint32(doc))
		if totals.count(length); length > 0 && (norm < v.minNorm || norm > v.maxNorm) {
			return false
		}
	}
	return totals == v.totals && (totals.Docs > 0 || v.Terms() == 0)
}

// entryIsSound checks that a lookup would read a term as the walk has.
func (v *verifier) entryIsSound(term []byte, ord uint32, previousLength int) bool {
	d := &v.dictionary
	if ord%groupTerms == 0 {
		v.entries, previousLength = d.reader(int(ord/groupTerms)), 0
		if d.heads[ord/groupTerms] != termHead(term) {
			return false
		}
	}
	shared, _, _ := v.entries.read(d)
	return shared <= previousLength
}

func (v *verifier) listIsSound(info termInfo) bool {
	if info.df == 0 || int(info.df) > v.Docs() {
		return false
	}
	c := &v.postings
	c.open(&v.field, info)
	switch {
	case c.isList() && (!increasing(c.docs, -1) || int(c.docs[info.df-1]) >= v.Docs()):
		return false
	case !c.isList() && (!increasing(c.last, -1) || int(c.last[len(c.last)-1]) >= v.Docs()):
		return false
	case c.words != nil && !bitsetIsSound(c):
		return false
	}
	if v.field.hasPositions() {
		v.positions.open(&v.field, info, c)
	}
	for block := range blocksFor(info.df) {
		if !c.isList() && !blockIsSound(c, block) || v.field.hasPositions() && !v.positionsAreSound(block) {
			return false
		}
	}
	return true
}

func increasing(values []uint32, previous int64) bool {
	for _, value := range values {
		if int64(value) <= previous {
			return false
		}
		previous = int64(value)
	}
	return true
}

func bitsetIsSound(c *cursor) bool {
	rank := 0
	for i, word := range c.words {
		if int(c.ranks[i]) != rank {
			return false
		}
		rank += bits.OnesCount64(word)
	}
	return rank == int(c.df)
}

func blockIsSound(c *cursor, block int) bool {
	n, last := c.blockSize(block), c.last[block]
	_ = c.packedTFs(block)[kernel.Size(n, c.entries[block].tfWidth())+kernel.Slack-1]
	if c.words != nil {
		upToLast := c.words[last/64] << (63 - last%64)
		return c.entries[block].gapWidth() == 0 && upToLast>>63 == 1 &&
			int(c.ranks[last/64])+bits.OnesCount64(upToLast) == block*blockLen+n
	}
	previous := int64(-1)
	if block > 0 {
		previous = int64(c.last[block-1])
	}
	c.block = block
	c.decode()
	return c.decoded[n-1] == last && increasing(c.decoded[:n], previous)
}

// maxPositionsAtZero bounds a block whose positions take no bytes at all.
const maxPositionsAtZero = 1 << 16

func (v *verifier) positionsAreSound(block int) bool {
	r := &v.positions
	r.load(block)
	ends := r.ends[:v.postings.blockSize(block)]
	count := int(ends[len(ends)-1])
	return increasing(ends, 0) && r.width <= 32 && kernel.Size(count, r.width)+kernel.Slack <= len(r.packed) &&
		(r.width > 0 || count <= maxPositionsAtZero)
}
