package lexical

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"dowse/internal/bitset"
)

// Index is what one search sees.
type Index struct {
	Parts []Part
	// Totals covers each field's live documents, in all parts.
	Totals []Totals
}

// Part is a set of documents with the same ordinals in every field.
type Part struct {
	Fields []Field
	// RowIDs maps ordinals to rows. In a segment they must rise.
	RowIDs []uint64
	// Live holds the documents that count in statistics, and Allowed those of
	// them that may be found. Each is a bitset with a bit for every ordinal, or
	// nil for all documents.
	Live, Allowed []uint64
	// AllowedCount estimates the size of Allowed. It affects only speed.
	AllowedCount int
}

func (p *Part) docs() uint32 { return uint32(p.Fields[0].Docs()) }

// Hit is a document that a search found.
type Hit struct {
	RowID     uint64
	Score     float32
	Part, Ord uint32
}

func compareHits(a, b Hit) int {
	if a.Score != b.Score {
		return 1 - 2*oneIf(a.Score > b.Score)
	}
	return cmp.Compare(a.RowID, b.RowID)
}

// sortHits puts hits in rank order: by falling score, then by row id.
func sortHits(hits []Hit) { slices.SortFunc(hits, compareHits) }

// Searcher runs one search at a time, reusing its memory. Its zero value is
// ready, and must not be copied once used. A result lasts until the next call.
type Searcher struct {
	ctx          context.Context
	index        *Index
	query        *Query
	scoring      bool
	similarities []similarity // by field
	plan

	cursors  cursorPool // by unit
	spare    cursor
	lists    valueList // the current part's worked-out units
	union    union
	expander expander
	phrase   phraseScanner
	matcher  matcher
	ranker   ranker

	keys, spareKeys []uint64
	hits, merged    []Hit
}

// unlimited is a k that keeps every hit.
const unlimited = math.MaxInt

func (s *Searcher) begin(ctx context.Context, index *Index, query *Query, scoring bool) error {
	s.ctx, s.index, s.query, s.scoring = ctx, index, query, scoring
	for len(s.similarities) < len(index.Totals) {
		s.similarities = append(s.similarities, similarity{})
	}
	for field, totals := range index.Totals {
		s.similarities[field].set(query.options.K1, query.options.B, totals.meanLength())
	}
	return s.prepare()
}

// Top returns the k best matches, in rank order.
func (s *Searcher) Top(ctx context.Context, index *Index, query *Query, k int) ([]Hit, error) {
	if err := s.begin(ctx, index, query, true); err != nil || k <= 0 {
		return nil, err
	}
	s.hits = s.hits[:0]
	for i := range index.Parts {
		var least float32
		if len(s.hits) == k {
			least = s.hits[k-1].Score // a tie may still win, on its row id
		}
		before := len(s.hits)
		if err := s.appendBest(i, k, least); err != nil {
			return nil, err
		}
		s.mergeHits(before, k)
	}
	return s.hits, nil
}

// appendBest appends hits in rank order, which begin with the part's best k of
// those scoring at least least.
func (s *Searcher) appendBest(part, k int, least float32) error {
	falling := func(k int, least float32) ([]uint64, error) {
		keys, err := s.rankPart(part, k, least)
		slices.Sort(keys)
		slices.Reverse(keys)
		return keys, err
	}
	if s.index.Parts[part].Fields[0].Buffer == nil {
		keys, err := falling(k, least)
		s.appendHits(part, keys[:min(k, len(keys))])
		return err
	}
	// A buffer's ordinals do not follow row ids, so cannot settle a tie for last place.
	keys, err := falling(min(k, unlimited-1)+1, least)
	if err == nil && len(keys) > k && keyScore(keys[k]) == keyScore(keys[k-1]) {
		keys, err = falling(unlimited, keyScore(keys[k]))
	}
	before := len(s.hits)
	s.appendHits(part, keys)
	sortHits(s.hits[before:])
	return err
}

// All returns every match, in no useful order.
func (s *Searcher) All(ctx context.Context, index *Index, query *Query) ([]Hit, error) {
	if err := s.begin(ctx, index, query, true); err != nil {
		return nil, err
	}
	s.hits = s.hits[:0]
	for i := range index.Parts {
		keys, err := s.rankPart(i, unlimited, 0)
		if err != nil {
			return nil, err
		}
		s.appendHits(i, keys)
	}
	return s.hits, nil
}

func (s *Searcher) appendHits(part int, keys []uint64) {
	rows := s.index.Parts[part].RowIDs
	for _, key := range keys {
		s.hits = append(s.hits, Hit{rows[keyDoc(key)], keyScore(key), uint32(part), keyDoc(key)})
	}
}

// mergeHits keeps the first k of two sorted runs that meet at split.
func (s *Searcher) mergeHits(split, k int) {
	a, b := s.hits[:split], s.hits[split:]
	if len(a) > 0 && len(b) > 0 {
		merged := s.merged[:0]
		for len(merged) < k && len(a)+len(b) > 0 {
			if len(b) == 0 || len(a) > 0 && compareHits(a[0], b[0]) < 0 {
				merged, a = append(merged, a[0]), a[1:]
			} else {
				merged, b = append(merged, b[0]), b[1:]
			}
		}
		s.hits, s.merged = merged, s.hits
	}
	s.hits = s.hits[:min(k, len(s.hits))]
}

// rankPart returns keys that include the part's k best of those scoring at
// least least. Each document appears once.
func (s *Searcher) rankPart(part, k int, least float32) ([]uint64, error) {
	if len(s.units) == 1 && len(s.leaves) == 1 && s.leaves[0].isPhrase() &&
		s.units[0].occur != mustNot && s.query.options.MinShouldMatch <= 1 {
		return s.rankPhrase(part, k, least)
	}
	if err := s.openUnits(part); err != nil {
		return nil, err
	}
	p, r, options := &s.index.Parts[part], &s.ranker, &s.query.options
	r.allowed, r.allowedCount = p.Allowed, p.AllowedCount
	filtered := s.needsBitset()
	if filtered {
		r.allowed = s.matchSet(p)
		r.allowedCount = bitset.Set(r.allowed).Count()
	}
	if options.Sum || len(options.Columns) == 1 {
		err := s.rankColumn(p, allColumns, filtered, k, least)
		return r.collector.keys, err
	}
	// A document among the k best is among the k best of its best column.
	s.keys = s.keys[:0]
	for column := range options.Columns {
		if err := s.rankColumn(p, column, filtered, k, least); err != nil {
			return nil, err
		}
		if len(r.collector.keys) == k {
			least = keyScore(r.collector.least)
		}
		s.keepBest(r.collector.keys)
	}
	return s.keys, nil
}

// needsBitset reports whether the query's conditions are more than each unit
// being required, optional or excluded.
func (s *Searcher) needsBitset() bool {
	options := &s.query.options
	return options.MinShouldMatch > 1 || len(options.Columns) > 1 && s.query.requires()
}

const allColumns = -1

// rankColumn fills the collector. If filtered, the ranker's allowed set already
// meets the query's conditions.
func (s *Searcher) rankColumn(p *Part, column int, filtered bool, k int, least float32) error {
	s.assignRoles(column, filtered)
	return s.ranker.top(s.ctx, p.docs(), k, least)
}

func (s *Searcher) assignRoles(column int, filtered bool) {
	r := &s.ranker
	r.required, r.optional, r.excluded = r.required[:0], r.optional[:0], r.excluded[:0]
	for i, u := range s.units {
		switch c := s.cursors[i]; {
		case u.occur == mustNot:
			if !filtered && c.df > 0 {
				r.excluded = append(r.excluded, c)
			}
		case u.occur == must && !filtered:
			r.required = append(r.required, c)
		case c.df > 0 && (column == allColumns || column == u.column):
			r.optional = append(r.optional, c)
		}
	}
}

// keepBest adds keys to s.keys, which is in document order and keeps each
// document's greatest.
func (s *Searcher) keepBest(more []uint64) {
	byDoc := func(keys []uint64) {
		for i, key := range keys {
			keys[i] = bits.RotateLeft64(key^math.MaxUint32, 32)
		}
	}
	split := len(s.keys)
	all := append(s.keys, more...)
	byDoc(all)
	slices.Sort(all[split:])
	s.spareKeys = mergeRuns(all, split, s.spareKeys)
	s.keys = all[:0]
	for i, key := range all {
		if i == len(all)-1 || all[i+1]>>32 != key>>32 {
			s.keys = append(s.keys, bits.RotateLeft64(key, 32)^math.MaxUint32)
		}
	}
}

// rankPhrase ranks by a lone phrase, whose positions need not be read where it
// cannot score enough.
func (s *Searcher) rankPhrase(part, k int, least float32) ([]uint64, error) {
	l, field, c := &s.leaves[0], s.units[0].field, &s.ranker.collector
	sim, norms := &s.similarities[field], s.index.Parts[part].Fields[field].norms()
	c.reset(k, least)
	err := s.scanPhrase(l, field, part, func(docs []uint32, tfs []float32) float32 {
		for i, doc := range docs {
			c.add(l.score(sim, tfs[i], norms[doc]), doc)
		}
		return keyScore(c.least)
	})
	return c.keys, err
}
