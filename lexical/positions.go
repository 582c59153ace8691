package lexical

import (
	"encoding/binary"
	"math"

	"dowse/lexical/internal/kernel"
)

// Encoded.Positions shares the version of Encoded.Postings, and is:
//
//	for each term:
//	    starts  [blocks-1]u32  where each block but the first begins, from the first
//	    for each block of its postings: a u8 width, then bit-packed positions,
//	    each but a document's first as the gap from the one before
//	for each group of the dictionary:
//	    the uvarint offset of its first term, then each term's uvarint size
//	groups  [groups]u64  where each of those begins
//	slack   [kernel.Slack]u8
type positionFile struct {
	data   []byte
	groups []uint64
}

func openPositions(data []byte, terms uint32) positionFile {
	if len(data) == 0 {
		return positionFile{}
	}
	n := groupsFor(terms)
	groups, _ := cutArray[uint64](data[len(data)-kernel.Slack-8*n:], n)
	return positionFile{data, groups}
}

type positionsWriter struct {
	out      []byte
	index    []byte
	groups   []uint64 // offsets in index
	terms    int
	gaps     []uint32
	overflow bool
}

func (w *positionsWriter) add(list *postingList) {
	start := len(w.out)
	if w.terms%groupTerms == 0 {
		w.groups = append(w.groups, uint64(len(w.index)))
		w.index = binary.AppendUvarint(w.index, uint64(start))
	}
	w.terms++
	blocks := blocksFor(uint32(len(list.docs)))
	w.out = append(w.out, make([]byte, 4*(blocks-1))...)
	first, positions := len(w.out), list.positions
	for block := range blocks {
		if block > 0 {
			binary.LittleEndian.PutUint32(w.out[start+4*(block-1):], uint32(len(w.out)-first))
		}
		w.gaps = w.gaps[:0]
		for _, tf := range list.tfs[block*blockLen : min((block+1)*blockLen, len(list.tfs))] {
			previous := uint32(0)
			for _, position := range positions[:tf] {
				w.gaps = append(w.gaps, position-previous)
				previous = position
			}
			positions = positions[tf:]
		}
		width := kernel.Width(w.gaps)
		w.out = kernel.Append(append(w.out, byte(width)), w.gaps, width)
	}
	w.overflow = w.overflow || len(w.out)-start > math.MaxUint32
	w.index = binary.AppendUvarint(w.index, uint64(len(w.out)-start))
}

func (w *positionsWriter) join(next *positionsWriter) {
	w.index, w.groups = appendGroups(w.index, w.groups, next.index, next.groups, len(w.out))
	w.out, w.terms, w.overflow = append(w.out, next.out...), w.terms+next.terms, w.overflow || next.overflow
}

func (w *positionsWriter) finish() ([]byte, error) {
	if w.overflow {
		return nil, ErrTooLarge
	}
	for i := range w.groups {
		w.groups[i] += uint64(len(w.out))
	}
	out := appendArray(append(w.out, w.index...), w.groups)
	return append(out, make([]byte, kernel.Slack)...), nil
}

// positionReader reads the positions of one term's postings, by rank.
type positionReader struct {
	postings *cursor
	// In a segment, starts and data are as stored. In a buffer, starts is by
	// rank and points into buffered.
	starts   []uint32
	data     []byte
	buffered []uint32

	block  int
	packed []byte       // the block's positions
	width  uint32       // and their width
	ends   kernel.Block // where each of its postings ends among them
}

// open needs a cursor on the same term, which it does not move.
func (r *positionReader) open(f *Field, info termInfo, postings *cursor) {
	r.postings, r.block, r.buffered = postings, -1, nil
	if v := f.Buffer; v != nil {
		_, _, r.starts = v.list(info.ord)
		r.buffered = v.positions
		return
	}
	file := &f.Segment.positions
	offset, at := uvarintAt(file.data, int(file.groups[info.ord/groupTerms]))
	for range info.ord % groupTerms {
		var size uint64
		size, at = uvarintAt(file.data, at)
		offset += size
	}
	r.starts, r.data = cutArray[uint32](file.data[offset:], blocksFor(info.df)-1)
}

// append appends the positions of the posting at rank, in order.
func (r *positionReader) append(dst []uint32, rank uint32) []uint32 {
	if r.buffered != nil {
		return append(dst, r.buffered[r.starts[rank]:][:r.postings.tfs[rank]]...)
	}
	if block := int(rank / blockLen); block != r.block {
		r.load(block)
	}
	from, i := uint32(0), rank%blockLen
	if i > 0 {
		from = r.ends[i-1]
	}
	position := uint32(0)
	for ; from < r.ends[i]; from++ {
		position += kernel.Get(r.packed, from, r.width)
		dst = append(dst, position)
	}
	return dst
}

func (r *positionReader) load(block int) {
	data := r.data
	if block > 0 {
		data = data[r.starts[block-1]:]
	}
	r.block, r.width, r.packed = block, uint32(data[0]), data[1:]
	if c := r.postings; c.isList() {
		end := uint32(0)
		for i, tf := range c.tfs {
			end += tf
			r.ends[i] = end
		}
	} else {
		kernel.UnpackSums(&r.ends, c.packedTFs(block), c.blockSize(block), c.entries[block].tfWidth(), 0)
	}
}
