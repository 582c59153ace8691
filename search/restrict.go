package search

import (
	"hash/maphash"
	"slices"
	"sync"

	"dowse/internal/bitset"
	"dowse/internal/slab"
	"dowse/lexical"
)

// Restricted returns a text index as it would be if it held only some rows, so that
// its statistics and expansions tell nothing of the others. The result lasts as
// long as s does and rows is unchanged.
func (s *State) Restricted(rows *RowSet) *State {
	parts := make([]*part, 0, len(s.parts))
	for _, p := range s.parts {
		if live, count := rows.allow(p); count == p.liveCount {
			parts = append(parts, p)
		} else if count > 0 {
			parts = append(parts, p.restricted(live, count))
		}
	}
	return s.with(parts)
}

var subsetSeed = maphash.MakeSeed()

func (p *part) restricted(live bitset.Set, count int) *part {
	next := *p
	next.live, next.liveCount = &liveSet{base: live}, count
	next.fields, next.totals = slices.Clone(p.fields), make([]lexical.Totals, len(p.fields))
	hash := maphash.Bytes(subsetSeed, slab.Recast[byte](live))
	for i := range next.fields {
		field := &next.fields[i]
		if field.Deleted = nil; p.segment == nil {
			next.totals[i] = field.LiveTotals(live)
			continue
		}
		known := subset{&p.segment.subsets, subsetKey{hash: hash, field: int32(i)}}
		field.Counts = known
		next.totals[i] = known.remember(allTerms, func() lexical.Totals { return field.LiveTotals(live) })
	}
	return &next
}

// subsetStatistics remembers what was counted over subsets of a segment's entries.
// A subset is known by the hash of its bitmap, so the figures serve every connection
// and policy that permits the same entries, and outlast commits to other rows.
type subsetStatistics struct {
	mu     sync.Mutex // guards counts
	counts map[subsetKey]lexical.Totals
}

type subsetKey struct {
	hash  uint64
	field int32
	term  uint32
}

const (
	// allTerms is the term under which a field's totals are kept.
	allTerms = ^uint32(0)
	// maxSubsetCounts bounds a segment's figures to about 2 MB.
	maxSubsetCounts = 1 << 15
)

// subset is one field of one subset.
type subset struct {
	*subsetStatistics
	key subsetKey
}

func (s subset) remember(term uint32, count func() lexical.Totals) lexical.Totals {
	s.key.term = term
	s.mu.Lock()
	totals, ok := s.counts[s.key]
	s.mu.Unlock()
	if ok {
		return totals
	}
	totals = count()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil || len(s.counts) == maxSubsetCounts {
		s.counts = map[subsetKey]lexical.Totals{}
	}
	s.counts[s.key] = totals
	return totals
}

// Remember implements lexical.LiveCounts.
func (s subset) Remember(term uint32, count func() uint32) uint32 {
	return uint32(s.remember(term, func() lexical.Totals { return lexical.Totals{Docs: uint64(count())} }).Docs)
}
