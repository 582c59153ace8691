package vector

import (
	"math"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// space maps vectors to points, on which the codes and the graph are built.
// Distances between points, called scores, keep the metric's order:
//
//   - L2 scales all vectors alike; the score is the squared distance.
//   - Cosine scales each to length 1; the score is twice the cosine distance.
//   - InnerProduct scales rows to at most length 1, and a query to exactly 1. Each
//     has a lift, 1 less its squared length, and a score is the squared distance
//     plus both lifts: 2 less twice the scaled product.
//   - L1 only scales, and bit strings are their own points.
//
// The first three are then centred, and reduced and rotated if that applies.
// Reducing can only lower a score.
type space struct {
	metric Metric
	width  int // of a vector
	kept   int // of the width, after reducing
	dims   int // of a point: kept, and padding

	scale float64
	// origin is the score of a typical long row against its own direction, where
	// scores begin in effect. It is above zero only under InnerProduct.
	origin   float32
	mean     []float32 // of the scaled vectors
	basis    []float32 // kept orthonormal rows, under PCA
	rotation *kernel.Rotation
}

// newSpace returns a space that fit or a stored segment has yet to fill in.
// The options' quantization is Auto only if it will not turn out to be None.
func newSpace(opts Options) space {
	s := shapeOf(opts)
	if opts.Quantization != None {
		s.rotation = new(kernel.NewRotation(s.dims))
	}
	return s
}

// shapeOf returns a space that has only its sizes.
func shapeOf(opts Options) space {
	s := space{metric: opts.Metric, width: opts.Metric.Width(opts.Dims), kept: opts.Metric.Width(opts.ReducedDims), scale: 1}
	if s.dims = roundUp(s.kept, kernel.Group); opts.Quantization != None {
		s.dims = max(s.dims, kernel.MinRotated)
	}
	return s
}

func (s *space) reduced() bool { return s.kept < s.width }

// placer holds the buffers for placing vectors, one at a time.
type placer struct {
	point, centred []float32
}

func (p *placer) placeRow(s *space, v []float32) (point []float32, lift float32) {
	scale, lift := s.rowScale(v)
	return p.place(s, v, scale), lift
}

// rowScale returns the factor that scales a row, and its lift.
func (s *space) rowScale(v []float32) (scale float64, lift float32) {
	switch s.metric {
	case Cosine:
		return 1 / length(v), 0
	case InnerProduct:
		return s.scale, float32(max(0, 1-kernel.Dot(v, v)*s.scale*s.scale))
	default:
		return s.scale, 0
	}
}

// placeQuery also returns the unit that scoreOf needs. The point is not finite
// for a zero query under Cosine or InnerProduct.
func (p *placer) placeQuery(s *space, v []float32) (point []float32, unit float64) {
	if s.metric != Cosine && s.metric != InnerProduct {
		return p.place(s, v, s.scale), s.scale
	}
	scale := 1 / length(v)
	return p.place(s, v, scale), scale * s.scale
}

func (p *placer) place(s *space, v []float32, scale float64) []float32 {
	p.point = slab.Resized(p.point, s.dims)
	switch {
	case s.metric.onBits():
		copy(p.point, v)
	case s.basis == nil:
		kernel.Affine(p.point, v[:s.kept], scale, s.mean)
	default:
		p.centred = slab.Resized(p.centred, s.width)
		kernel.Affine(p.centred, v, scale, s.mean)
		for i := range s.kept {
			p.point[i] = float32(kernel.Dot(p.centred, s.basis[i*s.width:]))
		}
	}
	clear(p.point[s.kept:])
	if s.rotation != nil {
		s.rotation.Apply(p.point)
	}
	return p.point
}

// scoreOf converts a distance from a query to the score of an unreduced point.
func (s *space) scoreOf(distance, unit float64) float64 {
	switch s.metric {
	case Cosine:
		return 2 * distance
	case L2:
		return max(0, distance*unit) * (distance * unit)
	case InnerProduct:
		return max(0, 2+2*distance*unit)
	default:
		return distance * unit
	}
}

func length(v []float32) float64 { return math.Sqrt(kernel.Dot(v, v)) }
