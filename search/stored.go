package search

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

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
	m := manifest{LogStart: s.logStart.record, Dims: s.index.adoptedDims.Load()}
	for _, p := range s.parts {
		if p.segment == nil {
			continue
		}
		stored := storedSegment{File: p.segment.file, RowBytes: p.segment.rowBytes}
		for _, blob := range p.segment.blobs {
			stored.Blobs = append(stored.Blobs, len(blob))
		}
		if p.live != nil {
			live := roaring.FromDense(p.live.bits(), true)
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
	batch.Set(s.index.logSpace(), storage.NumberKey(s.logEnd.record), sealRecord(appendRows(nil, rows)))
	s.logEnd.record++
}

func (s *State) trimLog(batch *storage.Batch, end logPlace) {
	if end.record > s.logStart.record {
		batch.DeleteRange(s.index.logSpace(), storage.NumberKey(s.logStart.record), storage.NumberKey(end.record))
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
