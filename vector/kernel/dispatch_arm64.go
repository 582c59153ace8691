package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// neon includes the dot product extension, which Apple's processors and
// Graviton 2 and later have.
const neon level = 1

func bestLevel() level {
	if cpu.ARM64.HasASIMDDP {
		return neon
	}
	return plainGo
}

// wholeGroups returns how many of v's floats the assembly takes.
func wholeGroups(v []float32) int {
	if active != neon {
		return 0
	}
	return len(v) / Group * Group
}

func sumSquaredDiffs(a, b []float32) (sum float32) {
	n := wholeGroups(a)
	if n > 0 {
		sum = sumSquaredDiffsNEON(&a[0], &b[0], n)
	}
	return sum + sumSquaredDiffsGo[float32](a[n:], b[n:])
}

func sumProducts(a, b []float32) (sum float32) {
	n := wholeGroups(a)
	if n > 0 {
		sum = sumProductsNEON(&a[0], &b[0], n)
	}
	return sum + sumProductsGo[float32](a[n:], b[n:])
}

func sumAbsDiffs(a, b []float32) (sum float32) {
	n := wholeGroups(a)
	if n > 0 {
		sum = sumAbsDiffsNEON(&a[0], &b[0], n)
	}
	return sum + sumAbsDiffsGo[float32](a[n:], b[n:])
}

func sumCosineTerms(a, b []float32) (ab, aa, bb float32) {
	n := wholeGroups(a)
	if n > 0 {
		ab, aa, bb = sumCosineTermsNEON(&a[0], &b[0], n)
	}
	abRest, aaRest, bbRest := sumCosineTermsGo[float32](a[n:], b[n:])
	return ab + abRest, aa + aaRest, bb + bbRest
}

func score(c *Codes, q *Query, rows []uint32, n int, limit float32, keys []Key) int {
	rows = rows[:n]
	if active != neon {
		return scoreGo(c, q, rows, limit, keys)
	}
	dotsNEON(&c.Data[0], c.Stride, &q.Levels[0], &rows[0], len(rows), &keys[0], c.Bits)
	kept := 0
	for i, row := range rows {
		s := finishScore(q, c.Data[int(row)*c.Stride:][:c.Stride], int32(keys[i]))
		if keys[kept] = MakeKey(s, row); s <= limit {
			kept++
		}
	}
	return kept
}

func (*Codes) eagerRows() int { return math.MaxInt }

func prefetch(data []byte, stride int, rows []uint32) {
	prefetchNEON(&data[0], stride, &rows[0], len(rows))
}

func prefetchOnce(data []byte) { prefetch(data, len(data), []uint32{0}) }

func unvisited(links []uint32, marks []byte, epoch byte, fresh []uint32, c *Codes, fetch int) int {
	n := unvisitedGo(links, marks, epoch, fresh)
	c.Prefetch(fresh[:min(n, fetch)], 0)
	return n
}

func insert(buf []Key, end int, keys []Key, lists []uint32, stride int) {
	if active == neon {
		insertNEON(&buf[0], end, &keys[0], len(keys), unsafe.SliceData(lists), stride)
	} else {
		insertGo(buf, end, keys)
	}
}

func affine(dst, src []float32, scale float32, shift []float32) {
	if active == neon {
		affineNEON(&dst[0], &src[0], &shift[0], len(src), scale)
	} else {
		affineGo(dst, src, float64(scale), shift)
	}
}

func maxAbs(v []float32) float32 {
	if active == neon {
		return maxAbsNEON(&v[0], len(v))
	}
	return maxAbsGo(v)
}

func quantize(levels []byte, v []float32, gain, zero, top float32) (vc, cc float32) {
	if active == neon {
		return quantizeNEON(&levels[0], &v[0], len(v), gain, zero, top)
	}
	return quantizeGo(levels, v, gain, zero, top)
}

func centre(dst []int8, levels []byte) int32 {
	if active == neon {
		return centreNEON(&dst[0], &levels[0], len(levels))
	}
	return centreGo(dst, levels)
}

func rotate(v []float32, steps []rotationStep) {
	if active == neon {
		rotateNEON(&v[0], &steps[0].groups[0], len(steps), &signTable[0])
	} else {
		rotateGo(v, steps)
	}
}

func sumSquaredDiffsOfRows(c *Codes, point []float32, rows []uint32, sums []float32) {
	sumSquaredDiffsOfRowsGo(c, point, rows, sums)
}
