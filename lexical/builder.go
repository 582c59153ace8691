package lexical

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"dowse/lexical/analysis"
	"dowse/lexical/internal/kernel"
)

// Builder gathers a run of one field's documents, for Encode. It is for one goroutine.
type Builder struct {
	positions bool
	terms     termTable
	streams   []occurrences // by term id
	lengths   []uint32
	streamed  int // the bytes that streams hold

	keys    []uint64     // of the tokens being added
	pending []occurrence // not yet in streams
}

type occurrence struct{ term, doc, position uint32 }

// Nearly all of indexing's time would go on cache misses, so occurrences are
// handled in batches, with their memory requested lookahead steps early.
const (
	pendingLimit = 4096
	lookahead    = 16
)

// occurrences lists where a term stands. Each place is a number for the gap from the
// last document (0 for the same one), then one for the position if those are kept.
// A number's low two bits tell its size, so reading it takes no branch.
type occurrences struct {
	data    []byte
	lastDoc uint32 // plus one
}

// NewBuilder returns an empty builder. Phrases need positions.
func NewBuilder(positions bool) *Builder { return &Builder{positions: positions} }

// Add appends a document made of tokens, which are t.Terms or t.Bigrams. It
// may have none.
func (b *Builder) Add(t *analysis.Tokens, tokens []analysis.Token) {
	b.lengths = append(b.lengths, Length(tokens))
	for batch := range slices.Chunk(tokens, 4*lookahead) {
		b.keys = b.keys[:0]
		for i := range batch {
			b.keys = append(b.keys, termKey(t.Term(&batch[i])))
		}
		b.terms.prefetch(b.keys)
		for i := range batch {
			tok := &batch[i]
			id := b.terms.internKeyed(t.Term(tok), b.keys[i])
			b.pending = append(b.pending, occurrence{id, uint32(len(b.lengths)), uint32(tok.Position)})
		}
		if len(b.pending) >= pendingLimit {
			b.flush()
		}
	}
}

func (b *Builder) flush() {
	b.streams = append(b.streams, make([]occurrences, b.terms.len()-len(b.streams))...)
	streams, pending := b.streams, b.pending
	for i, o := range pending {
		if i+2*lookahead < len(pending) {
			kernel.Prefetch(unsafe.Pointer(&streams[pending[i+2*lookahead].term]))
			soon := streams[pending[i+lookahead].term].data
			kernel.Prefetch(unsafe.Pointer(unsafe.SliceData(soon[len(soon):])))
		}
		s := &streams[o.term]
		if had := cap(s.data); had-len(s.data) < 2*numberRoom {
			s.data = slices.Grow(s.data, max(32, had))
			b.streamed += cap(s.data) - had
		}
		s.data = appendNumber(s.data, o.doc-s.lastDoc)
		if b.positions {
			s.data = appendNumber(s.data, o.position)
		}
		s.lastDoc = o.doc
	}
	b.pending = pending[:0]
}

// numberRoom is how many bytes are touched when a number is written or read.
const numberRoom = 8

// numberSize returns 1, 2, 3 or 5.
func numberSize(kind uint64) int { return int(0x5321 >> (kind * 4 & 15) & 7) }

func appendNumber(data []byte, value uint32) []byte {
	kind := min(uint64(bits.Len32(value)+1)/8, 3)
	binary.LittleEndian.PutUint64(data[len(data):len(data)+numberRoom], uint64(value)<<2|kind)
	return data[:len(data)+numberSize(kind)]
}

func numberAt(data []byte, at int) (value uint32, next int) {
	word := binary.LittleEndian.Uint64(data[at : at+numberRoom])
	size := numberSize(word & 3)
	return uint32(word & (1<<(8*size&63) - 1) >> 2), at + size
}

// Length returns the length that a document of these tokens adds to Totals.
func Length(tokens []analysis.Token) uint32 {
	n := 0
	for i := range tokens {
		n += oneIf(!tokens[i].Extra)
	}
	return uint32(max(n, min(len(tokens), 1)))
}

// Size estimates the builder's memory in bytes.
func (b *Builder) Size() int {
	return b.terms.size() + 32*cap(b.streams) + b.streamed + 4*cap(b.lengths)
}

// appendTo adds the term's postings to list. The builder's first document is first.
func (s *occurrences) appendTo(list *postingList, first uint32, positions bool) {
	// No branch asks whether a place begins a document, since none could be predicted.
	data, doc, n := s.data, first-1, len(list.docs)
	docs, tfs := slices.Grow(list.docs, len(data))[:n+len(data)], slices.Grow(list.tfs, len(data))[:n+len(data)]
	places, tf := list.positions, uint32(0)
	for at := 0; at < len(data); {
		var gap, position uint32
		gap, at = numberAt(data, at)
		isNew := oneIf(gap != 0)
		doc, n, tf = doc+gap, n+isNew, tf&uint32(isNew-1)+1
		docs[n-1], tfs[n-1] = doc, tf
		if positions {
			position, at = numberAt(data, at)
			places = append(places, position)
		}
	}
	list.docs, list.tfs, list.positions = docs[:n], tfs[:n], places
}
