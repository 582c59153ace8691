package search

import (
	"cmp"
	"iter"
	"slices"

	"dowse/lexical"
)

// part is a segment or a buffer as one State sees it. It is immutable.
type part struct {
	segment *segment
	buffer  *buffer

	rows      []int64 // by ordinal
	live      bitmap  // nil if all are live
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

func (p *part) isLive(ordinal int) bool { return p.live == nil || p.live.has(ordinal) }

// liveOrdinals yields the live entries in order.
func (p *part) liveOrdinals() iter.Seq[int] {
	if p.live != nil {
		return p.live.all()
	}
	return fullBitmap(len(p.rows)).all()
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
		next.live = fullBitmap(len(next.rows))
		copy(next.live, p.live)
		for ordinal := len(p.rows); ordinal < len(next.rows); ordinal++ {
			next.live.set(ordinal)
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
	if next.live = slices.Clone(p.live); p.live == nil {
		next.live = fullBitmap(len(p.rows))
	}
	next.liveCount -= len(ordinals)
	next.fields, next.totals = slices.Clone(p.fields), slices.Clone(p.totals)
	for _, ordinal := range ordinals {
		next.live.unset(ordinal)
		for i, field := range p.fields {
			count(&next.totals[i], field, ordinal, -1)
			next.fields[i].Deleted = nil
		}
	}
	return &next
}

// recountShare is the share of a segment's rows, as a divisor, from which it is
// quicker to walk all postings than to look up the terms of the deleted rows.
const recountShare = 64

// withoutCounted is without that keeps the counts of deleted postings. The
// entries' terms come from removed, which is in row order; if it lacks any,
// the postings are walked.
func (p *part) withoutCounted(ordinals []int, removed []entry) *part {
	next := p.without(ordinals)
	if next == p || p.segment == nil || len(p.fields) == 0 {
		return next
	}
	if len(ordinals) > len(p.rows)/recountShare || !p.counted() {
		return next.recounted()
	}
	entries := make([]*entry, len(ordinals))
	for i, ordinal := range ordinals {
		at, ok := slices.BinarySearchFunc(removed, p.rows[ordinal], func(e entry, row int64) int { return cmp.Compare(e.row, row) })
		if !ok {
			return next.recounted()
		}
		entries[i] = &removed[at]
	}
	for i, field := range p.fields {
		counts, _ := field.Deleted.(*deletedCounts)
		next.fields[i].Deleted = counts.with(termsOf(entries, i, field.Segment), field.Segment.Terms())
	}
	return next
}

// counted reports whether the part knows its counts of deleted postings.
func (p *part) counted() bool {
	return p.live == nil || p.segment == nil || len(p.fields) == 0 || p.fields[0].Deleted != nil
}

// deleted returns the entries of a part that has some that are not live.
func (p *part) deleted() bitmap {
	deleted := fullBitmap(len(p.rows))
	for i, word := range p.live {
		deleted[i] &^= word
	}
	return deleted
}

// recounted returns the part with its deleted postings counted.
func (p *part) recounted() *part {
	if p.counted() {
		return p
	}
	deleted, next := p.deleted(), *p
	next.fields = slices.Clone(p.fields)
	for i, field := range p.fields {
		perTerm, _ := field.Segment.CountDeleted(deleted)
		next.fields[i].Deleted = &deletedCounts{settled: perTerm}
	}
	return &next
}

// deletedCounts says how many deleted entries of a segment have each term. It
// is immutable. A commit copies only recent, which is settled once copying it
// would cost more than its share of copying the rest.
type deletedCounts struct {
	settled []uint32 // by term; may be empty
	recent  []uint32 // terms in order, once for each deleted entry
}

// Count implements lexical.DeletedCounts.
func (d *deletedCounts) Count(term uint32) (n uint32) {
	if len(d.settled) > 0 {
		n = d.settled[term]
	}
	for i, _ := slices.BinarySearch(d.recent, term); i < len(d.recent) && d.recent[i] == term; i++ {
		n++
	}
	return n
}

// with returns the counts, which may be nil, with more postings deleted.
func (d *deletedCounts) with(terms []uint32, vocabulary int) *deletedCounts {
	next := &deletedCounts{recent: terms}
	slices.Sort(terms)
	if d != nil {
		next.settled, next.recent = d.settled, mergeSorted(d.recent, terms)
	}
	if n := len(next.recent); n*n > 64*vocabulary {
		settled := make([]uint32, vocabulary)
		copy(settled, next.settled)
		for _, term := range next.recent {
			settled[term]++
		}
		next.settled, next.recent = settled, nil
	}
	return next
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
