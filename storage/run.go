package storage

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"sort"
	"sync/atomic"
)

// run is a sorted list of writes with distinct keys, in memory or in a file.
type run struct {
	count       int
	first, last []byte
	file        *runFile

	// In memory the keys and values lie end to end, in order, so that merging
	// reads them in sequence and the garbage collector has nothing to follow.
	data   []byte
	places []place

	lookups atomic.Int64
	filter  atomic.Pointer[filter] // built once lookups make it worth its cost
}

type place struct {
	start     int
	keySize   int32
	valueSize int32 // -1 for a deletion
}

const placeSize = 16

func (p place) end() int { return p.start + int(p.keySize) + int(max(p.valueSize, 0)) }

// newRun copies so many entries, whose keys and values have size bytes in all.
func newRun(count, size int, entry func(i int) Entry) *run {
	r := &run{data: make([]byte, 0, size), places: make([]place, count)}
	for i := range count {
		e := entry(i)
		if r.places[i] = (place{len(r.data), int32(len(e.Key)), int32(len(e.Value))}); e.Value == nil {
			r.places[i].valueSize = -1
		}
		r.data = append(append(r.data, e.Key...), e.Value...)
	}
	return r.finish()
}

func (r *run) finish() *run {
	r.count = len(r.places)
	r.first, r.last = r.key(0), r.key(r.count-1)
	return r
}

// bytes returns the memory that the run holds.
func (r *run) bytes() int64 { return int64(cap(r.data) + placeSize*cap(r.places)) }

func (r *run) key(i int) []byte {
	p := r.places[i]
	return r.data[p.start : p.start+int(p.keySize)]
}

// value returns nil for a deletion.
func (r *run) value(i int) []byte {
	p := r.places[i]
	if p.valueSize < 0 {
		return nil
	}
	return r.data[p.start+int(p.keySize) : p.end() : p.end()]
}

// search returns the place of the least key that is not below the given one.
func (r *run) search(key []byte) int {
	if bytes.Compare(key, r.first) <= 0 {
		return 0
	}
	return sort.Search(r.count, func(i int) bool { return bytes.Compare(r.key(i), key) >= 0 })
}

func (r *run) get(key []byte) (value []byte, written bool, err error) {
	switch {
	case bytes.Compare(key, r.last) > 0 || bytes.Compare(key, r.first) < 0:
	case r.file != nil:
		return r.file.get(key)
	case r.mayHave(key):
		if i := r.search(key); bytes.Equal(r.key(i), key) {
			return r.value(i), true, nil
		}
	}
	return nil, false, nil
}

func (r *run) overlaps(low, high []byte) bool {
	return bytes.Compare(r.last, low) >= 0 && (high == nil || bytes.Compare(r.first, high) < 0)
}

func (r *run) meets(other *run) bool {
	return bytes.Compare(r.first, other.last) <= 0 && bytes.Compare(other.first, r.last) <= 0
}

// roomFor returns an empty run that can take the others' writes.
func roomFor(runs ...*run) *run {
	size, count := 0, 0
	for _, r := range runs {
		size, count = size+len(r.data), count+r.count
	}
	return &run{data: make([]byte, 0, size), places: make([]place, 0, count)}
}

// joinRuns makes one of runs that are in the order of their keys.
func joinRuns(runs []*run) *run {
	joined := roomFor(runs...)
	for _, r := range runs {
		joined.copyFrom(r, 0, r.count)
	}
	return joined.finish()
}

func mergeRuns(older, newer *run) *run {
	r := roomFor(older, newer)
	a, b := 0, 0
	if bytes.Compare(older.last, newer.first) >= 0 {
		for a < older.count && b < newer.count {
			switch order := bytes.Compare(older.key(a), newer.key(b)); {
			case order < 0:
				r.copyFrom(older, a, a+1)
				a++
			case order > 0:
				r.copyFrom(newer, b, b+1)
				b++
			default:
				a++
			}
		}
	}
	r.copyFrom(older, a, older.count)
	r.copyFrom(newer, b, newer.count)
	return r.finish()
}

// copyFrom appends another run's writes at the places [from, to).
func (r *run) copyFrom(source *run, from, to int) {
	if from == to {
		return
	}
	start := source.places[from].start
	for _, p := range source.places[from:to] {
		p.start += len(r.data) - start
		r.places = append(r.places, p)
	}
	r.data = append(r.data, source.data[start:source.places[to-1].end()]...)
}

// filter is a Bloom filter that keeps all of a key's bits in one word. It spares
// the check of a new unique key a binary search, with its cache misses, in each run.
type filter []uint64

var filterSeed = maphash.MakeSeed()

func (f filter) locate(key []byte) (word *uint64, mask uint64) {
	h := maphash.Bytes(filterSeed, key)
	index, _ := bits.Mul64(h, uint64(len(f)))
	return &f[index], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (r *run) mayHave(key []byte) bool {
	if f := r.filter.Load(); f != nil {
		word, mask := f.locate(key)
		return *word&mask == mask
	}
	if r.count >= 256 && r.lookups.Add(1) == int64(r.count/64) {
		f := make(filter, r.count/4)
		for i := range r.count {
			word, mask := f.locate(r.key(i))
			*word |= mask
		}
		r.filter.Store(&f)
	}
	return true
}

// memoryCursor walks the places [start, end) of a run in memory.
type memoryCursor struct {
	run               *run
	start, end, index int
}

func (r *run) cursor(low, high []byte) *memoryCursor {
	c := &memoryCursor{run: r, start: r.search(low), end: r.count}
	if high != nil && bytes.Compare(high, r.last) <= 0 {
		c.end = r.search(high)
	}
	return c
}

func (c *memoryCursor) at(index int) ([]byte, bool) {
	if c.index = index; index < c.start || index >= c.end {
		return nil, false
	}
	return c.run.key(index), true
}

func (c *memoryCursor) seek(key []byte) ([]byte, bool) { return c.at(c.run.search(key)) }
func (c *memoryCursor) last() ([]byte, bool)           { return c.at(c.end - 1) }
func (c *memoryCursor) next() ([]byte, bool)           { return c.at(c.index + 1) }
func (c *memoryCursor) prev() ([]byte, bool)           { return c.at(c.index - 1) }
func (c *memoryCursor) deleted() bool                  { return c.run.places[c.index].valueSize < 0 }

func (c *memoryCursor) value() ([]byte, error) { return c.run.value(c.index), nil }
func (c *memoryCursor) failure() error         { return nil }
func (c *memoryCursor) close() error           { return nil }
