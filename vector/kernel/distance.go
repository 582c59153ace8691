package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"

	"dowse/internal/slab"
)

// Sums are taken in float32, as pgvector takes them. One that overflows, or is
// so small that its terms may have underflowed, is taken again in float64.
const smallestSafeSum = 1e-30

func isSafe(sum float32) bool {
	size := math.Abs(float64(sum))
	return size >= smallestSafeSum && size <= math.MaxFloat32
}

// L2Squared returns the squared Euclidean distance.
func L2Squared(a, b []float32) float64 {
	b = b[:len(a)]
	if sum := sumSquaredDiffs(a, b); isSafe(sum) {
		return float64(sum)
	}
	return sumSquaredDiffsGo[float64](a, b)
}

// L2Squared sets sums[i] to the squared distance of a point from rows[i], for codes that start with floats.
func (c *Codes) L2Squared(point []float32, rows []uint32, sums []float32) {
	if len(rows) == 0 {
		return
	}
	sumSquaredDiffsOfRows(c, point, rows, sums[:len(rows)])
	for i, row := range rows {
		if !isSafe(sums[i]) {
			sums[i] = float32(sumSquaredDiffsGo[float64](point, c.floats(row)))
		}
	}
}

func (c *Codes) floats(row uint32) []float32 {
	return slab.Recast[float32](c.Data[int(row)*c.Stride:][:c.Stride])
}

func sumSquaredDiffsOfRowsGo(c *Codes, point []float32, rows []uint32, sums []float32) {
	for i, row := range rows {
		sums[i] = sumSquaredDiffs(point, c.floats(row)[:len(point)])
	}
}

// L2 returns the Euclidean distance, the operator <->.
func L2(a, b []float32) float64 { return math.Sqrt(L2Squared(a, b)) }

// Dot returns the inner product. The operator <#> is its negation.
func Dot(a, b []float32) float64 {
	b = b[:len(a)]
	if sum := sumProducts(a, b); isSafe(sum) {
		return float64(sum)
	}
	return sumProductsGo[float64](a, b)
}

// L1 returns the taxicab distance, the operator <+>.
func L1(a, b []float32) float64 {
	b = b[:len(a)]
	if sum := sumAbsDiffs(a, b); sum <= math.MaxFloat32 {
		return float64(sum)
	}
	return sumAbsDiffsGo[float64](a, b)
}

// Cosine returns the cosine distance 1 - cos, the operator <=>. It lies in
// [0, 2], and is NaN exactly when a vector is all zeros.
func Cosine(a, b []float32) float64 {
	b = b[:len(a)]
	ab32, aa32, bb32 := sumCosineTerms(a, b)
	ab, aa, bb := float64(ab32), float64(aa32), float64(bb32)
	if !isSafe(aa32) || !isSafe(bb32) {
		ab, aa, bb = sumCosineTermsGo[float64](a, b)
	}
	return 1 - max(-1, min(1, ab/math.Sqrt(aa*bb)))
}

// Hamming returns the number of bits that differ, the operator <~>.
func Hamming(a, b []byte) float64 {
	differing, _ := countBits(a, b)
	return float64(differing)
}

// Jaccard returns 1 - |a and b| / |a or b|, the operator <%>. Strings with no
// set bit in common are at distance 1, even two of all zeros.
func Jaccard(a, b []byte) float64 {
	differing, common := countBits(a, b)
	if common == 0 {
		return 1
	}
	return 1 - float64(common)/float64(common+differing)
}

func countBits(a, b []byte) (differing, common int) {
	b = b[:len(a)]
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		x, y := binary.LittleEndian.Uint64(a), binary.LittleEndian.Uint64(b)
		differing += bits.OnesCount64(x ^ y)
		common += bits.OnesCount64(x & y)
	}
	for i, x := range a {
		differing += bits.OnesCount8(x ^ b[i])
		common += bits.OnesCount8(x & b[i])
	}
	return differing, common
}

type float interface{ float32 | float64 }

func sumSquaredDiffsGo[F float](a, b []float32) (sum F) {
	for i, x := range a {
		d := F(x) - F(b[i])
		sum += d * d
	}
	return sum
}

func sumProductsGo[F float](a, b []float32) (sum F) {
	for i, x := range a {
		sum += F(x) * F(b[i])
	}
	return sum
}

func sumAbsDiffsGo[F float](a, b []float32) (sum F) {
	for i, x := range a {
		sum += F(math.Abs(float64(F(x) - F(b[i]))))
	}
	return sum
}

func sumCosineTermsGo[F float](a, b []float32) (ab, aa, bb F) {
	for i := range a {
		x, y := F(a[i]), F(b[i])
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return ab, aa, bb
}
