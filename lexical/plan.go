package lexical

import (
	"bytes"
	"cmp"
	"fmt"

	"dowse/lexical/internal/kernel"
)

// plan is a query looked up in an index.
type plan struct {
	units  []unit // by clause, then column
	leaves []leaf
	terms  []plannedTerm
	infos  []termInfo
	// prefixes holds the postings of joined leaves, as frequencies.
	prefixes valueList
}

// unit is one clause in one column. It scores as the best of its leaves.
type unit struct {
	clause, column, field int
	occur                 occur
	leaves                span
}

// leaf is something that a document holds some number of times: a term, a
// phrase, or all the terms with a prefix, joined.
type leaf struct {
	terms  span
	joined bool
	slop   int
	// inexact marks a fuzzy variant, which is that many edits from the query.
	inexact bool
	edits   int
	// standIn marks one that has no weight.
	standIn bool

	n                  uint64 // for a phrase, its rarest term's
	boost, idf, weight float32
	// bonus is added to an exact match's score, to lift it above any variant's, or
	// a whole code's above its parts'.
	bonus float32
}

func (l *leaf) isPhrase() bool { return l.terms.hi-l.terms.lo > 1 }

type plannedTerm struct {
	text     []byte
	position int32
	n        uint64 // live documents
	infos    int    // where its termInfo for each part begins
}

// prepare looks up the query's terms and, if scores are wanted, weighs them.
func (s *Searcher) prepare() error {
	q := s.query
	if q.tooLong {
		return fmt.Errorf("%w: the limit is %d", ErrTooManyTerms, MaxQueryTerms)
	}
	s.units, s.leaves, s.terms, s.infos = s.units[:0], s.leaves[:0], s.terms[:0], s.infos[:0]
	s.prefixes.reset()
	s.lists.reset()
	for i, c := range q.clauses {
		for j, column := range q.options.Columns {
			u := unit{clause: i, column: j, field: column.Field, occur: c.occur}
			boost := column.Boost * c.repeats
			if c.bigram {
				if column.BigramWeight <= 0 {
					continue
				}
				u.field, boost = column.BigramField, boost*column.BigramWeight
			}
			u.leaves.lo = len(s.leaves)
			for _, p := range within(q.patterns, c.patterns) {
				if err := cmp.Or(s.ctx.Err(), s.checkSize(&s.prefixes)); err != nil {
					return err
				}
				s.addLeaves(p, u.field)
			}
			u.leaves.hi = len(s.leaves)
			if s.scoring {
				s.weigh(&u, boost)
			}
			s.units = append(s.units, u)
		}
	}
	s.liftDecisive()
	return nil
}

// liftDecisive gives a decisive clause, as a bonus, the most that the others can score.
func (s *Searcher) liftDecisive() {
	var others float32
	for _, u := range s.units {
		if u.occur != mustNot && !s.query.clauses[u.clause].decisive {
			first := &s.leaves[u.leaves.lo] // an exact one, so the heaviest
			others += first.weight + first.bonus
		}
	}
	for _, u := range s.units {
		if s.query.clauses[u.clause].decisive {
			s.leaves[u.leaves.lo].bonus = others
		}
	}
}

func (s *Searcher) addLeaves(p pattern, field int) {
	q := s.query
	terms := within(q.terms, p.terms)
	last, start := terms[len(terms)-1], len(s.terms)
	if p.kind == prefix && len(terms) == 1 {
		s.terms = append(s.terms, s.joinPrefix(q.texts.term(last.id), field))
		s.leaves = append(s.leaves, leaf{terms: span{start, start + 1}, joined: true})
		return
	}
	for _, t := range terms[:len(terms)-1] {
		s.addTerm(q.texts.term(t.id), t.position, field)
	}
	if p.kind == exact || p.kind == standIn {
		s.addTerm(q.texts.term(last.id), last.position, field)
		s.leaves = append(s.leaves, leaf{terms: span{start, len(s.terms)}, slop: p.leeway, standIn: p.kind == standIn})
		return
	}
	head := s.terms[start:]
	for _, v := range s.variantsOf(p, field) {
		start := len(s.terms)
		s.terms = append(s.terms, head...)
		s.addTerm(bytes.Clone(v.text), last.position, field)
		s.leaves = append(s.leaves, leaf{terms: span{start, len(s.terms)}, inexact: p.kind == fuzzy, edits: v.edits})
	}
}

func (s *Searcher) addTerm(text []byte, position int32, field int) {
	t := plannedTerm{text: text, position: position, infos: len(s.infos)}
	for i := range s.index.Parts {
		part := &s.index.Parts[i]
		info := part.Fields[field].lookup(text)
		s.infos = append(s.infos, info)
		if s.scoring {
			t.n += s.liveCount(part, field, info)
		}
	}
	s.terms = append(s.terms, t)
}

func (s *Searcher) liveCount(part *Part, field int, info termInfo) uint64 {
	f := &part.Fields[field]
	switch {
	case part.Live == nil || info.df == 0:
		return uint64(info.df)
	case f.Deleted != nil:
		return uint64(info.df - f.Deleted.Count(info.ord))
	}
	if f.Counts != nil && info.df >= rememberedFrom {
		return uint64(f.Counts.Remember(info.ord, func() uint32 { return s.countLive(part, f, info) }))
	}
	return uint64(s.countLive(part, f, info))
}

// rememberedFrom is the length of postings from which a count is worth keeping.
const rememberedFrom = 256

func (s *Searcher) countLive(part *Part, f *Field, info termInfo) uint32 {
	s.spare.open(f, info)
	return s.spare.countIn(part.Live)
}

// weigh gives a unit's alternatives the idf of the commonest, so that a rare
// synonym or misspelling does not outrank the usual word. Variants do not lower
// the idf of exact matches, and each edit halves their weight.
func (s *Searcher) weigh(u *unit, boost float32) {
	leaves, totals := within(s.leaves, u.leaves), s.index.Totals[u.field]
	commonest, commonestExact := 0, 0
	for i := range leaves {
		l := &leaves[i]
		if l.standIn {
			continue
		}
		var idf float64
		l.n = s.terms[l.terms.lo].n
		for _, t := range within(s.terms, l.terms) {
			idf += float64(totals.idf(t.n))
			l.n = min(l.n, t.n)
		}
		l.idf = float32(idf)
		if l.commonerThan(&leaves[commonest]) {
			commonest = i
		}
		if !l.inexact && l.commonerThan(&leaves[commonestExact]) {
			commonestExact = i
		}
	}
	shared, sharedExact := leaves[commonest], leaves[commonestExact]
	var bonus float32
	for i := range leaves {
		l := &leaves[i]
		if l.inexact {
			l.n, l.idf, l.boost = shared.n, shared.idf, boost/float32(int(1)<<max(l.edits, 1))
			bonus = max(bonus, l.boost*l.idf)
		} else if !l.standIn {
			l.n, l.idf, l.boost = sharedExact.n, sharedExact.idf, boost
		}
		l.weight = l.boost * l.idf
	}
	for i := range leaves {
		if !leaves[i].inexact && !leaves[i].standIn {
			leaves[i].bonus = bonus
		}
	}
}

func (l *leaf) commonerThan(other *leaf) bool {
	return l.n > 0 && (other.n == 0 || l.idf < other.idf)
}

// openUnits gives each unit a cursor on one part.
func (s *Searcher) openUnits(part int) error {
	s.lists.truncate(0)
	s.cursors.reserve(len(s.units))
	for i := range s.units {
		if err := s.openUnit(s.cursors[i], &s.units[i], part); err != nil {
			return err
		}
	}
	return nil
}

// openUnit reads a lone term's postings as they are needed. Anything else is
// worked out at once, as a list of scores.
func (s *Searcher) openUnit(c *cursor, u *unit, part int) error {
	p := &s.index.Parts[part]
	f, leaves, sim := &p.Fields[u.field], within(s.leaves, u.leaves), &s.similarities[u.field]
	if l := &leaves[0]; len(leaves) == 1 && !l.joined && !l.isPhrase() && l.bonus == 0 {
		c.open(f, s.infos[s.terms[l.terms.lo].infos+part])
		c.weigh(f, l.weight, sim)
		return nil
	}
	start, norms := len(s.lists.docs), f.norms()
	for i := range leaves {
		l, from := &leaves[i], len(s.lists.docs)
		if err := s.appendFrequencies(l, u.field, part); err != nil {
			return err
		}
		if err := s.checkSize(&s.lists); err != nil {
			return err
		}
		values := s.lists.values[from:]
		for j, doc := range s.lists.docs[from:] {
			values[j] = l.score(sim, values[j], norms[doc])
		}
	}
	if len(leaves) > 1 {
		best := &s.union
		best.reserve(p.docs())
		setBits(best.set, s.lists.docs[start:])
		for j, doc := range s.lists.docs[start:] {
			best.values[doc] = max(best.values[doc], s.lists.values[start+j])
		}
		s.lists.truncate(start)
		best.drain(&s.lists, p.docs())
	}
	c.openScored(s.lists.docs[start:], s.lists.values[start:])
	return nil
}

// checkSize bounds a query's memory in proportion to the index.
func (s *Searcher) checkSize(list *valueList) error {
	const alwaysAllowed, perDocument = 1 << 24, 16
	if len(list.docs) <= alwaysAllowed {
		return nil
	}
	docs := 0
	for i := range s.index.Parts {
		docs += int(s.index.Parts[i].docs())
	}
	if len(list.docs) <= perDocument*docs {
		return nil
	}
	return fmt.Errorf("%w: its phrases, prefixes and fuzzy terms match over %d times a row", ErrTooManyTerms, perDocument)
}

func (l *leaf) score(sim *similarity, tf float32, norm uint8) float32 {
	return kernel.Score(l.weight, sim.impact(tf, norm)) + l.bonus
}

// appendFrequencies appends a leaf's documents in one part to s.lists.
func (s *Searcher) appendFrequencies(l *leaf, field, part int) error {
	out, info := &s.lists, s.infos[s.terms[l.terms.lo].infos+part]
	switch {
	case l.joined:
		out.docs = append(out.docs, s.prefixes.docs[info.offset:][:info.df]...)
		out.values = append(out.values, s.prefixes.values[info.offset:][:info.df]...)
	case l.isPhrase():
		return s.scanPhrase(l, field, part, func(docs []uint32, tfs []float32) float32 {
			out.docs, out.values = append(out.docs, docs...), append(out.values, tfs...)
			return 0
		})
	default:
		c := &s.spare
		c.open(&s.index.Parts[part].Fields[field], info)
		for docs, rank := c.readAll(); len(docs) > 0; docs, rank = c.readAll() {
			out.docs = append(out.docs, docs...)
			for _, tf := range c.runTFs(rank, len(docs)) {
				out.values = append(out.values, float32(tf))
			}
		}
	}
	return s.ctx.Err()
}

// cursorPool holds cursors by pointer, because they point into themselves.
type cursorPool []*cursor

func (p *cursorPool) reserve(n int) {
	for len(*p) < n {
		*p = append(*p, new(cursor))
	}
}
