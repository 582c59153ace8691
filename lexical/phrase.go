package lexical

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"dowse/lexical/internal/kernel"
)

// ErrNoPositions is returned for a phrase in a segment built without positions.
var ErrNoPositions = errors.New("text segment has no positions, which a phrase needs")

// phraseScanner finds the documents that hold all of a phrase's terms, a block
// of the rarest term's at a time, and only then reads their positions.
type phraseScanner struct {
	pool            []*phraseTerm
	terms           []*phraseTerm // in the phrase's order
	byRarity        []*phraseTerm
	scratch, others []uint32 // for positions

	docs, hits [blockLen]uint32
	values     [blockLen]float32
	run        run
}

type phraseTerm struct {
	cursor cursor
	reader positionReader
	offset int64       // in the phrase
	twin   *phraseTerm // the nearest earlier one with the same text
	echoed bool        // it is some later one's twin
	ranks  [blockLen]uint32

	positions []uint32 // in the document being matched
	at        int
}

// start is where the phrase would begin, going by the term's current position.
func (t *phraseTerm) start() int64 { return int64(t.positions[t.at]) - t.offset }

// scanPhrase passes the allowed documents that hold a phrase to emit, in order
// and with their frequencies. Emit returns a score below which it wants no more.
func (s *Searcher) scanPhrase(l *leaf, field, part int, emit func(docs []uint32, tfs []float32) (least float32)) error {
	p, allowed := &s.phrase, s.index.Parts[part].Allowed
	f := &s.index.Parts[part].Fields[field]
	if !f.hasPositions() {
		return ErrNoPositions
	}
	if !p.open(f, within(s.terms, l.terms), s.infos[part:], l.slop) {
		return nil
	}
	// A phrase is no more frequent than any of its terms, so their bounds hold for it.
	lead, sim := &p.byRarity[0].cursor, &s.similarities[field]
	lead.weigh(f, l.weight, sim)
	for least := emit(nil, nil); ; {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		docs, rank := lead.read(0, noDoc, least)
		if len(docs) == 0 {
			return nil
		}
		n := 0
		for i, doc := range p.intersect(docs, rank, allowed, least) {
			most := uint32(math.MaxUint32)
			if least > 0 || l.slop > 0 {
				for _, t := range p.terms {
					most = min(most, t.cursor.tf(t.ranks[i]))
				}
			}
			if least > 0 && kernel.Score(l.weight, sim.impact(float32(most), lead.norms[doc])) < least {
				continue
			}
			tf := min(p.frequency(s.ctx, i, l.slop), float32(most))
			p.docs[n], p.values[n] = doc, tf
			n += oneIf(tf > 0)
		}
		least = emit(p.docs[:n], p.values[:n])
	}
}

// open reports whether the field has all the terms.
func (p *phraseScanner) open(f *Field, terms []plannedTerm, infos []termInfo, slop int) bool {
	if slices.ContainsFunc(terms, func(t plannedTerm) bool { return infos[t.infos].df == 0 }) {
		return false
	}
	for len(p.pool) < len(terms) {
		p.pool = append(p.pool, new(phraseTerm))
	}
	p.terms = p.pool[:len(terms)]
	for i, term := range terms {
		t, info := p.terms[i], infos[term.infos]
		t.cursor.open(f, info)
		t.reader.open(f, info, &t.cursor)
		t.offset, t.twin, t.echoed = int64(term.position), nil, false
		for j := i - 1; slop > 0 && j >= 0 && t.twin == nil; j-- {
			if bytes.Equal(terms[j].text, term.text) {
				t.twin, p.terms[j].echoed = p.terms[j], true
			}
		}
	}
	p.byRarity = append(p.byRarity[:0], p.terms...)
	slices.SortFunc(p.byRarity, func(a, b *phraseTerm) int { return int(a.cursor.df) - int(b.cursor.df) })
	return true
}

// intersect narrows a run of the rarest term's documents to those with every
// term, and leaves their ranks with each term.
func (p *phraseScanner) intersect(run []uint32, rank uint32, allowed []uint64, least float32) []uint32 {
	lead, n := p.byRarity[0], 0
	var scores []float32
	if least > 0 {
		_, scores = lead.cursor.runScores(run, rank, nil, &p.run)
	}
	for i, doc := range run {
		p.docs[n], lead.ranks[n] = doc, rank+uint32(i)
		keep := 1
		if allowed != nil {
			keep = bit(allowed, doc)
		}
		if scores != nil {
			keep &= oneIf(scores[i] >= least)
		}
		n += keep
	}
	for i := 1; i < len(p.byRarity) && n > 0; i++ {
		t := p.byRarity[i]
		n = t.cursor.find(p.docs[:n], p.hits[:], t.ranks[:])
		gather(p.docs[:], p.hits[:n])
		for _, earlier := range p.byRarity[:i] {
			gather(earlier.ranks[:], p.hits[:n])
		}
	}
	return p.docs[:n]
}

// gather moves the values at the rising indexes to the front.
func gather[T any](values []T, indexes []uint32) []T {
	for j, i := range indexes {
		values[j] = values[i]
	}
	return values[:len(indexes)]
}

// frequency counts the phrase in the i-th document that intersect returned. If
// the search is cancelled it stops early.
func (p *phraseScanner) frequency(ctx context.Context, i, slop int) float32 {
	if slop > 0 {
		p.scratch = p.scratch[:0]
		for _, t := range p.terms {
			if t.at = 0; t.twin != nil {
				t.positions = t.twin.positions
				continue
			}
			start := len(p.scratch)
			p.scratch = t.reader.append(p.scratch, t.ranks[i])
			t.positions = p.scratch[start:]
		}
		return p.nearFrequency(ctx, int64(slop))
	}
	lead := p.byRarity[0]
	p.scratch = lead.reader.append(p.scratch[:0], lead.ranks[i])
	left := p.scratch
	for _, t := range p.byRarity[1:] {
		p.others = t.reader.append(p.others[:0], t.ranks[i])
		shift, n := t.offset-lead.offset, 0
		for a, b := 0, 0; a < len(left) && b < len(p.others); {
			want, have := int64(left[a])+shift, int64(p.others[b])
			left[n] = left[a]
			n += oneIf(want == have)
			a += oneIf(want <= have)
			b += oneIf(have <= want)
		}
		if left = left[:n]; n == 0 || n > blockLen && ctx.Err() != nil {
			break
		}
	}
	return float32(len(left))
}

// nearFrequency sweeps over the terms' positions. Where the starts that they
// imply spread over no more than slop, that counts as 1/(1+spread) of a match.
// Two neighbours in the wrong order have a spread of 2.
func (p *phraseScanner) nearFrequency(ctx context.Context, slop int64) (tf float32) {
	for step := 1; step%blockLen != 0 || ctx.Err() == nil; step++ {
		var first *phraseTerm
		lowest, second, highest := int64(math.MaxInt64), int64(math.MaxInt64), int64(math.MinInt64)
		for _, t := range p.terms {
			if t.twin != nil {
				t.at = max(t.at, t.twin.at+1) // one occurrence cannot serve twice
			}
			if t.at >= len(t.positions) {
				return tf
			}
			start := t.start()
			if start < lowest {
				first, lowest, second = t, start, lowest
			} else {
				second = min(second, start)
			}
			highest = max(highest, start)
		}
		first.at++
		tighter := first.at < len(first.positions) && first.start() <= second && !first.echoed
		if highest-lowest <= slop && !tighter {
			tf += 1 / float32(1+highest-lowest)
		}
	}
	return tf
}
