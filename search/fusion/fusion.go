// Package fusion merges the ranked lists of several searches into one, by
// reciprocal rank (Cormack, Clarke and Büttcher, 2009) or by a weighted sum of
// normalized scores.
//
// All lists must come from one snapshot. Ties go to the lower row id, so the
// same lists always fuse to the same order.
//
// Start with Fuser.Fuse.
package fusion

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"dowse/internal/slab"
)

// Hit is a row with its score. Higher is better.
type Hit struct {
	Row   int64
	Score float64
}

// Compare orders hits by rank.
func Compare(a, b Hit) int {
	switch {
	case a.Score > b.Score:
		return -1
	case a.Score < b.Score:
		return 1
	}
	return cmp.Compare(a.Row, b.Row)
}

// Method says what a row earns from a list, before the list's weight.
type Method uint8

// The methods.
const (
	ReciprocalRank Method = iota // 1 / (RankConstant + rank), with ranks from 1
	MinMax                       // its score, with the list's range mapped to 0..1
	ZScore                       // its score, in standard deviations from the list's mean
	RawScore                     // its score
)

// Leg is one list, in rank order, with no row twice.
type Leg struct {
	Hits   []Hit
	Weight float64
}

// Fused is a row of the result.
type Fused struct {
	Hit
	slot int32 // its place in Fuser.sources, in units of len(legs)
}

// Source is what one leg gave a row.
type Source struct {
	Rank   int32   // from 1, or 0 if the leg missed the row
	Earned float64 // its share of the fused score
}

// Fuser fuses lists into buffers that it reuses.
type Fuser struct {
	Method       Method
	RankConstant float64

	legs    int
	fused   []Fused
	sources []Source
	table   []int32 // open addressing from a row to its place in fused, plus 1
}

// Fuse returns the rows of all legs in rank order, valid until the next call.
func (f *Fuser) Fuse(legs []Leg) []Fused {
	total := 0
	for _, leg := range legs {
		total += len(leg.Hits)
	}
	f.legs, f.fused = len(legs), f.fused[:0]
	f.sources = slab.Zeroed(f.sources, total*len(legs))
	f.table = slab.Zeroed(f.table, 2<<bits.Len(uint(total)))
	for i, leg := range legs {
		earn := f.scale(leg.Hits)
		for place, hit := range leg.Hits {
			earned := leg.Weight / (f.RankConstant + float64(place+1))
			if f.Method != ReciprocalRank {
				earned = leg.Weight * earn.apply(hit.Score)
			}
			row := f.find(hit.Row)
			row.Score += earned
			f.Sources(*row)[i] = Source{Rank: int32(place + 1), Earned: earned}
		}
	}
	if len(legs) > 2 {
		f.sumInOrder()
	}
	slices.SortFunc(f.fused, func(a, b Fused) int { return Compare(a.Hit, b.Hit) })
	return f.fused
}

// Sources returns what each leg gave a row of the last result.
func (f *Fuser) Sources(row Fused) []Source {
	return f.sources[int(row.slot)*f.legs:][:f.legs]
}

// sumInOrder adds each row's shares from the smallest up. Rounding would
// otherwise break the tie between rows that earn the same from different legs.
func (f *Fuser) sumInOrder() {
	shares := make([]float64, f.legs)
	for i := range f.fused {
		row := &f.fused[i]
		for leg, source := range f.Sources(*row) {
			shares[leg] = source.Earned
		}
		slices.Sort(shares)
		row.Score = 0
		for _, share := range shares {
			row.Score += share
		}
	}
}

func (f *Fuser) find(row int64) *Fused {
	const spread = 0x9E3779B97F4A7C15
	mask := len(f.table) - 1
	for i := int(uint64(row)*spread>>33) & mask; ; i = (i + 1) & mask {
		if f.table[i] == 0 {
			f.fused = append(f.fused, Fused{Hit{Row: row}, int32(len(f.fused))})
			f.table[i] = int32(len(f.fused))
		}
		if found := &f.fused[f.table[i]-1]; found.Row == row {
			return found
		}
	}
}

// linear maps a score to (score - origin) / unit + offset.
type linear struct{ origin, unit, offset float64 }

func (l linear) apply(score float64) float64 { return (score-l.origin)/l.unit + l.offset }

func (f *Fuser) scale(hits []Hit) linear {
	if len(hits) == 0 || f.Method != MinMax && f.Method != ZScore {
		return linear{unit: 1}
	}
	best, worst := hits[0].Score, hits[len(hits)-1].Score
	switch {
	case f.Method == MinMax && best == worst:
		return linear{origin: best, unit: 1, offset: 1}
	case f.Method == MinMax:
		return linear{origin: worst, unit: best - worst}
	case best == worst:
		return linear{origin: best, unit: 1}
	}
	var sum, squares float64
	for _, hit := range hits {
		sum += hit.Score
	}
	mean := sum / float64(len(hits))
	for _, hit := range hits {
		squares += (hit.Score - mean) * (hit.Score - mean)
	}
	return linear{origin: mean, unit: math.Sqrt(squares / float64(len(hits)))}
}
