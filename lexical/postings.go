package lexical

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"dowse/internal/slab"
	"dowse/lexical/internal/kernel"
)

// A term that fewer than shortList documents hold stores for each:
//
//	uvarint  the gap from the document before, doubled, plus one if tf is 1
//	uvarint  tf, unless it is 1
//
// Any other is cut into blocks of blockLen postings:
//
//	last     [blocks]u32  each block's last document
//	entries  [blocks]u32  a blockEntry for each
//	bounds   [blocks]u16  each block's best storedImpact
//	best     [..]u16      the storedImpact at each of impactRanks up to df
//	words    [..]u64      if dense: the documents, as a bitset
//	ranks    [..]u32      if dense: the postings before each word
//	data     for each block, its gaps less one (unless dense), then its tfs
//	         less one, both bit-packed
//
// A posting's rank is its place in the list, from 0.
const (
	shortList = 10
	blockLen  = kernel.BlockLen
	// A term in one document of denseRatio is dense. Its bitset costs more
	// than gaps, but finds a document with a shift and a popcount.
	denseRatio = 24
)

// impactRanks are the places, from 1, at which a term's impacts are kept. A
// search for k documents can start from the score of the k-th.
var impactRanks = [...]uint32{1, 10, 14, 20, 32, 50, 100, 128, 200, 320, 500, 1000, 2000, 5000}

func keptImpacts(df uint32) int {
	n := 0
	for n < len(impactRanks) && impactRanks[n] <= df {
		n++
	}
	return n
}

func isDense(df, docs uint32) bool { return df >= max(docs/denseRatio, shortList) }

func blocksFor(df uint32) int { return int(df+blockLen-1) / blockLen }

// blockEntry is a block's offset in data, in units of 16 bytes (a full block's
// size is a multiple), then five bits each for the widths of gaps and tfs.
type blockEntry uint32

const maxBlockOffset = 16 << 22

func (e blockEntry) offset() int      { return int(e>>10) * 16 }
func (e blockEntry) gapWidth() uint32 { return uint32(e >> 5 & 31) }
func (e blockEntry) tfWidth() uint32  { return uint32(e & 31) }

// postingList is a term's postings in plain form.
type postingList struct {
	docs, tfs []uint32
	positions []uint32 // the first document's, then the second's...
}

func (l *postingList) reset() {
	l.docs, l.tfs, l.positions = l.docs[:0], l.tfs[:0], l.positions[:0]
}

type postingsWriter struct {
	norms      []uint8
	similarity similarity
	overflow   bool // a list was too long for blockEntry

	last, ranks     []uint32
	entries         []blockEntry
	impacts, bounds []storedImpact
	words           []uint64
	data            []byte
}

func (w *postingsWriter) append(dst []byte, list *postingList) []byte {
	df, docs := uint32(len(list.docs)), uint32(len(w.norms))
	if df < shortList {
		return appendShortList(dst, list)
	}
	w.impacts = slab.Resized(w.impacts, int(df))
	for i, doc := range list.docs {
		w.impacts[i] = storeImpact(w.similarity.impact(float32(list.tfs[i]), w.norms[doc]))
	}
	dense := isDense(df, docs)
	w.packBlocks(list, dense)
	dst = appendArray(appendArray(appendArray(dst, w.last), w.entries), w.bounds)
	dst = w.appendBest(dst)
	if dense {
		dst = w.appendBitset(dst, list.docs)
	}
	return append(dst, w.data...)
}

func appendShortList(dst []byte, list *postingList) []byte {
	previous := uint32(0)
	for i, doc := range list.docs {
		tf := list.tfs[i]
		dst = binary.AppendUvarint(dst, uint64(doc-previous)<<1|uint64(oneIf(tf == 1)))
		if tf > 1 {
			dst = binary.AppendUvarint(dst, uint64(tf))
		}
		previous = doc
	}
	return dst
}

func decodeShortList(data []byte, docs, tfs []uint32) {
	doc, at := uint32(0), 0
	for i := range docs {
		var gap uint64
		tf := uint64(1)
		if gap, at = uvarintAt(data, at); gap&1 == 0 {
			tf, at = uvarintAt(data, at)
		}
		doc += uint32(gap >> 1)
		docs[i], tfs[i] = doc, uint32(tf)
	}
}

func (w *postingsWriter) packBlocks(list *postingList, dense bool) {
	w.last, w.entries, w.bounds, w.data = w.last[:0], w.entries[:0], w.bounds[:0], w.data[:0]
	var gaps, tfs kernel.Block
	previous := ^uint32(0)
	for start := 0; start < len(list.docs); start += blockLen {
		n := min(blockLen, len(list.docs)-start)
		for i, doc := range list.docs[start : start+n] {
			gaps[i], tfs[i] = doc-previous-1, list.tfs[start+i]-1
			previous = doc
		}
		w.overflow = w.overflow || len(w.data) >= maxBlockOffset
		entry := blockEntry(uint32(len(w.data)/16)<<10 | kernel.Width(tfs[:n]))
		if !dense {
			entry |= blockEntry(kernel.Width(gaps[:n]) << 5)
			w.data = kernel.Append(w.data, gaps[:n], entry.gapWidth())
		}
		w.data = kernel.Append(w.data, tfs[:n], entry.tfWidth())
		w.last, w.entries = append(w.last, previous), append(w.entries, entry)
		w.bounds = append(w.bounds, slices.Max(w.impacts[start:start+n]))
	}
}

func (w *postingsWriter) appendBest(dst []byte) []byte {
	ranks := impactRanks[:keptImpacts(uint32(len(w.impacts)))]
	var best [len(impactRanks)]storedImpact
	top := w.impacts
	for i, rank := range slices.Backward(ranks) {
		top, best[i] = selectBest(top, int(rank))
	}
	return appendArray(dst, best[:len(ranks)])
}

// selectBest moves the k greatest values to the front, and returns them and
// their least. It decides one bit of that value at a time, with no branch on data.
func selectBest(values []storedImpact, k int) (top []storedImpact, least storedImpact) {
	rest := values // holds the k-th; what precedes it is greater
	for need := k; ; {
		all, some := ^storedImpact(0), storedImpact(0)
		for _, v := range rest {
			all, some = all&v, some|v
		}
		if all == some {
			return values[:k], all
		}
		shift, n := bits.Len16(uint16(all^some))-1, 0
		for i, v := range rest {
			rest[i], rest[n] = rest[n], v
			n += int(v >> (shift & 15) & 1)
		}
		if n >= need {
			rest = rest[:n]
		} else {
			rest, need = rest[n:], need-n
		}
	}
}

func (w *postingsWriter) appendBitset(dst []byte, docs []uint32) []byte {
	w.words = slab.Zeroed(w.words, wordsFor(uint32(len(w.norms))))
	setBits(w.words, docs)
	w.ranks = w.ranks[:0]
	rank := 0
	for _, word := range w.words {
		w.ranks = append(w.ranks, uint32(rank))
		rank += bits.OnesCount64(word)
	}
	return appendArray(appendArray(dst, w.words), w.ranks)
}

// blocks is a stored list that is not short.
type blocks struct {
	last         []uint32
	entries      []blockEntry
	bounds, best []storedImpact
	words        []uint64 // nil unless dense
	ranks        []uint32
	data         []byte
}

func (b *blocks) open(data []byte, df, docs uint32) {
	n := blocksFor(df)
	b.last, data = cutArray[uint32](data, n)
	b.entries, data = cutArray[blockEntry](data, n)
	b.bounds, data = cutArray[storedImpact](data, n)
	b.best, data = cutArray[storedImpact](data, keptImpacts(df))
	if isDense(df, docs) {
		b.words, data = cutArray[uint64](data, wordsFor(docs))
		b.ranks, data = cutArray[uint32](data, wordsFor(docs))
	}
	b.data = data
}

// uvarintAt is binary.Uvarint for trusted bytes, small enough to be inlined.
func uvarintAt(data []byte, at int) (value uint64, next int) {
	for shift := 0; ; shift += 7 {
		b := data[at]
		at++
		value |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return value, at
		}
	}
}
