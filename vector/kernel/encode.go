package kernel

import "math"

// Group is the number of floats that a Rotation moves together. Rotate, MaxAbs
// and Quantize take vectors whose length is a positive multiple of it.
const Group = 16

// MinRotated is the shortest vector that a Rotation takes.
const MinRotated = 4 * Group

// Affine sets dst to src*scale - shift. dst may be either input.
func Affine(dst, src []float32, scale float64, shift []float32) {
	dst, shift = dst[:len(src)], shift[:len(src)]
	done := 0
	if size := math.Abs(scale); len(src) >= Group && size > 1e-30 && size < 1e30 {
		done = len(src) / Group * Group
		affine(dst, src[:done], float32(scale), shift)
	}
	affineGo(dst[done:], src[done:], scale, shift[done:])
}

func affineGo(dst, src []float32, scale float64, shift []float32) {
	for i, x := range src {
		dst[i] = float32(float64(x)*scale - float64(shift[i]))
	}
}

// MaxAbs returns the largest magnitude in v.
func MaxAbs(v []float32) float32 {
	_ = v[Group-1]
	return maxAbs(v[:len(v)/Group*Group])
}

func maxAbsGo(v []float32) float32 {
	var largest uint32
	for _, x := range v {
		largest = max(largest, math.Float32bits(x)&^(1<<31))
	}
	return math.Float32frombits(largest)
}

// Quantize sets each level to v*gain + zero, rounded and clamped to 0..top. With
// c the levels less zero, it returns the inner products of v and c, and c and c.
func Quantize(levels []byte, v []float32, gain, zero, top float32) (vc, cc float32) {
	_, _ = v[Group-1], levels[len(v)-1]
	return quantize(levels, v[:len(v)/Group*Group], gain, zero, top)
}

func quantizeGo(levels []byte, v []float32, gain, zero, top float32) (vc, cc float32) {
	var vcSum, ccSum float64
	for i, x := range v {
		level := math.RoundToEven(float64(min(max(float32(x*gain)+zero, 0), top)))
		levels[i] = byte(level)
		c := level - float64(zero)
		vcSum += float64(x) * c
		ccSum += c * c
	}
	return float32(vcSum), float32(ccSum)
}

// Centre sets dst to levels less 128 and returns its sum. The length of levels
// must be a positive multiple of 8.
func Centre(dst []int8, levels []byte) int32 {
	_, _ = levels[7], dst[len(levels)-1]
	return centre(dst, levels[:len(levels)&^7])
}

func centreGo(dst []int8, levels []byte) (sum int32) {
	for i, level := range levels {
		dst[i] = int8(level ^ 0x80)
		sum += int32(dst[i])
	}
	return sum
}
