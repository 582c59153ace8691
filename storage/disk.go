package storage

import (
	"context"
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"dowse/sql/sqlerr"
)

// roomyBytes is so much free space that it will not be gone in a moment.
const roomyBytes = 16 << 30

// diskSize returns the size of the volume that holds dir, if it has one.
func diskSize(fs FS, dir string) int64 {
	usage, err := fs.GetDiskUsage(dir)
	if err != nil {
		return math.MaxInt64
	}
	return int64(usage.TotalBytes)
}

// blobDepth returns how many blob files a table may draw on before a compaction
// copies their values into new ones. That is given up when a copy of all might not fit.
func blobDepth(fs FS, dir string) int {
	if usage, err := fs.GetDiskUsage(dir); err == nil && usage.AvailBytes < min(usage.UsedBytes, roomyBytes) {
		return math.MaxInt32
	}
	return 10
}

// CheckRoom refuses a write of about the given size if the disk is nearly full.
// Pebble cannot survive a full one, and needs room to flush and compact.
func (s *Store) CheckRoom(bytes int64) error { return s.checkRoom(bytes, 8) }

// CheckRoomToDelete is CheckRoom for a write that frees space in the end, which
// may use part of the reserve.
func (s *Store) CheckRoomToDelete(bytes int64) error { return s.checkRoom(bytes, 2) }

func (s *Store) checkRoom(bytes int64, memtables uint64) error {
	// Asking costs a twentieth of a small commit, so a roomy disk is trusted briefly.
	const small, trusted = 64 << 10, 100 * time.Millisecond
	if seen := s.seenRoomy.Load(); bytes < small && seen != nil && time.Since(*seen) < trusted {
		return nil
	}
	available, err := s.reserve.available()
	if err == nil && available > roomyBytes {
		s.seenRoomy.Store(new(time.Now()))
	}
	// The write is in the log and in a table at once.
	needed := memtables*s.options.MemTableSize + 2*uint64(bytes)
	if err != nil || available >= needed {
		return nil
	}
	return sqlerr.New(sqlerr.DiskFull, "the disk that holds the data folder is nearly full").
		WithDetail("It has %d MB free, and this write needs %d MB to be.", available>>20, needed>>20+1).
		WithHint("Free some space, or delete rows or drop tables.")
}

// Compact rewrites an owner's keys without those that no snapshot can see.
func (s *Store) Compact(ctx context.Context, owner uint64) error {
	start, end := ownerBounds(owner)
	return ioError(s.db.Compact(ctx, start, end, false))
}

// Size returns about how many bytes an owner's keys take on disk. If none has
// left the memtables yet, it counts them as they are there.
func (s *Store) Size(owner uint64) (int64, error) {
	low, high := ownerBounds(owner)
	size, err := s.db.EstimateDiskUsage(low, high)
	if size > 0 || err != nil {
		return int64(size), ioError(err)
	}
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: low, UpperBound: high})
	if err != nil {
		return 0, ioError(err)
	}
	for ok := it.First(); ok; ok = it.Next() {
		value := it.LazyValue()
		size += uint64(len(it.Key()) + value.Len())
	}
	return int64(size), ioError(it.Close())
}
