package search

import (
	"cmp"
	"slices"
	"sync"

	"dowse/lexical"
	"dowse/storage"
)

// State is an index as of one version. It is immutable, and may be searched for
// as long as its segments are retained.
//
// Each row that belongs in the index has exactly one live entry, in one part.
type State struct {
	index *Index
	// parts has the segments, largest first, then the buffers, oldest first.
	parts []*part
	// open is the buffer that takes new entries, if there is one.
	open *buffer
	// The log has the records from logStart up to logEnd.
	logStart, logEnd logPlace

	text func() *lexical.Index // parts, as a text search takes them
}

// logPlace is a record's number, and a running count of the work to replay those before it.
type logPlace struct {
	record uint64
	work   int
}

// replayWork counts a long text as the many ordinary rows that cost as much.
func replayWork(rows []int64, entries []entry) int {
	const tokensPerRow = 128
	work := len(rows)
	for _, e := range entries {
		for i := range e.text {
			work += len(e.text[i].Terms) / tokensPerRow
		}
	}
	return work
}

// Index returns the index that this is a state of.
func (s *State) Index() *Index { return s.index }

// with returns the state with other parts.
func (s *State) with(parts []*part) *State {
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(b.segmentRows(), a.segmentRows()) })
	next := &State{index: s.index, parts: parts, open: s.open, logStart: s.logStart, logEnd: s.logEnd}
	if kind, ok := s.index.kind.(*textKind); ok {
		next.text = sync.OnceValue(func() *lexical.Index { return new(kind.searchable(parts)) })
	}
	return next
}

func (p *part) segmentRows() int {
	if p.segment == nil {
		return 0
	}
	return len(p.rows)
}

// Len returns the number of rows in the index.
func (s *State) Len() (rows int) {
	for _, p := range s.parts {
		rows += p.liveCount
	}
	return rows
}

// Shape returns the number of segments, and of entries in buffers, live or not.
func (s *State) Shape() (segments, buffered int) {
	for _, p := range s.parts {
		if p.segment != nil {
			segments++
		} else {
			buffered += len(p.rows)
		}
	}
	return segments, buffered
}

// Retain keeps the state's segments in memory until a matching Release.
func (s *State) Retain() {
	for _, p := range s.parts {
		if p.segment != nil {
			p.segment.retain()
		}
	}
}

// Release undoes a Retain.
func (s *State) Release() { releaseSegments(s.parts) }

// changed returns the state with each part replaced.
func (s *State) changed(change func(*part) *part) *State {
	parts := make([]*part, len(s.parts), len(s.parts)+1)
	for i, p := range s.parts {
		parts[i] = change(p)
	}
	return s.with(parts)
}

// appended returns the state with entries added to its open buffer.
func (s *State) appended(entries []entry) *State {
	if len(entries) == 0 {
		return s
	}
	parts := slices.Clone(s.parts)
	i := slices.IndexFunc(parts, func(p *part) bool { return p.buffer != nil && p.buffer == s.open })
	// A buffer that is longer than its part took the entries of a commit that failed.
	if i < 0 || len(parts[i].rows) != len(s.open.rows) {
		i, parts = len(parts), append(parts, &part{buffer: &buffer{append: s.index.kind.newBuffer()}})
	}
	parts[i] = parts[i].appended(entries)
	open := parts[i].buffer
	next := s.with(parts)
	next.open = open
	return next
}

// Apply returns the state after a prepared draft, and adds to the batch what
// makes that durable. Only the committer calls it.
//
// A small change is logged by its row ids. One that brings segments is recorded
// in the manifest instead, which holds every segment's deletes as well.
func (s *State) Apply(d *Draft, batch *storage.Batch) *State {
	next := s.changed(func(p *part) *part { return p.withoutCounted(p.find(d.replaced), d.removed) })
	next = next.appended(d.entries)
	logged := d.entryRows()
	if segments := d.segments(); len(segments) > 0 || d.creates {
		next = next.with(slices.Concat(next.parts, segments))
		next.writeManifest(batch)
	} else {
		logged = union(d.replaced, logged)
	}
	if d.creates {
		s.index.writeRecipe(batch)
	}
	if len(logged) > 0 {
		next.writeLog(batch, logged)
		next.logEnd.work += replayWork(logged, d.entries)
	}
	return next
}

// Sealed returns the state with its buffers closed to new entries, so that they
// can be flushed. Only the committer calls it.
func (s *State) Sealed() *State {
	next := *s
	next.open = nil
	return &next
}

// Unindexed returns those of the rows, given in order, that have no entry.
func (s *State) Unindexed(ids []int64) []int64 {
	var indexed RowSet
	for _, p := range s.parts {
		for _, ordinal := range p.find(ids) {
			indexed.Add(p.rows[ordinal])
		}
	}
	return slices.DeleteFunc(ids, indexed.Has)
}
