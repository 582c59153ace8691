package engine

import (
	"io"
	"strconv"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Client is the other end of a Session: it takes results and supplies COPY's
// data. Its methods are called on the goroutine that called the session.
type Client interface {
	// Describe comes before the rows of each statement that Run runs.
	Describe(result *Result)
	// Rows must be done with the batch when it returns. An error fails the statement.
	Rows(result *Result, batch *types.Batch) error
	// Complete ends a statement that succeeded.
	Complete(tag Tag)
	Notify(severity sqlerr.Severity, notice *sqlerr.Error)

	// CopyIn starts a COPY FROM STDIN.
	CopyIn(format Format, columns int) io.Reader
	// CopyOut starts a COPY TO STDOUT. Each write is a row, and Close follows
	// only if all went well.
	CopyOut(format Format, columns int) io.WriteCloser
}

// Result describes a statement's rows.
type Result struct {
	Columns []bound.ResultColumn
	Formats Formats
	// Env is for writing values as text.
	Env *types.Env
}

// Format is the form in which a value travels, by the protocol's numbers.
type Format = int16

// The formats.
const (
	TextFormat Format = iota
	BinaryFormat
)

// Formats has one entry for each value, one for them all, or none for all text.
type Formats []Format

// Of returns the format of the i-th value.
func (f Formats) Of(i int) Format {
	switch len(f) {
	case 0:
		return TextFormat
	case 1:
		return f[0]
	}
	return f[i]
}

// check refuses formats that do not suit so many parameters or results.
func (f Formats) check(count int, kind string) error {
	if len(f) > 1 && len(f) != count {
		return sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d %s formats but %d %ss", len(f), kind, count, kind)
	}
	for _, format := range f {
		if format != TextFormat && format != BinaryFormat {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", format)
		}
	}
	return nil
}

// Tag says what a statement did. Its Command is empty for an empty query.
type Tag struct {
	Command string
	Rows    int64
}

// Append appends the tag as the protocol spells it.
func (t Tag) Append(dst []byte) []byte {
	dst = append(dst, t.Command...)
	switch t.Command {
	case "INSERT":
		return strconv.AppendInt(append(dst, " 0 "...), t.Rows, 10)
	case "SELECT", "UPDATE", "DELETE", "COPY", "FETCH", "MOVE":
		return strconv.AppendInt(append(dst, ' '), t.Rows, 10)
	}
	return dst
}

func (t Tag) String() string { return string(t.Append(nil)) }

// Status is where a session stands in a transaction, by the protocol's letters.
type Status byte

// The statuses.
const (
	Idle                Status = 'I'
	InTransaction       Status = 'T'
	InFailedTransaction Status = 'E'
)
