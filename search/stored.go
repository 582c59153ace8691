package search

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowse/lexical"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/storage"
)

// An index stores, under its storage id:
//
//	State space, "recipe":    a record of the recipe, in JSON
//	State space, "manifest":  a record of the manifest, in JSON
//	Log space, by number:     a record of row ids, as uvarint gaps
//	Pages space:              a file for each segment: its row ids as uvarint
//	                          gaps, then its blobs, sized by the manifest
//
// A record is: formatVersion (1 byte) | contents | CRC-32 of both (4, little-endian).
//
// The manifest and the log together cover every row: an entry that the manifest
// leaves live is right unless the log names its row.
const formatVersion = 1

var recipeKey, manifestKey = []byte("recipe"), []byte("manifest")

type manifest struct {
	Segments []storedSegment
	// LogStart numbers the first log record that counts.
	LogStart uint64
	// Dims is the dimension that an hnsw index has adopted.
	Dims int32 `json:",omitempty"`
}

type storedSegment struct {
	File     uint64
	RowBytes int
	Blobs    []int
	// Live has the live ordinals as a Roaring bitmap, or is empty if all are.
	Live []byte `json:",omitempty"`
}

// errDamaged is wrapped by the errors that a rebuild from the rows cures.
var errDamaged = errors.New("the stored index cannot be used")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errDamaged, fmt.Sprintf(format, args...))
}

func sealRecord(contents []byte) []byte {
	record := append([]byte{formatVersion}, contents...)
	return binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(record))
}

func openRecord(record []byte) ([]byte, error) {
	end := len(record) - crc32.Size
	if end < 1 || crc32.ChecksumIEEE(record[:end]) != binary.LittleEndian.Uint32(record[end:]) {
		return nil, damaged("a record is missing or fails its checksum")
	}
	if record[0] != formatVersion {
		return nil, damaged("it has format version %d", record[0])
	}
	return record[1:end], nil
}

func appendRows(dst []byte, rows []int64) []byte {
	last := int64(0)
	for _, row := range rows {
		dst, last = binary.AppendUvarint(dst, uint64(row-last)), row
	}
	return dst
}

// maxRowID is more rows than a table can be given in years.
const maxRowID = 1 << 44

func decodeRows(rows []int64, data []byte) ([]int64, error) {
	for last := int64(0); len(data) > 0; {
		gap, n := binary.Uvarint(data)
		if n <= 0 || gap == 0 || gap > maxRowID-uint64(last) {
			return nil, damaged("a list of rows is cut short or out of order")
		}
		last += int64(gap)
		rows, data = append(rows, last), data[n:]
	}
	return rows, nil
}

func (ix *Index) writeJSON(batch *storage.Batch, key []byte, value any) {
	contents, _ := json.Marshal(value) // plain structs of finite numbers cannot fail
	batch.Set(storage.NewSpace(ix.owner, storage.State), key, sealRecord(contents))
}

func readJSON(snapshot *storage.Snapshot, owner uint64, key []byte, value any) error {
	record, _, err := snapshot.Get(nil, storage.NewSpace(owner, storage.State), key)
	if err != nil {
		return err
	}
	contents, err := openRecord(record)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(contents, value); err != nil {
		return damaged("%v", err)
	}
	return nil
}

func (ix *Index) writeRecipe(batch *storage.Batch) { ix.writeJSON(batch, recipeKey, ix.recipe) }

func (s *State) writeManifest(batch *storage.Batch) {
	m := manifest{LogStart: s.logStart, Dims: s.index.adoptedDims.Load()}
	for _, p := range s.parts {
		if p.segment == nil {
			continue
		}
		stored := storedSegment{File: p.segment.file, RowBytes: p.segment.rowBytes}
		for _, blob := range p.segment.blobs {
			stored.Blobs = append(stored.Blobs, len(blob))
		}
		if p.live != nil {
			live := roaring.FromDense(p.live, true)
			live.RunOptimize()
			stored.Live, _ = live.ToBytes() // it writes to memory
		}
		m.Segments = append(m.Segments, stored)
	}
	s.index.writeJSON(batch, manifestKey, m)
}

func (ix *Index) logSpace() storage.Space { return storage.NewSpace(ix.owner, storage.Log) }

// writeLog and trimLog change a state that is not yet shared.

func (s *State) writeLog(batch *storage.Batch, rows []int64) {
	batch.Set(s.index.logSpace(), storage.NumberKey(s.logEnd), sealRecord(appendRows(nil, rows)))
	s.logEnd++
}

func (s *State) trimLog(batch *storage.Batch, end uint64) {
	if end > s.logStart {
		batch.DeleteRange(s.index.logSpace(), storage.NumberKey(s.logStart), storage.NumberKey(end))
		s.logStart = end
	}
}

// store writes the segment's file, unless it has one.
func (s *segment) store(ctx context.Context) error {
	if s.file != 0 {
		return nil
	}
	s.file = s.index.lastFile.Add(1)
	rows := appendRows(nil, s.rows)
	s.rowBytes = len(rows)
	file := s.index.Store.WriteFile(s.index.owner, s.file)
	for _, blob := range append([][]byte{rows}, s.blobs...) {
		for piece := range slices.Chunk(blob, 4<<20) {
			if _, err := file.Write(piece); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return file.Close()
}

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
	return (&State{index: ix, logStart: m.LogStart, logEnd: logEnd}).with(parts).appended(entries), nil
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
