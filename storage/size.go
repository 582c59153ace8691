package storage

import "github.com/cockroachdb/pebble/v2"

// Size returns about how many bytes an owner's keys take on disk. If none has
// left the memtables yet, it counts them as they are there.
func (s *Store) Size(owner uint64) (int64, error) {
	low, high := NewSpace(owner, 0).key(nil), NewSpace(owner+1, 0).key(nil)
	size, err := s.db.EstimateDiskUsage(low, high)
	if size > 0 || err != nil {
		return int64(size), ioError(err)
	}
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: low, UpperBound: high})
	if err != nil {
		return 0, ioError(err)
	}
	for ok := it.First(); ok; ok = it.Next() {
		value := it.LazyValue()
		size += uint64(len(it.Key()) + value.Len())
	}
	return int64(size), ioError(it.Close())
}
