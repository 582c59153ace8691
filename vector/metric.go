package vector

import (
	"fmt"
	"slices"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// Metric is a way to measure distance. Its values are stored in segments.
type Metric uint8

// The metrics, each with the SQL operator whose value is its distance.
const (
	Cosine       Metric = iota // <=>
	L2                         // <->
	InnerProduct               // <#>, the negated inner product
	L1                         // <+>
	Hamming                    // <~>, on vectors made by PackBits
	Jaccard                    // <%>, on vectors made by PackBits
)

var metricNames = []string{"cosine", "l2", "inner_product", "l1", "hamming", "jaccard"}

func (m Metric) String() string { return nameOf(metricNames, int(m)) }

// Distance returns the full-precision distance. Smaller is nearer.
func (m Metric) Distance(a, b []float32) float64 {
	switch m {
	case Cosine:
		return kernel.Cosine(a, b)
	case L2:
		return kernel.L2(a, b)
	case InnerProduct:
		return -kernel.Dot(a, b)
	case L1:
		return kernel.L1(a, b)
	case Hamming:
		return kernel.Hamming(slab.Recast[byte](a), slab.Recast[byte](b))
	default:
		return kernel.Jaccard(slab.Recast[byte](a), slab.Recast[byte](b))
	}
}

// Eligible reports whether v has a distance to other vectors. Only a zero
// vector under Cosine has none.
func (m Metric) Eligible(v []float32) bool {
	return m != Cosine || slices.ContainsFunc(v, func(x float32) bool { return x != 0 })
}

// Width returns the length of the []float32 that holds a vector of dims
// dimensions: dims itself, or the number of 32-bit words for a bit string.
func (m Metric) Width(dims int) int {
	if m.onBits() {
		return (dims + 31) / 32
	}
	return dims
}

func (m Metric) onBits() bool { return m == Hamming || m == Jaccard }

// euclidean reports whether the metric can be mapped onto Euclidean distance,
// which rotation, quantization and projection all rely on.
func (m Metric) euclidean() bool { return m <= InnerProduct }

// PackBits appends a bit string to dst as opaque 32-bit words, padded with
// zeros, so that bit vectors travel through the same calls as float vectors.
func PackBits(dst []float32, bits []byte) []float32 {
	start := len(dst)
	dst = append(dst, make([]float32, (len(bits)+3)/4)...)
	copy(slab.Recast[byte](dst[start:]), bits)
	return dst
}

func nameOf(names []string, i int) string {
	if i >= len(names) {
		return fmt.Sprintf("unknown (%d)", i)
	}
	return names[i]
}
