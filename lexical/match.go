package lexical

import (
	"context"
	"math/bits"
	"slices"

	"dowse/internal/bitset"
	"dowse/internal/slab"
)

// matcher holds the bitsets of a search that needs no scores.
type matcher struct {
	result, clause, word bitset.Set
	// counts[i] holds bit i of the number of words that each document has.
	counts [][]uint64
	// firstUnit[i] is where clause i's units begin.
	firstUnit []int
	// elsewhere, if set, stands in for the units: it adds a clause's documents to a set.
	elsewhere func(set []uint64, clause int)
}

// Matches calls found with each part's matching ordinals, as a bitset that
// lasts until found returns.
func (s *Searcher) Matches(ctx context.Context, index *Index, query *Query, found func(part int, ords []uint64)) error {
	if err := s.begin(ctx, index, query, false); err != nil {
		return err
	}
	for i := range index.Parts {
		if err := s.openUnits(i); err != nil {
			return err
		}
		p, m := &index.Parts[i], &s.matcher
		if s.hasRareLead() {
			m.result = slab.Zeroed(m.result, wordsFor(p.docs()))
			s.followLead(p, func(docs []uint32) { setBits(m.result, docs) })
		} else {
			s.matchSet(p)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		found(i, m.result)
	}
	return nil
}

// Count returns the number of matches.
func (s *Searcher) Count(ctx context.Context, index *Index, query *Query) (int, error) {
	if err := s.begin(ctx, index, query, false); err != nil {
		return 0, err
	}
	n := 0
	for i := range index.Parts {
		if err := s.openUnits(i); err != nil {
			return 0, err
		}
		p, r := &index.Parts[i], &s.ranker
		switch {
		case s.hasRareLead():
			s.followLead(p, func(docs []uint32) { n += len(docs) })
		case !s.needsBitset() && len(r.required) == 0 && len(r.excluded) == 0 && len(r.optional) <= 2:
			n += s.countEither(p)
		default:
			n += s.matchSet(p).Count()
		}
	}
	return n, ctx.Err()
}

// hasRareLead reports whether the matches are best found by following a
// required unit. Unless a bitset is needed, it assigns the ranker's roles.
func (s *Searcher) hasRareLead() bool {
	if s.needsBitset() {
		return false
	}
	s.assignRoles(allColumns, false)
	required := s.ranker.required
	slices.SortFunc(required, byFallingDF)
	return len(required) > 0 && required[len(required)-1].words == nil
}

// followLead passes on the documents of the rarest required unit that the
// other units and the filter let through.
func (s *Searcher) followLead(p *Part, emit func(docs []uint32)) {
	r := &s.ranker
	r.reserve(blockLen)
	lead, others := r.required[len(r.required)-1], r.required[:len(r.required)-1]
	for run, _ := lead.readAll(); len(run) > 0; run, _ = lead.readAll() {
		docs := r.run.docs[:copy(r.run.docs[:], run)]
		if p.Allowed != nil {
			n := 0
			for _, doc := range docs {
				docs[n] = doc
				n += bit(p.Allowed, doc)
			}
			docs = docs[:n]
		}
		for _, c := range slices.Backward(others) {
			docs = gather(docs, r.hits[:c.find(docs, r.hits, r.ranks)])
		}
		for _, c := range r.excluded {
			for _, i := range r.hits[:c.find(docs, r.hits, r.ranks)] {
				docs[i] = noDoc
			}
			docs = slices.DeleteFunc(docs, func(doc uint32) bool { return doc == noDoc })
		}
		emit(docs)
	}
}

// countEither counts the union of at most two optional units: their sizes, less
// what they share. That takes no pass over all documents.
func (s *Searcher) countEither(p *Part) (n int) {
	r := &s.ranker
	slices.SortFunc(r.optional, byFallingDF)
	if len(r.optional) == 2 && (p.Allowed != nil || r.optional[1].words != nil) {
		return s.matchSet(p).Count()
	}
	for _, c := range r.optional {
		if p.Allowed != nil {
			return int(c.countIn(p.Allowed))
		}
		n += int(c.df)
	}
	if len(r.optional) == 2 {
		r.required = append(r.required, r.optional...)
		s.followLead(p, func(docs []uint32) { n -= len(docs) })
	}
	return n
}

// matchSet returns the allowed documents that meet all the query's conditions.
// If the search is cancelled it stops early.
func (s *Searcher) matchSet(p *Part) bitset.Set {
	result := s.matchAll(wordsFor(p.docs()))
	if p.Allowed != nil {
		result.And(p.Allowed)
	}
	return result
}

// matchAll is matchSet with every document allowed, for sets of size words.
func (s *Searcher) matchAll(size int) bitset.Set {
	m, q := &s.matcher, s.query
	m.firstUnit = slab.Zeroed(m.firstUnit, len(q.clauses)+1)
	for i, u := range s.units {
		m.firstUnit[u.clause+1] = i + 1
	}
	m.result = slab.Zeroed(m.result, size)
	started := q.options.MinShouldMatch > 1
	if started {
		s.matchWords(q.options.MinShouldMatch)
	} else if !q.requires() {
		for i, c := range q.clauses {
			if c.occur == should {
				s.addClause(m.result, i)
			}
		}
	}
	for i, c := range q.clauses {
		if c.occur == must {
			s.narrow(m.result, i, !started)
			started = true
		}
	}
	for i, c := range q.clauses {
		if c.occur == mustNot {
			m.result.AndNot(s.clauseSet(i))
		}
	}
	return m.result
}

func (s *Searcher) clauseCursors(clause int) []*cursor {
	return s.cursors[s.matcher.firstUnit[clause]:s.matcher.firstUnit[clause+1]]
}

func (s *Searcher) addClause(set []uint64, clause int) {
	if s.matcher.elsewhere != nil {
		s.matcher.elsewhere(set, clause)
	} else if s.ctx.Err() == nil {
		for _, c := range s.clauseCursors(clause) {
			c.addTo(set)
		}
	}
}

// clauseSet returns the documents that have a clause in any column.
func (s *Searcher) clauseSet(clause int) []uint64 {
	if cursors := s.clauseCursors(clause); len(cursors) == 1 && cursors[0].words != nil {
		return cursors[0].words
	}
	m := &s.matcher
	m.clause = slab.Zeroed(m.clause, len(m.result))
	s.addClause(m.clause, clause)
	return m.clause
}

// narrow keeps those of a set that have a clause. The first clause fills an empty set.
func (s *Searcher) narrow(set bitset.Set, clause int, first bool) {
	if first {
		s.addClause(set, clause)
	} else {
		set.And(s.clauseSet(clause))
	}
}

// matchWords fills the result with the documents that have enough words. The
// counts start where reaching enough carries out of their top bit.
func (s *Searcher) matchWords(enough int) {
	m, q := &s.matcher, s.query
	if enough > len(q.words) {
		return
	}
	width := bits.Len(uint(enough - 1))
	for len(m.counts) < width {
		m.counts = append(m.counts, nil)
	}
	for i := range width {
		m.counts[i] = slab.Resized(m.counts[i], len(m.result))
		for j := range m.counts[i] {
			m.counts[i][j] = -uint64((1<<width - enough) >> i & 1)
		}
	}
	for _, word := range q.words {
		m.word = slab.Zeroed(m.word, len(m.result))
		for i, clause := range within(q.wordClauses, word) {
			s.narrow(m.word, clause, i == 0)
		}
		for _, count := range m.counts[:width] {
			for j, carry := range m.word {
				count[j], m.word[j] = count[j]^carry, count[j]&carry
			}
		}
		m.result.Or(m.word)
	}
}
