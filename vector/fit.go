package vector

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"dowse/vector/kernel"
)

const (
	fitSample     = 4096 // rows that the principal directions come from
	meanSample    = 512  // rows that are enough for the mean alone
	pcaIterations = 5
)

// fitSpace sets the space's scale, mean and basis from the rows.
func (b *builder) fitSpace(ctx context.Context) error {
	s := &b.space
	s.mean = make([]float32, s.width)
	if s.metric.onBits() || b.n == 0 {
		return nil
	}
	longest, err := b.longestRow(ctx)
	if err != nil {
		return err
	}
	if s.metric != Cosine && longest > 0 {
		s.scale = 1 / longest
	}
	if s.metric == L2 || s.metric == L1 {
		s.scale = math.Ldexp(1, math.Ilogb(s.scale)) // a power of two scales without rounding
	}
	if !s.metric.euclidean() {
		return nil
	}

	count, usePCA := min(b.n, meanSample), s.reduced() && b.opts.Reduction == PCA
	if usePCA || s.metric == InnerProduct {
		count = min(b.n, fitSample)
	}
	sum, buf, scaled := make([]float64, s.width), make([]float32, s.width), make([]float32, s.width)
	lifts := make([]float32, count)
	var sample []float32
	for i := range count {
		v, err := b.rows.at(0, uint32(i*b.n/count), buf)
		if err != nil {
			return err
		}
		scale, lift := s.rowScale(v)
		kernel.Affine(scaled, v, scale, s.mean)
		for j, x := range scaled {
			sum[j] += float64(x)
		}
		lifts[i] = lift
		if usePCA {
			sample = append(sample, scaled...)
		}
	}
	for j := range sum {
		s.mean[j] = float32(sum[j] / float64(count))
	}
	slices.Sort(lifts)
	s.origin = float32(2 - 2*math.Sqrt(float64(1-lifts[count/100])))
	if !usePCA {
		return nil
	}
	for v := range slices.Chunk(sample, s.width) {
		kernel.Affine(v, v, 1, s.mean)
	}
	s.basis, err = b.principalDirections(ctx, sample)
	return err
}

// longestRow also refuses the rows that cannot be indexed.
func (b *builder) longestRow(ctx context.Context) (float64, error) {
	longest := make([]float64, b.opts.Workers)
	err := b.parallel(ctx, b.n, func(w *worker, i int) error {
		v, err := b.rows.at(w.id, uint32(i), w.row)
		if err != nil {
			return err
		}
		size := length(v)
		if math.IsNaN(size) || math.IsInf(size, 0) || size == 0 && b.opts.Metric == Cosine {
			return fmt.Errorf("row %d has length %v, so it has no %v distance", i, size, b.opts.Metric)
		}
		if size > longest[w.id] {
			longest[w.id] = size
		}
		return nil
	})
	return slices.Max(longest), err
}

// principalDirections finds, by subspace iteration, an orthonormal basis of the
// directions in which a centred sample varies most. The codes are rotated
// afterwards, so the single directions and their order do not matter.
func (b *builder) principalDirections(ctx context.Context, sample []float32) ([]float32, error) {
	width, kept, count := b.space.width, b.space.kept, len(sample)/b.space.width
	transposed := make([]float32, len(sample))
	for i, x := range sample {
		transposed[i%width*count+i/width] = x
	}
	random := rand.New(rand.NewPCG(1, 1))
	basis, projected := make([]float32, kept*width), make([]float32, kept*count)
	for iteration := 0; ; iteration++ {
		// The zero rows of the first pass come out as random directions.
		if err := orthonormalize(ctx, basis, width, random); err != nil || iteration == pcaIterations {
			return basis, err
		}
		if err := b.multiply(ctx, projected, basis, sample, width); err != nil {
			return nil, err
		}
		if err := b.multiply(ctx, basis, projected, transposed, count); err != nil {
			return nil, err
		}
	}
}

// multiply fills out with the inner product of each row of left and each row of right.
func (b *builder) multiply(ctx context.Context, out, left, right []float32, width int) error {
	columns := len(right) / width
	return b.parallel(ctx, columns, func(_ *worker, j int) error {
		for i := range len(left) / width {
			out[i*columns+j] = float32(kernel.Dot(right[j*width:][:width], left[i*width:]))
		}
		return nil
	})
}

// orthonormalize applies Gram-Schmidt to the rows of basis. A row that depends
// on the earlier ones is replaced by a random one.
func orthonormalize(ctx context.Context, basis []float32, width int, random *rand.Rand) error {
	zero := make([]float32, width)
	for start := 0; start < len(basis); {
		if err := ctx.Err(); err != nil {
			return err
		}
		v := basis[start:][:width]
		before := length(v)
		for range 2 { // the second pass removes the rounding error of the first
			for earlier := range slices.Chunk(basis[:start], width) {
				kernel.Affine(v, earlier, kernel.Dot(v, earlier), v)
			}
		}
		if after := length(v); after > 1e-5*before && after > 1e-30 {
			kernel.Affine(v, v, 1/after, zero)
			start += width
			continue
		}
		for i := range v {
			v[i] = float32(random.NormFloat64())
		}
	}
	return nil
}
