package storage

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// Snapshot is the store at one moment. It is safe for concurrent use.
type Snapshot struct {
	snapshot *pebble.Snapshot
	tidier   *tidier
}

// Snapshot returns the store's present state.
func (s *Store) Snapshot() *Snapshot { return &Snapshot{s.db.NewSnapshot(), s.tidier} }

// Close lets the store forget what only this snapshot could see.
func (s *Snapshot) Close() {
	if err := s.snapshot.Close(); err != nil {
		slog.Error("storage: closing a snapshot", "error", err)
	}
}

var keyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Get appends a key's value to dst and reports whether there is one.
func (s *Snapshot) Get(dst []byte, space Space, key []byte) ([]byte, bool, error) {
	full := keyBuffers.Get().(*[]byte)
	defer keyBuffers.Put(full)
	*full = space.appendKey((*full)[:0], key)
	value, closer, err := s.snapshot.Get(*full)
	if errors.Is(err, pebble.ErrNotFound) {
		return dst, false, nil
	}
	if err != nil {
		return dst, false, ioError(err)
	}
	dst = append(dst, value...)
	// A failure to read a separated value shows only here.
	return dst, true, ioError(closer.Close())
}

// Iter returns an iterator over [low, high). A nil high is the space's end.
func (s *Snapshot) Iter(space Space, low, high []byte) *Iterator {
	return Reader{Snapshot: s}.Iter(space, low, high)
}

// Owners lists the owners that have any key, in order.
func (s *Snapshot) Owners() ([]uint64, error) {
	it, err := s.snapshot.NewIter(nil)
	if err != nil {
		return nil, ioError(err)
	}
	var owners []uint64
	for ok := it.First(); ok; {
		space, _ := splitKey(it.Key())
		owners = append(owners, space.Owner())
		ok = it.SeekGE(NewSpace(space.Owner()+1, 0).key(nil))
	}
	return owners, ioError(it.Close())
}

// Reader reads a snapshot as it would be with a draft applied. With no
// snapshot it reads the draft alone.
type Reader struct {
	Snapshot *Snapshot
	Draft    Draft
	// Spare, if set, serves one of the reader's iterators at a time.
	Spare *Spare
}

// Spare keeps Pebble's iterator from one Iterator to the next, since opening one costs
// more than a short scan. That holds on to memtables and files, so Close it soon.
type Spare struct {
	snapshot *Snapshot
	source   *pebble.Iterator
}

// Close may be called at any time, and the Spare then used again.
func (s *Spare) Close() {
	if s.source != nil {
		_ = s.source.Close() // it has had no error, and holds no value that is being read
	}
	*s = Spare{}
}

func (r Reader) openSource(start, end []byte) (*pebble.Iterator, error) {
	if s := r.Spare; s != nil && s.snapshot == r.Snapshot {
		source := s.source
		*s = Spare{}
		source.ResetStats()
		source.SetBounds(start, end)
		return source, nil
	}
	return r.Snapshot.snapshot.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
}

// Get appends a key's value to dst and reports whether there is one.
func (r Reader) Get(dst []byte, space Space, key []byte) ([]byte, bool, error) {
	value, written, err := r.Draft.Get(space, key)
	if written || err != nil || r.Snapshot == nil {
		return append(dst, value...), value != nil, err
	}
	return r.Snapshot.Get(dst, space, key)
}

// Iter returns an iterator over [low, high). A nil high is the space's end.
func (r Reader) Iter(space Space, low, high []byte) *Iterator {
	it := r.Draft.Iter(space, low, high)
	it.deletions = false
	if r.Snapshot == nil || isEmptyRange(low, high) {
		return it
	}
	start, end := space.bounds(low, high)
	source, err := r.openSource(start, end)
	if err != nil {
		it.err = ioError(err)
		return it
	}
	it.add(&storeCursor{source: source, space: space, start: start, end: end, snapshot: r.Snapshot, spare: r.Spare})
	return it
}

// storeCursor walks the committed keys of one space.
type storeCursor struct {
	source             *pebble.Iterator
	space              Space
	target, start, end []byte
	snapshot           *Snapshot
	spare              *Spare
}

func (c *storeCursor) at(valid bool) ([]byte, bool) {
	if !valid {
		return nil, false
	}
	return c.source.Key()[prefixSize:], true
}

func (c *storeCursor) seek(key []byte) ([]byte, bool) {
	c.target = c.space.appendKey(c.target[:0], key)
	return c.at(c.source.SeekGE(c.target))
}

func (c *storeCursor) last() ([]byte, bool) { return c.at(c.source.Last()) }
func (c *storeCursor) next() ([]byte, bool) { return c.at(c.source.Next()) }
func (c *storeCursor) prev() ([]byte, bool) { return c.at(c.source.Prev()) }
func (c *storeCursor) deleted() bool        { return false }

func (c *storeCursor) value() ([]byte, error) { return c.source.ValueAndErr() }
func (c *storeCursor) failure() error         { return c.source.Error() }

func (c *storeCursor) close() error {
	c.snapshot.tidier.note(c.source, c.start, c.end)
	if c.spare == nil || c.source.Error() != nil {
		return c.source.Close()
	}
	c.spare.Close()
	*c.spare = Spare{c.snapshot, c.source}
	return nil
}
