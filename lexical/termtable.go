package lexical

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"dowse/internal/keysort"
	"dowse/internal/keytag"
	"dowse/lexical/internal/kernel"
)

// termTable numbers terms in order of arrival. A copy is a snapshot that may
// be read while one writer goes on adding to the original.
type termTable struct {
	slots []termSlot // open addressing, at most half full
	text  []byte
	ends  []int // term i ends at text[ends[i]]
}

type termSlot struct {
	key uint64
	id  atomic.Uint32 // plus one; stored after key, which it publishes
}

func termKey(term []byte) uint64 { return keytag.Of(unsafe.String(unsafe.SliceData(term), len(term))) }

// slotMultiplier is random, so that no text can aim at one slot.
var slotMultiplier = rand.Uint64() | 1

func (t *termTable) home(key uint64) int {
	hi, lo := bits.Mul64(key^0x9e3779b97f4a7c15, slotMultiplier)
	return int((hi^lo)*0x9e3779b97f4a7c15>>32) & (len(t.slots) - 1)
}

func (t *termTable) len() int { return len(t.ends) }

func (t *termTable) size() int { return 16*len(t.slots) + cap(t.text) + 8*cap(t.ends) }

func (t *termTable) term(id uint32) []byte {
	start := 0
	if id > 0 {
		start = t.ends[id-1]
	}
	return t.text[start:t.ends[id]:t.ends[id]]
}

// probe returns the term's id, or else the slot where it belongs.
func (t *termTable) probe(term []byte, key uint64) (id uint32, free *termSlot) {
	for i := t.home(key); ; i = (i + 1) & (len(t.slots) - 1) {
		slot := &t.slots[i]
		id := slot.id.Load() - 1
		if id >= uint32(len(t.ends)) { // empty, or newer than this snapshot
			return 0, slot
		}
		if slot.key == key && (keytag.IsExact(key) || bytes.Equal(t.term(id), term)) {
			return id, nil
		}
	}
}

func (t *termTable) lookup(term []byte) (id uint32, ok bool) {
	if len(t.ends) == 0 {
		return 0, false
	}
	id, free := t.probe(term, termKey(term))
	return id, free == nil
}

// intern returns the term's id, which is the table's old length if it is new.
func (t *termTable) intern(term []byte) uint32 { return t.internKeyed(term, termKey(term)) }

func (t *termTable) internKeyed(term []byte, key uint64) uint32 {
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	id, free := t.probe(term, key)
	if free == nil {
		return id
	}
	t.text = append(t.text, term...)
	t.ends = append(t.ends, len(t.text))
	free.key = key
	free.id.Store(uint32(len(t.ends)))
	return uint32(len(t.ends) - 1)
}

// prefetch asks for the slots that looking up the keys will start at.
func (t *termTable) prefetch(keys []uint64) {
	if len(t.slots) == 0 {
		return
	}
	for _, key := range keys {
		kernel.Prefetch(unsafe.Pointer(&t.slots[t.home(key)]))
	}
}

func (t *termTable) grow() {
	old := t.slots
	t.slots = make([]termSlot, max(32, 2*len(old)))
	for i := range old {
		id := old[i].id.Load()
		if id == 0 {
			continue
		}
		at := t.home(old[i].key)
		for t.slots[at].id.Load() != 0 {
			at = (at + 1) & (len(t.slots) - 1)
		}
		t.slots[at].key = old[i].key
		t.slots[at].id.Store(id)
	}
}

// reset empties a table of which there is no snapshot.
func (t *termTable) reset() {
	if len(t.slots) > 256 {
		t.slots = nil // cheaper to regrow than to clear every time
	}
	clear(t.slots)
	t.text, t.ends = t.text[:0], t.ends[:0]
}

// sorted returns the ids in the order of their terms.
func (t *termTable) sorted() []uint32 {
	entries := make([]keysort.Entry, t.len())
	for id := range entries {
		entries[id] = keysort.NewEntry(t.term(uint32(id)), int32(id))
	}
	keysort.Sort(entries, func(a, b int32) int { return bytes.Compare(t.term(uint32(a)), t.term(uint32(b))) })
	ids := make([]uint32, len(entries))
	for i, e := range entries {
		ids[i] = uint32(e.Index)
	}
	return ids
}
