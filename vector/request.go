package vector

import "fmt"

// Rows supply the full-precision vectors of a segment, by ordinal. A segment
// does not store them.
type Rows struct {
	// Flat holds all vectors end to end. It is fastest in memory from Alloc.
	Flat []float32
	// Read is used when Flat is nil. It returns the vector, in buf (which has
	// the right length) or elsewhere; the result need only last until the next
	// call with that buf. Build calls it from several goroutines, each with its
	// own worker number below Options.Workers, and mostly for ordinals in order.
	// Search is worker 0, and asks only for allowed ordinals.
	Read func(worker int, ordinal uint32, buf []float32) ([]float32, error)
}

func (r *Rows) check(n, width int) error {
	if (r.Flat != nil || r.Read == nil) && len(r.Flat) < n*width {
		return fmt.Errorf("%d rows of width %d do not fit in %d floats", n, width, len(r.Flat))
	}
	return nil
}

// from returns the rows from the given one on.
func (r *Rows) from(first, width int) Rows {
	if r.Flat != nil {
		return Rows{Flat: r.Flat[first*width:]}
	}
	return Rows{Read: func(worker int, ordinal uint32, buf []float32) ([]float32, error) {
		return r.Read(worker, uint32(first)+ordinal, buf)
	}}
}

// at returns one vector, which is as long as buf.
func (r *Rows) at(worker int, ordinal uint32, buf []float32) ([]float32, error) {
	if r.Flat == nil {
		v, err := r.Read(worker, ordinal, buf)
		if err == nil && len(v) != len(buf) {
			err = fmt.Errorf("row %d has length %d, not %d", ordinal, len(v), len(buf))
		}
		return v, err
	}
	return r.Flat[int(ordinal)*len(buf):][:len(buf)], nil
}

// Strategy is the way a search finds its candidates.
type Strategy uint8

// The strategies.
const (
	Cheapest Strategy = iota // whichever Segment.Cost favours
	Graph                    // walk the graph, and scan if that goes wrong
	Scan                     // score every allowed row; the result is exact
)

// Request describes one search of one segment. Past Query, K and Rows, zero
// values mean the defaults.
type Request struct {
	Query []float32
	K     int
	Rows  Rows

	// Allowed has bit i%64 of word i/64 set for each ordinal i that may be
	// returned, and covers the whole segment. Nil allows all.
	Allowed []uint64
	// AllowedCount is the number of bits set, if known. Zero has them counted.
	AllowedCount int

	Strategy Strategy
	// NumCandidates fixes the width of a graph search. By default it goes as
	// far as the segment measured to be necessary for TargetRecall.
	NumCandidates int
	// TargetRecall replaces the one that the segment was built with.
	TargetRecall float64
	// Oversample makes a graph search rescore that many times K candidates,
	// rather than all that lie within the error of the codes.
	Oversample float64
	// VisitBudget is the number of rows that a graph search may score before it
	// gives up and scans. The default keeps the waste near the cost of the scan.
	VisitBudget int

	// With Bounded set, hits farther than Bound are left out and the search ends
	// sooner. Pass the K-th distance found so far in other segments.
	Bounded bool
	Bound   float64

	// Interrupt, if set, is polled during long searches. Its error ends the search.
	Interrupt func() error
}

// Hit is a row and its full-precision distance, as Metric.Distance gives it.
type Hit struct {
	Ordinal  uint32
	Distance float64
}

// Stats count the work of one search.
type Stats struct {
	Strategy Strategy // Graph or Scan: how the search began
	Switched bool     // it began on the graph and ended as a scan
	Visited  int      // rows scored on their codes
	Rescored int      // rows scored at full precision
}

// Cost is the expected time of a search by each strategy, in nanoseconds on a
// nominal core.
type Cost struct {
	Graph, Scan float64
}

// Cheapest returns Graph or Scan.
func (c Cost) Cheapest() Strategy {
	if c.Graph < c.Scan {
		return Graph
	}
	return Scan
}
