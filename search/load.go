package search

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowse/lexical"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/storage"
)

// Load returns a stored index as of the snapshot, which the table must match.
// What cannot be used, because it is damaged or comes from another version of
// the format or the analyzer, is rebuilt from the rows; cause then says why.
// The batch must be committed before the index changes. Release the state after use.
func Load(ctx context.Context, fresh func() (*Index, error), config Config, index *catalog.Index,
	snapshot *storage.Snapshot, table Table, batch *storage.Batch) (state *State, cause, err error) {
	owner := uint64(index.Storage)
	files, err := snapshot.Files(owner)
	if err != nil {
		return nil, nil, err
	}
	var r recipe
	var ix *Index
	if cause = readJSON(snapshot, owner, recipeKey, &r); cause == nil {
		ix, err = newIndex(config, index, r)
	} else if isDamage(cause) {
		ix, err = fresh()
	} else {
		err = cause
	}
	if err != nil {
		return nil, nil, err
	}
	if len(files) > 0 {
		ix.lastFile.Store(slices.Max(files))
	}
	if cause == nil && ix.recipe.AnalyzerVersion != r.AnalyzerVersion {
		cause = damaged("it was built by version %d of the analyzer", r.AnalyzerVersion)
	}
	if cause == nil {
		state, cause = ix.load(ctx, snapshot, table)
	}
	if err = cause; isDamage(cause) {
		state, err = ix.rebuild(ctx, table, batch)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		if !slices.ContainsFunc(state.parts, func(p *part) bool { return p.segment != nil && p.segment.file == file }) {
			batch.DeleteFile(owner, file)
		}
	}
	return state, cause, nil
}

func isDamage(err error) bool {
	return errors.Is(err, errDamaged) || sqlerr.Is(err, sqlerr.DataCorrupted)
}

func (ix *Index) rebuild(ctx context.Context, table Table, batch *storage.Batch) (*State, error) {
	d, err := ix.Create(ctx, table)
	if err != nil {
		return nil, err
	}
	if err := d.Prepare(ctx, table, 0); err != nil {
		d.Release()
		return nil, err
	}
	batch.DeleteRange(ix.logSpace(), nil, nil)
	return ix.Empty().Apply(d, batch), nil
}

// load reads the segments and replays the log.
func (ix *Index) load(ctx context.Context, snapshot *storage.Snapshot, table Table) (_ *State, err error) {
	var m manifest
	if err := readJSON(snapshot, ix.owner, manifestKey, &m); err != nil {
		return nil, err
	}
	ix.adoptedDims.Store(m.Dims)
	logged, logEnd, err := ix.readLog(snapshot, m.LogStart)
	if err != nil {
		return nil, err
	}
	var parts []*part
	defer func() {
		if err != nil {
			releaseSegments(parts)
		}
	}()
	for _, stored := range m.Segments {
		s := ix.newSegment()
		p, err := s.finish(s.load(snapshot, stored))
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
		if p, err = p.withLive(stored.Live); err != nil {
			return nil, err
		}
		parts[len(parts)-1] = p.without(p.find(logged)).recounted()
	}
	entries, err := ix.entries(ctx, table, logged)
	if err != nil {
		return nil, err
	}
	return (&State{index: ix, logStart: logPlace{record: m.LogStart}, logEnd: logPlace{logEnd, max(replayWork(logged, entries), int(logEnd-m.LogStart))}}).with(parts).appended(entries), nil
}

// readLog returns the rows that the log names, in order, and its end.
func (ix *Index) readLog(snapshot *storage.Snapshot, start uint64) (rows []int64, end uint64, err error) {
	it := snapshot.Iter(ix.logSpace(), storage.NumberKey(start), nil)
	defer func() { err = errors.Join(it.Close(), err) }()
	end = start
	for ok := it.First(); ok; ok = it.Next() {
		if !bytes.Equal(it.Key(), storage.NumberKey(end)) {
			return nil, 0, damaged("log record %d is missing", end)
		}
		record, err := it.Value()
		if err == nil {
			record, err = openRecord(record)
		}
		if err == nil {
			rows, err = decodeRows(rows, record)
		}
		if err != nil {
			return nil, 0, err
		}
		end++
	}
	slices.Sort(rows)
	return slices.Compact(rows), end, nil
}

func (s *segment) load(snapshot *storage.Snapshot, stored storedSegment) (err error) {
	s.file, s.rowBytes = stored.File, stored.RowBytes
	file := snapshot.ReadFile(s.index.owner, stored.File)
	size, err := file.Size()
	if err != nil {
		return err
	}
	if !stored.fills(size) {
		return damaged("segment %d has %d bytes, which is not what its manifest says", stored.File, size)
	}
	rows := make([]byte, stored.RowBytes)
	if err := file.Fill(rows); err != nil {
		return err
	}
	if s.rows, err = decodeRows(make([]int64, 0, len(rows)), rows); err != nil {
		return err
	}
	if err := s.index.kind.load(s, stored.Blobs, file.Fill); err != nil {
		return err
	}
	if s.graph != nil && (s.graph.Len() != len(s.rows) || !s.graph.Serves(s.index.vectorDims(), s.index.recipe.Vector.Metric)) ||
		slices.ContainsFunc(s.fields, func(field *lexical.Segment) bool { return field.Docs() != len(s.rows) }) {
		return damaged("segment %d does not fit its rows", stored.File)
	}
	return nil
}

// fills reports whether some rows and the blobs make up a file of the size.
func (s storedSegment) fills(size int) bool {
	for _, blob := range s.Blobs {
		if blob < 0 || blob > size {
			return false
		}
		size -= blob
	}
	return size > 0 && size == s.RowBytes
}

// withLive returns a whole segment's part with only the stored ordinals live.
func (p *part) withLive(stored []byte) (*part, error) {
	if len(stored) == 0 {
		return p, nil
	}
	dead := roaring.New()
	if err := dead.UnmarshalBinary(stored); err != nil {
		return nil, damaged("%v", err)
	}
	if dead.Validate() != nil || !dead.IsEmpty() && int(dead.Maximum()) >= len(p.rows) {
		return nil, damaged("segment %d has a bad list of live rows", p.segment.file)
	}
	dead.Flip(0, uint64(len(p.rows)))
	var ordinals []int
	for ordinal := range roaring.Values(dead) {
		ordinals = append(ordinals, int(ordinal))
	}
	return p.without(ordinals), nil
}
