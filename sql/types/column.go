package types

import (
	"slices"

	"dowse/internal/hugepage"
)

// Column holds values of one type in the slice that its Layout names. A NULL's
// slot holds an arbitrary value.
//
// Only a column's owner changes it. Its strings are never changed at all, so
// anyone may keep them.
type Column struct {
	Type    *Type
	Ints    []int64
	Floats  []float64
	Strings []string
	// Nulls is empty, meaning no NULLs, or as long as the values.
	Nulls []bool

	// broadcast is all ones in a constant, which maps every row to slot 0.
	broadcast int32
}

// NewColumn returns an empty column.
func NewColumn(t *Type) *Column { return &Column{Type: t} }

// Element is the Go type of a layout.
type Element interface{ int64 | float64 | string }

// Elements returns the column's values; T must be its layout's Go type.
func Elements[T Element](c *Column) []T {
	var values []T
	switch p := any(&values).(type) {
	case *[]int64:
		*p = c.Ints
	case *[]float64:
		*p = c.Floats
	case *[]string:
		*p = c.Strings
	}
	return values
}

// Len returns the number of slots.
func (c *Column) Len() int { return len(c.Ints) + len(c.Floats) + len(c.Strings) }

// SetConstant makes the column read as v at every row. Constants appear only
// as a function's arguments, never in a Batch.
func (c *Column) SetConstant(v Value) {
	c.Resize(1)
	c.Set(0, v)
	c.broadcast = -1
}

// IsConstant reports whether one slot stands for every row.
func (c *Column) IsConstant() bool { return c.broadcast != 0 }

// Slot returns where a row's value is: the row itself, or 0 in a constant.
func (c *Column) Slot(row int32) int32 { return row &^ c.broadcast }

// HasNulls reports whether any value may be NULL.
func (c *Column) HasNulls() bool { return len(c.Nulls) != 0 }

// IsNull reports whether a row's value is NULL.
func (c *Column) IsNull(row int32) bool { return c.HasNulls() && c.Nulls[c.Slot(row)] }

// Resize makes the column n arbitrary values, none NULL, reusing its memory.
func (c *Column) Resize(n int) {
	switch c.Type.Layout {
	case IntLayout:
		c.Ints = slices.Grow(c.Ints[:0], n)[:n]
	case FloatLayout:
		c.Floats = slices.Grow(c.Floats[:0], n)[:n]
	case StringLayout:
		c.Strings = slices.Grow(c.Strings[:0], n)[:n]
	}
	c.Nulls, c.broadcast = c.Nulls[:0], 0
}

// SetNull makes a row's value NULL.
func (c *Column) SetNull(row int32) {
	if !c.HasNulls() {
		c.padNulls(c.Len())
	}
	c.Nulls[row] = true
}

// padNulls extends Nulls to n entries, the new ones false.
func (c *Column) padNulls(n int) {
	old := len(c.Nulls)
	c.Nulls = slices.Grow(c.Nulls, n-old)[:n]
	clear(c.Nulls[old:])
}

// Get returns a row's value.
func (c *Column) Get(row int32) Value {
	row = c.Slot(row)
	if c.HasNulls() && c.Nulls[row] {
		return Null
	}
	switch c.Type.Layout {
	case IntLayout:
		return Value{Int: c.Ints[row]}
	case FloatLayout:
		return Value{Float: c.Floats[row]}
	default:
		return Value{Str: c.Strings[row]}
	}
}

// Set replaces a row's value.
func (c *Column) Set(row int32, v Value) {
	if v.Null {
		c.SetNull(row)
		return
	}
	if c.HasNulls() {
		c.Nulls[row] = false
	}
	switch c.Type.Layout {
	case IntLayout:
		c.Ints[row] = v.Int
	case FloatLayout:
		c.Floats[row] = v.Float
	case StringLayout:
		c.Strings[row] = v.Str
	}
}

// Append adds a value at the end.
func (c *Column) Append(v Value) {
	switch c.Type.Layout {
	case IntLayout:
		c.Ints = append(c.Ints, v.Int)
	case FloatLayout:
		c.Floats = append(c.Floats, v.Float)
	case StringLayout:
		c.Strings = append(c.Strings, v.Str)
	}
	if v.Null || c.HasNulls() {
		c.padNulls(c.Len())
		c.Nulls[len(c.Nulls)-1] = v.Null
	}
}

// AppendRows adds src's values at the given rows, in that order.
func (c *Column) AppendRows(src *Column, rows []int32) {
	start := c.Len()
	switch c.Type.Layout {
	case IntLayout:
		c.Ints = gather(c.Ints, src.Ints, rows, src.broadcast)
	case FloatLayout:
		c.Floats = gather(c.Floats, src.Floats, rows, src.broadcast)
	case StringLayout:
		c.Strings = gather(c.Strings, src.Strings, rows, src.broadcast)
	}
	if src.HasNulls() {
		c.padNulls(start)
		c.Nulls = gather(c.Nulls, src.Nulls, rows, src.broadcast)
	} else if c.HasNulls() {
		c.padNulls(c.Len())
	}
}

func gather[T any](dst, src []T, rows []int32, broadcast int32) []T {
	start := len(dst)
	dst = hugepage.Grow(dst, len(rows))[:start+len(rows)]
	added := dst[start:]
	for i, row := range rows {
		added[i] = src[row&^broadcast]
	}
	return dst
}

// CopyRows sets each of the rows to src's value at the same row.
func (c *Column) CopyRows(src *Column, rows []int32) {
	switch c.Type.Layout {
	case IntLayout:
		copyRows(c.Ints, src.Ints, rows, src.broadcast)
	case FloatLayout:
		copyRows(c.Floats, src.Floats, rows, src.broadcast)
	case StringLayout:
		copyRows(c.Strings, src.Strings, rows, src.broadcast)
	}
	if src.HasNulls() {
		c.padNulls(c.Len())
		copyRows(c.Nulls, src.Nulls, rows, src.broadcast)
	} else if c.HasNulls() {
		copyRows(c.Nulls, []bool{false}, rows, -1)
	}
}

func copyRows[T any](dst, src []T, rows []int32, broadcast int32) {
	for _, row := range rows {
		dst[row] = src[row&^broadcast]
	}
}

// Bytes estimates the memory that the given rows' values hold.
func (c *Column) Bytes(rows []int32) int64 {
	size := 9 * int64(len(rows))
	if c.Type.Layout == StringLayout {
		for _, row := range rows {
			size += 8 + int64(len(c.Strings[c.Slot(row)]))
		}
	}
	return size
}
