package vector

import (
	"math"
	"slices"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// codes hold one point per row, in the form that searches score.
//
// The quantized forms differ only in their number of levels, which are evenly
// spaced around zero. As in RaBitQ (Gao and Long, 2024), a row keeps its exact
// squared norm, and a scale that makes its error perpendicular to it. The
// error of a score then shrinks with the distance, and near rows suffer least.
//
// Byte i of a row holds dimensions i, PlaneSize+i, 2*PlaneSize+i and so on, from
// its lowest bits up. Under None a row is the point's floats. A row's lift is
// added to the norm in its tail, which under None it has only for that purpose.
type codes struct {
	kernel.Codes
	quantization Quantization
	metric       Metric
	dims         int
	noise        noise
}

// noise is the squared length of a code's error over that of its point.
type noise struct {
	Mean, Max float32
}

func newCodes(s *space, q Quantization) codes {
	c := codes{quantization: q, metric: s.metric, dims: s.dims}
	if q == None {
		c.Stride = 4 * s.dims
		if s.metric == InnerProduct {
			c.Stride = roundUp(4*s.kept+kernel.TailSize, cacheLine)
		}
		c.dims = s.kept
		return c
	}
	c.Bits = [...]int{Int8: 8, Int4: 4, BBQ: 1}[q]
	c.PlaneSize = roundUp(s.dims*c.Bits/8, 8)
	c.Stride = roundUp(c.PlaneSize+kernel.TailSize, cacheLine)
	return c
}

func (c *codes) row(i uint32) []byte { return c.Data[int(i)*c.Stride:][:c.Stride] }

// twiceZero is twice the level that stands for zero, which is a whole number.
func (c *codes) twiceZero() int32 {
	if c.Bits == 8 {
		return 256
	}
	return 1<<c.Bits - 1
}

// quantized is a point as one level per byte.
type quantized struct {
	levels             []byte
	norm, scale, noise float32
}

// Points with a smaller squared norm count as zero, which keeps the arithmetic
// clear of underflow. The longest row has a norm near 1.
const negligibleNorm = 1e-30

// int4Step is the spacing of 16 levels that best fits a standard normal value.
const int4Step = 0.335

func (q *quantized) set(point []float32, bits, planeSize int) {
	q.levels = slab.Resized(q.levels, max(len(point), planeSize*8/bits))
	clear(q.levels[len(point):])
	norm := kernel.Dot(point, point)
	var vc, cc float32
	switch {
	case norm < negligibleNorm:
		kernel.Quantize(q.levels, point, 0, 0, 0)
		q.norm, q.scale, q.noise = 0, 0, 0
		return
	case bits == 8:
		vc, cc = kernel.Quantize(q.levels, point, 127/kernel.MaxAbs(point), 128, 255)
	default:
		top, gain := float32(int(1)<<bits-1), math.Sqrt(float64(len(point))/norm)/int4Step
		vc, cc = kernel.Quantize(q.levels, point, float32(gain), top/2, top)
	}
	scale := norm / float64(vc)
	q.norm, q.scale, q.noise = float32(norm), float32(scale), float32(max(0, scale*float64(cc)/float64(vc)-1))
}

// encode stores a point as row i and returns the code's noise.
func (c *codes) encode(i uint32, point []float32, lift float32, q *quantized) float32 {
	code := c.row(i)
	if c.quantization == None {
		if copy(code, slab.Recast[byte](point)); c.metric == InnerProduct {
			kernel.SetTail(code, lift, 0)
		}
		return 0
	}
	q.set(point, c.Bits, c.PlaneSize)
	copy(code, q.levels[:c.PlaneSize])
	words := slab.Recast[uint64](code[:c.PlaneSize])
	for from, shift := c.PlaneSize, c.Bits; shift < 8; from, shift = from+c.PlaneSize, shift+c.Bits {
		for i, levels := range slab.Recast[uint64](q.levels[from:])[:len(words)] {
			words[i] |= levels << (shift & 7)
		}
	}
	kernel.SetTail(code, q.norm+lift, q.scale)
	return q.noise
}

// probe is a point prepared for scoring against codes.
type probe struct {
	kernel.Query
	point []float32 // under None
	quantized
	scores []float32 // room for scoreFloats
}

// prepare readies p for any point.
func (c *codes) prepare(p *probe, point []float32) {
	if c.quantization == None {
		p.point, p.Norm, p.noise = point[:c.dims], 0, 0
		return
	}
	p.set(point, 8, len(point))
	p.Levels = slab.Resized(p.Levels, c.Stride*8/c.Bits)
	clear(p.Levels)
	var sum int32
	for plane := 0; plane*c.PlaneSize < c.dims; plane++ {
		sum += kernel.Centre(p.Levels[plane*c.Stride:], p.levels[plane*c.PlaneSize:min((plane+1)*c.PlaneSize, c.dims)])
	}
	p.Norm, p.Scale, p.Offset = p.norm, p.scale, sum*c.twiceZero()
}

// prepareRow readies p for one of the rows, under Int8 or None. Such a probe
// serves these codes only.
func (c *codes) prepareRow(p *probe, i uint32) {
	code := c.row(i)
	if c.quantization == None {
		p.point, p.Norm = slab.Recast[float32](code)[:c.dims], c.floatLift(code)
		return
	}
	p.Levels = slab.Resized(p.Levels, c.Stride)
	p.Offset = kernel.Centre(p.Levels, code[:c.dims]) * c.twiceZero()
	p.Norm, p.Scale = kernel.Tail(code)
}

// score appends to keys the rows that score at most limit.
func (c *codes) score(keys []kernel.Key, p *probe, rows []uint32, limit float32) []kernel.Key {
	return c.scoreFirst(keys, p, rows, len(rows), limit)
}

// scoreFirst is score for the first n of the rows that wait for one.
func (c *codes) scoreFirst(keys []kernel.Key, p *probe, waiting []uint32, n int, limit float32) []kernel.Key {
	if c.quantization == None {
		return c.scoreFloats(keys, p, waiting[:n], limit)
	}
	if need := len(keys) + n + kernel.BatchRows; need > cap(keys) {
		keys = append(make([]kernel.Key, 0, 2*need), keys...)
	}
	return keys[:len(keys)+c.Score(&p.Query, waiting, n, limit, keys[len(keys):cap(keys)])]
}

func (c *codes) scoreFloats(keys []kernel.Key, p *probe, rows []uint32, limit float32) []kernel.Key {
	p.scores = slab.Resized(p.scores, len(rows))
	scores, euclidean := p.scores, c.metric.euclidean()
	if euclidean {
		c.L2Squared(p.point, rows, scores)
	}
	kept := len(keys)
	keys = slices.Grow(keys, len(rows))[:kept+len(rows)]
	for i, row := range rows {
		score := scores[i] + p.Norm
		if !euclidean {
			score = float32(c.metric.Distance(p.point, slab.Recast[float32](c.row(row))))
		} else if c.metric == InnerProduct {
			score = scores[i] + (p.Norm + c.floatLift(c.row(row)))
		}
		// This compiles without a branch, which could not be predicted.
		if keys[kept] = kernel.MakeKey(score, row); score <= limit {
			kept++
		}
	}
	return keys[:kept]
}

func (c *codes) floatLift(code []byte) (lift float32) {
	if c.metric == InnerProduct {
		lift, _ = kernel.Tail(code)
	}
	return lift
}

// errorModel bounds how far a row's score on its code lies from the true one.
// At a true score s, the error has a variance of at most slope*s + floor.
type errorModel struct {
	slope, floor float32
}

// errors returns the model for a query of the given squared norm. Both errors
// are perpendicular to their points, so each meets only the difference between
// the points, and, in the floor, the other error. The remaining terms cover
// float32 rounding, here and in the full-precision distance.
func (c *codes) errors(norm, queryNoise, rowNoise float32) errorModel {
	if !c.metric.euclidean() {
		return errorModel{floor: 1e-36}
	}
	n, eq, er, dims := float64(norm), float64(queryNoise), float64(rowNoise), float64(c.dims)
	slope, floor := 1e-12*n, 1e-36
	if c.quantization != None {
		// Nearly equal points have nearly equal errors, which then do not average out.
		shared := n * (eq + 1e-6)
		slope += 4 * n * (er + eq) / dims
		floor += 8*n*n*er*eq/dims + shared*shared
	}
	if c.metric != L2 {
		floor += 1e-12
	}
	return errorModel{float32(slope), float32(floor)}
}

// deviation returns the standard deviation of the error at a true score.
func (e errorModel) deviation(score float32) float32 {
	return float32(math.Sqrt(float64(e.slope)*float64(score)+float64(e.floor))) + 4e-6*score
}
