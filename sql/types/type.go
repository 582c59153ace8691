// Package types declares the SQL types, with their text and binary forms, and
// the typed columns that carry their values through the engine.
//
// Every type is held in one of three layouts (int64, float64 or an immutable
// string of bytes), so code that only moves, stores or groups values has three
// cases and knows no type by name.
//
// Start with Type here and Column in column.go.
package types

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// OID identifies a type or any other object in the catalog.
type OID uint32

// Layout says which field of a Value, and which slice of a Column, a type uses.
type Layout uint8

// The layouts.
const (
	IntLayout Layout = iota
	FloatLayout
	StringLayout
)

// Category groups types for overload resolution, as pg_type.typcategory does.
type Category byte

// The categories, by Postgres's letters.
const (
	ArrayCategory    Category = 'A'
	BooleanCategory  Category = 'B'
	DateTimeCategory Category = 'D'
	EnumCategory     Category = 'E'
	NumericCategory  Category = 'N'
	PseudoCategory   Category = 'P'
	StringCategory   Category = 'S'
	TimespanCategory Category = 'T'
	UserCategory     Category = 'U'
	BitCategory      Category = 'V'
	UnknownCategory  Category = 'X'
	InternalCategory Category = 'Z'
)

// NoModifier is the modifier of a type declared without one, such as a bare
// varchar. Others are encoded as Postgres encodes them in atttypmod.
const NoModifier int32 = -1

// Type is one SQL type. Compare types by OID: an enum's Type is replaced when
// its labels change.
type Type struct {
	OID       OID
	Name      string // as in pg_type: int4
	Display   string // as in messages: integer
	Category  Category
	Preferred bool
	Layout    Layout
	Size      int16 // pg_type.typlen: -1 when it varies

	Elem  *Type // set for arrays
	Array *Type // the array of this type, if there is one

	Labels []EnumLabel // an enum's, in order

	Codec
}

// Base returns an array's element type, and any other type itself.
func (t *Type) Base() *Type { return cmp.Or(t.Elem, t) }

// IsPolymorphic reports whether t stands for types that a call's arguments decide.
func (t *Type) IsPolymorphic() bool {
	return t.Category == PseudoCategory && strings.HasPrefix(t.Name, "any")
}

// IsObject reports whether t is one of ObjectTypes.
func (t *Type) IsObject() bool {
	return t.Category == NumericCategory && strings.HasPrefix(t.Name, "reg")
}

// Codec converts and orders a type's values. None is given a NULL.
type Codec struct {
	// Parse reads the text form, which is valid UTF-8 with no NUL. The result
	// may share memory with text.
	Parse func(env *Env, text string) (Value, error)
	// Format appends the text form.
	Format func(env *Env, dst []byte, v Value) []byte
	// Receive reads the binary form. The result never shares memory with data.
	Receive func(data []byte) (Value, error)
	// Send appends the binary form.
	Send func(dst []byte, v Value) []byte

	// Compare orders two values as ORDER BY does. It and AppendKey are nil for
	// a type with no equality, such as json.
	Compare func(a, b Value) int
	// AppendKey appends bytes that sort as Compare does, are the same for equal
	// values, and are never a prefix of another value's. B-tree indexes store
	// them, so they are a stored format.
	AppendKey func(dst []byte, v Value) []byte

	// Modifier turns a declaration's arguments, such as the 10 and 2 of
	// numeric(10,2), into a modifier. It and Fit are nil if the type takes none.
	Modifier func(args []int32) (int32, error)
	// Fit rounds, pads or checks a value against a modifier. An explicit cast
	// may cut what an assignment must refuse.
	Fit func(v Value, modifier int32, explicit bool) (Value, error)
}

// Env is what text forms depend on besides the value.
type Env struct {
	Location *time.Location // the TimeZone setting
	Now      time.Time      // the transaction's start, for 'now' and 'today'
	Names    Names
	// ISOIntervals is set while IntervalStyle is iso_8601.
	ISOIntervals bool
}

// Names resolves the values of regclass, regtype and their kin.
type Names interface {
	ObjectOID(kind *Type, name string) (OID, error)
	ObjectName(kind *Type, oid OID) (string, bool)
}

// Value is a single value, for constants, parameters and codecs. Only the
// field of its type's Layout is set. Values in bulk go in a Column.
type Value struct {
	Int   int64
	Float float64
	Str   string
	Null  bool
}

// Identical is ==, but tells -0 from 0.
func (v Value) Identical(other Value) bool {
	return v == other && math.Signbit(v.Float) == math.Signbit(other.Float)
}

// Null is the NULL of every type.
var Null = Value{Null: true}

// BoolValue returns the value of a boolean, which is 0 or 1 in the int layout.
func BoolValue(b bool) Value {
	if b {
		return Value{Int: 1}
	}
	return Value{}
}
