package storage

import "bytes"

// cursor walks one sorted source. Each move returns the key that it lands on.
type cursor interface {
	seek(key []byte) ([]byte, bool)
	last() ([]byte, bool)
	next() ([]byte, bool)
	prev() ([]byte, bool)
	deleted() bool
	value() ([]byte, error)
	// failure says whether the last move found nothing because of an error.
	failure() error
	close() error
}

type source struct {
	cursor
	key   []byte
	valid bool
}

// Iterator walks a range of one space. It goes forward after First or SeekGE and
// backward after Last. Key and Value are valid until it moves. After an error
// every move reports the end, so always check what Close returns.
type Iterator struct {
	sources   []source // newest first: of equal keys, the first counts
	current   *source
	rival     *source // has the nearest key of the others, or nil if they have ended
	low       []byte
	backward  bool
	deletions bool // stop at deleted keys too
	leapt     bool // the last Advance that moved had to seek
	err       error
}

func (it *Iterator) add(c cursor) { it.sources = append(it.sources, source{cursor: c}) }

func isEmptyRange(low, high []byte) bool { return high != nil && bytes.Compare(low, high) >= 0 }

// First moves to the least key.
func (it *Iterator) First() bool { return it.SeekGE(it.low) }

// SeekGE moves to the least key that is not below the given one.
func (it *Iterator) SeekGE(key []byte) bool {
	if bytes.Compare(key, it.low) < 0 {
		key = it.low
	}
	it.backward = false
	for i := range it.sources {
		s := &it.sources[i]
		s.key, s.valid = s.seek(key)
		it.check(s)
	}
	return it.settle()
}

// Last moves to the greatest key.
func (it *Iterator) Last() bool {
	it.backward = true
	for i := range it.sources {
		s := &it.sources[i]
		s.key, s.valid = s.last()
		it.check(s)
	}
	return it.settle()
}

// Next moves one key on, in the iterator's direction.
func (it *Iterator) Next() bool {
	if it.current == nil {
		return false
	}
	// One source often has many keys in a row.
	s := it.current
	if it.step(s); s.valid && (it.rival == nil || it.order(s, it.rival) < 0) && (it.deletions || !s.deleted()) {
		return true
	}
	return it.settle()
}

// order is negative if a's key comes first in the iterator's direction.
func (it *Iterator) order(a, b *source) int {
	if it.backward {
		a, b = b, a
	}
	return bytes.Compare(a.key, b.key)
}

// stepsPerSeek is about how many steps cost as much as a seek.
const stepsPerSeek = 8

// Advance is SeekGE for a key that is not below any sought before. It costs
// little when the iterator is there already, or a few steps away.
func (it *Iterator) Advance(key []byte) bool {
	steps := stepsPerSeek
	if it.leapt {
		steps = 1
	}
	for ; it.current != nil && bytes.Compare(it.Key(), key) < 0; steps-- {
		if it.leapt = steps == 0; it.leapt {
			return it.SeekGE(key)
		}
		it.Next()
	}
	return it.current != nil
}

// Find is Advance, and reports whether the key itself is there.
func (it *Iterator) Find(key []byte) bool { return it.Advance(key) && bytes.Equal(it.Key(), key) }

func (it *Iterator) step(s *source) {
	if it.backward {
		s.key, s.valid = s.prev()
	} else {
		s.key, s.valid = s.next()
	}
	it.check(s)
}

func (it *Iterator) check(s *source) {
	if !s.valid && it.err == nil {
		it.err = ioError(s.failure())
	}
}

// settle picks the source with the next key, and steps older sources past it.
func (it *Iterator) settle() bool {
	for {
		var best, rival *source
		for i := range it.sources {
			s := &it.sources[i]
			if !s.valid {
				continue
			}
			order := -1
			if best != nil {
				order = it.order(s, best)
			}
			if order == 0 {
				it.step(s)
			}
			if order < 0 {
				best, rival = s, best
			} else if s.valid && (rival == nil || it.order(s, rival) < 0) {
				rival = s
			}
		}
		if best == nil || it.err != nil {
			it.current = nil
			return false
		}
		if it.deletions || !best.deleted() {
			it.current, it.rival = best, rival
			return true
		}
		it.step(best)
	}
}

// Key returns the current key, within its space.
func (it *Iterator) Key() []byte { return it.current.key }

// Deleted reports whether a draft's iterator stands on a deletion.
func (it *Iterator) Deleted() bool { return it.current.deleted() }

// Value returns the current value.
func (it *Iterator) Value() ([]byte, error) {
	value, err := it.current.value()
	return value, ioError(err)
}

// Close ends the iteration and returns the error that cut it short, if any.
func (it *Iterator) Close() error {
	for _, s := range it.sources {
		if err := s.close(); it.err == nil {
			it.err = ioError(err)
		}
	}
	it.sources, it.current = nil, nil
	return it.err
}
