package lexical

import (
	"math"
	"math/bits"
	"slices"

	"dowse/internal/bitset"
	"dowse/lexical/internal/kernel"
)

// noDoc is after every document.
const noDoc = math.MaxUint32

// cursor moves forward through a sorted list of documents, many at a call. The
// list is either stored blocks, or a plain list: a buffer's postings, a short
// stored list, or the worked-out matches of a phrase or an expansion.
type cursor struct {
	listState
	decoded, decodedTFs kernel.Block
	// expanded has room for a dense block and the rest of its first and last words.
	expanded [blockLen + 2*64 + kernel.ExpandSlack]uint32
}

// listState is the part of a cursor that open clears.
type listState struct {
	df uint32

	blocks
	block        int // the first that may hold a document not yet passed
	decodedBlock int

	// A plain list has docs, and either tfs or scores.
	docs, tfs []uint32
	scores    []float32

	at int // the next posting, in the decoded block or in the plain list

	weight     float32
	similarity *similarity
	norms      []uint8
	scale      impactScale
	maxScore   float32
}

func (c *cursor) isList() bool { return c.last == nil }

func (c *cursor) open(f *Field, info termInfo) {
	c.listState = listState{df: info.df, decodedBlock: -1, norms: f.norms()}
	switch {
	case info.df == 0:
	case f.Buffer != nil:
		c.docs, c.tfs, _ = f.Buffer.list(info.ord)
	case info.df < shortList:
		c.docs, c.tfs = c.decoded[:info.df], c.decodedTFs[:info.df]
		decodeShortList(f.Segment.data[info.offset:], c.docs, c.tfs)
	default:
		c.blocks.open(f.Segment.data[info.offset:], info.df, uint32(len(c.norms)))
	}
}

// weigh readies an opened cursor for scoring.
func (c *cursor) weigh(f *Field, weight float32, sim *similarity) {
	c.weight, c.similarity, c.maxScore = weight, sim, weight
	if !c.isList() {
		c.scale = f.Segment.scaleFor(sim)
		c.maxScore = c.ceiling(c.best[0])
	}
}

func (c *cursor) openScored(docs []uint32, scores []float32) {
	c.listState = listState{df: uint32(len(docs)), docs: docs, scores: scores}
	if len(scores) > 0 {
		c.maxScore = slices.Max(scores)
	}
}

func (c *cursor) rewind() { c.block, c.decodedBlock, c.at = 0, -1, 0 }

func (c *cursor) ceiling(impact storedImpact) float32 {
	return kernel.Score(c.weight, impact.above()*c.scale.high)
}

// scoreAtRank returns a score that at least rank documents reach.
func (c *cursor) scoreAtRank(rank uint32) float32 {
	for i, impact := range c.best {
		if impactRanks[i] >= rank {
			return kernel.Score(c.weight, impact.below()*c.scale.low)
		}
	}
	return 0
}

func (c *cursor) blockSize(block int) int { return min(blockLen, int(c.df)-block*blockLen) }

func (c *cursor) packedTFs(block int) []byte {
	e := c.entries[block]
	return c.data[e.offset()+kernel.Size(c.blockSize(block), e.gapWidth()):]
}

// skipBlocks passes the blocks that end before doc, and reports whether any remain.
func (c *cursor) skipBlocks(doc uint32) bool {
	last, block := c.last, c.block
	for block+8 < len(last) && last[block+8] < doc {
		block += 8
	}
	for block < len(last) && last[block] < doc {
		block++
	}
	c.block = block
	return block < len(last)
}

// decode makes decoded hold the current block's documents, then padding.
func (c *cursor) decode() {
	if c.decodedBlock == c.block {
		return
	}
	c.decodedBlock, c.at = c.block, 0
	n, previous := c.blockSize(c.block), ^uint32(0)
	if c.block > 0 {
		previous = c.last[c.block-1]
	}
	if c.words != nil {
		copy(c.decoded[:], appendBits(c.expanded[:0], c.words, previous+1, c.last[c.block]+1))
	} else {
		e := c.entries[c.block]
		kernel.UnpackSums(&c.decoded, c.data[e.offset():], n, e.gapWidth(), previous)
	}
	for i := n; i < blockLen; i++ {
		c.decoded[i] = kernel.Padding
	}
}

// gallop returns the index of the first of docs[from:] that is at least doc.
func gallop(docs []uint32, from int, doc uint32) int {
	step := 1
	for ; from+step <= len(docs) && docs[from+step-1] < doc; step *= 2 {
		from += step
	}
	i, _ := slices.BinarySearch(docs[from:min(from+step-1, len(docs))], doc)
	return from + i
}

// advance moves to the first document at or after doc, and returns it.
func (c *cursor) advance(doc uint32) uint32 {
	if c.isList() {
		if c.at = gallop(c.docs, c.at, doc); c.at == len(c.docs) {
			return noDoc
		}
		return c.docs[c.at]
	}
	if !c.skipBlocks(doc) {
		return noDoc
	}
	c.decode()
	if c.decoded[c.at] < doc {
		c.at = kernel.Search(&c.decoded, doc)
	}
	return c.decoded[c.at]
}

// bound returns a score that no document in [from, to) exceeds, or -1 if there
// is surely none. It passes what lies before from.
func (c *cursor) bound(from, to uint32) float32 {
	if c.isList() {
		if c.advance(from) >= to {
			return -1
		}
		return c.maxScore
	}
	if !c.skipBlocks(from) {
		return -1
	}
	const longestScan = 64
	if far := c.block + longestScan; far < len(c.last) && c.last[far] < to {
		return c.maxScore
	}
	bounds, best := c.bounds[c.block:], storedImpact(0)
	for i, last := range c.last[c.block:] {
		best = max(best, bounds[i])
		if last >= to-1 {
			break
		}
	}
	return c.ceiling(best)
}

// read returns the next documents in [from, to), at most blockLen of them, and
// the first one's rank. It may pass over blocks in which no score reaches least.
// There are no more when it returns none.
func (c *cursor) read(from, to uint32, least float32) (docs []uint32, rank uint32) {
	if c.isList() {
		start := gallop(c.docs, c.at, from)
		c.at = gallop(c.docs[:min(start+blockLen, len(c.docs))], start, to)
		return c.docs[start:c.at], uint32(start)
	}
	if !c.skipBlocks(from) {
		return nil, 0
	}
	for least > 0 && c.ceiling(c.bounds[c.block]) < least {
		if c.last[c.block] >= to || c.block == len(c.last)-1 {
			return nil, 0
		}
		c.block++
	}
	if c.block > 0 && c.last[c.block-1] >= to-1 || c.advance(from) >= to {
		return nil, 0
	}
	start, end := c.at, c.blockSize(c.block)
	rank = uint32(c.block*blockLen + start)
	if c.last[c.block] < to {
		c.block++
	} else {
		end = kernel.Search(&c.decoded, to)
		c.at = end
	}
	return c.decoded[start:end], rank
}

// readAll is read with no limits.
func (c *cursor) readAll() (docs []uint32, rank uint32) { return c.read(0, noDoc, 0) }

// runTFs returns the frequencies of the n postings that read has just returned.
func (c *cursor) runTFs(rank uint32, n int) []uint32 {
	if c.isList() {
		return c.tfs[rank:][:n]
	}
	block, start := int(rank/blockLen), int(rank%blockLen)
	kernel.Unpack(&c.decodedTFs, c.packedTFs(block), start+n, c.entries[block].tfWidth())
	return c.decodedTFs[start : start+n]
}

// runScores returns the allowed documents among those that read has just
// returned, and their scores. It may put either in buf.
func (c *cursor) runScores(docs []uint32, rank uint32, allowed []uint64, buf *run) ([]uint32, []float32) {
	if c.scores != nil {
		return keepAllowed(allowed, docs, c.scores[rank:], &buf.docs, &buf.scores)
	}
	docs, tfs := keepAllowed(allowed, docs, c.runTFs(rank, len(docs)), &buf.docs, &buf.tfs)
	kernel.Scores(buf.scores[:], docs, tfs, c.norms, &c.similarity.inverse, c.weight)
	return docs, buf.scores[:len(docs)]
}

// run is room for what one read returns.
type run struct {
	docs, tfs [blockLen]uint32
	scores    [blockLen]float32
}

func keepAllowed[T any](allowed []uint64, docs []uint32, values []T, keptDocs *[blockLen]uint32, kept *[blockLen]T) ([]uint32, []T) {
	if values = values[:len(docs)]; allowed == nil {
		return docs, values
	}
	n := uint(0)
	for i, doc := range docs {
		keptDocs[n%blockLen], kept[n%blockLen] = doc, values[i]
		n += uint(bit(allowed, doc))
	}
	return keptDocs[:n], kept[:n]
}

// find looks for sorted documents that the cursor has not passed. For the j-th
// of the n that the list holds, hits[j] is its index in docs and ranks[j] its rank.
func (c *cursor) find(docs, hits, ranks []uint32) (n int) {
	switch {
	case c.words != nil:
		return kernel.FindDense(c.words, c.ranks, docs, hits, ranks)
	case c.isList():
		for i, doc := range docs {
			if c.at = gallop(c.docs, c.at, doc); c.at == len(c.docs) {
				break
			}
			hits[n], ranks[n] = uint32(i), uint32(c.at)
			n += oneIf(c.docs[c.at] == doc)
		}
		return n
	}
	for i := 0; i < len(docs) && c.skipBlocks(docs[i]); {
		c.decode()
		next, found := kernel.Find(&c.decoded, c.last[c.block], uint32(c.block*blockLen), docs, i, hits[n:], ranks[n:])
		i, n = next, n+found
	}
	return n
}

// tf returns the frequency of the posting at rank.
func (c *cursor) tf(rank uint32) uint32 {
	if c.isList() {
		return c.tfs[rank]
	}
	block := int(rank / blockLen)
	return kernel.Get(c.packedTFs(block), rank%blockLen, c.entries[block].tfWidth()) + 1
}

// addScores adds the score of each document that find found to its sum.
func (c *cursor) addScores(docs []uint32, sums []float64, hits, ranks []uint32, buf *run) {
	weight, sim, norms := c.weight, c.similarity, c.norms
	switch {
	case c.scores != nil:
		for j, i := range hits {
			sums[i] += float64(c.scores[ranks[j]])
		}
	case c.words != nil:
		c.addDenseScores(docs, sums, hits, ranks, buf)
	default:
		for j, i := range hits {
			sums[i] += float64(kernel.Score(weight, sim.impact(float32(c.tf(ranks[j])), norms[docs[i]])))
		}
	}
}

// addDenseScores is the commonest case, in which no gaps precede a block's tfs.
func (c *cursor) addDenseScores(docs []uint32, sums []float64, hits, ranks []uint32, buf *run) {
	for ; len(hits) > 0; ranks = ranks[min(blockLen, len(ranks)):] {
		n := min(blockLen, len(hits))
		for j, rank := range ranks[:n] {
			e := c.entries[rank/blockLen]
			buf.docs[j], buf.tfs[j] = docs[hits[j]], kernel.Get(c.data[e.offset():], rank%blockLen, e.tfWidth())+1
		}
		kernel.Scores(buf.scores[:], buf.docs[:n], buf.tfs[:], c.norms, &c.similarity.inverse, c.weight)
		for j, i := range hits[:n] {
			sums[i] += float64(buf.scores[j])
		}
		hits = hits[n:]
	}
}

// countIn returns how many of a fresh cursor's documents a bitset holds.
func (c *cursor) countIn(set []uint64) uint32 {
	n := 0
	if c.words != nil {
		for i, word := range c.words {
			n += bits.OnesCount64(word & set[i])
		}
		return uint32(n)
	}
	for docs, _ := c.readAll(); len(docs) > 0; docs, _ = c.readAll() {
		n += countAllowed(docs, set)
	}
	return uint32(n)
}

// addTo puts all of the cursor's documents in a bitset, and rewinds it.
func (c *cursor) addTo(set []uint64) {
	if c.words != nil {
		bitset.Set(set).Or(c.words)
		return
	}
	for docs, _ := c.readAll(); len(docs) > 0; docs, _ = c.readAll() {
		setBits(set, docs)
	}
	c.rewind()
}

// horizon returns the end of about a block's worth of documents, after advance
// has found one.
func (c *cursor) horizon() uint32 {
	if c.isList() {
		return c.docs[min(c.at+blockLen, len(c.docs))-1] + 1
	}
	return c.last[c.block] + 1
}
