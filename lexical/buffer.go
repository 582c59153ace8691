package lexical

import (
	"slices"
	"sync/atomic"

	"dowse/lexical/analysis"
)

// Buffer is a field that grows by one document at a time. One writer calls its
// methods; readers use Views, with no lock.
type Buffer struct {
	all View
	ids []uint32 // the term of each token being added
}

// View is a buffer's first documents. It never changes.
type View struct {
	terms     termTable
	postings  []*bufferedPostings // by term id
	norms     []uint8
	lengths   []uint32
	positions []uint32
	totals    Totals
}

// bufferedPostings is shared by all views. The writer stores arrays, then
// writes a posting, then stores count; a reader loads count first.
type bufferedPostings struct {
	// arrays is three of equal length: documents, frequencies, and where each
	// document's positions start in View.positions.
	arrays atomic.Pointer[[]uint32]
	count  atomic.Uint32

	// The writer's own, while it adds a document.
	tf, nextPosition uint32
}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return new(Buffer) }

// Add appends a document, as Builder.Add does. Positions are always kept.
func (b *Buffer) Add(t *analysis.Tokens, tokens []analysis.Token) {
	v := &b.all
	b.ids = b.ids[:0]
	for _, tok := range tokens {
		id := v.terms.intern(t.Term(&tok))
		if int(id) == len(v.postings) {
			v.postings = append(v.postings, new(bufferedPostings))
		}
		v.postings[id].tf++
		b.ids = append(b.ids, id)
	}
	free := len(v.positions)
	v.positions = append(v.positions, make([]uint32, len(tokens))...)
	for i, id := range b.ids {
		p := v.postings[id]
		if p.tf > 0 {
			b.appendPosting(p, uint32(len(v.norms)), uint32(free))
			p.nextPosition = uint32(free)
			free += int(p.tf)
			p.tf = 0
		}
		v.positions[p.nextPosition] = uint32(tokens[i].Position)
		p.nextPosition++
	}
	length := Length(tokens)
	v.norms, v.lengths = append(v.norms, normOf(length)), append(v.lengths, length)
	v.totals.count(length)
}

func (b *Buffer) appendPosting(p *bufferedPostings, doc, start uint32) {
	n := int(p.count.Load())
	var arrays []uint32
	if n > 0 {
		arrays = *p.arrays.Load()
	}
	if 3*n == len(arrays) {
		room := max(1, 2*n)
		grown := make([]uint32, 3*room)
		for i := range 3 {
			copy(grown[i*room:], arrays[i*n:(i+1)*n])
		}
		arrays = grown
		p.arrays.Store(&grown)
	}
	room := len(arrays) / 3
	arrays[n], arrays[room+n], arrays[2*room+n] = doc, p.tf, start
	p.count.Store(uint32(n + 1))
}

// View returns the documents added so far, in constant time.
func (b *Buffer) View() *View {
	v := b.all
	return &v
}

// Docs returns the number of ordinals, empty documents included.
func (v *View) Docs() int { return len(v.norms) }

// Totals covers every document.
func (v *View) Totals() Totals { return v.totals }

// Length returns a document's exact length.
func (v *View) Length(ord uint32) uint32 { return v.lengths[ord] }

// list returns a term's postings, without those added after the view was made.
func (v *View) list(id uint32) (docs, tfs, starts []uint32) {
	p := v.postings[id]
	n := int(p.count.Load())
	arrays := *p.arrays.Load()
	if end := uint32(len(v.norms)); arrays[n-1] >= end {
		n, _ = slices.BinarySearch(arrays[:n], end)
	}
	room := len(arrays) / 3
	return arrays[:n], arrays[room : room+n], arrays[2*room : 2*room+n]
}

func (v *View) info(id uint32) termInfo {
	docs, _, _ := v.list(id)
	return termInfo{ord: id, df: uint32(len(docs))}
}
