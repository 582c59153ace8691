package storage

import "encoding/binary"

// Space is a range of keys that hold one kind of data of one owner: a table,
// an index or a sequence. Its eight bytes, big-endian, start each of its keys:
//
//	owner (5 bytes) | kind (1) | part (2) | the key within the space
//
// So all that an owner stores is one range, and dropping it is one deletion.
type Space uint64

// Kind says what a space holds.
type Kind uint8

// The kinds, with the keys of each.
const (
	State   Kind = iota + 1 // small records about the owner, by name
	Objects                 // the catalog, by OID
	Rows                    // by row id
	Values                  // large values by row id; the part is the column's number
	Entries                 // a B-tree index, by encoded values
	Log                     // changes that a search index has yet to flush
	Pages                   // by file number and page number; see pages.go
)

// System is the owner of the catalog and of the store's own records.
const System = 0

const (
	prefixSize = 8
	ownerShift = 24
	kindShift  = 16
)

// NewSpace returns an owner's space of the given kind.
func NewSpace(owner uint64, kind Kind) Space {
	return Space(owner<<ownerShift | uint64(kind)<<kindShift)
}

// Part returns one of the 65,536 spaces of the same owner and kind.
func (s Space) Part(part uint16) Space { return s | Space(part) }

// Owner returns the space's owner.
func (s Space) Owner() uint64 { return uint64(s) >> ownerShift }

// appendKey appends the full form of a key within the space.
func (s Space) appendKey(dst, key []byte) []byte {
	return append(binary.BigEndian.AppendUint64(dst, uint64(s)), key...)
}

func (s Space) key(key []byte) []byte {
	return s.appendKey(make([]byte, 0, prefixSize+len(key)), key)
}

// bounds returns the full forms of [low, high). A nil high is the space's end.
func (s Space) bounds(low, high []byte) (start, end []byte) {
	if high == nil {
		return s.key(low), (s + 1).key(nil)
	}
	return s.key(low), s.key(high)
}

// ownerBounds returns the full keys between which all of an owner's spaces lie.
func ownerBounds(owner uint64) (start, end []byte) {
	return NewSpace(owner, 0).key(nil), NewSpace(owner+1, 0).key(nil)
}

func splitKey(full []byte) (Space, []byte) {
	return Space(binary.BigEndian.Uint64(full)), full[prefixSize:]
}

// NumberKey returns the key of a sequence of numbers, which sorts as they do.
func NumberKey(numbers ...uint64) []byte {
	key := make([]byte, 0, 8*len(numbers))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// PrefixEnd returns the least key above all that start with prefix, or nil if
// there is none.
func PrefixEnd(prefix []byte) []byte {
	for n := len(prefix); n > 0; n-- {
		if last := prefix[n-1]; last != 0xff {
			return append(prefix[:n-1:n-1], last+1)
		}
	}
	return nil
}
