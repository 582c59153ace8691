package txn

import (
	"bytes"
	"errors"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
)

// Range selects entries of a B-tree index. The zero Range selects all.
type Range struct {
	// Equal gives the values of the leading keys. A NULL there means IS NULL.
	Equal []types.Value
	// In, if not nil, lists the next key's values. It goes with none of the fields below.
	In []types.Value
	// Low and High bound the next key's value, whichever way it is sorted. With
	// either, or with NotNull, its NULLs are left out.
	Low, High Bound
	NotNull   bool
	// Reverse yields the entries against the index's order.
	Reverse bool
}

// Bound is one end of a range. Its value is not NULL.
type Bound struct {
	Kind  BoundKind
	Value types.Value
}

// BoundKind says whether a bound's own value is in the range.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	Inclusive
	Exclusive
)

// IndexScan yields the ids of the rows in a range of a B-tree index, in its
// order; equal keys come in the order of their ids. The zero IndexScan is ready
// to Open, any number of times, and holds nothing that needs closing: but see Linger.
type IndexScan struct {
	view      *View
	source    storage.Reader
	space     storage.Space
	low, high []byte // the keys still to visit
	reverse   bool
	point     bool // low is the one key that can match
	done      bool
	// listed holds the starts of the keys still to find for In, in order.
	listed [][]byte

	ids      []int64
	buffer   []byte
	covering *covering
	guesser  *guesser
	spare    *storage.Spare
}

// Linger makes the scan cheaper to open again. The caller must then call rest
// before the view is released, and before any long wait.
func (s *IndexScan) Linger() (rest func()) {
	s.spare = new(storage.Spare)
	return s.spare.Close
}

// Open starts a scan.
func (s *IndexScan) Open(view *View, index *catalog.Index, r Range) {
	s.view, s.source, s.space, s.reverse, s.done = view, view.source(), entrySpace(index.Storage), r.Reverse, false
	s.source.Spare = s.spare
	prefix := s.low[:0]
	for i, value := range r.Equal {
		prefix = appendIndexKey(prefix, index.Keys[i], value)
	}
	if s.listed = nil; r.In != nil {
		s.list(prefix, index.Keys[len(r.Equal)], r.In)
		return
	}
	hasNull := slices.ContainsFunc(r.Equal, func(v types.Value) bool { return v.Null })
	s.low, s.point = prefix, len(r.Equal) == len(index.Keys) && isUniqueKey(index, hasNull)
	if s.point {
		return
	}
	s.high = storage.PrefixEnd(prefix)
	if r.Low.Kind == Unbounded && r.High.Kind == Unbounded && !r.NotNull {
		return
	}

	// A key starts with a marker byte, so no prefix lacks an end.
	key, first, last := index.Keys[len(r.Equal)], r.Low, r.High
	if key.Descending {
		first, last = last, first
	}
	edge := func(v types.Value, after bool) []byte {
		at := appendIndexKey(slices.Clip(prefix), key, v)
		if after {
			return storage.PrefixEnd(at)
		}
		return at
	}
	if first.Kind != Unbounded {
		s.low = edge(first.Value, first.Kind == Exclusive)
	} else if key.NullsFirst {
		s.low = edge(types.Null, true)
	}
	if last.Kind != Unbounded {
		s.high = edge(last.Value, last.Kind == Inclusive)
	} else if !key.NullsFirst {
		s.high = edge(types.Null, false)
	}
}

func (s *IndexScan) list(prefix []byte, key catalog.IndexKey, values []types.Value) {
	var encoded []byte
	s.listed = make([][]byte, 0, len(values))
	for _, value := range values {
		if start := len(encoded); !value.Null {
			encoded = appendIndexKey(append(encoded, prefix...), key, value)
			s.listed = append(s.listed, encoded[start:len(encoded):len(encoded)])
		}
	}
	slices.SortFunc(s.listed, bytes.Compare)
	s.listed = slices.CompactFunc(s.listed, bytes.Equal)
	if s.point, s.done = false, len(s.listed) == 0; !s.done {
		s.low, s.high = s.listed[0], storage.PrefixEnd(s.listed[len(s.listed)-1])
	}
}

// skipUnlisted moves on to a key that In asks for, and reports whether there is one.
func (s *IndexScan) skipUnlisted(it *storage.Iterator) bool {
	for ; len(s.listed) > 0 && it.Advance(s.listed[0]); s.listed = s.listed[1:] {
		if bytes.HasPrefix(it.Key(), s.listed[0]) {
			return true
		}
	}
	return false
}

// guessListed takes keys of In for as long as their rows can be guessed, and reports
// whether that makes a batch.
func (s *IndexScan) guessListed(limit int) bool {
	for len(s.listed) > 0 && bytes.Compare(s.listed[0], s.low) < 0 {
		s.listed = s.listed[1:] // the iterator has passed it
	}
	for ; len(s.listed) > 0 && len(s.ids) < limit; s.listed = s.listed[1:] {
		id, sure := s.guesser.find(s.view, s.listed[0])
		if !sure {
			break
		}
		s.addEntry(s.listed[0], id)
	}
	s.done = len(s.listed) == 0
	return s.done || len(s.ids) == limit
}

// Next returns up to limit more ids, or none at the end. They are valid until
// the next call.
func (s *IndexScan) Next(limit int) ([]int64, error) {
	s.forgetEntries()
	if s.done {
		return nil, nil
	}
	if s.point {
		if id, sure := s.guesser.find(s.view, s.low); sure {
			s.addEntry(s.low, id)
			s.done = true
			return s.ids, nil
		}
		value, found, err := s.source.Get(s.buffer[:0], s.space, s.low)
		if s.buffer, s.done = value, true; found && err == nil {
			s.addEntry(s.low, entryRowID(s.low, value))
		}
		return s.ids, err
	}
	if s.listed != nil && s.guesser != nil && s.guessListed(limit) {
		return s.ids, nil
	}
	it := s.source.Iter(s.space, s.low, s.high)
	var ok bool
	if s.reverse {
		ok = it.Last()
	} else {
		ok = it.First()
	}
	for ; ok && len(s.ids) < limit; ok = it.Next() {
		if ok = s.listed == nil || s.skipUnlisted(it); !ok {
			break
		}
		value, err := it.Value()
		if err != nil {
			return nil, errors.Join(err, it.Close())
		}
		s.addEntry(it.Key(), entryRowID(it.Key(), value))
	}
	if s.done = !ok; ok && s.reverse {
		s.high = append(slices.Clone(it.Key()), 0)
	} else if ok {
		s.low = slices.Clone(it.Key())
	}
	return s.ids, it.Close()
}
