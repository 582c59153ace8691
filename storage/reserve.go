package storage

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// reserve is an empty file that holds disk space. Refusing writes early keeps the
// store from filling the disk; giving this up lets it delete and restart after
// another program has. A roomy disk has none.
type reserve struct {
	fs   FS
	dir  string
	size uint64

	mu   sync.Mutex // guards held
	held bool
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
		r.held = false
		usage, err = r.fs.GetDiskUsage(r.dir)
	case usage.AvailBytes > 4*r.size && !r.held:
		r.held = true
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
