package search

import (
	"cmp"
	"slices"

	"dowse/internal/bitset"
	"dowse/lexical"
)

// BM25 counts only live rows, so a segment's part knows how many of each term's postings are deleted.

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
func (p *part) deleted() bitset.Set {
	deleted := bitset.Full(len(p.rows))
	deleted.AndNot(p.live.bits())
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
		next.fields[i].Deleted = &deletedCounts{settled: field.Segment.CountDeleted(deleted)}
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

// termsOf lists the distinct terms of each entry's field, by a segment's numbers.
func termsOf(entries []*entry, field int, segment *lexical.Segment) (terms []uint32) {
	for _, e := range entries {
		start := len(terms)
		text, tokens := e.field(field)
		for _, token := range tokens {
			if term, _, ok := segment.Lookup(text.Term(&token)); ok {
				terms = append(terms, term)
			}
		}
		slices.Sort(terms[start:])
		terms = terms[:start+len(slices.Compact(terms[start:]))]
	}
	return terms
}
