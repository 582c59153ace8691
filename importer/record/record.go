// Package record is the row that every file format is read into, and the error
// that says where a row is at fault.
package record

import (
	"fmt"
	"strconv"
	"unicode/utf8"
)

// MaxBytes is the most that one row of a file may take.
const MaxBytes = 256 << 20

// Kind is what a format says about a value.
type Kind uint8

const (
	// Absent is a key that this row leaves out.
	Absent Kind = iota
	Null
	// Bare and Quoted are cells of delimited text, which may spell anything.
	Bare
	Quoted
	// String, Number and Bool are typed by the format. A Number is spelled as in JSON.
	String
	Number
	Bool
	// Array and Object are JSON text.
	Array
	Object
	// Binary is raw bytes.
	Binary
)

// Value is one field of a row. Its text is valid until the next row is read.
type Value struct {
	Kind Kind
	Text string
}

// IsCell reports whether the value comes from delimited text.
func (v Value) IsCell() bool { return v.Kind == Bare || v.Kind == Quoted }

// Row is a row as its file has it.
type Row struct {
	Place
	// Values are by field number. Fields past their end are absent.
	Values []Value
	// Fault is set if the row cannot be read. Unread then holds what Values cannot.
	Fault  *Error
	Unread []Value
}

// Reset empties the row, keeping its buffers.
func (r *Row) Reset(at Place) {
	*r = Row{Place: at, Values: r.Values[:0], Unread: r.Unread[:0]}
}

// Set stores a field's value.
func (r *Row) Set(field int, v Value) {
	for len(r.Values) <= field {
		r.Values = append(r.Values, Value{})
	}
	r.Values[field] = v
}

// Get returns a field's value.
func (r *Row) Get(field int) Value {
	if field >= len(r.Values) {
		return Value{}
	}
	return r.Values[field]
}

// Reader yields a file's rows.
type Reader interface {
	// Read fills row, or returns io.EOF. Any other error ends the import, while
	// reading can go on past a row with a Fault.
	Read(row *Row) error
}

// Place is where a row starts.
type Place struct {
	File string
	Line int64
	// Binary says that the file has no lines, and Line counts rows.
	Binary bool
}

func (p Place) String() string {
	if p.Binary {
		return fmt.Sprintf("%s, row %d", p.File, p.Line)
	}
	return fmt.Sprintf("%s, line %d", p.File, p.Line)
}

// Errorf returns an error about a column, which may be "", at this place.
func (p Place) Errorf(column, format string, args ...any) *Error {
	return &Error{p, column, fmt.Sprintf(format, args...)}
}

// Error is a fault at a place in a file.
type Error struct {
	Place
	Column, Cause string
}

func (e *Error) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("%s: %s", e.Place, e.Cause)
	}
	return fmt.Sprintf("%s, column %s: %s", e.Place, Show(e.Column), e.Cause)
}

// Show quotes the start of some input for a message, with control characters escaped.
func Show(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		text = fmt.Sprintf("%.*s...", most, text)
	}
	return strconv.Quote(text)
}

// Count writes a number of things, such as "1 row" or "12,000 rows".
func Count[N int | int64](n N, thing string) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if n != 1 {
		thing += "s"
	}
	return digits + " " + thing
}
