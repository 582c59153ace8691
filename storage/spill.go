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
	"sync/atomic"

	"dowse/internal/cores"
)

// sealBytes is the size from which a space's writes are cheaper to ingest as a
// file than to pass through the log and a memtable.
const sealBytes = 2 << 20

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
	merged, err := s.store.mergeToFile(ctx, space, runs)
	if err == nil {
		s.files = append(s.files, merged.file)
	}
	return merged, err
}

func (s *Store) mergeToFile(ctx context.Context, space Space, runs []*run) (*run, error) {
	size := int64(0)
	for _, r := range runs {
		if size += r.bytes(); r.file != nil {
			size += r.file.size
		}
	}
	if err := s.CheckRoom(size); err != nil {
		return nil, err
	}
	merged, err := s.writeRun(ctx, space, iterateRuns(runs, nil, nil))
	if err != nil {
		return nil, ioError(err)
	}
	return merged, nil
}

// NeedsSealing reports whether the draft is large enough to commit by ingestion.
func (d Draft) NeedsSealing() bool { return slices.ContainsFunc(d.layers, layer.needsSealing) }

func (l layer) needsSealing() bool { return l.spilled() || l.bytes >= sealBytes }

// Seal returns an equal draft for a Batch: each of its large spaces is in files
// that do not overlap.
func (s *Spill) Seal(ctx context.Context, d Draft) (Draft, error) {
	d = s.finishJob(d)
	large := slices.DeleteFunc(slices.Clone(d.layers), func(l layer) bool { return !l.needsSealing() })
	workers := make([]Spill, min(len(large), cores.Count()))
	if len(workers) == 0 {
		return d, nil
	}
	var taken atomic.Int32
	err := cores.InParallel(len(workers), func(worker int) (err error) {
		workers[worker].store = s.store
		for i := taken.Add(1) - 1; int(i) < len(large) && err == nil; i = taken.Add(1) - 1 {
			large[i].runs, err = workers[worker].sealLayer(ctx, large[i])
		}
		return err
	})
	for _, worker := range workers {
		s.files = append(s.files, worker.files...)
	}
	if err != nil {
		return d, err
	}
	for _, l := range large {
		d = d.withRuns(l.space, l.runs)
	}
	return d, nil
}

func (s *Spill) sealLayer(ctx context.Context, l layer) (sealed []*run, err error) {
	runs, err := s.spillLayer(ctx, l)
	if err != nil {
		return nil, err
	}
	for _, cluster := range overlapping(runs) {
		merged := cluster[0]
		if len(cluster) > 1 {
			if merged, err = s.merge(ctx, l.space, cluster); err != nil {
				return nil, err
			}
		}
		sealed = append(sealed, merged)
	}
	return sealed, nil
}

// overlapping splits runs into groups whose keys lie apart, each oldest first.
func overlapping(runs []*run) (clusters [][]*run) {
	byKey := slices.SortedFunc(slices.Values(runs), func(a, b *run) int { return bytes.Compare(a.first, b.first) })
	for len(byKey) > 0 {
		var span run
		n := 0
		for ; n < len(byKey) && (n == 0 || byKey[n].meets(&span)); n++ {
			span.extend(byKey[n])
		}
		cluster := byKey[:n]
		slices.SortFunc(cluster, func(a, b *run) int { return slices.Index(runs, a) - slices.Index(runs, b) })
		clusters, byKey = append(clusters, cluster), byKey[n:]
	}
	return clusters
}
