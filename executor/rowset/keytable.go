// Package rowset holds rows in memory for the operators that must: it numbers
// distinct keys, keeps whole rows, and sorts them. Everything is charged to a
// memory account, so a statement that grows too large fails with 53200.
package rowset

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"dowse/internal/hugepage"
	"dowse/internal/keytag"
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
	// A lone integer is its own tag, and needs no stored key. Any other key has
	// a keytag and, unless that is exact, is keys[ends[number-1]:ends[number]].
	keys []byte
	ends []int
	// null is the number of a lone column's NULL, plus one.
	null    int32
	scratch []byte
	pending []hashedKey
	numbers []int32
	touched int // keeps the compiler from dropping reads that only fill the cache
}

type hashedKey struct {
	key string
	tag uint64
}

type slot struct {
	tag    uint64
	number int32 // plus one, so that the zero slot is free
}

const minSlots = 16

// growthFactor is what a growing slice costs for each byte that it holds: while
// it moves, the old array and the new are both there.
const growthFactor = 2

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
	for some := range slices.Chunk(rows, lookahead) {
		if len(keys) == 1 && keys[0].Type.Layout == types.IntLayout {
			t.numberInts(keys[0], some, add)
		} else {
			t.numberHashed(keys, some, add)
		}
	}
	return t.numbers
}

// Probing a large table waits mostly for memory. So the slots of lookahead rows are
// first read in a loop that waits for none of them, and their misses overlap.
const (
	lookahead   = 128
	cachedSlots = 1 << 14
)

func (t *KeyTable) numberHashed(columns []*types.Column, rows []int32, add bool) {
	t.pending, t.scratch = t.pending[:0], t.scratch[:0]
	lone := len(columns) == 1 && equalByBytes(columns[0].Type)
	for _, row := range rows {
		var key string
		if start := len(t.scratch); !lone {
			// If scratch moves, earlier keys stay whole in its old array.
			t.scratch = appendKey(t.scratch, columns, row)
			key = types.Freeze(t.scratch[start:])
		} else if !columns[0].IsNull(row) {
			key = columns[0].Strings[columns[0].Slot(row)]
		}
		t.pending = append(t.pending, hashedKey{key, keytag.Of(key)})
	}
	if slots := t.slots; len(slots) > cachedSlots {
		var touched int
		for _, k := range t.pending {
			touched += int(slots[home(k.tag, len(slots))].number)
		}
		for i := 0; i < len(t.pending) && len(t.keys) > 0; i++ {
			// A free slot leads to the first key, which spares a branch.
			number := max(slots[home(t.pending[i].tag, len(slots))].number-1, 0)
			touched += int(t.keys[max(t.ends[number]-1, 0)])
		}
		t.touched = touched
	}
	for i, row := range rows {
		if lone && columns[0].IsNull(row) {
			t.numbers[row] = t.numberNull(add)
		} else {
			t.numbers[row] = t.numberBytes(t.pending[i].key, t.pending[i].tag, add)
		}
	}
	clear(t.pending)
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
			dst = appendInt(dst, column.Ints[column.Slot(row)])
		case equalByBytes(column.Type):
			s := column.Strings[column.Slot(row)]
			dst = append(binary.AppendUvarint(dst, uint64(len(s))+1), s...)
		default:
			dst = column.Type.AppendKey(append(dst, 1), column.Get(row))
		}
	}
	return dst
}

// appendInt spends few bytes on a small number, so that a key of two often has an exact tag.
func appendInt(dst []byte, n int64) []byte {
	if 0 <= n && n < 1<<22 {
		return append(dst, byte(n>>16)|0x80, byte(n>>8), byte(n))
	}
	return binary.LittleEndian.AppendUint64(append(dst, 1), uint64(n))
}

// home is the first slot to try for a tag, by Fibonacci hashing, which spreads a run of numbers evenly.
func home(tag uint64, slots int) int {
	return int((tag * 0x9E3779B97F4A7C15) >> (bits.LeadingZeros64(uint64(slots)) + 1))
}

func (t *KeyTable) numberInts(column *types.Column, rows []int32, add bool) {
	if slots := t.slots; len(slots) > cachedSlots {
		var touched int
		for _, row := range rows {
			touched += int(slots[home(uint64(column.Ints[column.Slot(row)]), len(slots))].number)
		}
		t.touched = touched
	}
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

func (t *KeyTable) numberBytes(key string, tag uint64, add bool) int32 {
	i := home(tag, len(t.slots))
	for ; t.slots[i].number != 0; i = (i + 1) & (len(t.slots) - 1) {
		if number := t.slots[i].number - 1; t.slots[i].tag == tag && (keytag.IsExact(tag) || string(t.key(number)) == key) {
			return number
		}
	}
	if !add {
		return Absent
	}
	if !keytag.IsExact(tag) {
		t.keys = append(hugepage.Grow(t.keys, len(key)), key...)
	}
	t.ends = append(hugepage.Grow(t.ends, 1), len(t.keys))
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
	t.slots = hugepage.Make[slot](2 * len(old))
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
