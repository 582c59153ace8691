//go:build !amd64 && !arm64

package kernel

func bestLevel() level { return plainGo }

func sumSquaredDiffs(a, b []float32) float32 { return sumSquaredDiffsGo[float32](a, b) }
func sumProducts(a, b []float32) float32     { return sumProductsGo[float32](a, b) }
func sumAbsDiffs(a, b []float32) float32     { return sumAbsDiffsGo[float32](a, b) }

func sumCosineTerms(a, b []float32) (ab, aa, bb float32) { return sumCosineTermsGo[float32](a, b) }

func score(c *Codes, q *Query, rows []uint32, n int, limit float32, keys []Key) int {
	return scoreGo(c, q, rows[:n], limit, keys)
}

func (*Codes) eagerRows() int { return 0 }

func prefetch([]byte, int, []uint32) {}

func prefetchOnce([]byte) {}

func unvisited(links []uint32, marks []byte, epoch byte, fresh []uint32, _ *Codes, _ int) int {
	return unvisitedGo(links, marks, epoch, fresh)
}

func insert(buf []Key, end int, keys []Key, _ []uint32, _ int) { insertGo(buf, end, keys) }

func affine(dst, src []float32, scale float32, shift []float32) {
	affineGo(dst, src, float64(scale), shift)
}

func maxAbs(v []float32) float32 { return maxAbsGo(v) }

func quantize(levels []byte, v []float32, gain, zero, top float32) (vc, cc float32) {
	return quantizeGo(levels, v, gain, zero, top)
}

func centre(dst []int8, levels []byte) int32 { return centreGo(dst, levels) }

func rotate(v []float32, steps []rotationStep) { rotateGo(v, steps) }

func sumSquaredDiffsOfRows(c *Codes, point []float32, rows []uint32, sums []float32) {
	sumSquaredDiffsOfRowsGo(c, point, rows, sums)
}
