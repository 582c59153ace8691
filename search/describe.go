package search

// PartSummary describes a segment or a write buffer.
type PartSummary struct {
	IsBuffer      bool
	Entries, Live int
	Bytes         int64 // of a segment's stored form
	MemoryBytes   int64 // that a segment holds, its cached vectors included
}

// Parts describes the segments, largest first, then the buffers.
func (s *State) Parts() []PartSummary {
	summaries := make([]PartSummary, len(s.parts))
	for i, p := range s.parts {
		summaries[i] = PartSummary{IsBuffer: p.segment == nil, Entries: len(p.rows), Live: p.liveCount}
		if p.segment != nil {
			summaries[i].Bytes, summaries[i].MemoryBytes = int64(p.segment.rowBytes), p.segment.charged
			if cache := p.segment.cache.Load(); cache != nil {
				summaries[i].MemoryBytes += 4 * int64(len(cache.floats))
			}
			for _, blob := range p.segment.blobs {
				summaries[i].Bytes += int64(len(blob))
			}
		}
	}
	return summaries
}
