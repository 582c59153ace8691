package kernel

import (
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
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return plainGo
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512VL && x.HasAVX512VBMI2:
		return avx512
	default:
		return avx2
	}
}

// Prefetch asks for the cache line at p.
func Prefetch(p unsafe.Pointer) { prefetch((*byte)(p)) }

// maxVectorWidth is the widest value that, at any bit offset, lies in four bytes.
const maxVectorWidth = 25

// unpackPlans[width] is a byte shuffle and then eight shifts. They take eight
// values from two 16-byte loads, the second width/2 bytes after the first.
var unpackPlans = func() (plans [maxVectorWidth + 1][16]uint32) {
	for width := range uint32(len(plans)) {
		for lane := range uint32(8) {
			bit := lane*width - lane/4*(width/2*8)
			plans[width][lane] = 0x03020100 + bit/8*0x01010101
			plans[width][8+lane] = bit % 8
		}
	}
	return plans
}()

func unpack(dst *Block, src []byte, n int, width uint32) {
	if active < avx2 || width > maxVectorWidth {
		unpackGo(dst, src, n, width)
		return
	}
	unpackAVX2(dst[:n], &src[0], &unpackPlans[width], width)
}

func unpackSums(dst *Block, src []byte, n int, width, base uint32) {
	if active < avx2 || width > maxVectorWidth {
		unpackSumsGo(dst, src, n, width, base)
		return
	}
	unpackSumsAVX2(dst[:n], &src[0], &unpackPlans[width], width, base)
}

func scores(dst []float32, docs, tfs []uint32, norms []uint8, inverse *[256]float32, weight float32) {
	whole := 0
	if active >= avx2 && len(docs) >= 8 {
		whole = len(docs) &^ 7
		scoresAVX2(dst[:whole], &docs[0], &tfs[0], &norms[0], inverse, weight)
	}
	scoresGo(dst[whole:], docs[whole:], tfs[whole:], norms, inverse, weight)
}

func find(block *Block, last, firstRank uint32, docs []uint32, from int, hits, ranks []uint32) (next, found int) {
	if active < avx2 {
		return findGo(block, last, firstRank, docs, from, hits, ranks)
	}
	return findAVX2((*[BlockLen]uint32)(block), last, firstRank, docs, from, hits, ranks)
}

func expand(dst []uint32, words []uint64, base uint32) (written, read int) {
	switch active {
	case avx512:
		return expandAVX512(dst, words, base)
	case avx2:
		return expandAVX2(dst, words, base)
	default:
		return expandGo(dst, words, base)
	}
}

func findDense(words []uint64, before, docs, hits, ranks []uint32) int {
	if active < avx2 {
		return findDenseGo(words, before, docs, hits, ranks)
	}
	return findDenseBMI2(words, before, docs, hits, ranks)
}

func keepScores(keptDocs []uint32, keptSums []float64, docs []uint32, scores []float32, least float32) int {
	done, kept := 0, 0
	switch active {
	case avx512:
		return keepScoresAVX512(keptDocs, keptSums, docs, scores, float64(least))
	case avx2:
		done = len(docs) &^ 3
		kept = keepScoresAVX2(keptDocs, keptSums, docs[:done], scores, float64(least))
	}
	return kept + keepGo(keptDocs[kept:], keptSums[kept:], docs[done:], scores[done:], least)
}

func keepSums(docs []uint32, sums []float64, least float64) int {
	done, kept := 0, 0
	switch active {
	case avx512:
		return keepSumsAVX512(docs, sums, docs, sums, least)
	case avx2:
		done = len(docs) &^ 3
		kept = keepSumsAVX2(docs, sums, docs[:done], sums, least)
	}
	return kept + keepGo(docs[kept:], sums[kept:], docs[done:], sums[done:], least)
}
