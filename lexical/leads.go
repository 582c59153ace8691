package lexical

import (
	"math"
	"slices"

	"dowse/internal/slab"
	"dowse/lexical/internal/kernel"
)

// The ways in which a ranker gets a window's candidates from its leads. The
// inner loops are functions of their own, which keeps their variables in registers.

// sumList is documents in order, each with a sum of scores.
type sumList struct {
	docs []uint32
	sums []float64
}

// readRun appends a lead's next allowed documents in [from, to) to a list, and
// reports whether there may be more.
func (r *ranker) readRun(list *sumList, lead *cursor, from, to uint32, least float32) bool {
	docs, rank := lead.read(from, to, least)
	if len(docs) == 0 {
		return false
	}
	docs, scores := lead.runScores(docs, rank, r.allowed, &r.run)
	n := len(list.docs)
	list.docs, list.sums = slices.Grow(list.docs, blockLen)[:n+blockLen], slices.Grow(list.sums, blockLen)[:n+blockLen]
	n += kernel.KeepScores(list.docs[n:], list.sums[n:], docs, scores, least)
	list.docs, list.sums = list.docs[:n], list.sums[:n]
	return true
}

func (l *sumList) reset() { l.docs, l.sums = l.docs[:0], l.sums[:0] }

func (r *ranker) followOne(from, to uint32) {
	list := &r.runs[0]
	list.reset()
	for r.readRun(list, r.leads[0].cursor, from, to, roundDown(r.needed())) {
		if len(list.docs) >= blockLen/2 { // enough to be worth the probes' calls
			r.finish(list.docs, list.sums)
			list.reset()
		}
	}
	r.finish(list.docs, list.sums)
}

func (r *ranker) followMerged(from, to uint32) {
	all, next, merged := &r.runs[0], &r.runs[1], &r.runs[2]
	all.reset()
	for i := len(r.leads) - 1; i >= 0; i-- {
		for next.reset(); r.readRun(next, r.leads[i].cursor, from, to, 0); {
		}
		if len(all.docs) == 0 {
			all, next = next, all
		} else {
			merged.merge(all, next)
			all, merged = merged, all
		}
	}
	r.finish(kernel.KeepSums(all.docs, all.sums, r.needed()))
}

func (l *sumList) merge(a, b *sumList) {
	docs, sums := slab.Resized(l.docs, len(a.docs)+len(b.docs)), slab.Resized(l.sums, len(a.docs)+len(b.docs))
	aDocs, bDocs, aSums, bSums := a.docs, b.docs, a.sums[:len(a.docs)], b.sums[:len(b.docs)]
	i, j, n := 0, 0, 0
	for ; i < len(aDocs) && j < len(bDocs); n++ {
		x, y := aDocs[i], bDocs[j]
		fromA, fromB := oneIf(x <= y), oneIf(y <= x)
		docs[n], sums[n] = min(x, y), aSums[i]*factors[fromA]+bSums[j]*factors[fromB]
		i, j = i+fromA, j+fromB
	}
	l.docs = append(append(docs[:n], aDocs[i:]...), bDocs[j:]...)
	l.sums = append(append(sums[:n], aSums[i:]...), bSums[j:]...)
}

// factors take or leave a sum with no branch.
var factors = [2]float64{0, 1}

// window is where several leads add up, by offset. It is zero between uses.
type window struct {
	sums  [maxWindow]float64
	marks [maxWindow / 64]uint64
}

//go:noinline
func (w *window) add(docs []uint32, scores []float32, from uint32) {
	for i, score := range scores[:len(docs)] {
		at := (docs[i] - from) % maxWindow
		w.sums[at] += float64(score)
		w.marks[at/64] |= 1 << (at % 64)
	}
}

//go:noinline
func (w *window) drain(list *sumList, from, to uint32) {
	docs := appendBits(list.docs[:0], w.marks[:], 0, to-from)
	sums := slab.Resized(list.sums, len(docs))
	for i, at := range docs {
		docs[i], sums[i], w.sums[at%maxWindow] = from+at, w.sums[at%maxWindow], 0
	}
	clear(w.marks[:wordsFor(to-from)])
	list.docs, list.sums = docs, sums
}

func (r *ranker) followMany(from, to uint32) {
	if r.window == nil {
		r.window = new(window)
	}
	for i := range r.leads {
		lead := r.leads[i].cursor
		for docs, rank := lead.read(from, to, 0); len(docs) > 0; docs, rank = lead.read(from, to, 0) {
			docs, scores := lead.runScores(docs, rank, r.allowed, &r.run)
			r.window.add(docs, scores, from)
		}
	}
	list := &r.runs[0]
	r.window.drain(list, from, to)
	r.finish(kernel.KeepSums(list.docs, list.sums, r.needed()))
}

// noScore is the sum of a candidate that has matched nothing. Adding any score
// to it, even 0, clears its sign.
var noScore = math.Copysign(0, -1)

func (r *ranker) followFilter(from, to uint32) {
	list := &r.runs[0]
	list.docs = appendBits(list.docs[:0], r.allowed, from, to)
	list.sums = slab.Resized(list.sums, len(list.docs))
	for i := range list.sums {
		list.sums[i] = noScore
	}
	r.finish(list.docs, list.sums)
}
