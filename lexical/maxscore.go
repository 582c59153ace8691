package lexical

import (
	"context"
	"math"
	"slices"
)

const (
	// A window is as long as what has been passed, within these limits: short
	// while the threshold is rising fast, long once it has settled.
	minWindow = 1 << 10
	maxWindow = 1 << 13
	// Two leads are merged, not added up in an array, if they hold less than
	// one document in mergeRatio. A window then has about mergePostings.
	mergeRatio    = 16
	mergePostings = 256
)

// ranker finds the documents of one part with the greatest sums of scores, by
// MAXSCORE (Turtle and Flood, 1995) over windows of documents.
//
// Terms whose bounds together fall short of the collector's threshold cannot
// make a hit by themselves. Only the others, the leads, are read in full. Their
// documents are the candidates, which are looked up in the remaining terms,
// rarest first, and dropped as soon as they cannot reach the threshold.
type ranker struct {
	required, optional, excluded []*cursor
	allowed                      []uint64
	allowedCount                 int
	collector                    collector

	leads, probes []scorer
	leadPostings  int

	// The candidates, with room for a window's worth.
	docs, hits, ranks []uint32
	sums              []float64
	run               run
	runs              [3]sumList // for merging leads
	// Where several leads add up, by offset in the window. Zero between windows.
	window *[maxWindow]float64
	marks  [maxWindow / 64]uint64
}

// scorer is a cursor's part in the current window.
type scorer struct {
	*cursor
	required bool
	bound    float64
	// remaining is the sum of this bound and those of the probes that follow.
	remaining float64
}

func byFallingDF(a, b *cursor) int { return int(b.df) - int(a.df) }

func (r *ranker) reserve(docs uint32) {
	if n := int(min(docs, maxWindow)) + 4*blockLen; len(r.docs) < n {
		r.docs, r.hits, r.ranks, r.sums = make([]uint32, n), make([]uint32, n), make([]uint32, n), make([]float64, n)
	}
}

// top collects the best k that score at least least.
//
// It starts from a guess at the k-th score, taken from the stored impacts. A
// filter can make the guess too high: then too few reach it, and it starts again.
func (r *ranker) top(ctx context.Context, docs uint32, k int, least float32) error {
	r.reserve(docs)
	slices.SortFunc(r.required, byFallingDF)
	slices.SortFunc(r.optional, byFallingDF)
	guess := max(least, r.guess(docs, k))
	if err := r.collect(ctx, docs, k, guess); err != nil || guess == least || len(r.collector.keys) == k {
		return err
	}
	return r.collect(ctx, docs, k, least)
}

func (r *ranker) guess(docs uint32, k int) (best float32) {
	if len(r.required) > 1 || len(r.excluded) > 0 {
		return 0
	}
	rank := float64(k)
	if r.allowed != nil {
		// Enough that k survive the filter, by two standard deviations.
		kept := min(1, float64(r.allowedCount)/float64(docs))
		rank = (rank + 2*math.Sqrt(rank*(1-kept))) / kept
	}
	sure := r.optional
	if len(r.required) == 1 {
		sure = r.required
	}
	for _, c := range sure {
		best = max(best, c.scoreAtRank(uint32(min(math.Ceil(rank), MaxDocs))))
	}
	return best
}

func (r *ranker) collect(ctx context.Context, docs uint32, k int, least float32) error {
	r.collector.reset(k, least)
	for _, list := range [...][]*cursor{r.required, r.optional, r.excluded} {
		for _, c := range list {
			c.rewind()
		}
	}
	for from, to := uint32(0), uint32(0); to < docs; from = to {
		if err := ctx.Err(); err != nil {
			return err
		}
		byFilter := r.chooseLeads()
		if !byFilter {
			next := uint32(noDoc)
			for _, lead := range r.leads {
				next = min(next, lead.advance(from))
			}
			if from = next; from == noDoc {
				break
			}
		}
		to = min(docs, from+min(max(from, minWindow), maxWindow))
		// Only adding up in an array limits a window's length.
		sparse := r.leadPostings*(len(r.leads)-1) < int(docs)/mergeRatio
		if len(r.leads) == 1 {
			to = max(to, r.leads[0].horizon())
		} else if sparse && !byFilter {
			to = max(to, uint32(min(int(docs), int(from)+mergePostings*int(docs)/r.leadPostings)))
		}
		if !r.boundWindow(from, to) {
			continue
		}
		switch {
		case byFilter:
			r.followFilter(from, to)
		case len(r.leads) == 1:
			r.followOne(from, to)
		case sparse:
			r.followMerged(from, to)
		default:
			r.followMany(from, to)
		}
	}
	return nil
}

// chooseLeads splits the cursors by their bounds over the whole part. It
// reports whether the filter is to lead instead, for having fewer documents.
func (r *ranker) chooseLeads() (byFilter bool) {
	r.leads, r.probes = r.leads[:0], r.probes[:0]
	sum, postings := 0.0, 0
	for _, c := range r.optional {
		if len(r.required) > 0 || sum+float64(c.maxScore) < r.collector.floor {
			sum += float64(c.maxScore)
			r.probes = append(r.probes, scorer{cursor: c})
		} else {
			r.leads = append(r.leads, scorer{cursor: c})
			postings += int(c.df)
		}
	}
	for i, c := range r.required {
		if i < len(r.required)-1 {
			r.probes = append(r.probes, scorer{cursor: c, required: true})
		} else {
			r.leads, postings = append(r.leads, scorer{cursor: c, required: true}), int(c.df)
		}
	}
	r.leadPostings = postings
	if r.allowed == nil || 2*r.allowedCount*len(r.leads)+len(r.allowed) >= postings {
		return false
	}
	r.leads, r.probes = r.leads[:0], append(r.probes, r.leads...)
	return true
}

// boundWindow drops the scorers that have nothing in the window, and demotes
// leads whose bounds are low there. It reports whether a hit is possible.
func (r *ranker) boundWindow(from, to uint32) bool {
	probes, leads, sum := r.probes[:0], r.leads[:0], 0.0
	for _, s := range r.probes {
		if s.bound = float64(s.cursor.bound(from, to)); s.bound >= 0 {
			sum += s.bound
			s.remaining = sum
			probes = append(probes, s)
		} else if s.required {
			return false
		}
	}
	total := sum
	for _, s := range r.leads {
		if s.bound = float64(s.cursor.bound(from, to)); s.bound < 0 {
			continue
		}
		total += s.bound
		if sum+s.bound < r.collector.floor {
			sum += s.bound
			s.remaining = sum
			probes = append(probes, s)
		} else {
			leads = append(leads, s)
		}
	}
	r.probes, r.leads = probes, leads
	return total >= r.collector.floor
}

// needed is what a candidate must have from the leads.
func (r *ranker) needed() float64 {
	if len(r.probes) == 0 {
		return r.collector.floor
	}
	return r.collector.floor - r.probes[len(r.probes)-1].remaining
}

// roundDown returns a float32 that is not above x, if x is positive.
func roundDown(x float64) float32 { return float32(x * (1 - 1e-7)) }

func (r *ranker) followOne(from, to uint32) {
	lead, n := r.leads[0].cursor, 0
	for {
		least := roundDown(r.needed())
		docs, rank := lead.read(from, to, least)
		if len(docs) == 0 {
			break
		}
		docs, scores := lead.runScores(docs, rank, r.allowed, &r.run)
		kept, sums := r.docs, r.sums
		for i, doc := range docs {
			kept[n], sums[n] = doc, float64(scores[i])
			n += oneIf(scores[i] >= least)
		}
		if n >= blockLen/2 {
			r.finish(n)
			n = 0
		}
	}
	r.finish(n)
}

// sumList is documents in order, each with a sum of scores.
type sumList struct {
	docs []uint32
	sums []float64
}

func (r *ranker) followMerged(from, to uint32) {
	all, next, merged := &r.runs[0], &r.runs[1], &r.runs[2]
	all.docs, all.sums = all.docs[:0], all.sums[:0]
	for _, lead := range slices.Backward(r.leads) {
		next.docs, next.sums = next.docs[:0], next.sums[:0]
		for docs, rank := lead.read(from, to, 0); len(docs) > 0; docs, rank = lead.read(from, to, 0) {
			docs, scores := lead.runScores(docs, rank, r.allowed, &r.run)
			next.docs = append(next.docs, docs...)
			for _, score := range scores {
				next.sums = append(next.sums, float64(score))
			}
		}
		if len(all.docs) == 0 {
			all, next = next, all
		} else {
			merged.merge(all, next)
			all, merged = merged, all
		}
	}
	for start := 0; start < len(all.docs); start += len(r.docs) {
		needed, n, kept, sums := r.needed(), 0, r.docs, r.sums
		for i := start; i < min(start+len(kept), len(all.docs)); i++ {
			kept[n], sums[n] = all.docs[i], all.sums[i]
			n += oneIf(all.sums[i] >= needed)
		}
		r.finish(n)
	}
}

func (l *sumList) merge(a, b *sumList) {
	docs, sums := resized(l.docs, len(a.docs)+len(b.docs)), resized(l.sums, len(a.docs)+len(b.docs))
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

func (r *ranker) followMany(from, to uint32) {
	if r.window == nil {
		r.window = new([maxWindow]float64)
	}
	window, marks := r.window, &r.marks
	for _, lead := range r.leads {
		for docs, rank := lead.read(from, to, 0); len(docs) > 0; docs, rank = lead.read(from, to, 0) {
			docs, scores := lead.runScores(docs, rank, r.allowed, &r.run)
			for i, score := range scores {
				at := (docs[i] - from) % maxWindow
				window[at] += float64(score)
				marks[at>>6] |= 1 << (at & 63)
			}
		}
	}
	needed, n, kept, sums := r.needed(), 0, r.docs, r.sums
	for _, at := range appendBits(r.hits[:0], marks[:], 0, to-from) {
		sum := window[at%maxWindow]
		window[at%maxWindow] = 0
		kept[n], sums[n] = from+at, sum
		n += oneIf(sum >= needed)
	}
	clear(marks[:wordsFor(to-from)])
	r.finish(n)
}

// noScore is the sum of a candidate that has matched nothing. Adding any score
// to it, even 0, clears its sign.
var noScore = math.Copysign(0, -1)

func (r *ranker) followFilter(from, to uint32) {
	n := len(appendBits(r.docs[:0], r.allowed, from, to))
	for i := range n {
		r.sums[i] = noScore
	}
	r.finish(n)
}

// finish completes the sums of the first n candidates, and collects the survivors.
func (r *ranker) finish(n int) {
	docs, sums := r.docs[:n], r.sums[:n]
	for i := len(r.probes) - 1; i >= 0 && len(docs) > 0; i-- {
		s := &r.probes[i]
		hits := r.hits[:s.find(docs, r.hits, r.ranks)]
		s.addScores(docs, sums, hits, r.ranks)
		if s.required {
			docs, sums = gather(docs, hits), gather(sums, hits)
		}
		if needed := r.collector.floor - (s.remaining - s.bound); needed > 0 {
			n = 0
			for j, sum := range sums {
				docs[n], sums[n] = docs[j], sum
				n += oneIf(sum >= needed)
			}
			docs, sums = docs[:n], sums[:n]
		}
	}
	for _, c := range r.excluded {
		for _, i := range r.hits[:c.find(docs, r.hits, r.ranks)] {
			sums[i] = noScore
		}
	}
	for i, sum := range sums {
		if !math.Signbit(sum) {
			r.collector.add(float32(sum), docs[i])
		}
	}
}
