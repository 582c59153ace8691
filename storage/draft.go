package storage

import (
	"bytes"
	"cmp"
	"slices"
)

// Entry is a write. A nil Value deletes the key.
type Entry struct{ Key, Value []byte }

// entryOverhead is the size of an Entry itself.
const entryOverhead = 48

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
	runs  []*run // oldest first
}

// run is a sorted list of writes with distinct keys, in memory or in a file.
// In a stack, all the files come first.
type run struct {
	entries     []Entry
	file        *runFile
	count       int
	first, last []byte
	bytes       int64 // of memory
}

func newRun(entries []Entry, size int64) *run {
	return &run{entries: entries, count: len(entries), first: entries[0].Key, last: entries[len(entries)-1].Key, bytes: size}
}

func (r *run) overlaps(low, high []byte) bool {
	return bytes.Compare(r.last, low) >= 0 && (high == nil || bytes.Compare(r.first, high) < 0)
}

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
		size += l.bytes()
	}
	return size
}

func (l layer) bytes() (size int64) {
	for _, r := range l.runs {
		size += r.bytes
	}
	return size
}

func (l layer) spilled() bool { return l.runs[0].file != nil }

// With returns the draft with more writes, which must be sorted by key and
// distinct. It keeps the entries and their bytes.
func (d Draft) With(space Space, entries []Entry) Draft {
	if len(entries) == 0 {
		return d
	}
	size := int64(len(entries)) * entryOverhead
	for _, e := range entries {
		size += int64(len(e.Key) + len(e.Value))
	}
	runs, top := d.runs(space), newRun(entries, size)
	for n := len(runs); n > 0 && runs[n-1].absorbs(top); n-- {
		runs, top = runs[:n-1], mergeRuns(runs[n-1], top)
	}
	return d.withRuns(space, append(slices.Clip(runs), top))
}

// absorbs reports whether a run should be merged with the one above it. A long
// run is left alone by keys that lie apart: its bounds alone rule it out of a search.
func (r *run) absorbs(newer *run) bool {
	const long = 8192
	return r.file == nil && r.count < 2*newer.count && (r.count < long || r.meets(newer))
}

func (d Draft) withRuns(space Space, runs []*run) Draft {
	i, found := d.find(space)
	rest := d.layers[i:]
	if found {
		rest = rest[1:]
	}
	return Draft{slices.Concat(d.layers[:i], []layer{{space, runs}}, rest)}
}

// Without returns the draft less the writes of the owners that drop picks.
func (d Draft) Without(drop func(owner uint64) bool) Draft {
	return Draft{slices.DeleteFunc(slices.Clone(d.layers), func(l layer) bool { return drop(l.space.Owner()) })}
}

func mergeRuns(older, newer *run) *run {
	a, b, size := older.entries, newer.entries, older.bytes+newer.bytes
	merged := make([]Entry, 0, len(a)+len(b))
	if bytes.Compare(older.last, newer.first) >= 0 {
		for len(a) > 0 && len(b) > 0 {
			switch order := bytes.Compare(a[0].Key, b[0].Key); {
			case order < 0:
				merged, a = append(merged, a[0]), a[1:]
			case order > 0:
				merged, b = append(merged, b[0]), b[1:]
			default:
				size -= int64(entryOverhead + len(a[0].Key) + len(a[0].Value))
				a = a[1:]
			}
		}
	}
	return newRun(append(append(merged, a...), b...), size)
}

func searchEntries(entries []Entry, key []byte) (int, bool) {
	return slices.BinarySearchFunc(entries, key, func(e Entry, key []byte) int { return bytes.Compare(e.Key, key) })
}

// Get returns the draft's last write to a key: a read-only value, or nil for
// a deletion.
func (d Draft) Get(space Space, key []byte) (value []byte, written bool, err error) {
	for _, r := range slices.Backward(d.runs(space)) {
		if bytes.Compare(key, r.first) < 0 || bytes.Compare(key, r.last) > 0 {
			continue
		}
		if r.file != nil {
			if value, written, err = r.file.get(key); written || err != nil {
				return value, written, err
			}
		} else if i, ok := searchEntries(r.entries, key); ok {
			return r.entries[i].Value, true, nil
		}
	}
	return nil, false, nil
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
		if r.file != nil {
			if c, err := r.file.cursor(low, high); err != nil {
				it.err = err
			} else {
				it.add(c)
			}
			continue
		}
		start, _ := searchEntries(r.entries, low)
		end := len(r.entries)
		if high != nil {
			end, _ = searchEntries(r.entries, high)
		}
		it.add(&memoryCursor{entries: r.entries[start:end]})
	}
	return it
}

// memoryCursor walks a run in memory.
type memoryCursor struct {
	entries []Entry
	index   int
}

func (c *memoryCursor) at(index int) ([]byte, bool) {
	c.index = index
	if index < 0 || index >= len(c.entries) {
		return nil, false
	}
	return c.entries[index].Key, true
}

func (c *memoryCursor) seek(key []byte) ([]byte, bool) {
	index, _ := searchEntries(c.entries, key)
	return c.at(index)
}

func (c *memoryCursor) last() ([]byte, bool) { return c.at(len(c.entries) - 1) }
func (c *memoryCursor) next() ([]byte, bool) { return c.at(c.index + 1) }
func (c *memoryCursor) prev() ([]byte, bool) { return c.at(c.index - 1) }
func (c *memoryCursor) deleted() bool        { return c.entries[c.index].Value == nil }

func (c *memoryCursor) value() ([]byte, error) { return c.entries[c.index].Value, nil }
func (c *memoryCursor) failure() error         { return nil }
func (c *memoryCursor) close() error           { return nil }
