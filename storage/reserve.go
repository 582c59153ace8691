package storage

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// reserve is an empty file that holds disk space. Refusing writes early keeps the
// store from filling the disk; giving this up lets it delete and restart after
// another program has. A roomy disk has none.
type reserve struct {
	fs   FS
	dir  string
	size uint64

	mu sync.Mutex // guards wanted
	// wanted is set while the file should be made once there is room.
	wanted bool
}

const reserveName = "reserve"

// available returns the disk's free bytes, once the reserve has been given up if
// they are very few, or taken again if they are enough.
func (r *reserve) available() (uint64, error) {
	usage, err := r.fs.GetDiskUsage(r.dir)
	if err != nil || usage.AvailBytes > roomyBytes {
		return usage.AvailBytes, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch path := r.fs.PathJoin(r.dir, reserveName); {
	case usage.AvailBytes < r.size && r.fs.Remove(path) == nil:
		slog.Warn("storage: the disk is full, so its reserve is now in use", "folder", r.dir)
		r.wanted = true
		usage, err = r.fs.GetDiskUsage(r.dir)
	case usage.AvailBytes > 4*r.size && r.wanted:
		r.wanted = false
		file, err := r.fs.Create(path, vfs.WriteCategoryUnspecified)
		if err == nil {
			err = errors.Join(file.Preallocate(0, int64(r.size)), file.Close())
		}
		if err != nil {
			slog.Debug("storage: cannot reserve disk space", "error", err)
		}
	}
	return usage.AvailBytes, err
}

// take starts keeping the reserve, in a folder that now holds a store.
func (r *reserve) take() {
	r.mu.Lock()
	r.wanted = true
	r.mu.Unlock()
	_, _ = r.available()
}

// reservedFS gives up the reserve for a write that finds the disk full. Pebble
// would otherwise end the process in the middle of a flush.
type reservedFS struct {
	FS
	reserve *reserve
}

func (fs reservedFS) Unwrap() FS { return fs.FS }

func (fs reservedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	if category == "pebble-compaction" && strings.HasSuffix(name, ".sst") {
		return &compactionFile{File: file, reserve: fs.reserve}, nil
	}
	return reservedFile{file, fs.reserve}, nil
}

type reservedFile struct {
	vfs.File
	reserve *reserve
}

func (f reservedFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	if !errors.Is(err, syscall.ENOSPC) {
		return n, err
	}
	_, _ = f.reserve.available()
	rest, err := f.File.Write(data[n:])
	return n + rest, err
}

// compactionFile is a table that fails rather than take the room that deletes need.
// A failed compaction is tried again, but keeps what it wrote until the next flush.
// A blob file cannot be refused so, since Pebble would end the process.
type compactionFile struct {
	vfs.File
	reserve *reserve
	// allowance is how much more it may write before it looks at the disk again.
	allowance int64
}

func (f *compactionFile) Write(data []byte) (int, error) {
	if f.allowance -= int64(len(data)); f.allowance < 0 {
		if available, err := f.reserve.available(); err == nil && available < f.reserve.size*3/4+uint64(len(data)) {
			return 0, syscall.ENOSPC
		}
		f.allowance = int64(f.reserve.size / 32)
	}
	return f.File.Write(data)
}
