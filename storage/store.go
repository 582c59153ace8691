// Package storage keeps ordered bytes in Pebble, which no other package imports.
// It knows the layout of keys and nothing about what values mean.
//
// A Batch is atomic, and durable when Commit returns. It is visible in Pebble a
// little sooner, so everything is read through a Snapshot taken after a commit.
// A Draft holds writes that are not committed, and a Reader lays one over a
// snapshot.
//
// Start with Open here and Space in keys.go.
package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"dowse/internal/cores"
	"dowse/sql/sqlerr"
)

// FormatVersion covers the key layout and the records of rows, index entries,
// tables and sequences. It is stored in decimal under formatKey.
const FormatVersion = 1

var formatKey = []byte("format")

// FS is a file system. Tests pass one that injects faults or drops unsynced writes.
type FS = vfs.FS

// Options says where a store is and how much memory it may use.
type Options struct {
	// Dir is the data folder. With neither Dir nor FS the store is in memory.
	Dir string
	FS  FS
	// CacheBytes bounds the block cache and the memtables together.
	CacheBytes int64
}

// Store is an open data folder. It is safe for concurrent use.
type Store struct {
	db      *pebble.DB
	options *pebble.Options
	tidier  *tidier
	lock    *pebble.Lock
	dir     string
	reserve reserve
	spills  atomic.Uint64 // numbers the files in the spill folder
	// seenRoomy is when the disk was last found to have much free space.
	seenRoomy atomic.Pointer[time.Time]
}

// Open opens a store, creating it if need be.
func Open(o Options) (*Store, error) {
	if o.FS == nil && o.Dir != "" {
		if err := checkFolder(o.Dir); err != nil {
			return nil, err
		}
	}
	return openFolder(o)
}

func openFolder(o Options) (*Store, error) {
	fs, err := prepareFolder(o)
	if err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	lock, err := pebble.LockDirectory(o.Dir, fs)
	if err != nil {
		if errors.Is(err, os.ErrPermission) {
			return nil, fmt.Errorf("cannot open the data folder: %w", err)
		}
		return nil, sqlerr.New(sqlerr.ObjectInUse, "data folder %q is in use by another dowse process", o.Dir).
			WithDetail("Locking it failed: %v.", err)
	}
	cache := pebble.NewCache(max(o.CacheBytes, 8<<20))
	defer cache.Unref()
	s := &Store{options: pebbleOptions(fs, cache, o.Dir), lock: lock, dir: o.Dir}
	s.options.Lock = lock
	s.reserve = reserve{fs: fs, dir: o.Dir, size: 4 * s.options.MemTableSize}
	s.options.FS = reservedFS{fs, &s.reserve}
	_, _ = s.reserve.available() // recovery needs room too
	if s.db, err = pebble.Open(o.Dir, s.options); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open data folder %q: %w", o.Dir, err), lock.Close())
	}
	s.tidier = newTidier(s.db)
	if err = s.checkFormat(); err == nil {
		err = s.clearSpillFolder()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.reserve.take()
	return s, nil
}

func pebbleOptions(fs FS, cache *pebble.Cache, dir string) *pebble.Options {
	o := &pebble.Options{
		FS:                 fs,
		Logger:             logger{},
		FormatMajorVersion: pebble.FormatValueSeparation,
		Cache:              cache,
		// Memtables are charged to the cache, and up to four exist at once.
		// Each has a log of its size on disk.
		MemTableSize:                uint64(max(256<<10, min(cache.MaxSize()/8, diskSize(fs, dir)/64, 32<<20))),
		MemTableStopWritesThreshold: 4,
		L0CompactionThreshold:       2,
		L0StopWritesThreshold:       200,
		CompactionConcurrencyRange:  func() (int, int) { return 1, max(1, cores.Count()/2) },
		// Range deletions slow every read of the memtable that holds them.
		FlushDelayDeleteRange: 10 * time.Second,
	}
	// By default damage ends the process. It should fail only those who read it.
	o.EventListener = &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
		slog.Error("storage: a file is damaged", "path", info.Path, "error", info.Details)
	}}
	o.TargetFileSizes[0] = 8 << 20
	o.Levels[0] = pebble.LevelOptions{BlockSize: 16 << 10, IndexBlockSize: 256 << 10, FilterPolicy: bloom.FilterPolicy(10)}
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	o.Experimental.EnableColumnarBlocks = func() bool { return true }
	// Ingested files go straight to the last level, even inside another file's bounds.
	o.Experimental.IngestSplit = func() bool { return true }
	// Every commit writes a key of the system's. In a file with other keys, it would have
	// all the tables between them rewritten by each compaction.
	start, end := ownerBounds(System)
	o.Experimental.SpanPolicyFunc = pebble.MakeStaticSpanPolicyFunc(bytes.Compare, pebble.KeyRange{Start: start, End: end}, pebble.SpanPolicy{})
	// Vectors and segment pages go to blob files, which compactions need not rewrite.
	o.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			Enabled: true, MinimumSize: 2 << 10, MaxBlobReferenceDepth: blobDepth(fs, dir),
			RewriteMinimumAge: time.Minute, TargetGarbageRatio: 0.2,
		}
	}
	o.EnsureDefaults()
	return o
}

// checkFormat stamps a new store and refuses one that a later release wrote.
func (s *Store) checkFormat() error {
	space := NewSpace(System, State)
	snapshot := s.Snapshot()
	defer snapshot.Close()
	stamp, found, err := snapshot.Get(nil, space, formatKey)
	if err != nil {
		return err
	}
	if !found {
		b := s.NewBatch()
		b.Set(space, formatKey, []byte(strconv.Itoa(FormatVersion)))
		return b.Commit()
	}
	if string(stamp) != strconv.Itoa(FormatVersion) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"data folder %q has format %s, but this release of dowse reads format %d", s.dir, stamp, FormatVersion).
			WithHint("Open it with the release that wrote it, or a later one.")
	}
	return nil
}

// Flush moves the log's writes into sorted files if there are many, and gives up when ctx ends.
func (s *Store) Flush(ctx context.Context) {
	const manyBytes = 1 << 20
	if s.db.Metrics().WAL.Size < manyBytes || s.CheckRoom(int64(s.options.MemTableSize)) != nil {
		return
	}
	defer exitOnPanic()
	if flushed, err := s.db.AsyncFlush(); err == nil {
		select {
		case <-flushed:
		case <-ctx.Done():
		}
	}
}

// Close closes the store. Every snapshot and iterator must be closed first.
func (s *Store) Close() error {
	s.tidier.stop()
	return errors.Join(s.db.Close(), s.lock.Close())
}

// NarrowCache keeps the block cache small until widen is called. Files that are
// read only once then pass through the same few pages of memory.
func (s *Store) NarrowCache() (widen func()) {
	const kept = 32 << 20
	memtables := int64(s.options.MemTableSize) * int64(s.options.MemTableStopWritesThreshold)
	return s.options.Cache.Reserve(int(max(0, s.options.Cache.MaxSize()-memtables-kept)))
}
