package tsearch

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Weights are the values of the labels D, C, B and A in a rank.
type Weights [4]float32

// DefaultWeights apply when none are given.
var DefaultWeights = Weights{0.1, 0.2, 0.4, 1}

// The bits of a rank's normalization, each a thing to divide it by.
const (
	byLogLength = 1 << iota
	byLength
	byCoverDistance
	byLexemes
	byLogLexemes
	byRankPlusOne
)

// Ranker ranks vectors for one query. The arithmetic rounds to float32 where
// Postgres's does, so that ranks are equal to the last digit.
type Ranker struct {
	Matcher
	query    *Query
	operands []*Query
	distinct []*Query // the operands by lexeme, each lexeme once
	seen     []Entry
}

// NewRanker returns a ranker for one goroutine.
func NewRanker(q *Query) *Ranker {
	r := &Ranker{query: q, operands: q.appendOperands(nil)}
	r.distinct = slices.Clone(r.operands)
	slices.SortStableFunc(r.distinct, func(a, b *Query) int { return strings.Compare(a.Lexeme, b.Lexeme) })
	r.distinct = slices.CompactFunc(r.distinct, func(a, b *Query) bool { return a.Lexeme == b.Lexeme })
	return r
}

// words counts a vector's positions, and one for each stripped lexeme.
func (v Vector) words() (n float64) {
	for e := range v.All() {
		n += float64(max(e.Len(), 1))
	}
	return n
}

// strippedPositions stands in for those of a lexeme that has none.
const strippedPositions = "\x3f\xff"

func (v Vector) positioned(i int) Entry {
	e := v.at(i)
	e.positions = cmp.Or(e.positions, strippedPositions)
	return e
}

// Rank is ts_rank.
func (r *Ranker) Rank(v Vector, w Weights, normalization int) float32 {
	if r.query == nil || v.Len() == 0 {
		return 0
	}
	var rank float32
	if (r.query.Op == And || r.query.Op == Phrase) && len(r.distinct) > 1 {
		rank = r.byProximity(v, w)
	} else {
		rank = r.byFrequency(v, w)
	}
	divide := func(by float64) { rank = float32(float64(rank) / by) }
	if normalization&byLogLength != 0 {
		divide(math.Log2(v.words() + 1))
	}
	if normalization&byLength != 0 {
		divide(v.words())
	}
	if normalization&byLexemes != 0 {
		divide(float64(v.Len()))
	}
	if normalization&byLogLexemes != 0 {
		divide(math.Log2(float64(v.Len() + 1)))
	}
	if normalization&byRankPlusOne != 0 {
		rank /= rank + 1
	}
	return rank
}

// byFrequency gives a lexeme's nth position 1/n² of its weight, and its heaviest all of it.
func (r *Ranker) byFrequency(v Vector, w Weights) (rank float32) {
	const sumOfInverseSquares = 1.64493406685
	for _, operand := range r.distinct {
		for lo, hi := v.find(operand); lo < hi; lo++ {
			e := v.positioned(lo)
			var sum, heaviest, itsShare float32
			for i := range e.Len() {
				weight := w[e.At(i).Weight()]
				share := weight / float32((i+1)*(i+1))
				if sum += share; weight > heaviest {
					heaviest, itsShare = weight, share
				}
			}
			rank = float32(float64(rank) + float64(heaviest+sum-itsShare)/sumOfInverseSquares)
		}
	}
	return rank / float32(len(r.distinct))
}

// closeness is the worth of two words at each distance.
var closeness = func() (table [102]float32) {
	for distance := range table {
		table[distance] = float32(1 / (1.005 + 0.05*math.Exp(float64(distance)/1.5-2)))
	}
	table[len(table)-1] = 1e-30
	return table
}()

// byProximity takes each pair of different operands' positions as independent evidence.
func (r *Ranker) byProximity(v Vector, w Weights) float32 {
	rank := float32(-1)
	addPairs := func(a, b Entry) {
		for i := range a.Len() {
			for j := range b.Len() {
				p, q := a.At(i), b.At(j)
				distance := max(p.Place()-q.Place(), q.Place()-p.Place())
				if distance == 0 && a.positions != strippedPositions && b.positions != strippedPositions {
					continue
				} else if distance == 0 || distance >= len(closeness) {
					distance = len(closeness) - 1
				}
				pair := float32(math.Sqrt(float64(w[p.Weight()] * w[q.Weight()] * closeness[distance])))
				if rank >= 0 {
					pair = float32(1 - (1-float64(rank))*(1-float64(pair)))
				}
				rank = pair
			}
		}
	}
	r.seen = r.seen[:0]
	for _, operand := range r.distinct {
		for lo, hi := v.find(operand); lo < hi; lo++ {
			e := v.positioned(lo)
			for _, earlier := range r.seen {
				addPairs(e, earlier)
			}
			if lo == hi-1 { // a prefix meets later operands by its last lexeme only
				r.seen = append(r.seen, e)
			}
		}
	}
	if rank < 0 {
		return 1e-20
	}
	return rank
}

func (r *Ranker) findHits(v Vector) []hit {
	hits, settled := r.covers.hits[:0], 0
	settle := func() {
		slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(a.place-b.place, int(a.position)-int(b.position), a.index-b.index) })
		hits = slices.Compact(hits)
		settled = len(hits)
	}
	for _, operand := range r.operands {
		if len(hits) > 2*settled+maxPositions { // operands may repeat each other
			settle()
		}
		for lo, hi := v.find(operand); lo < hi; lo++ {
			e := v.at(lo)
			for i := range e.Len() {
				if p := e.At(i); operand.wants(p) {
					hits = append(hits, hit{e.Lexeme, p.Place(), p, lo})
				}
			}
		}
	}
	settle()
	return hits
}

// CoverDensity is ts_rank_cd, after Clarke, Cormack and Tudhope (1999): each
// shortest stretch that satisfies the query counts, the less the more other
// words it holds.
func (r *Ranker) CoverDensity(v Vector, w Weights, normalization int) float32 {
	if r.covers.reset(r.findHits(v)); len(r.covers.hits) == 0 {
		return 0
	}
	var rank, covers, nearness, lastMiddle float64
	for lo, hi := r.nextCover(r.query, 0); lo < hi; lo, hi = r.nextCover(r.query, lo+1) {
		cover, inverses := r.covers.hits[lo:hi], 0.0
		for _, h := range cover {
			inverses += 1 / float64(w[h.position.Weight()])
		}
		first, last := cover[0].place, cover[len(cover)-1].place
		others := last - first - (len(cover) - 1)
		if others < 0 {
			others = (len(cover) - 1) / 2
		}
		rank += float64(len(cover)) / inverses / float64(1+others)
		middle := float64(first+last) / 2
		if covers > 0 && middle > lastMiddle {
			nearness += 1 / (middle - lastMiddle)
		}
		covers, lastMiddle = covers+1, middle
	}
	if normalization&byLogLength != 0 {
		rank /= math.Log(v.words() + 1)
	}
	if normalization&byLength != 0 {
		rank /= v.words()
	}
	if normalization&byCoverDistance != 0 && nearness > 0 {
		rank /= covers / nearness
	}
	if normalization&byLexemes != 0 {
		rank /= float64(v.Len())
	}
	if normalization&byLogLexemes != 0 {
		rank /= math.Log2(float64(v.Len() + 1))
	}
	if normalization&byRankPlusOne != 0 {
		rank /= rank + 1
	}
	return float32(rank)
}
