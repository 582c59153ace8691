package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dowse/storage"
)

// Effort says how tidy an index should be made.
type Effort uint8

// The efforts.
const (
	Busy     Effort = iota // while commits keep coming
	Idle                   // after they have paused
	Thorough               // for VACUUM: one segment, nothing deleted, if memory allows
)

// ratio is how many times larger than all smaller ones together a segment must
// be to be left alone. A higher one means fewer segments and more merging.
func (e Effort) ratio() int { return [...]int{Busy: 2, Idle: 8, Thorough: maxSegmentRows}[e] }

// Sizes, in multiples of the size at which a buffer is flushed.
const (
	// maxFlushMultiple bounds the segments that a flush takes along, so that it
	// ends before the next buffer has grown long.
	maxFlushMultiple = 8
	// stallMultiple is the backlog at which writers wait for a flush.
	stallMultiple = 32
)

// NeedsFlush reports whether the buffers, or the log, have grown too long.
func (s *State) NeedsFlush(effort Effort) bool {
	_, buffered := s.Shape()
	backlog := max(buffered, s.logEnd.work-s.logStart.work)
	return backlog >= [...]int{Busy: s.index.flushRows(), Idle: max(1, s.index.flushRows()/8), Thorough: 1}[effort]
}

// Stalled reports whether flushing has fallen so far behind that writers should wait.
func (s *State) Stalled() bool {
	_, buffered := s.Shape()
	return buffered >= stallMultiple*s.index.flushRows()
}

// Merge replaces some parts of an index by one segment of their live entries.
// Plan it on a State, Run it, Install it in a later State, and Release it.
type Merge struct {
	index  *Index
	effort Effort
	inputs []*part
	// flushed is the end of the log records that the merge makes needless.
	flushed logPlace

	output *part // nil if no entry is live
	// caughtUp has the inputs as output reflects them.
	caughtUp []*part
	table    Table
}

// PlanFlush plans to merge the buffers of a state fresh from Sealed, with such
// small segments as no running merge has.
func (s *State) PlanFlush(effort Effort, running []*Merge) *Merge {
	m := &Merge{index: s.index, effort: effort, flushed: s.logEnd}
	size := 0
	for _, p := range s.parts {
		if p.buffer != nil {
			m.inputs, size = append(m.inputs, p), size+p.liveCount
		}
	}
	limit := min(maxFlushMultiple*s.index.flushRows(), s.index.mostRows(s.index.Budget.Room()))
	m.inputs = append(m.inputs, smallest(s.freeSegments(running), size, effort.ratio(), limit)...)
	return m
}

// PlanMerge plans to merge segments that no running merge has, or returns nil
// if none is worth it or there is no room for it.
func (s *State) PlanMerge(effort Effort, running []*Merge) *Merge {
	free, room := s.freeSegments(running), s.index.Budget.Room()
	if effort != Thorough {
		room /= 2 // the rest is for the flushes and statements that come meanwhile
	}
	limit := s.index.mostRows(room)
	if inputs := smallest(free, 0, effort.ratio(), limit); len(inputs) > 1 {
		return &Merge{index: s.index, effort: effort, inputs: inputs}
	}
	for _, p := range free {
		if p.liveCount > limit {
			break
		}
		if dead := len(p.rows) - p.liveCount; dead > len(p.rows)/3 || dead > 0 && effort == Thorough {
			return &Merge{index: s.index, effort: effort, inputs: []*part{p}}
		}
	}
	return nil
}

// freeSegments lists the segments that no running merge has, smallest first.
func (s *State) freeSegments(running []*Merge) (free []*part) {
	for _, p := range s.parts {
		if p.segment != nil && !slices.ContainsFunc(running, func(m *Merge) bool { return slices.ContainsFunc(m.inputs, p.sameAs) }) {
			free = append(free, p)
		}
	}
	slices.SortFunc(free, func(a, b *part) int { return cmp.Compare(a.liveCount, b.liveCount) })
	return free
}

// smallest returns the segments up to the last one that is at most ratio times
// the size of what comes before it, starting from size and ending within limit.
func smallest(segments []*part, size, ratio, limit int) []*part {
	taken := 0
	for i, p := range segments {
		if size+p.liveCount > limit {
			break
		}
		if p.liveCount <= max(size, 1)*ratio {
			taken = i + 1
		}
		size += p.liveCount
	}
	return segments[:taken]
}

// dropped stands for the new ordinal of a dead entry, in both libraries.
const dropped = math.MaxUint32

// Run builds and stores the new segment. The table must be as of the state that
// the merge was planned on, and stay readable until Install.
func (m *Merge) Run(ctx context.Context, table Table) (err error) {
	m.table, m.caughtUp = table, slices.Clone(m.inputs)
	s, size := m.index.newSegment(), 0
	s.background = m.effort != Thorough
	for _, p := range m.inputs {
		size += p.liveCount
	}
	s.rows = make([]int64, 0, size)
	for _, p := range m.inputs {
		for ordinal := range p.liveOrdinals() {
			s.rows = append(s.rows, p.rows[ordinal])
		}
	}
	slices.Sort(s.rows)
	ordinals := make([][]uint32, len(m.inputs))
	for i, p := range m.inputs {
		ordinals[i] = slices.Repeat([]uint32{dropped}, len(p.rows))
		for ordinal := range p.liveOrdinals() {
			at, _ := slices.BinarySearch(s.rows, p.rows[ordinal])
			ordinals[i][ordinal] = uint32(at)
		}
	}
	if size > 0 {
		err = m.index.kind.merge(ctx, s, table, m.inputs, ordinals)
	}
	if m.output, err = s.finish(err); m.output == nil {
		return err
	}
	return s.store(ctx)
}

// CatchUp deletes from the new segment what a later state has deleted from the
// inputs. Install does so too; calling it just before leaves the committer less to do.
func (m *Merge) CatchUp(ctx context.Context, s *State) (err error) {
	var rows []int64
	for i, then := range m.caughtUp {
		now := s.parts[slices.IndexFunc(s.parts, then.sameAs)]
		if now.liveCount != then.liveCount {
			for ordinal := range then.liveOrdinals() {
				if !now.live.bits().Has(ordinal) {
					rows = append(rows, then.rows[ordinal])
				}
			}
		}
		m.caughtUp[i] = now
	}
	if len(rows) == 0 {
		return nil
	}
	slices.Sort(rows)
	var removed []entry
	if len(m.output.fields) > 0 && len(rows) <= len(m.output.rows)/recountShare {
		if removed, err = m.index.entries(ctx, m.table, rows); err != nil {
			return err
		}
	}
	m.output = m.output.withoutCounted(m.output.find(rows), removed)
	return nil
}

// Install returns the state with the merge's inputs replaced, and adds to the
// batch what makes that durable. Only the committer calls it.
func (s *State) Install(ctx context.Context, m *Merge, batch *storage.Batch) (*State, error) {
	if err := m.CatchUp(ctx, s); err != nil {
		return nil, err
	}
	parts := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return slices.ContainsFunc(m.inputs, p.sameAs) })
	if m.output != nil {
		parts = append(parts, m.output)
	}
	next := s.with(parts)
	for _, p := range m.inputs {
		if p.segment != nil {
			batch.DeleteFile(s.index.owner, p.segment.file)
		}
	}
	next.trimLog(batch, m.flushed)
	next.writeManifest(batch)
	return next, nil
}

// Files lists the files that Run wrote, to be deleted if the merge is not installed.
func (m *Merge) Files() []uint64 {
	if m.output == nil || m.output.segment.file == 0 {
		return nil
	}
	return []uint64{m.output.segment.file}
}

// Release frees the new segment unless a State has retained it.
func (m *Merge) Release() {
	if m.output != nil {
		m.output.segment.release()
	}
}
