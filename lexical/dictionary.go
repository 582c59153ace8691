package lexical

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// The dictionary holds the terms in order, front-coded in groups of groupTerms:
//
//	heads    [groups]u64  the first eight bytes of each group's first term, as a number
//	starts   [groups]u32  where each group begins in entries
//	entries  for each group, the uvarint offset of its first postings; then for each term:
//	         u8       bytes shared with the term before (high four bits) and new bytes (low
//	                  four); if either needs more, wideEntry and then a byte for each
//	         bytes    the new bytes
//	         uvarint  the size of its postings, doubled, plus one if df is 1
//	         uvarint  df, unless it is 1
type dictionary struct {
	terms   uint32
	heads   []uint64
	starts  []uint32
	entries []byte
}

const (
	groupTerms = 16
	wideEntry  = 0xff
)

// termInfo locates a term's postings in one field. Its df is 0 if there are none.
type termInfo struct {
	ord, df uint32
	offset  uint64
}

func groupsFor(terms uint32) int { return int(terms+groupTerms-1) / groupTerms }

// termHead orders terms as far as their first eight bytes can.
func termHead(term []byte) uint64 {
	var head [8]byte
	copy(head[:], term)
	return binary.BigEndian.Uint64(head[:])
}

func sharedPrefix(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

type dictionaryWriter struct {
	dictionary
	previous []byte
}

// add appends a term whose postings are the segment's bytes from start to end.
func (w *dictionaryWriter) add(term []byte, df, start, end int) {
	if w.terms%groupTerms == 0 {
		w.heads = append(w.heads, termHead(term))
		w.starts = append(w.starts, uint32(len(w.entries)))
		w.entries = binary.AppendUvarint(w.entries, uint64(start))
		w.previous = w.previous[:0]
	}
	shared := sharedPrefix(w.previous, term)
	if fresh := len(term) - shared; shared < 15 && fresh < 16 {
		w.entries = append(w.entries, byte(shared<<4|fresh))
	} else {
		w.entries = append(w.entries, wideEntry, byte(shared), byte(fresh))
	}
	w.entries = append(w.entries, term[shared:]...)
	w.entries = binary.AppendUvarint(w.entries, uint64((end-start)<<1|oneIf(df == 1)))
	if df > 1 {
		w.entries = binary.AppendUvarint(w.entries, uint64(df))
	}
	w.previous = append(w.previous[:0], term...)
	w.terms++
}

// join adds the terms of another writer, whose postings begin at base.
func (w *dictionaryWriter) join(next *dictionaryWriter, base int) {
	w.entries, w.starts = appendGroups(w.entries, w.starts, next.entries, next.starts, base)
	w.heads, w.terms = append(w.heads, next.heads...), w.terms+next.terms
}

func (w *dictionaryWriter) appendTo(dst []byte) []byte {
	return append(appendArray(appendArray(dst, w.heads), w.starts), w.entries...)
}

func openDictionary(data []byte, terms uint32) dictionary {
	d := dictionary{terms: terms}
	d.heads, data = cutArray[uint64](data, groupsFor(terms))
	d.starts, d.entries = cutArray[uint32](data, groupsFor(terms))
	return d
}

// entryText reads the first half of the entry that begins at entries[at].
func (d *dictionary) entryText(at int) (shared int, fresh []byte, next int) {
	shared, n := int(d.entries[at]>>4), int(d.entries[at]&15)
	if d.entries[at] == wideEntry {
		shared, n = int(d.entries[at+1]), int(d.entries[at+2])
		at += 2
	}
	return shared, d.entries[at+1 : at+1+n], at + 1 + n
}

// group returns the last group that starts at or before term, or else 0.
func (d *dictionary) group(term []byte) int {
	head, last := termHead(term), 0
	for n := len(d.heads); n > 1; n -= n / 2 {
		last += n / 2 & -oneIf(d.heads[last+n/2] <= head)
	}
	if d.heads[last] != head {
		return last
	}
	return sort.Search(last, func(g int) bool {
		if d.heads[g+1] != head {
			return false
		}
		_, at := uvarintAt(d.entries, int(d.starts[g+1]))
		_, first, _ := d.entryText(at)
		return bytes.Compare(first, term) > 0
	})
}

func (d *dictionary) lookup(term []byte) termInfo {
	if d.terms == 0 {
		return termInfo{}
	}
	r := d.reader(d.group(term))
	matched := 0 // the bytes that term shares with the last entry, which was less
	for range min(groupTerms, d.terms-r.ord) {
		shared, fresh, info := r.read(d)
		if shared > matched {
			continue
		}
		if shared < matched {
			break
		}
		n := sharedPrefix(fresh, term[matched:])
		if matched += n; n == len(fresh) && matched == len(term) {
			return info
		}
		if n < len(fresh) && (matched == len(term) || fresh[n] > term[matched]) {
			break
		}
	}
	return termInfo{}
}

// entryReader reads a group's entries in turn.
type entryReader struct {
	at     int
	ord    uint32
	offset uint64
}

func (d *dictionary) reader(group int) entryReader {
	offset, at := uvarintAt(d.entries, int(d.starts[group]))
	return entryReader{at, uint32(group * groupTerms), offset}
}

func (r *entryReader) read(d *dictionary) (shared int, fresh []byte, info termInfo) {
	shared, fresh, at := d.entryText(r.at)
	size, at := uvarintAt(d.entries, at)
	df := uint64(1)
	if size&1 == 0 {
		df, at = uvarintAt(d.entries, at)
	}
	info = termInfo{r.ord, uint32(df), r.offset}
	*r = entryReader{at, r.ord + 1, r.offset + size>>1}
	return shared, fresh, info
}

// termIterator walks a dictionary in order.
type termIterator struct {
	term []byte
	info termInfo

	dictionary *dictionary
	reader     entryReader
}

// seek moves to the first term at or after target, if there is one.
func (it *termIterator) seek(d *dictionary, target []byte) bool {
	it.dictionary, it.reader = d, entryReader{}
	if d.terms > 0 {
		it.reader.ord = uint32(d.group(target) * groupTerms)
	}
	for it.next() {
		if bytes.Compare(it.term, target) >= 0 {
			return true
		}
	}
	return false
}

// skipTo is seek for a target that lies ahead, and is probably near.
func (it *termIterator) skipTo(target []byte) bool {
	d := it.dictionary
	if next := int(it.info.ord/groupTerms) + 1; next < len(d.heads) && d.heads[next] < termHead(target) {
		return it.seek(d, target)
	}
	for range groupTerms {
		if !it.next() {
			return false
		}
		if bytes.Compare(it.term, target) >= 0 {
			return true
		}
	}
	return it.seek(d, target)
}

func (it *termIterator) next() bool {
	d := it.dictionary
	if it.reader.ord == d.terms {
		return false
	}
	if it.reader.ord%groupTerms == 0 {
		it.reader = d.reader(int(it.reader.ord / groupTerms))
	}
	shared, fresh, info := it.reader.read(d)
	it.term, it.info = append(it.term[:shared], fresh...), info
	return true
}
