package lexical

import (
	"math"
	"math/bits"
)

// BM25's usual parameters.
const (
	DefaultK1 = 1.2
	DefaultB  = 0.75
)

// Totals are a field's statistics over some set of documents.
type Totals struct {
	Docs   uint64 // those with at least one term
	Length uint64 // the sum of their exact lengths
}

func (t *Totals) count(length uint32) {
	t.Docs += uint64(min(length, 1))
	t.Length += uint64(length)
}

func (t Totals) meanLength() float32 {
	if t.Docs == 0 {
		return 1
	}
	return float32(float64(t.Length) / float64(t.Docs))
}

// idf weighs a term that n of the documents hold.
func (t Totals) idf(n uint64) float32 {
	return float32(math.Log(1 + (float64(max(t.Docs, n)-n)+0.5)/(float64(n)+0.5)))
}

// A norm is a length rounded down to one byte, as Lucene rounds it: what
// exceeds exactNorms keeps its four leading bits.
const exactNorms = 24

func normOf(length uint32) uint8 {
	if length < exactNorms+8 {
		return uint8(length)
	}
	excess := min(length, math.MaxInt32) - exactNorms
	shift := bits.Len32(excess) - 4
	return uint8(exactNorms + uint32(shift+1)<<3 + excess>>shift&7)
}

func normLength(norm uint8) uint32 {
	if norm < exactNorms+8 {
		return uint32(norm)
	}
	code := uint32(norm - exactNorms)
	return exactNorms + (code&7|8)<<(code>>3-1)
}

// similarity holds the part of BM25 that depends on a document's length.
type similarity struct {
	k1, b, meanLength float32
	// inverse[norm] is 1 / (k1 * (1 - b + b * length / meanLength)).
	inverse [256]float32
}

// The float32 conversions in this file forbid fused multiply-adds, which would
// change a score's last bit on some processors.
func (s *similarity) set(k1, b, meanLength float32) {
	if s.k1 == k1 && s.b == b && s.meanLength == meanLength {
		return
	}
	s.k1, s.b, s.meanLength = k1, b, meanLength
	for norm := range s.inverse {
		length := float32(normLength(uint8(norm)))
		s.inverse[norm] = 1 / float32(k1*((1-b)+float32(b*length)/meanLength))
	}
}

// impact is how strongly a document holds a term, whatever the term's weight.
func (s *similarity) impact(tf float32, norm uint8) float32 { return float32(tf * s.inverse[norm]) }

// storedImpact is an impact under a segment's own similarity, rounded down to
// six bits of exponent and ten of mantissa.
type storedImpact uint16

const (
	impactShift = 13
	impactBias  = (127 - 28) << 10 // the least impact is 2^-28
)

func storeImpact(impact float32) storedImpact {
	return storedImpact(math.Float32bits(impact)>>impactShift - impactBias)
}

func (i storedImpact) below() float32 {
	return math.Float32frombits((uint32(i) + impactBias) << impactShift)
}

func (i storedImpact) above() float32 {
	return math.Float32frombits((uint32(i) + impactBias + 1) << impactShift)
}

// impactScale converts stored impacts to bounds under another similarity.
type impactScale struct{ low, high float32 }

// scaleFor compares the query's similarity with the one that the segment was
// written under. Their ratio is monotone in length, so its extremes lie at the
// shortest and longest documents.
func (s *Segment) scaleFor(sim *similarity) impactScale {
	const margin = 1e-5 // for rounding
	short := sim.inverse[s.minNorm] / s.similarity.inverse[s.minNorm]
	long := sim.inverse[s.maxNorm] / s.similarity.inverse[s.maxNorm]
	return impactScale{min(short, long) * (1 - margin), max(short, long) * (1 + margin)}
}
