package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// keyRange is the full keys in [start, end).
type keyRange struct{ start, end []byte }

// ingest commits a batch that has files. An ingestion is atomic only by itself,
// so the batch's other writes become files too, which must lie between those.
func (b *Batch) ingest() error {
	points, ranges, err := b.netWrites()
	if err != nil {
		return err
	}
	var paths []string
	_, systemEnd := ownerBounds(System) // see pebbleOptions
	fences := [][]byte{systemEnd}
	for _, f := range b.files {
		paths, fences = append(paths, f.path), append(fences, f.space.key(nil))
	}
	slices.SortFunc(fences, bytes.Compare)
	for _, fence := range append(fences, (^Space(0)).key(nil)) {
		p, _ := slices.BinarySearchFunc(points, fence, func(e Entry, key []byte) int { return bytes.Compare(e.Key, key) })
		r, _ := slices.BinarySearchFunc(ranges, fence, func(r keyRange, key []byte) int { return bytes.Compare(r.start, key) })
		if p == 0 && r == 0 {
			continue
		}
		path, err := b.store.writeTable(points[:p], ranges[:r])
		defer b.store.removeSpilled(path)
		if err != nil {
			return err
		}
		paths, points, ranges = append(paths, path), points[p:], ranges[r:]
	}
	// Pages written ahead are in the log, which an ingestion would not sync.
	if err := b.store.db.LogData(nil, pebble.Sync); err != nil {
		return err
	}
	return b.store.db.Ingest(context.Background(), paths)
}

// netWrites returns the batch's effect: sorted, disjoint ranges to clear, and
// then the last write to each full key.
func (b *Batch) netWrites() (points []Entry, ranges []keyRange, err error) {
	for reader := b.batch.Reader(); ; {
		kind, key, value, ok, err := reader.Next()
		if err != nil {
			return nil, nil, err
		}
		if !ok {
			break
		}
		switch kind {
		case pebble.InternalKeyKindSet:
			points = append(points, Entry{key, append([]byte{}, value...)})
		case pebble.InternalKeyKindDelete:
			points = append(points, Entry{Key: key})
		default:
			ranges = append(ranges, keyRange{key, value})
			points = slices.DeleteFunc(points, func(e Entry) bool {
				return bytes.Compare(key, e.Key) <= 0 && bytes.Compare(e.Key, value) < 0
			})
		}
	}
	slices.Reverse(points)
	slices.SortStableFunc(points, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	return slices.CompactFunc(points, func(a, b Entry) bool { return bytes.Equal(a.Key, b.Key) }), union(ranges), nil
}

func union(ranges []keyRange) (merged []keyRange) {
	slices.SortFunc(ranges, func(a, b keyRange) int { return bytes.Compare(a.start, b.start) })
	for _, r := range ranges {
		switch n := len(merged) - 1; {
		case isEmptyRange(r.start, r.end):
		case n < 0 || bytes.Compare(merged[n].end, r.start) < 0:
			merged = append(merged, r)
		case bytes.Compare(merged[n].end, r.end) < 0:
			merged[n].end = r.end
		}
	}
	return merged
}

// writeTable writes full keys to a file. The ranges do not hide its own points.
func (s *Store) writeTable(points []Entry, ranges []keyRange) (path string, err error) {
	w, path, err := s.newTable()
	if err != nil {
		return path, err
	}
	for _, e := range points {
		if e.Value == nil {
			err = cmp.Or(err, w.Delete(e.Key))
		} else {
			err = cmp.Or(err, w.Set(e.Key, e.Value))
		}
	}
	for _, r := range ranges {
		err = cmp.Or(err, w.DeleteRange(r.start, r.end))
	}
	return path, errors.Join(err, w.Close())
}
