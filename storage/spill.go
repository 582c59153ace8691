package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strconv"
)

func (s *Store) spillFolder() string { return s.options.FS.PathJoin(s.dir, "spill") }

func (s *Store) newSpillPath() string {
	return s.options.FS.PathJoin(s.spillFolder(), strconv.FormatUint(s.spills.Add(1), 10)+".sst")
}

func (s *Store) clearSpillFolder() error {
	if err := s.options.FS.RemoveAll(s.spillFolder()); err != nil {
		return ioError(err)
	}
	return ioError(s.options.FS.MkdirAll(s.spillFolder(), 0o700))
}

// removeSpilled deletes a file unless an ingestion has taken it. One that stays
// goes at the next start.
func (s *Store) removeSpilled(path string) {
	if err := s.options.FS.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		slog.Warn("storage: removing a temporary file", "error", err)
	}
}

// Spill owns the files of one transaction's drafts.
type Spill struct {
	store  *Store
	files  []*runFile
	job    *aheadJob // see WriteAhead
	failed bool      // a job did
}

// NewSpill returns a Spill with no files yet.
func (s *Store) NewSpill() *Spill { return &Spill{store: s} }

// Close deletes the files. No draft that has any may be read afterwards.
func (s *Spill) Close() {
	s.finishJob(Draft{})
	for _, f := range s.files {
		if err := f.reader.Close(); err != nil {
			slog.Warn("storage: closing a temporary file", "error", err)
		}
		f.forget()
		s.store.removeSpilled(f.path)
	}
	s.files = nil
}

// Shrink returns an equal draft that holds at most the given memory. The
// largest spaces go to files first, so index entries, which are looked up the
// most, stay the longest.
func (s *Spill) Shrink(ctx context.Context, d Draft, limit int64) (Draft, error) {
	for d = s.finishJob(d); d.Bytes() > limit; {
		largest := slices.MaxFunc(d.layers, func(a, b layer) int { return cmp.Compare(a.bytes, b.bytes) })
		runs, err := s.spillLayer(ctx, largest)
		if err != nil {
			return d, err
		}
		d = d.withRuns(largest.space, runs)
	}
	return d, nil
}

// spillLayer moves a layer's runs from memory to one file. Files that overlap
// it are merged in by the rule for runs in memory; keys that arrive in order are
// thus written once.
func (s *Spill) spillLayer(ctx context.Context, l layer) ([]*run, error) {
	start := len(l.runs)
	var top run
	for ; start > 0; start-- {
		r := l.runs[start-1]
		if r.file != nil && (top.count == 0 || !r.meets(&top) || r.count >= 2*top.count) {
			break
		}
		top.extend(r)
	}
	if top.count == 0 {
		return l.runs, nil
	}
	merged, err := s.merge(ctx, l.space, l.runs[start:])
	return append(l.runs[:start:start], merged), err
}

// extend widens a summary of runs by one more.
func (r *run) extend(other *run) {
	if r.count == 0 || bytes.Compare(other.first, r.first) < 0 {
		r.first = other.first
	}
	if r.count == 0 || bytes.Compare(other.last, r.last) > 0 {
		r.last = other.last
	}
	r.count += other.count
}

func (s *Spill) merge(ctx context.Context, space Space, runs []*run) (*run, error) {
	merged, err := s.store.mergeToFile(ctx, space, runs, nil, nil)
	if err == nil {
		s.files = append(s.files, merged.file)
	}
	return merged, err
}

// mergeToFile writes the runs' keys in [low, high), of which there must be some.
func (s *Store) mergeToFile(ctx context.Context, space Space, runs []*run, low, high []byte) (*run, error) {
	size := int64(0)
	for _, r := range runs {
		if size += r.bytes(); r.file != nil {
			size += r.file.size
		}
	}
	if err := s.CheckRoom(size); err != nil {
		return nil, err
	}
	merged, err := s.writeRun(ctx, space, iterateRuns(runs, low, high))
	if err != nil {
		return nil, ioError(err)
	}
	return merged, nil
}
