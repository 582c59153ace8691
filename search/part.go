package search

import (
	"cmp"
	"iter"
	"slices"

	"dowse/internal/bitset"
	"dowse/lexical"
)

// part is a segment or a buffer as one State sees it. It is immutable.
type part struct {
	segment *segment
	buffer  *buffer

	rows      []int64 // by ordinal
	live      *liveSet
	liveCount int
	// hidden counts the entries that are dead only to one transaction.
	hidden int

	fields []lexical.Field
	totals []lexical.Totals // of each field's live entries
	floats []float32        // a buffer's vectors, end to end
}

// buffer is an append-only list of entries in the order they came. Only the
// committer appends, past what any published part covers.
type buffer struct {
	rows   []int64
	append func(entries []entry, into *part)
}

func (p *part) isLive(ordinal int) bool { return p.live.has(ordinal) }

// liveOrdinals yields the live entries in order.
func (p *part) liveOrdinals() iter.Seq[int] {
	if p.live != nil {
		return p.live.bits().All()
	}
	return bitset.Full(len(p.rows)).All()
}

// sameAs reports whether two parts are of one segment or one buffer.
func (p *part) sameAs(other *part) bool {
	return p.segment == other.segment && p.buffer == other.buffer
}

// appended returns a buffer's part with more entries.
func (p *part) appended(entries []entry) *part {
	next := *p
	for _, e := range entries {
		p.buffer.rows = append(p.buffer.rows, e.row)
	}
	next.rows = slices.Clip(p.buffer.rows)
	next.liveCount += len(entries)
	if p.live != nil {
		next.live = &liveSet{base: bitset.Full(len(next.rows))}
		copy(next.live.base, p.live.bits())
		for ordinal := len(p.rows); ordinal < len(next.rows); ordinal++ {
			next.live.base.Add(ordinal)
		}
	}
	p.buffer.append(entries, &next)
	next.totals = make([]lexical.Totals, len(next.fields))
	copy(next.totals, p.totals)
	for i, field := range next.fields {
		for ordinal := len(p.rows); ordinal < len(next.rows); ordinal++ {
			count(&next.totals[i], field, ordinal, +1)
		}
	}
	return &next
}

// count adds an entry to a field's totals, or with a sign of -1 takes it out.
func count(totals *lexical.Totals, field lexical.Field, ordinal int, sign int64) {
	if length := field.Length(uint32(ordinal)); length > 0 {
		totals.Docs += uint64(sign)
		totals.Length += uint64(sign * int64(length))
	}
}

// find returns the ordinals of the live entries of rows, which are in order.
func (p *part) find(rows []int64) (ordinals []int) {
	if len(rows) == 0 {
		return nil
	}
	if p.segment != nil && len(rows) < len(p.rows) {
		for _, row := range rows {
			if ordinal, ok := slices.BinarySearch(p.rows, row); ok && p.isLive(ordinal) {
				ordinals = append(ordinals, ordinal)
			}
		}
		return ordinals
	}
	for ordinal, row := range p.rows {
		if row >= rows[0] && row <= rows[len(rows)-1] && p.isLive(ordinal) {
			if _, ok := slices.BinarySearch(rows, row); ok {
				ordinals = append(ordinals, ordinal)
			}
		}
	}
	return ordinals
}

// without returns the part with live entries deleted. Its counts of deleted
// postings are then unknown, which costs each search a walk of its terms'.
func (p *part) without(ordinals []int) *part {
	if len(ordinals) == 0 {
		return p
	}
	next := *p
	next.live = p.live.without(ordinals, len(p.rows))
	next.liveCount -= len(ordinals)
	next.fields, next.totals = slices.Clone(p.fields), slices.Clone(p.totals)
	for _, ordinal := range ordinals {
		for i, field := range p.fields {
			count(&next.totals[i], field, ordinal, -1)
			next.fields[i].Deleted = nil
		}
	}
	return &next
}

// mergeSorted returns the values of two sorted lists in order, repeats included.
func mergeSorted[T cmp.Ordered](a, b []T) []T {
	merged := make([]T, 0, len(a)+len(b))
	for _, value := range b {
		n, _ := slices.BinarySearch(a, value)
		merged, a = append(append(merged, a[:n]...), value), a[n:]
	}
	return append(merged, a...)
}

// union returns the rows of two sorted lists in order, each once.
func union(a, b []int64) []int64 { return slices.Compact(mergeSorted(a, b)) }
