package search

import (
	"context"
	"sync/atomic"

	"dowse/internal/slab"
	"dowse/lexical"
	"dowse/sql/sqlerr"
	"dowse/vector"
)

// maxSegmentRows keeps a segment within what the libraries can number.
const maxSegmentRows = 1 << 24

func errSegmentTooLarge() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "too much data for one segment of an index")
}

// segment is an immutable index of some rows. Its ordinals follow their ids.
type segment struct {
	index *Index
	refs  atomic.Int32
	// file is its number among the index's files, or 0 until it is stored.
	file     uint64
	rowBytes int // the stored size of rows
	// background says that no statement waits for it to be built.
	background bool

	rows      []int64
	directory directory
	blobs     [][]byte // the stored form of what follows

	fields  []*lexical.Segment
	subsets subsetStatistics
	sparse  *sparsePostings
	graph   *vector.Segment
	cache   atomic.Pointer[vectorCache]

	blocks  []*vector.Memory
	charged int64
}

// newSegment returns an empty segment with one reference, the caller's.
func (ix *Index) newSegment() *segment {
	s := &segment{index: ix}
	s.refs.Store(1)
	return s
}

func (s *segment) retain() { s.refs.Add(1) }

func (s *segment) release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	if s.graph != nil {
		s.graph.Close()
	}
	s.dropCache()
	for _, block := range s.blocks {
		block.Free()
	}
	s.index.Budget.Unpin(s.charged)
}

// charge counts bytes against the memory budget for as long as the segment lives.
func (s *segment) charge(bytes int) error {
	if err := s.index.Budget.Pin(int64(bytes)); err != nil {
		return err
	}
	s.charged += int64(bytes)
	return nil
}

// refund undoes a part of what was charged.
func (s *segment) refund(bytes int) {
	s.index.Budget.Unpin(int64(bytes))
	s.charged -= int64(bytes)
}

// offHeapBytes is the size from which a blob gets a mapping of its own. Smaller
// ones would waste pages, and a process has only so many mappings.
const offHeapBytes = 64 << 10

// alloc returns memory that lives as long as the segment.
func (s *segment) alloc(size int) ([]byte, error) {
	if err := s.charge(size); err != nil {
		return nil, err
	}
	if size < offHeapBytes {
		return slab.Recast[byte](make([]uint64, (size+7)/8))[:size], nil // aligned for any number
	}
	block, err := vector.Alloc(size)
	if err != nil {
		return nil, err
	}
	s.blocks = append(s.blocks, block)
	return block.Bytes(), nil
}

// addBlobs fills new blobs of the given sizes, in turn, and returns them.
func (s *segment) addBlobs(sizes []int, fill func(dst []byte) error) ([][]byte, error) {
	for _, size := range sizes {
		blob, err := s.alloc(size)
		if err == nil {
			err = fill(blob)
		}
		if err != nil {
			return nil, err
		}
		s.blobs = append(s.blobs, blob)
	}
	return s.blobs[len(s.blobs)-len(sizes):], nil
}

// copying returns the arguments that make addBlobs copy blobs.
func copying(blobs [][]byte) (sizes []int, fill func(dst []byte) error) {
	for _, blob := range blobs {
		sizes = append(sizes, len(blob))
	}
	return sizes, func(dst []byte) error {
		copy(dst, blobs[0])
		blobs = blobs[1:]
		return nil
	}
}

// finish returns the part in which all of a filled segment is live. If filling
// it failed, or it has no rows, it releases the segment and returns nil.
func (s *segment) finish(err error) (*part, error) {
	if err == nil && len(s.rows) > 0 {
		s.directory = newDirectory(s.rows)
		err = s.charge(8*cap(s.rows) + 24*cap(s.directory))
	}
	if err != nil || len(s.rows) == 0 {
		s.release()
		return nil, err
	}
	p := &part{segment: s, rows: s.rows, liveCount: len(s.rows)}
	for _, field := range s.fields {
		p.fields = append(p.fields, lexical.Field{Segment: field})
		p.totals = append(p.totals, field.Totals())
	}
	return p, nil
}

// mostRows is the size of the largest segment that can be built in the given memory.
func (ix *Index) mostRows(room int64) int {
	if k, ok := ix.kind.(*vectorKind); ok {
		return int(min(room/int64(k.buildBytes()), maxSegmentRows))
	}
	return maxSegmentRows
}

// build indexes rows, given in order, into as few segments as memory allows.
func (ix *Index) build(ctx context.Context, table Table, ids []int64) (parts []*part, err error) {
	if k, ok := ix.kind.(*vectorKind); ok {
		if err := k.adoptDims(ctx, table, ids); err != nil || k.vectorDims() == 0 {
			return nil, err
		}
	}
	for len(ids) > 0 {
		some := ids[:min(len(ids), max(ix.mostRows(ix.Budget.Room()), bulkRows))]
		ids = ids[len(some):]
		s := ix.newSegment()
		p, err := s.finish(ix.kind.build(ctx, s, table, some))
		if err != nil {
			releaseSegments(parts)
			return nil, err
		}
		if p != nil {
			parts = append(parts, p)
		}
	}
	return parts, nil
}

func releaseSegments(parts []*part) {
	for _, p := range parts {
		if p.segment != nil {
			p.segment.release()
		}
	}
}
