// Package vector finds nearest neighbours in immutable segments of vectors.
//
// A segment holds a small quantized code for each row and an HNSW graph over
// them. A search walks the graph, or scans the codes of the rows that a filter
// allows, and then rescores at full precision every candidate that the codes'
// error leaves in doubt. The full-precision vectors stay with the caller.
//
// It promises that:
//   - a search returns min(k, allowed) rows with their exact distances: a walk
//     that goes wrong turns into a scan;
//   - a scan returns what comparing every full-precision vector would;
//   - a walk goes as far as the segment measured to be necessary for the target
//     recall, and can reach every row, copies of one vector included.
//
// Start with Searcher.Search in search.go and builder.build in build.go.
package vector

// Segment indexes the ordinals 0..Len()-1. It lives outside the Go heap, and is
// safe for concurrent searches.
type Segment struct {
	memory  *Memory
	n       int
	opts    Options
	space   space
	codes   codes
	graph   graph
	profile profile
}

// Bytes returns the stored form, which is also all the memory that the segment
// holds. It is valid until Close, and must not be changed.
func (s *Segment) Bytes() []byte { return s.memory.Bytes() }

// Len returns the number of rows.
func (s *Segment) Len() int { return s.n }

// Serves reports whether the segment is of vectors with these dimensions, under this metric.
func (s *Segment) Serves(dims int, metric Metric) bool {
	return s.opts.Dims == dims && s.opts.Metric == metric
}

// Quantization returns the form of the codes, never Auto.
func (s *Segment) Quantization() Quantization { return s.opts.Quantization }

// Close frees the segment. No search may be running.
func (s *Segment) Close() {
	s.memory.Free()
	*s = Segment{}
}
