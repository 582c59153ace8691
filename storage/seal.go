package storage

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"dowse/internal/cores"
)

// sealWork is the work from which a space's writes are cheaper to ingest as a
// file than to pass through the log and a memtable.
const sealWork = 2560 << 10

// work is the cost of writing keys out, counted in bytes. A key costs much more than its own.
func work(size int64, keys int) int64 { return size + 64*int64(keys) }

// NeedsSealing reports whether the draft is large enough to commit by ingestion.
func (d Draft) NeedsSealing() bool { return slices.ContainsFunc(d.layers, layer.needsSealing) }

func (l layer) needsSealing() bool { return l.spilled() || work(l.bytes, l.keys) >= sealWork }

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
	if l.runs, err = s.spillInParts(ctx, l); err != nil {
		return nil, err
	}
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

// spillInParts moves a layer's runs from memory to a file for each core, if they are
// large and no earlier file has to be merged with them.
func (s *Spill) spillInParts(ctx context.Context, l layer) ([]*run, error) {
	count := min(cores.Count(), int(work(l.bytes, l.keys)/sealWork))
	start := slices.IndexFunc(l.runs, func(r *run) bool { return r.file == nil })
	if count < 2 || start < 0 {
		return l.runs, nil
	}
	const keysPerMark = 64
	var span run
	var marks [][]byte
	for _, r := range l.runs[start:] {
		span.extend(r)
		for i := 0; i < len(r.places); i += keysPerMark {
			marks = append(marks, r.key(i))
		}
	}
	slices.SortFunc(marks, bytes.Compare)
	if marks = slices.CompactFunc(marks, bytes.Equal); len(marks) < count || slices.ContainsFunc(l.runs[:start], span.meets) {
		return l.runs, nil
	}
	parts := make([]*run, count)
	err := cores.InParallel(count, func(i int) (err error) {
		var high []byte
		if i+1 < count {
			high = marks[(i+1)*len(marks)/count]
		}
		parts[i], err = s.store.mergeToFile(ctx, l.space, l.runs[start:], marks[i*len(marks)/count], high)
		return err
	})
	for _, part := range parts {
		if part != nil {
			s.files = append(s.files, part.file)
		}
	}
	return append(l.runs[:start:start], parts...), err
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
