package chunk

import (
	"slices"

	"dowse/internal/bitset"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/txn/row"
)

// Size is the number of row ids that a chunk covers.
const Size = types.BatchSize

// Locate returns the chunk that covers a row id, and the row's slot there.
func Locate(id int64) (number int64, slot int32) { return id / Size, int32(id % Size) }

// Slots is a set of a chunk's slots.
type Slots [Size / 64]uint64

// Has reports whether the slot is in the set.
func (s *Slots) Has(slot int32) bool { return s[slot>>6]>>(slot&63)&1 != 0 }

// Add puts a slot in the set.
func (s *Slots) Add(slot int32) { s.set(slot, true) }

func (s *Slots) set(slot int32, in bool) {
	if s[slot>>6] &^= 1 << (slot & 63); in {
		s[slot>>6] |= 1 << (slot & 63)
	}
}

func (s *Slots) list() []int32 {
	count := bitset.Set(s[:]).Count()
	if count == Size {
		return types.FirstRows(Size)
	}
	return bitset.Set(s[:]).AppendTo(make([]int32, 0, count))
}

// Presence is the column, numbered 0, that says which slots hold a row.
var Presence = &catalog.Column{}

// Column is one column of one chunk at one commit. It is immutable once built.
type Column struct {
	// Values is by slot, and at least long enough for the last row.
	Values types.Column
	// Marked holds the slots whose value is stored apart, or for Presence those
	// that have a row. Rows lists the latter.
	Marked   Slots
	AnyLarge bool
	Rows     []int32

	definition *catalog.Column
	asOf       uint64
	bytes      int64
}

// Patch gives a slot a new row, or empties it if Row is nil.
type Patch struct {
	Row    row.Row
	Slot   int32
	commit uint64
}

// Builder decodes rows into columns.
type Builder struct {
	columns []*Column
	arenas  []row.Arena
	fields  []row.Field
	slots   int // to make room for at the first row, since many chunks have none
}

// NewBuilder starts columns with room for the given number of slots.
func NewBuilder(definitions []*catalog.Column, slots int) *Builder {
	b := &Builder{arenas: make([]row.Arena, len(definitions)), slots: slots}
	width := 0
	for _, definition := range definitions {
		c := &Column{definition: definition, Values: types.Column{Type: definition.Type}}
		b.columns, width = append(b.columns, c), max(width, int(definition.Number))
	}
	b.fields = make([]row.Field, width)
	return b
}

// Add copies a row's values.
func (b *Builder) Add(slot int32, r row.Row) {
	r.Cut(b.fields)
	for i, c := range b.columns {
		if c.definition == Presence {
			c.Marked.set(slot, true)
			continue
		}
		if b.slots > 0 {
			c.Values.Resize(b.slots)
		}
		field := b.fields[c.definition.Number-1]
		value := field.Value(c.definition.Missing)
		value.Str = b.arenas[i].Clone(value.Str)
		c.Values.Set(slot, value)
		if field.IsLarge() {
			c.Marked.set(slot, true)
		}
	}
	b.slots = 0
}

// Finish returns the columns, in the order of their definitions.
func (b *Builder) Finish() []*Column {
	for _, c := range b.columns {
		c.finish()
	}
	return b.columns
}

func (c *Column) finish() {
	const structSize = 448
	if c.definition == Presence {
		c.Rows = c.Marked.list()
		c.bytes = structSize + 4*int64(len(c.Rows))
		return
	}
	c.AnyLarge = c.Marked != Slots{}
	c.bytes = structSize + c.Values.Bytes(types.FirstRows(c.Values.Len()))
}

// Patched returns the column after the patches, in order. It shares c's values
// if none changes, and keeps the patches' bytes.
func (c *Column) Patched(patches []Patch) *Column {
	next := *c
	shared := true
	for _, p := range patches {
		if c.definition == Presence {
			next.Marked.set(p.Slot, p.Row != nil)
			continue
		}
		if p.Row == nil {
			continue
		}
		field := p.Row.Field(int(c.definition.Number - 1))
		value := field.Value(c.definition.Missing)
		next.Marked.set(p.Slot, field.IsLarge())
		if shared && int(p.Slot) < next.Values.Len() && value.Identical(next.Values.Get(p.Slot)) {
			continue
		}
		if shared {
			last := slices.MaxFunc(patches, func(a, b Patch) int { return int(a.Slot - b.Slot) })
			next.Values, shared = grownCopy(&c.Values, int(last.Slot)+1), false
		}
		next.Values.Set(p.Slot, value)
	}
	if !shared || next.Marked != c.Marked {
		next.finish()
	}
	return &next
}

// without returns the Presence column after a commit that emptied some slots.
func (c *Column) without(deleted *Slots, commit uint64) *Column {
	next := &Column{definition: Presence, asOf: commit}
	for i, word := range c.Marked {
		next.Marked[i] = word &^ deleted[i]
	}
	next.finish()
	return next
}

func grownCopy(src *types.Column, slots int) types.Column {
	dst := types.Column{Type: src.Type}
	dst.Resize(max(slots, src.Len()))
	copy(dst.Ints, src.Ints)
	copy(dst.Floats, src.Floats)
	copy(dst.Strings, src.Strings)
	if src.HasNulls() {
		dst.Nulls = make([]bool, dst.Len())
		copy(dst.Nulls, src.Nulls)
	}
	return dst
}
