//go:build !amd64

package kernel

import "unsafe"

// Prefetch asks for the cache line at p, where the processor can.
func Prefetch(p unsafe.Pointer) {}

func bestLevel() level { return plainGo }

func unpack(dst *Block, src []byte, n int, width uint32) { unpackGo(dst, src, n, width) }

func unpackSums(dst *Block, src []byte, n int, width, base uint32) {
	unpackSumsGo(dst, src, n, width, base)
}

func scores(dst []float32, docs, tfs []uint32, norms []uint8, inverse *[256]float32, weight float32) {
	scoresGo(dst, docs, tfs, norms, inverse, weight)
}

func find(block *Block, last, firstRank uint32, docs []uint32, from int, hits, ranks []uint32) (next, found int) {
	return findGo(block, last, firstRank, docs, from, hits, ranks)
}

func expand(dst []uint32, words []uint64, base uint32) (written, read int) {
	return expandGo(dst, words, base)
}

func findDense(words []uint64, before, docs, hits, ranks []uint32) int {
	return findDenseGo(words, before, docs, hits, ranks)
}

func keepScores(keptDocs []uint32, keptSums []float64, docs []uint32, scores []float32, least float32) int {
	return keepGo(keptDocs, keptSums, docs, scores, least)
}

func keepSums(docs []uint32, sums []float64, least float64) int {
	return keepGo(docs, sums, docs, sums, least)
}
