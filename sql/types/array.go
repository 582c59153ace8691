package types

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"dowse/sql/sqlerr"
)

// An array is one string:
//
//	byte   format version (high four bits, 0) and the elements' Layout
//	byte   number of dimensions; 0 for the empty array
//	       for each dimension, its length and lower bound as little-endian int32s
//	       the elements, last subscript fastest
//
// An int or float element is a byte, 0 for NULL, and 8 little-endian bytes. A
// string element is its length plus one as a uvarint, 0 for NULL, and its bytes.
const (
	arrayHeaderSize = 2
	dimensionSize   = 8
	fixedCellSize   = 9
)

// Limits on arrays.
const (
	MaxArrayDimensions = 6
	MaxArrayLength     = 1 << 24 // so that Values stays under MaxValueSize
)

// Dimension is the extent of one subscript.
type Dimension struct{ Length, Lower int32 }

// Upper returns the last subscript.
func (d Dimension) Upper() int32 { return d.Lower + d.Length - 1 }

// Array reads an array value: Array(v.Str).
type Array string

func (a Array) layout() Layout { return Layout(a[0]) }
func (a Array) cells() string  { return string(a[arrayHeaderSize+dimensionSize*a.Rank():]) }

// Rank returns the number of dimensions, 0 for the empty array.
func (a Array) Rank() int { return int(a[1]) }

// Dimension returns dimension i, from 0.
func (a Array) Dimension(i int) Dimension {
	word := binary.LittleEndian.Uint64(View(string(a[arrayHeaderSize+dimensionSize*i:])))
	return Dimension{Length: int32(word), Lower: int32(word >> 32)}
}

// Dimensions returns all the dimensions in a new slice.
func (a Array) Dimensions() []Dimension {
	dimensions := make([]Dimension, a.Rank())
	for i := range dimensions {
		dimensions[i] = a.Dimension(i)
	}
	return dimensions
}

// Len returns the number of elements in all dimensions.
func (a Array) Len() int {
	n := min(a.Rank(), 1)
	for i := range a.Rank() {
		n *= int(a.Dimension(i).Length)
	}
	return n
}

// At returns the element at a position counted from 0 through all dimensions.
func (a Array) At(position int) Value {
	cursor := a.Cursor()
	if cursor.layout != StringLayout {
		cursor.rest, position = cursor.rest[position*fixedCellSize:], 0
	}
	for range position {
		cursor.Next()
	}
	v, _ := cursor.Next()
	return v
}

// All yields the elements. Their strings share the array's memory.
func (a Array) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for cursor := a.Cursor(); ; {
			if v, ok := cursor.Next(); !ok || !yield(v) {
				return
			}
		}
	}
}

// Values returns the elements in a new slice.
func (a Array) Values() []Value { return slices.AppendSeq(make([]Value, 0, a.Len()), a.All()) }

// Cursor returns a position before the first element.
func (a Array) Cursor() ArrayCursor { return ArrayCursor{a.layout(), a.cells()} }

// ArrayCursor steps through an array's elements.
type ArrayCursor struct {
	layout Layout
	rest   string
}

// Next returns the next element, or false at the end.
func (c *ArrayCursor) Next() (v Value, ok bool) {
	if c.rest == "" {
		return Null, false
	}
	v, c.rest = readCell(c.rest, c.layout)
	return v, true
}

func readCell(s string, layout Layout) (v Value, rest string) {
	if layout == StringLayout {
		length, n := binary.Uvarint(View(s))
		if length == 0 {
			return Null, s[n:]
		}
		end := n + int(length) - 1
		return Value{Str: s[n:end]}, s[end:]
	}
	switch word := binary.LittleEndian.Uint64(View(s[1:])); {
	case s[0] == 0:
		v.Null = true
	case layout == IntLayout:
		v.Int = int64(word)
	default:
		v.Float = math.Float64frombits(word)
	}
	return v, s[fixedCellSize:]
}

func appendCell(dst []byte, layout Layout, v Value) []byte {
	switch {
	case v.Null && layout == StringLayout:
		return append(dst, 0)
	case v.Null:
		return append(dst, make([]byte, fixedCellSize)...)
	case layout == IntLayout:
		return binary.LittleEndian.AppendUint64(append(dst, 1), uint64(v.Int))
	case layout == FloatLayout:
		return binary.LittleEndian.AppendUint64(append(dst, 1), math.Float64bits(v.Float))
	}
	return append(binary.AppendUvarint(dst, uint64(len(v.Str))+1), v.Str...)
}

// ArrayBuilder collects the elements of an array.
type ArrayBuilder struct {
	layout   Layout
	cells    []byte
	count    int
	overflow bool
}

// NewArrayBuilder returns an empty builder for elements of the given type.
func NewArrayBuilder(elem *Type) ArrayBuilder { return ArrayBuilder{layout: elem.Layout} }

// Reset empties the builder, keeping its memory.
func (b *ArrayBuilder) Reset() { b.cells, b.count, b.overflow = b.cells[:0], 0, false }

// Len returns the number of elements so far.
func (b *ArrayBuilder) Len() int { return b.count }

func (b *ArrayBuilder) hasRoom(size int) bool {
	b.overflow = b.overflow || len(b.cells)+size > MaxValueSize || b.count >= MaxArrayLength
	return !b.overflow
}

// Append adds an element. One past the size limit makes Build fail.
func (b *ArrayBuilder) Append(v Value) {
	if b.hasRoom(len(v.Str)) {
		b.cells = appendCell(b.cells, b.layout, v)
		b.count++
	}
}

// AppendAll adds the elements of an array of the same type.
func (b *ArrayBuilder) AppendAll(a Array) {
	if b.hasRoom(len(a)) {
		b.cells = append(b.cells, a.cells()...)
		b.count += a.Len()
	}
}

// Build returns the array so far. The dimensions must account for every
// element; without any there is one, starting at 1.
func (b *ArrayBuilder) Build(dimensions ...Dimension) (string, error) {
	if b.overflow || b.count > MaxArrayLength {
		return "", ErrArraySize()
	}
	if len(dimensions) > MaxArrayDimensions {
		return "", ErrArrayRank(len(dimensions))
	}
	for _, d := range dimensions {
		if int64(d.Lower)+int64(d.Length) > math.MaxInt32 {
			return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return b.encode(dimensions), nil
}

func (b *ArrayBuilder) encode(dimensions []Dimension) string {
	if b.count == 0 {
		dimensions = nil
	} else if len(dimensions) == 0 {
		dimensions = []Dimension{{Length: int32(b.count), Lower: 1}}
	}
	array := make([]byte, 0, arrayHeaderSize+dimensionSize*len(dimensions)+len(b.cells))
	array = append(array, byte(b.layout), byte(len(dimensions)))
	for _, d := range dimensions {
		array = binary.LittleEndian.AppendUint64(array, uint64(d.Length)|uint64(d.Lower)<<32)
	}
	return Freeze(append(array, b.cells...))
}

// ErrArraySize refuses an array with too many or too large elements.
func ErrArraySize() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed").
		WithDetail("An array holds at most %d elements and %d bytes.", MaxArrayLength, MaxValueSize)
}

// ErrArrayRank refuses an array with too many dimensions.
func ErrArrayRank(rank int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded,
		"number of array dimensions (%d) exceeds the maximum allowed (%d)", rank, MaxArrayDimensions)
}

// NewArray returns an array of values that are already in memory, with one
// dimension unless others are given.
func NewArray(elem *Type, values []Value, dimensions ...Dimension) Value {
	b := ArrayBuilder{layout: elem.Layout, count: len(values)}
	for _, v := range values {
		b.cells = appendCell(b.cells, b.layout, v)
	}
	return Value{Str: b.encode(dimensions)}
}

// NewTextArray returns a text[].
func NewTextArray(texts []string) Value {
	b := ArrayBuilder{layout: StringLayout, count: len(texts)}
	for _, text := range texts {
		b.cells = appendCell(b.cells, StringLayout, Value{Str: text})
	}
	return Value{Str: b.encode(nil)}
}

func arrayCodec(elem *Type) Codec {
	c := Codec{
		Parse:    func(env *Env, text string) (Value, error) { return parseArray(env, elem, text) },
		Format:   func(env *Env, dst []byte, v Value) []byte { return formatArray(env, dst, elem, Array(v.Str)) },
		Receive:  func(data []byte) (Value, error) { return receiveArray(elem, data) },
		Send:     func(dst []byte, v Value) []byte { return sendArray(dst, elem, Array(v.Str)) },
		Modifier: elem.Modifier,
	}
	if elem.Compare != nil {
		c.Compare = func(a, b Value) int { return compareArrays(elem, Array(a.Str), Array(b.Str)) }
		c.AppendKey = func(dst []byte, v Value) []byte { return appendArrayKey(dst, elem, Array(v.Str)) }
	}
	if elem.Fit != nil {
		c.Fit = func(v Value, modifier int32, explicit bool) (fitted Value, err error) {
			b := NewArrayBuilder(elem)
			for element := range Array(v.Str).All() {
				if !element.Null {
					if element, err = elem.Fit(element, modifier, explicit); err != nil {
						return Null, err
					}
				}
				b.Append(element)
			}
			fitted.Str, err = b.Build(Array(v.Str).Dimensions()...)
			return fitted, err
		}
	}
	return c
}

// CompareNullsLast orders two values of t, either of which may be NULL.
func CompareNullsLast(t *Type, a, b Value) int {
	if a.Null || b.Null {
		return compareInts(BoolValue(a.Null), BoolValue(b.Null))
	}
	return t.Compare(a, b)
}

func compareArrays(elem *Type, a, b Array) int {
	for left, right := a.Cursor(), b.Cursor(); left.rest != "" && right.rest != ""; {
		x, _ := left.Next()
		y, _ := right.Next()
		if order := CompareNullsLast(elem, x, y); order != 0 {
			return order
		}
	}
	if order := cmp.Or(cmp.Compare(a.Len(), b.Len()), cmp.Compare(a.Rank(), b.Rank())); order != 0 {
		return order
	}
	lengths, lowers := 0, 0
	for i := range a.Rank() {
		lengths = cmp.Or(lengths, cmp.Compare(a.Dimension(i).Length, b.Dimension(i).Length))
		lowers = cmp.Or(lowers, cmp.Compare(a.Dimension(i).Lower, b.Dimension(i).Lower))
	}
	return cmp.Or(lengths, lowers)
}

// An array's key is each element's member key, 0, the rank, the lengths and
// the lower bounds.
func appendArrayKey(dst []byte, elem *Type, a Array) []byte {
	for v := range a.All() {
		dst = appendMemberKey(dst, elem, v)
	}
	dst = append(dst, 0, byte(a.Rank()))
	for i := range a.Rank() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Length))
	}
	for i := range a.Rank() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Lower)^1<<31)
	}
	return dst
}

// A member's key is 1 and its own key, or 2 for NULL.
func appendMemberKey(dst []byte, t *Type, v Value) []byte {
	if v.Null {
		return append(dst, 2)
	}
	return t.AppendKey(append(dst, 1), v)
}
