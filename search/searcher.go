package search

import (
	"context"
	"math"
	"slices"

	"dowse/lexical"
	"dowse/search/fusion"
	"dowse/vector"
)

// Hit is a row that a search found.
type Hit = fusion.Hit

// Filter says which rows a search may return. A search asks for all of them, or,
// when that would cost more, has only its best candidates tested.
type Filter interface {
	// Estimate never depends on what is cached, so that the same search always
	// takes the same way to the same rows.
	Estimate() (Estimate, error)
	// Rows returns all rows that pass.
	Rows() (*RowSet, error)
	// Known reports whether Rows has its answer at hand.
	Known() bool
	// Keep removes the hits that do not pass, in place.
	Keep(hits []Hit) ([]Hit, error)
}

// Estimate describes a Filter. Costs are in nanoseconds on a nominal core.
type Estimate struct {
	Selectivity float64 // the share of the table's rows that pass
	RowsCost    float64
	KeepCost    float64 // for each hit
}

// candidates returns how many of the best rows very likely include k that pass,
// if passing has nothing to do with rank: two standard deviations to spare.
func (e Estimate) candidates(k int) int {
	return int(min((float64(k)+2*math.Sqrt(float64(k)*(1-e.Selectivity))+1)/e.Selectivity, math.MaxInt32))
}

// Stats count the work of the searches since they were last cleared.
type Stats struct {
	Visited, Rescored int // vectors scored on their codes, and in full
	// Graphs and Scans count the segments searched each way. Switches counts the
	// graph searches that gave up and scanned.
	Graphs, Scans, Switches int
	// FailedProbes counts the times that too few candidates passed the filter.
	FailedProbes int
}

// Add counts more work.
func (s *Stats) Add(more Stats) {
	*s = Stats{
		s.Visited + more.Visited, s.Rescored + more.Rescored,
		s.Graphs + more.Graphs, s.Scans + more.Scans, s.Switches + more.Switches, s.FailedProbes + more.FailedProbes,
	}
}

func (s *Stats) count(stats vector.Stats) {
	s.Visited += stats.Visited
	s.Rescored += stats.Rescored
	if stats.Strategy == vector.Graph {
		s.Graphs++
	} else {
		s.Scans++
	}
	if stats.Switched {
		s.Switches++
	}
}

// Searcher is the scratch space of one goroutine. Its zero value is ready. The
// hits that it returns are valid until its next search.
type Searcher struct {
	Stats Stats

	hits     []Hit
	text     lexical.Searcher
	narrowed lexical.Index
	vectors  vector.Searcher
	shared   []float64 // by ordinal, in a search of sparse vectors
	request  vector.Request

	ctx       context.Context
	interrupt func() error
}

// probe runs an unfiltered search for more than k rows and tests those. It
// reports whether that settled the best k that pass. If the first try falls
// short, what it saw of the filter sizes a second, within a limit.
func (w *Searcher) probe(k int, filter Filter, estimate Estimate, top func(n int) ([]Hit, error)) ([]Hit, bool, error) {
	n := estimate.candidates(k)
	limit := 4 * n
	for range 2 {
		hits, err := top(n)
		if err != nil {
			return nil, false, err
		}
		found := len(hits)
		if hits, err = filter.Keep(hits); err != nil {
			return nil, false, err
		}
		if len(hits) >= k || found < n {
			return hits[:min(k, len(hits))], true, nil
		}
		if n = (Estimate{Selectivity: float64(len(hits)) / float64(n)}).candidates(k); n > limit {
			break
		}
	}
	w.Stats.FailedProbes++
	return nil, false, nil
}

// rowsOf returns a filter's rows, or nil if there is no filter.
func rowsOf(filter Filter) (*RowSet, error) {
	if filter == nil {
		return nil, nil
	}
	return filter.Rows()
}

// best collects the k best of many hits. It sorts whenever it has twice that.
type best struct {
	hits []Hit
	k    int
	// bar is a hit that k others, or it, beat or equal, once barred is set.
	bar    Hit
	barred bool
}

func (b *best) offer(hit Hit) {
	if b.barred && fusion.Compare(hit, b.bar) > 0 {
		return
	}
	if b.hits = append(b.hits, hit); len(b.hits)/2 >= b.k {
		b.settle()
	}
}

// settle returns the best so far in rank order.
func (b *best) settle() []Hit {
	slices.SortFunc(b.hits, fusion.Compare)
	if len(b.hits) >= b.k {
		b.hits, b.bar, b.barred = b.hits[:b.k], b.hits[b.k-1], true
	}
	return b.hits
}
