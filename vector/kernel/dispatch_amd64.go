package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	avx2 level = iota + 1
	avx512
)

func bestLevel() level {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2 || !x.HasPOPCNT:
		return plainGo
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VNNI:
		return avx512
	default:
		return avx2
	}
}

func sumSquaredDiffs(a, b []float32) float32 {
	switch active {
	case avx512:
		return sumSquaredDiffsAVX512(a, b)
	case avx2:
		return sumSquaredDiffsAVX2(a, b)
	default:
		return sumSquaredDiffsGo[float32](a, b)
	}
}

func sumSquaredDiffsOfRows(c *Codes, point []float32, rows []uint32, sums []float32) {
	switch active {
	case avx512:
		sumSquaredDiffsOfRowsAVX512(point, &c.Data[0], c.Stride, rows, &sums[0])
	case avx2:
		sumSquaredDiffsOfRowsAVX2(point, &c.Data[0], c.Stride, rows, &sums[0])
	default:
		sumSquaredDiffsOfRowsGo(c, point, rows, sums)
	}
}

func sumProducts(a, b []float32) float32 {
	switch active {
	case avx512:
		return sumProductsAVX512(a, b)
	case avx2:
		return sumProductsAVX2(a, b)
	default:
		return sumProductsGo[float32](a, b)
	}
}

func sumAbsDiffs(a, b []float32) float32 {
	switch active {
	case avx512:
		return sumAbsDiffsAVX512(a, b)
	case avx2:
		return sumAbsDiffsAVX2(a, b)
	default:
		return sumAbsDiffsGo[float32](a, b)
	}
}

func sumCosineTerms(a, b []float32) (ab, aa, bb float32) {
	switch active {
	case avx512:
		return sumCosineTermsAVX512(a, b)
	case avx2:
		return sumCosineTermsAVX2(a, b)
	default:
		return sumCosineTermsGo[float32](a, b)
	}
}

func score(c *Codes, q *Query, rows []uint32, n int, limit float32, keys []Key) int {
	codes, levels, later := &c.Data[0], &q.Levels[0], len(rows)-n
	switch {
	case active == avx512 && c.Bits == 4:
		return score4AVX512(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	case active == avx512 && c.Bits == 8:
		return score8AVX512(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	case active == avx512 && c.Bits == 1:
		return score1AVX512(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	case active == avx2 && c.Bits == 4:
		return score4AVX2(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	case active == avx2 && c.Bits == 8:
		return score8AVX2(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	case active == avx2 && c.Bits == 1:
		return score1AVX2(codes, c.Stride, c.PlaneSize, levels, &rows[0], n, later, &keys[0], q.Norm, q.Scale, q.Offset, limit)
	default:
		return scoreGo(c, q, rows[:n], limit, keys)
	}
}

// pacedRows is how far ahead the AVX2 kernels fetch, a line for each line that
// they score. Processors of that age hold too few misses for a whole list's.
const pacedRows = 8

func (c *Codes) eagerRows() int {
	if active == avx2 && c.Bits != 0 {
		return pacedRows
	}
	return math.MaxInt
}

func prefetch(data []byte, stride int, rows []uint32) {
	prefetchAMD64(&data[0], stride, &rows[0], len(rows))
}

func prefetchOnce(data []byte) { prefetchOnceAMD64(&data[0], len(data)) }

func unvisited(links []uint32, marks []byte, epoch byte, fresh []uint32, c *Codes, fetch int) int {
	if active >= avx2 {
		return unvisitedAMD64(&links[0], len(links), &marks[0], epoch, &fresh[0], &c.Data[0], c.Stride, fetch)
	}
	return unvisitedGo(links, marks, epoch, fresh)
}

func insert(buf []Key, end int, keys []Key, lists []uint32, stride int) {
	switch active {
	case avx512:
		insertAVX512(&buf[0], end, &keys[0], len(keys), unsafe.SliceData(lists), stride)
	case avx2:
		insertAVX2(&buf[0], end, &keys[0], len(keys), unsafe.SliceData(lists), stride)
	default:
		insertGo(buf, end, keys)
	}
}

func affine(dst, src []float32, scale float32, shift []float32) {
	if active >= avx2 {
		affineAVX2(&dst[0], &src[0], &shift[0], len(src), scale)
	} else {
		affineGo(dst, src, float64(scale), shift)
	}
}

func maxAbs(v []float32) float32 {
	if active >= avx2 {
		return maxAbsAVX2(&v[0], len(v))
	}
	return maxAbsGo(v)
}

func quantize(levels []byte, v []float32, gain, zero, top float32) (vc, cc float32) {
	if active >= avx2 {
		return quantizeAVX2(&levels[0], &v[0], len(v), gain, zero, top)
	}
	return quantizeGo(levels, v, gain, zero, top)
}

func centre(dst []int8, levels []byte) int32 {
	if active >= avx2 {
		return centreAVX2(&dst[0], &levels[0], len(levels))
	}
	return centreGo(dst, levels)
}

func rotate(v []float32, steps []rotationStep) {
	switch active {
	case avx512:
		rotateAVX512(&v[0], &steps[0].groups[0], len(steps), &signTable[0])
	case avx2:
		rotateAVX2(&v[0], &steps[0].groups[0], len(steps), &signTable[0])
	default:
		rotateGo(v, steps)
	}
}
