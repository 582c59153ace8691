package vector

import (
	"cmp"
	"slices"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// Rescoring fetches about this many bytes ahead, and at least one row.
const rescoreAheadBytes = 2 << 10

// touchAhead is the number of rows whose pages are looked up together.
const touchAhead = 12

// rescore offers rows to the top hits at full precision, in ascending order of
// score, until the cutoff rules out the rest. With nodes set, each key stands
// for all allowed copies of its row.
func (w *Searcher) rescore(keys []kernel.Key, cut cutoff, nodes bool) error {
	s, req := w.segment, &w.req
	allowed, flat, rowBytes := bitset(req.Allowed), slab.Recast[byte](req.Rows.Flat), 4*len(w.row)
	ahead, fetched, limit := 1+min(16, rescoreAheadBytes/rowBytes), 0, w.limit(cut)
	for i, key := range keys {
		if kernel.ScoreOf(key) > limit {
			break
		}
		if len(flat) > 0 && i%touchAhead == 0 {
			w.touch(flat, rowBytes, keys[i:min(len(keys), i+touchAhead)], limit)
		}
		for ; len(flat) > 0 && fetched < min(len(keys), i+1+ahead) && kernel.ScoreOf(keys[fetched]) <= limit; fetched++ {
			kernel.PrefetchOnce(flat[int(kernel.RowOf(keys[fetched]))*rowBytes:][:rowBytes])
		}
		row := kernel.RowOf(key)
		for !allowed.has(row) {
			row = s.graph.copyAfter(row)
		}
		v, err := req.Rows.at(w.worker, row, w.row)
		if err != nil {
			return err
		}
		hit := Hit{row, s.space.metric.Distance(v, req.Query)}
		taken := w.top.offer(hit)
		// Copies come in ascending order: once one loses a tie, so do the rest.
		for more := taken && nodes; more; {
			hit.Ordinal = s.graph.copyAfter(hit.Ordinal)
			more = hit.Ordinal != 0 && (!allowed.has(hit.Ordinal) || w.top.offer(hit))
		}
		if taken && w.top.full() {
			limit = w.limit(cut)
		}
		if w.stats.Rescored++; w.stats.Rescored%1024 == 0 {
			if err := w.poll(); err != nil {
				return err
			}
		}
	}
	return nil
}

// touch reads both ends of each row. Translating the address of a cold page takes
// longer than reading a row, and this way the translations overlap.
func (w *Searcher) touch(flat []byte, rowBytes int, keys []kernel.Key, limit float32) {
	var sum byte
	for _, key := range keys {
		if kernel.ScoreOf(key) > limit {
			break
		}
		start := int(kernel.RowOf(key)) * rowBytes
		sum += flat[start] + flat[start+rowBytes-1]
	}
	w.touched = sum
}

// topHits keeps the k nearest hits within a bound. Once it is full they form a
// heap with the farthest first.
type topHits struct {
	hits  []Hit
	k     int
	bound float64
}

func (t *topHits) reset(k int, bound float64) { t.hits, t.k, t.bound = t.hits[:0], k, bound }

func (t *topHits) full() bool { return len(t.hits) == t.k }

// threshold returns the greatest distance that a further hit may have.
func (t *topHits) threshold() float64 {
	if t.full() {
		return t.hits[0].Distance
	}
	return t.bound
}

// offer reports whether the hit was taken.
func (t *topHits) offer(h Hit) bool {
	switch {
	case h.Distance > t.bound:
		return false
	case !t.full():
		if t.hits = append(t.hits, h); t.full() {
			for i := t.k/2 - 1; i >= 0; i-- {
				t.sink(i, t.hits[i])
			}
		}
	case h.before(t.hits[0]):
		t.sink(0, h)
	default:
		return false
	}
	return true
}

// sink stores h at or below position i of the heap.
func (t *topHits) sink(i int, h Hit) {
	for child := 2*i + 1; child < len(t.hits); i, child = child, 2*child+1 {
		if child+1 < len(t.hits) && t.hits[child].before(t.hits[child+1]) {
			child++
		}
		if !h.before(t.hits[child]) {
			break
		}
		t.hits[i] = t.hits[child]
	}
	t.hits[i] = h
}

func (t *topHits) sorted() []Hit {
	slices.Reverse(t.hits) // a heap is nearer to descending order
	slices.SortFunc(t.hits, compareHits)
	return t.hits
}

func compareHits(a, b Hit) int {
	if order := cmp.Compare(a.Distance, b.Distance); order != 0 {
		return order
	}
	return cmp.Compare(a.Ordinal, b.Ordinal)
}

func (h Hit) before(other Hit) bool {
	return h.Distance < other.Distance || !(h.Distance > other.Distance) && h.Ordinal < other.Ordinal
}
