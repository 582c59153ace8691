// Package rowset holds rows in memory for the operators that must: it numbers
// distinct keys, keeps whole rows, and sorts them. Everything is charged to a
// memory account, so a statement that grows too large fails with 53200.
package rowset

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"dowse/memory"
	"dowse/sql/types"
)

// Absent is the number that Find gives a key that was never added.
const Absent int32 = -1

// KeyTable numbers distinct keys from 0, in order of first appearance. Keys are
// equal as for GROUP BY: NULL equals NULL. The zero value needs only an Account.
type KeyTable struct {
	Account *memory.Account

	slots []slot // open addressing; a power of two long, at most half full
	count int32
	// A lone integer is its own tag, and needs no stored key. For any other key
	// the tag is a hash, and the key is keys[ends[number-1]:ends[number]].
	keys []byte
	ends []int
	// null is the number of a lone column's NULL, plus one.
	null    int32
	scratch []byte
	numbers []int32
}

type slot struct {
	tag    uint64
	number int32 // plus one, so that the zero slot is free
}

const minSlots = 16

// growthFactor is what a growing slice costs for each byte that it holds: while
// it moves, the old array and the new are both there.
const growthFactor = 2

var seed = maphash.MakeSeed()

// Len returns how many distinct keys there are.
func (t *KeyTable) Len() int { return int(t.count) }

// Reset empties the table, and lets go of a large one's memory.
func (t *KeyTable) Reset() {
	if len(t.slots) > 4*minSlots {
		*t = KeyTable{Account: t.Account}
	}
	clear(t.slots)
	t.count, t.null, t.keys, t.ends = 0, 0, t.keys[:0], t.ends[:0]
}

// Add returns each row's key's number, indexed by row and valid until the next
// call. A new key gets the next number.
func (t *KeyTable) Add(keys []*types.Column, rows []int32) ([]int32, error) {
	// A large table pays for its next size before it takes it.
	if len(t.slots) > types.BatchSize && 2*(int(t.count)+len(rows)) > len(t.slots) {
		if err := t.Account.Grow(int64(2 * len(t.slots) * int(unsafe.Sizeof(slot{})))); err != nil {
			return nil, err
		}
		t.grow()
	}
	stored, ends := len(t.keys), len(t.ends)
	numbers := t.number(keys, rows, true)
	return numbers, t.Account.Grow(growthFactor * int64(len(t.keys)-stored+8*(len(t.ends)-ends)))
}

// Find is Add without adding: an unknown key is Absent.
func (t *KeyTable) Find(keys []*types.Column, rows []int32) []int32 {
	return t.number(keys, rows, false)
}

func (t *KeyTable) number(keys []*types.Column, rows []int32, add bool) []int32 {
	if len(rows) == 0 {
		return nil
	}
	if t.slots == nil {
		t.slots = make([]slot, minSlots)
	}
	n := int(rows[len(rows)-1]) + 1
	t.numbers = slices.Grow(t.numbers[:0], n)[:n]
	switch {
	case len(keys) == 1 && keys[0].Type.Layout == types.IntLayout:
		t.numberInts(keys[0], rows, add)
	case len(keys) == 1 && equalByBytes(keys[0].Type):
		for _, row := range rows {
			if column := keys[0]; column.IsNull(row) {
				t.numbers[row] = t.numberNull(add)
			} else {
				t.numbers[row] = t.numberBytes(column.Strings[column.Slot(row)], add)
			}
		}
	default:
		for _, row := range rows {
			t.scratch = appendKey(t.scratch[:0], keys, row)
			t.numbers[row] = t.numberBytes(unsafe.String(unsafe.SliceData(t.scratch), len(t.scratch)), add)
		}
	}
	return t.numbers
}

func equalByBytes(t *types.Type) bool {
	return t == types.Text || t == types.Varchar || t == types.Name || t == types.Bytea || t == types.UUID
}

func appendKey(dst []byte, keys []*types.Column, row int32) []byte {
	for _, column := range keys {
		switch {
		case column.IsNull(row):
			dst = append(dst, 0)
		case column.Type.Layout == types.IntLayout:
			dst = binary.LittleEndian.AppendUint64(append(dst, 1), uint64(column.Ints[column.Slot(row)]))
		case equalByBytes(column.Type):
			s := column.Strings[column.Slot(row)]
			dst = append(binary.AppendUvarint(dst, uint64(len(s))+1), s...)
		default:
			dst = column.Type.AppendKey(append(dst, 1), column.Get(row))
		}
	}
	return dst
}

// home is the first slot to try for a tag, by Fibonacci hashing.
func home(tag uint64, slots int) int {
	return int((tag * 0x9E3779B97F4A7C15) >> (bits.LeadingZeros64(uint64(slots)) + 1))
}

func (t *KeyTable) numberInts(column *types.Column, rows []int32, add bool) {
	numbers := t.numbers
	for _, row := range rows {
		if column.IsNull(row) {
			numbers[row] = t.numberNull(add)
			continue
		}
		tag, slots := uint64(column.Ints[column.Slot(row)]), t.slots
		i := home(tag, len(slots))
		for slots[i].number != 0 && slots[i].tag != tag {
			i = (i + 1) & (len(slots) - 1)
		}
		if numbers[row] = slots[i].number - 1; numbers[row] == Absent && add {
			numbers[row] = t.occupy(i, tag)
		}
	}
}

func (t *KeyTable) numberNull(add bool) int32 {
	if t.null == 0 && add {
		t.count++
		t.null = t.count
		t.ends = append(t.ends, len(t.keys))
	}
	return t.null - 1
}

func (t *KeyTable) numberBytes(key string, add bool) int32 {
	tag := maphash.String(seed, key)
	i := home(tag, len(t.slots))
	for ; t.slots[i].number != 0; i = (i + 1) & (len(t.slots) - 1) {
		if number := t.slots[i].number - 1; t.slots[i].tag == tag && string(t.key(number)) == key {
			return number
		}
	}
	if !add {
		return Absent
	}
	t.keys = append(t.keys, key...)
	t.ends = append(t.ends, len(t.keys))
	return t.occupy(i, tag)
}

func (t *KeyTable) key(number int32) []byte {
	if number == 0 {
		return t.keys[:t.ends[0]]
	}
	return t.keys[t.ends[number-1]:t.ends[number]]
}

// occupy gives the free slot i to a new key, and returns the key's number.
func (t *KeyTable) occupy(i int, tag uint64) int32 {
	t.count++
	t.slots[i] = slot{tag, t.count}
	if 2*int(t.count) > len(t.slots) {
		t.grow()
	}
	return t.count - 1
}

func (t *KeyTable) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		i := home(s.tag, len(t.slots))
		for t.slots[i].number != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = s
	}
}

// FirstSeen appends to dst those rows whose keys were new in an Add that began
// with known keys and gave numbers.
func FirstSeen(dst, rows, numbers []int32, known int) []int32 {
	next := int32(known)
	for _, row := range rows {
		if numbers[row] == next {
			dst = append(dst, row)
			next++
		}
	}
	return dst
}
