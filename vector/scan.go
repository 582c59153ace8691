package vector

import (
	"math"
	"slices"

	"dowse/vector/kernel"
)

const (
	// A scan narrows its candidates when it has this many more than it needs.
	narrowAfter = 768
	// It rescores them all rather than hold more than this.
	maxPending = 1 << 15
	// A scan fetches this many cache lines ahead.
	scanAheadLines = 96
)

// scan scores every allowed row on its code, and rescores each that the error
// of the codes leaves a chance to be among the nearest. Rows are only ever ruled
// out against full-precision distances, and only by a lower bound, so the result
// stays exact when reduced dimensions make the scores too low.
func (w *Searcher) scan() error {
	s, k := w.segment, w.req.K
	cut := w.scanCutoff()
	rows := members{set: w.req.Allowed, n: s.n}
	pending, limit := w.walker.found[:0], w.limit(cut)
	room, nextPoll := 2*k+narrowAfter, w.stats.Visited+pollEvery
	for {
		batch := rows.fill(w.batch[:])
		pending = w.scoreAhead(pending, batch, limit)
		w.walker.found = pending
		if w.stats.Visited += len(batch); w.stats.Visited >= nextPoll {
			if err := w.poll(); err != nil {
				return err
			}
			nextPoll += pollEvery
		}
		last := len(batch) == 0
		if !last && len(pending) < room {
			continue
		}

		nearest, rest := w.split(pending, k)
		if err := w.rescore(nearest, cut, false); err != nil {
			return err
		}
		pending = append(pending[:0], within(rest, w.limit(cut))...)
		if last || len(pending) > maxPending {
			if err := w.rescore(w.sort(pending), cut, false); err != nil || last {
				return err
			}
			pending = pending[:0]
		}
		limit, room = w.limit(cut), 2*(k+len(pending))+narrowAfter
	}
}

func (w *Searcher) scanCutoff() cutoff {
	c := &w.segment.codes
	return cutoff{c.errors(w.norm, w.probe.noise, c.noise.Max), scanDeviations}
}

// scoreAhead scores rows while it fetches the next. The processor does not do so
// by itself once there are gaps, nor well for the four rows scored side by side.
func (w *Searcher) scoreAhead(keys []kernel.Key, rows []uint32, limit float32) []kernel.Key {
	c := &w.segment.codes
	step := roundUp(max(1, scanAheadLines*cacheLine/c.Stride), kernel.BatchRows)
	for known := 0; len(rows) > 0; {
		n, end := min(step, len(rows)), min(2*step, len(rows))
		c.Prefetch(rows[:end], known)
		keys = c.scoreFirst(keys, &w.probe, rows, n, limit)
		rows, known = rows[n:], end-n
	}
	return keys
}

// scanFloats rescores every allowed row, without looking at the codes.
func (w *Searcher) scanFloats() error {
	rows := members{set: w.req.Allowed, n: w.segment.n}
	for batch := rows.fill(w.batch[:]); len(batch) > 0; batch = rows.fill(w.batch[:]) {
		keys := w.walker.found[:0]
		for _, row := range batch {
			keys = append(keys, kernel.MakeKey(0, row))
		}
		w.walker.found = keys
		if err := w.rescore(keys, cutoff{}, false); err != nil {
			return err
		}
	}
	return nil
}

// queueSortMax is the most keys that a kernel.Queue sorts faster than slices.Sort.
const queueSortMax = 512

// sort returns keys in order, valid until the next sort or split.
func (w *Searcher) sort(keys []kernel.Key) []kernel.Key {
	if len(keys) > queueSortMax {
		slices.Sort(keys)
		return keys
	}
	w.sorter.Reset()
	w.sorter.Insert(keys, nil, 0)
	return w.sorter.Keys()
}

// split returns the k smallest keys in order, and the others. It reorders keys.
func (w *Searcher) split(keys []kernel.Key, k int) (smallest, rest []kernel.Key) {
	if k = min(k, len(keys)); k > queueSortMax || k == 0 {
		slices.Sort(keys)
		return keys[:k], keys[k:]
	}
	w.sort(keys[:k])
	rest = keys[k:]
	worst := w.sorter.At(k - 1)
	for i, key := range rest {
		if key < worst {
			w.sorter.Insert(rest[i:i+1], nil, 0)
			w.sorter.Truncate(k)
			rest[i], worst = worst, w.sorter.At(k-1)
		}
	}
	return w.sorter.Keys(), rest
}

// cutoff rules out rows whose scores are too many deviations beyond the k-th
// distance. The zero value rules out none.
type cutoff struct {
	errors     errorModel
	deviations float32
}

// limit returns the greatest score that a row among the nearest can have.
func (w *Searcher) limit(c cutoff) float32 { return w.limitAt(c, w.top.threshold()) }

// limitAt is limit for a given k-th distance.
func (w *Searcher) limitAt(c cutoff, kth float64) float32 {
	if c.deviations == 0 || math.IsInf(kth, 1) {
		return infinity
	}
	score := float32(max(0, w.segment.space.scoreOf(kth, w.unit)))
	if score == infinity {
		return score
	}
	return score + c.deviations*c.errors.deviation(score)
}
