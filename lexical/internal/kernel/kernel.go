// Package kernel holds the inner loops of text search: unpacking, scoring and
// searching blocks of postings.
//
// On amd64 they run as AVX2 or AVX-512 assembly, chosen at start-up. Each has a
// plain Go twin with exactly the same results, which serves other processors
// and is its test oracle. Start with the twins, here and in bitpack.go.
package kernel

import (
	"math"
	"math/bits"
)

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernel

// level is an instruction set; greater ones include the lesser.
type level int

const plainGo level = 0

var active = bestLevel()

// Padding fills a Block after its last document. It exceeds every document.
const Padding = math.MaxInt32

// Score is BM25 for a term's weight and impact. It never falls as impact
// rises, even after rounding, so a bound on impacts is a bound on scores.
func Score(weight, impact float32) float32 { return weight - weight/(1+impact) }

// Scores sets dst[i] to the Score of impact tfs[i] * inverse[norms[docs[i]]].
// The docs must rise.
func Scores(dst []float32, docs, tfs []uint32, norms []uint8, inverse *[256]float32, weight float32) {
	if n := len(docs); n > 0 {
		scores(dst[:n], docs, tfs[:n], norms[:docs[n-1]+1], inverse, weight)
	}
}

func scoresGo(dst []float32, docs, tfs []uint32, norms []uint8, inverse *[256]float32, weight float32) {
	for i, doc := range docs {
		dst[i] = Score(weight, float32(float32(tfs[i])*inverse[norms[doc]]))
	}
}

// Search returns how many of a sorted block's values are less than doc, which
// must not exceed them all.
func Search(block *Block, doc uint32) int {
	// Each round's loads do not wait for one another, as those of a binary search do.
	less := func(i int) int { return int((block[i&(BlockLen-1)] - doc) >> 31) }
	i := 32 * (less(31) + less(63) + less(95))
	i += 8 * (less(i+7) + less(i+15) + less(i+23))
	return i + less(i) + less(i+1) + less(i+2) + less(i+3) + less(i+4) + less(i+5) + less(i+6)
}

// Find looks for docs[from:] in a sorted block, stopping at the first that is
// after last, the block's last document. For each that it finds, it writes the
// index in docs to hits and firstRank plus the index in the block to ranks. It
// returns where it stopped and how many it found.
func Find(block *Block, last, firstRank uint32, docs []uint32, from int, hits, ranks []uint32) (next, found int) {
	return find(block, last, firstRank, docs, from, hits[:len(docs)-from], ranks[:len(docs)-from])
}

func findGo(block *Block, last, firstRank uint32, docs []uint32, i int, hits, ranks []uint32) (next, found int) {
	for ; i < len(docs) && docs[i] <= last; i++ {
		at := Search(block, docs[i])
		hits[found], ranks[found] = uint32(i), firstRank+uint32(at)
		if block[at] == docs[i] {
			found++
		}
	}
	return i, found
}

// FindDense is Find for a list that is a bitset, where before[i] counts the
// bits of words[:i]. It reads all of docs, which must rise.
func FindDense(words []uint64, before, docs, hits, ranks []uint32) (found int) {
	if len(docs) == 0 {
		return 0
	}
	n := docs[len(docs)-1]/64 + 1
	return findDense(words[:n], before[:n], docs, hits[:len(docs)], ranks[:len(docs)])
}

func findDenseGo(words []uint64, before, docs, hits, ranks []uint32) (found int) {
	for i, doc := range docs {
		upTo := words[doc/64] << (63 - doc%64)
		hits[found], ranks[found] = uint32(i), before[doc/64]+uint32(bits.OnesCount64(upTo))-1
		found += int(upTo >> 63)
	}
	return found
}

// KeepScores copies the documents whose scores reach least, and those scores,
// and returns how many there are.
func KeepScores(keptDocs []uint32, keptSums []float64, docs []uint32, scores []float32, least float32) int {
	return keepScores(keptDocs[:len(docs)], keptSums[:len(docs)], docs, scores[:len(docs)], least)
}

// KeepSums drops, in place, the documents whose sums are less than least.
func KeepSums(docs []uint32, sums []float64, least float64) ([]uint32, []float64) {
	n := keepSums(docs, sums[:len(docs)], least)
	return docs[:n], sums[:n]
}

func keepGo[F float32 | float64](keptDocs []uint32, keptSums []float64, docs []uint32, values []F, least F) (n int) {
	for i, value := range values {
		keptDocs[n], keptSums[n] = docs[i], float64(value)
		keep := 0
		if value >= least {
			keep = 1
		}
		n += keep
	}
	return n
}

// ExpandSlack is the room that Expand needs beyond what it returns.
const ExpandSlack = 64

// Expand writes base+i for each set bit i of words to dst, and returns how many
// it wrote and how many words it read. It stops early if dst has less than
// ExpandSlack free, and may leave junk after what it wrote.
func Expand(dst []uint32, words []uint64, base uint32) (written, read int) {
	return expand(dst, words, base)
}

func expandGo(dst []uint32, words []uint64, base uint32) (written, read int) {
	for ; read < len(words) && len(dst)-written >= ExpandSlack; read++ {
		for word := words[read]; word != 0; word &= word - 1 {
			dst[written] = base + uint32(64*read+bits.TrailingZeros64(word))
			written++
		}
	}
	return written, read
}
