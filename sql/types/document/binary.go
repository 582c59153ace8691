// Package document holds JSON in Postgres's two ways: Text keeps it as it was
// written (json), and Binary parses it once (jsonb).
//
// A part of a Binary is itself a Binary and is found without reading the
// rest, so a lookup neither decodes nor allocates.
//
// Start with Binary here and the scanner in scan.go.
package document

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
	"strings"

	"dowse/internal/pace"
	"dowse/sql/types/numeric"
)

// Kind is the type of a JSON value. Kinds are in the order that jsonb sorts.
type Kind byte

// The kinds.
const (
	NullKind Kind = iota + 1
	StringKind
	NumberKind
	BoolKind
	ArrayKind
	ObjectKind
)

func (k Kind) String() string {
	return [...]string{"", "null", "string", "number", "boolean", "array", "object"}[k]
}

// IsScalar reports whether k is neither an array nor an object.
func (k Kind) IsScalar() bool { return k < ArrayKind }

// Binary is a jsonb value. Its first byte is its Kind, whose high four bits
// are the format's version, 0. Then come:
//
//	string   its bytes
//	number   a numeric's stored form
//	boolean  0 or 1
//	array    the number of slots, where each slot ends, and the slots
//	object   the same, with the bare keys in the first half of the slots,
//	         shortest first and then by bytes, and their values in the second
//
// Counts and ends are little-endian uint32s; ends count from the first slot.
// The empty Binary is no value, as from a lookup that fails.
type Binary string

// The constant values.
const (
	Null  = Binary(rune(NullKind))
	False = Binary(rune(BoolKind)) + "\x00"
	True  = Binary(rune(BoolKind)) + "\x01"
)

// String returns a JSON string.
func String(s string) Binary { return Binary(rune(StringKind)) + Binary(s) }

// Number returns a JSON number, which must be finite.
func Number(n numeric.Number) Binary {
	return Binary(n.Append(append(make([]byte, 0, 16), byte(NumberKind))))
}

// Bool returns True or False.
func Bool(b bool) Binary {
	if b {
		return True
	}
	return False
}

// Kind returns the value's type.
func (b Binary) Kind() Kind { return Kind(b[0]) }

// Number returns the value of a number.
func (b Binary) Number() numeric.Number { return numeric.Decode(string(b[1:])) }

func (b Binary) word(i int) int { return int(binary.LittleEndian.Uint32([]byte(b[1+4*i : 5+4*i]))) }

func (b Binary) slot(i int) Binary {
	base, start := 5+4*b.word(0), 0
	if i > 0 {
		start = b.word(i)
	}
	return b[base+start : base+b.word(i+1)]
}

// Len returns the number of an array's elements or an object's members.
func (b Binary) Len() int {
	switch b.Kind() {
	case ArrayKind:
		return b.word(0)
	case ObjectKind:
		return b.word(0) / 2
	}
	return 0
}

// At returns an array's element, counted from the end if i is negative.
func (b Binary) At(i int) Binary {
	if i < 0 {
		i += b.Len()
	}
	if b.Kind() != ArrayKind || i < 0 || i >= b.Len() {
		return ""
	}
	return b.slot(i)
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// Get returns an object's member.
func (b Binary) Get(key string) Binary {
	if b.Kind() != ObjectKind {
		return ""
	}
	for low, high := 0, b.Len(); low < high; {
		middle := (low + high) / 2
		switch compareKeys(string(b.slot(middle)), key) {
		case 0:
			return b.slot(b.Len() + middle)
		case -1:
			low = middle + 1
		default:
			high = middle
		}
	}
	return ""
}

// Members yields an object's keys and values, or an array's elements with empty keys.
func (b Binary) Members() iter.Seq2[string, Binary] {
	return func(yield func(string, Binary) bool) {
		for i, n := 0, b.Len(); i < n; i++ {
			key, value := "", b.slot(i)
			if b.Kind() == ObjectKind {
				key, value = string(value), b.slot(n+i)
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

// Member is a value in an object, or with no key in an array.
type Member struct {
	Key   string
	Value Binary
}

// List returns Members in a new slice.
func (b Binary) List() []Member {
	members := make([]Member, 0, b.Len())
	for key, value := range b.Members() {
		members = append(members, Member{key, value})
	}
	return members
}

// Container returns an array or an object. It may reorder members; of those
// with one key, the last counts.
func Container(kind Kind, members []Member) Binary {
	return Binary(appendContainer(nil, kind, members))
}

func appendContainer(dst []byte, kind Kind, members []Member) []byte {
	var keys []Member
	if kind == ObjectKind {
		slices.Reverse(members)
		slices.SortStableFunc(members, func(a, b Member) int { return compareKeys(a.Key, b.Key) })
		members = slices.CompactFunc(members, func(a, b Member) bool { return a.Key == b.Key })
		keys = members
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(kind)), uint32(len(keys)+len(members)))
	end := 0
	for _, m := range keys {
		end += len(m.Key)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(end))
	}
	for _, m := range members {
		end += len(m.Value)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(end))
	}
	dst = slices.Grow(dst, end)
	for _, m := range keys {
		dst = append(dst, m.Key...)
	}
	for _, m := range members {
		dst = append(dst, m.Value...)
	}
	return dst
}

// Unquoted returns a string's characters, or another value's text.
func (b Binary) Unquoted() (string, error) {
	switch b.Kind() {
	case StringKind:
		return string(b[1:]), nil
	case NumberKind:
		return b.Number().String(), nil
	case BoolKind:
		return strconv.FormatBool(b == True), nil
	}
	return string(b.AppendText(nil)), nil
}

// AppendText appends the value as JSON on one line.
func (b Binary) AppendText(dst []byte) []byte { return b.appendText(dst, -1) }

// Pretty returns the value as indented JSON.
func (b Binary) Pretty() (string, error) {
	if b.indentation(1) > maxSize {
		return "", errTooLarge()
	}
	return string(b.appendText(nil, 0)), nil
}

// indentation returns about how many spaces Pretty puts before b's members.
func (b Binary) indentation(depth int) (spaces int) {
	for _, value := range b.Members() {
		spaces += 4*depth + value.indentation(depth+1)
	}
	return spaces
}

func (b Binary) appendText(dst []byte, depth int) []byte {
	brackets := "[]"
	switch b.Kind() {
	case NullKind:
		return append(dst, "null"...)
	case StringKind:
		return AppendQuoted(dst, string(b[1:]))
	case NumberKind:
		return b.Number().AppendText(dst)
	case BoolKind:
		return strconv.AppendBool(dst, b == True)
	case ObjectKind:
		brackets = "{}"
	}
	separator, inner, newline := ", ", depth, ""
	if depth >= 0 {
		separator, inner, newline = ",", depth+1, "\n"+strings.Repeat("    ", depth+1)
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for key, value := range b.Members() {
		if len(dst) > start {
			dst = append(dst, separator...)
		}
		if dst = append(dst, newline...); b.Kind() == ObjectKind {
			dst = append(AppendQuoted(dst, key), ": "...)
		}
		dst = value.appendText(dst, inner)
	}
	return append(append(dst, strings.TrimSuffix(newline, "    ")...), brackets[1])
}

// Compare orders values as jsonb does.
func Compare(a, b Binary) int {
	switch {
	case a == b:
		return 0
	case a.Kind() == NumberKind && b.Kind() == NumberKind:
		return numeric.Compare(a.Number(), b.Number())
	case a.Kind().IsScalar() && b.Kind().IsScalar():
		return cmp.Compare(a, b)
	}
	return bytes.Compare(a.AppendKey(make([]byte, 0, 64)), b.AppendKey(make([]byte, 0, 64)))
}

// AppendKey appends bytes that sort as jsonb does: the kind, and then a numeric's
// key, another scalar and 0, or a big-endian count and each key, 0 and value. An
// outermost empty array is just 0, since Postgres sorts it first.
func (b Binary) AppendKey(dst []byte) []byte {
	if b.Kind() == ArrayKind && b.Len() == 0 {
		return append(dst, 0)
	}
	return b.appendKey(dst)
}

func (b Binary) appendKey(dst []byte) []byte {
	switch b.Kind() {
	case NullKind, BoolKind, StringKind:
		return append(append(dst, b...), 0)
	case NumberKind:
		return b.Number().AppendKey(append(dst, b[0]))
	}
	dst = binary.BigEndian.AppendUint32(append(dst, b[0]), uint32(b.Len()))
	for key, value := range b.Members() {
		dst = value.appendKey(append(append(dst, key...), 0))
	}
	return dst
}

// Contains is the operator @>.
func (b Binary) Contains(work *pace.Counter, part Binary) bool {
	if b.Kind() == ArrayKind && part.Kind().IsScalar() {
		return b.hasElement(work, part)
	}
	return b.contains(work, part)
}

func (b Binary) contains(work *pace.Counter, part Binary) bool {
	switch {
	case work.Stop(1) || b == "" || b.Kind() != part.Kind():
		return false
	case b.Kind() == NumberKind:
		return numeric.Compare(b.Number(), part.Number()) == 0
	case b.Kind().IsScalar():
		return b == part
	}
	for key, value := range part.Members() {
		if b.Kind() == ObjectKind && !b.Get(key).contains(work, value) || b.Kind() == ArrayKind && !b.hasElement(work, value) {
			return false
		}
	}
	return true
}

func (b Binary) hasElement(work *pace.Counter, part Binary) bool {
	for _, element := range b.Members() {
		if element.contains(work, part) {
			return true
		}
	}
	return false
}

// Has is the operator ?: whether s is a key, an element or the value itself.
func (b Binary) Has(s string) bool {
	if b.Kind() != ArrayKind {
		return b.Get(s) != "" || b.isString(s)
	}
	for _, element := range b.Members() {
		if element.isString(s) {
			return true
		}
	}
	return false
}

func (b Binary) isString(s string) bool { return b.Kind() == StringKind && string(b[1:]) == s }
