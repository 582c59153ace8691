package search

// PartSummary describes a segment or a write buffer.
type PartSummary struct {
	IsBuffer      bool
	Entries, Live int
	Bytes         int64 // of a segment's stored form
}

// Parts describes the segments, largest first, then the buffers.
func (s *State) Parts() []PartSummary {
	summaries := make([]PartSummary, len(s.parts))
	for i, p := range s.parts {
		summaries[i] = PartSummary{IsBuffer: p.segment == nil, Entries: len(p.rows), Live: p.liveCount}
		if p.segment != nil {
			summaries[i].Bytes = int64(p.segment.rowBytes)
			for _, blob := range p.segment.blobs {
				summaries[i].Bytes += int64(len(blob))
			}
		}
	}
	return summaries
}
