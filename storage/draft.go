package storage

import (
	"bytes"
	"cmp"
	"slices"
)

// Entry is a write. A nil Value deletes the key.
type Entry struct{ Key, Value []byte }

// Draft is a set of uncommitted writes. It is immutable, so keeping one is all
// that a savepoint or a statement's view needs, and any goroutine may read it.
// The zero Draft is empty.
//
// Each space has a stack of sorted runs. A new run is merged with those below
// it until each is under half the size of the one before, which keeps the stack
// logarithmic.
type Draft struct {
	layers []layer // by space
}

type layer struct {
	space Space
	runs  []*run // oldest first, and files before all in memory
	bytes int64  // of memory
	keys  int    // in memory
}

func (l layer) spilled() bool { return l.runs[0].file != nil }

func (d Draft) find(space Space) (int, bool) {
	return slices.BinarySearchFunc(d.layers, space, func(l layer, s Space) int { return cmp.Compare(l.space, s) })
}

func (d Draft) runs(space Space) []*run {
	if i, ok := d.find(space); ok {
		return d.layers[i].runs
	}
	return nil
}

// Empty reports whether the draft has no writes.
func (d Draft) Empty() bool { return len(d.layers) == 0 }

// Touches reports whether the draft may have a write in [low, high).
func (d Draft) Touches(space Space, low, high []byte) bool {
	return slices.ContainsFunc(d.runs(space), func(r *run) bool { return r.overlaps(low, high) })
}

// Bytes returns about how much memory the draft holds.
func (d Draft) Bytes() (size int64) {
	for _, l := range d.layers {
		size += l.bytes
	}
	return size
}

// With returns the draft with copies of more writes, which must be sorted by key
// and distinct.
func (d Draft) With(space Space, entries []Entry) Draft {
	size := 0
	for _, e := range entries {
		size += len(e.Key) + len(e.Value)
	}
	return d.WithEach(space, len(entries), size, func(i int) Entry { return entries[i] })
}

// WithEach is With for writes that are asked for in turn, and whose keys and values
// have about size bytes in all.
func (d Draft) WithEach(space Space, count, size int, entry func(i int) Entry) Draft {
	if count == 0 {
		return d
	}
	return d.withRuns(space, pushed(d.runs(space), newRun(count, size, entry)))
}

// The bytes of a run that holds a batch of writes, and of one that is not worth copying again.
const (
	batchRun = 32 << 10
	longRun  = 1 << 20
)

// pushed returns a stack with one more run. Batches that come in the order of their
// keys wait until they make a long run, so that they are copied only once.
func pushed(runs []*run, top *run) []*run {
	start, size := len(runs), top.bytes()
	for next := top; start > 0 && top.bytes() >= batchRun && runs[start-1].leadsTo(next); start-- {
		next, size = runs[start-1], size+runs[start-1].bytes()
	}
	if runs = append(slices.Clip(runs), top); start < len(runs)-1 {
		if size < longRun {
			return runs
		}
		runs = slices.Replace(runs, start, len(runs), joinRuns(runs[start:]))
	}
	// Batches that waited in vain are merged now, or they would stay apart for good.
	kept := 0
	for _, r := range runs {
		for ; kept > 0 && runs[kept-1].absorbs(r); kept-- {
			r = mergeRuns(runs[kept-1], r)
		}
		runs[kept], kept = r, kept+1
	}
	return slices.Delete(runs, kept, len(runs))
}

func (r *run) leadsTo(newer *run) bool {
	return r.file == nil && r.bytes() < longRun && bytes.Compare(r.last, newer.first) < 0
}

// absorbs reports whether a run should be merged with the one above it. A long
// run is left alone by keys that lie apart: its bounds rule it out of a search.
func (r *run) absorbs(newer *run) bool {
	return r.file == nil && r.bytes() < 2*newer.bytes() && (r.bytes() < longRun || r.meets(newer))
}

func (d Draft) withRuns(space Space, runs []*run) Draft {
	i, found := d.find(space)
	rest := d.layers[i:]
	if found {
		rest = rest[1:]
	}
	l := layer{space: space, runs: runs}
	for _, r := range runs {
		l.bytes, l.keys = l.bytes+r.bytes(), l.keys+len(r.places)
	}
	return Draft{slices.Concat(d.layers[:i], []layer{l}, rest)}
}

// Without returns the draft less the writes of the owners that drop picks.
func (d Draft) Without(drop func(owner uint64) bool) Draft {
	return Draft{slices.DeleteFunc(slices.Clone(d.layers), func(l layer) bool { return drop(l.space.Owner()) })}
}

// Get returns the draft's last write to a key: a read-only value, or nil for
// a deletion.
func (d Draft) Get(space Space, key []byte) (value []byte, written bool, err error) {
	runs := d.runs(space)
	for i := len(runs) - 1; i >= 0 && !written && err == nil; i-- {
		value, written, err = runs[i].get(key)
	}
	return value, written, err
}

// Iter returns an iterator over the draft's writes in [low, high), deletions
// included. A nil high is the space's end.
func (d Draft) Iter(space Space, low, high []byte) *Iterator {
	return iterateRuns(d.runs(space), low, high)
}

func iterateRuns(runs []*run, low, high []byte) *Iterator {
	it := &Iterator{low: low, deletions: true}
	if isEmptyRange(low, high) {
		return it
	}
	for _, r := range slices.Backward(runs) {
		if !r.overlaps(low, high) {
			continue
		}
		if r.file == nil {
			it.add(r.cursor(low, high))
		} else if c, err := r.file.cursor(low, high); err == nil {
			it.add(c)
		} else {
			it.err = err
		}
	}
	return it
}
