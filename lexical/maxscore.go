package lexical

import (
	"context"
	"math"
	"slices"

	"dowse/lexical/internal/kernel"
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
	// A term that can add no more than this share of a hit's score is not worth a closer bound.
	slightShare = 0.15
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

	runs        [3]sumList // the candidates, and room to merge them
	hits, ranks []uint32   // for looking them up
	run         run
	window      *window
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

func (r *ranker) reserve(candidates int) {
	if len(r.hits) < candidates {
		r.hits, r.ranks = make([]uint32, 2*candidates), make([]uint32, 2*candidates)
	}
}

// top collects the best k that score at least least.
//
// It starts from a guess at the k-th score, taken from the stored impacts. A
// filter can make the guess too high: then too few reach it, and it starts again.
func (r *ranker) top(ctx context.Context, docs uint32, k int, least float32) error {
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
		if s.bound = float64(s.maxScore); s.bound > r.collector.floor*slightShare || s.required {
			s.bound = float64(s.cursor.bound(from, to))
		}
		if s.bound >= 0 {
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

// finish completes the sums of the candidates, and collects the survivors.
func (r *ranker) finish(docs []uint32, sums []float64) {
	r.reserve(len(docs))
	for i := len(r.probes) - 1; i >= 0 && len(docs) > 0; i-- {
		s := &r.probes[i]
		hits := r.hits[:s.find(docs, r.hits, r.ranks)]
		s.addScores(docs, sums, hits, r.ranks, &r.run)
		if s.required {
			docs, sums = gather(docs, hits), gather(sums, hits)
		}
		if needed := r.collector.floor - (s.remaining - s.bound); needed > 0 {
			docs, sums = kernel.KeepSums(docs, sums, needed)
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
