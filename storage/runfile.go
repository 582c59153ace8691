package storage

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// runFile is a run in one of Pebble's sorted tables, with full keys, so that a
// commit can hand it over as it is.
type runFile struct {
	path   string
	space  Space
	size   int64
	reader *sstable.Reader
	forget func() // drops its blocks from the cache
}

// newTable starts a sorted table in the spill folder. Closing the writer syncs it.
func (s *Store) newTable() (*sstable.Writer, string, error) {
	path := s.newSpillPath()
	file, err := s.options.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, path, err
	}
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: s.options.BytesPerSync})
	options := s.options.MakeWriterOptions(0, s.db.TableFormat())
	return sstable.NewWriter(objstorageprovider.NewFileWritable(file), options), path, nil
}

// writeRun writes what an iterator over a draft yields, which is not nothing.
func (s *Store) writeRun(ctx context.Context, space Space, it *Iterator) (_ *run, err error) {
	w, path, err := s.newTable()
	if err != nil {
		return nil, errors.Join(err, it.Close())
	}
	r := &run{}
	var key, value []byte
	for ok := it.First(); ok && err == nil; ok = it.Next() {
		if key = space.appendKey(key[:0], it.Key()); r.count == 0 {
			r.first = bytes.Clone(it.Key())
		}
		if r.count++; r.count%4096 == 0 && ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if it.Deleted() {
			err = w.Delete(key)
		} else if value, err = it.Value(); err == nil {
			err = w.Set(key, value)
		}
	}
	if err = errors.Join(err, it.Close(), w.Close()); err == nil {
		r.last = key[prefixSize:]
		r.file, err = s.openRun(path, space)
	}
	if err != nil {
		s.removeSpilled(path)
	}
	return r, err
}

func (s *Store) openRun(path string, space Space) (*runFile, error) {
	file, err := s.options.FS.Open(path)
	if err != nil {
		return nil, err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// Without the cache, each lookup would read the file's index and filter again.
	options, blocks := s.options.MakeReaderOptions(), s.options.Cache.NewHandle()
	options.CacheOpts.CacheHandle, options.CacheOpts.FileNum = blocks, 1
	forget := func() {
		blocks.EvictFile(1)
		blocks.Close()
	}
	reader, err := sstable.NewReader(context.Background(), readable, options)
	if err != nil {
		forget()
		return nil, errors.Join(err, readable.Close())
	}
	return &runFile{path, space, readable.Size(), reader, forget}, nil
}

func (f *runFile) get(key []byte) (value []byte, written bool, err error) {
	it, err := f.reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return nil, false, ioError(err)
	}
	full := f.space.key(key)
	kv := it.SeekPrefixGE(full, full, 0)
	if written = kv != nil && bytes.Equal(kv.K.UserKey, full); written && kv.Kind() != pebble.InternalKeyKindDelete {
		value, _, err = kv.Value(nil)
		value = append([]byte{}, value...)
	}
	return value, written, ioError(errors.Join(err, it.Error(), it.Close()))
}

// fileCursor walks a run in a file.
type fileCursor struct {
	source      sstable.Iterator
	space       Space
	target, end []byte
	isDeletion  bool
	pending     pebble.LazyValue
}

func (f *runFile) cursor(low, high []byte) (*fileCursor, error) {
	start, end := f.space.bounds(low, high)
	source, err := f.reader.NewIter(sstable.NoTransforms, start, end, sstable.AssertNoBlobHandles)
	return &fileCursor{source: source, space: f.space, end: end}, ioError(err)
}

func (c *fileCursor) at(key []byte, kind pebble.InternalKeyKind, value pebble.LazyValue) ([]byte, bool) {
	c.isDeletion, c.pending = kind == pebble.InternalKeyKindDelete, value
	return key[prefixSize:], true
}

// The moves repeat themselves because Pebble does not export the type of kv.

func (c *fileCursor) seek(key []byte) ([]byte, bool) {
	c.target = c.space.appendKey(c.target[:0], key)
	if kv := c.source.SeekGE(c.target, 0); kv != nil {
		return c.at(kv.K.UserKey, kv.Kind(), kv.LazyValue())
	}
	return nil, false
}

func (c *fileCursor) last() ([]byte, bool) {
	if kv := c.source.SeekLT(c.end, 0); kv != nil {
		return c.at(kv.K.UserKey, kv.Kind(), kv.LazyValue())
	}
	return nil, false
}

func (c *fileCursor) next() ([]byte, bool) {
	if kv := c.source.Next(); kv != nil {
		return c.at(kv.K.UserKey, kv.Kind(), kv.LazyValue())
	}
	return nil, false
}

func (c *fileCursor) prev() ([]byte, bool) {
	if kv := c.source.Prev(); kv != nil {
		return c.at(kv.K.UserKey, kv.Kind(), kv.LazyValue())
	}
	return nil, false
}

func (c *fileCursor) value() ([]byte, error) {
	value, _, err := c.pending.Value(nil)
	return value, err
}

func (c *fileCursor) deleted() bool  { return c.isDeletion }
func (c *fileCursor) failure() error { return c.source.Error() }
func (c *fileCursor) close() error   { return c.source.Close() }
