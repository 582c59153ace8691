// Package copyformat reads and writes the text, CSV and binary formats of COPY.
//
// It accepts and refuses what PostgreSQL 17 does, however the input is cut into
// pieces. Rows go straight into typed batches, and only one row is ever buffered.
//
// Start with Reader here and Writer in writer.go.
package copyformat

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

const (
	// MaxRowBytes is the most that one row of input may take.
	MaxRowBytes = 256 << 20
	// batchBytes ends a batch early, so that wide rows do not fill memory.
	batchBytes = 4 << 20
	// poolBytes is the size of the blocks that a column's strings share.
	poolBytes = 16 << 10
)

// Reader turns the input of a COPY FROM into batches.
type Reader struct {
	// OnSkip, if set, hears of each row that SkipErrors leaves out.
	OnSkip func(line int64, column, value string)

	table   string
	columns []catalog.Column
	options *bound.CopyOptions
	env     *types.Env

	input   input
	lines   lineScanner
	line    int64
	started bool
	ended   bool

	first, last int64 // see Lines

	batch  *types.Batch
	fields []field
	values []types.Value
	// unescaped holds the current row's fields that differ from their input.
	unescaped []byte
	// pools has one block for each column, so that a value that is kept for long
	// does not pin its row's other columns.
	pools []strings.Builder
}

// field is a value as it was sent. Its data is valid until the next row is read.
type field struct {
	data []byte
	null bool
}

// NewReader reads the columns of the named table from source.
func NewReader(source io.Reader, table string, columns []catalog.Column, options *bound.CopyOptions, env *types.Env) *Reader {
	columnTypes := make([]*types.Type, len(columns))
	for i, column := range columns {
		columnTypes[i] = column.Type
	}
	return &Reader{
		table: table, columns: columns, options: options, env: env,
		input: input{source: source}, lines: newLineScanner(options),
		batch:  types.NewBatch(columnTypes),
		values: make([]types.Value, len(columns)),
		pools:  make([]strings.Builder, len(columns)),
	}
}

// Lines returns the numbers of the lines that the last batch's first and last
// rows end on.
func (r *Reader) Lines() (first, last int64) { return r.first, r.last }

// Next returns the next rows, or nil once the source has been read to its end.
func (r *Reader) Next() (*types.Batch, error) {
	if !r.started {
		r.started = true
		if err := r.readHeader(); err != nil {
			return nil, r.locate(err, "")
		}
	}
	r.batch.Reset()
	rows, limit := 0, r.input.consumed+batchBytes
	for !r.ended && (rows == 0 || rows < types.BatchSize && r.input.consumed < limit) {
		kept, err := r.readRow()
		if err != nil {
			return nil, err
		}
		if kept {
			for i, value := range r.values {
				r.batch.Columns[i].Append(value)
			}
			if r.last = r.line; rows == 0 {
				r.first = r.line
			}
			rows++
		}
	}
	if rows == 0 {
		return nil, nil
	}
	r.batch.Rows = types.FirstRows(rows)
	return r.batch, nil
}

func (r *Reader) readHeader() error {
	if r.options.Format == bound.BinaryFormat {
		return r.readBinaryHeader()
	}
	if !r.options.Header {
		return nil
	}
	line, err := r.readLine()
	if err != nil || !r.options.MatchHeader {
		return err
	}
	if err = r.split(line); err == nil {
		err = r.matchHeader()
	}
	if err != nil {
		return r.locate(err, ": "+quoted(line))
	}
	return nil
}

func (r *Reader) matchHeader() error {
	if len(r.fields) != len(r.columns) {
		return badFormat("wrong number of fields in header line: got %d, expected %d", len(r.fields), len(r.columns))
	}
	for i, column := range r.columns {
		switch f := r.fields[i]; {
		case f.null:
			return badFormat(`column name mismatch in header line field %d: got null value ("%s"), expected "%s"`, i+1, r.options.Null, column.Name)
		case string(f.data) != column.Name:
			return badFormat(`column name mismatch in header line field %d: got "%s", expected "%s"`, i+1, f.data, column.Name)
		}
	}
	return nil
}

// readRow fills r.values, unless the data ends or the row is skipped.
func (r *Reader) readRow() (kept bool, err error) {
	if r.options.Format == bound.BinaryFormat {
		return r.readBinaryRow()
	}
	line, err := r.readLine()
	if err != nil {
		return false, r.locate(err, "")
	}
	if r.ended && len(line) == 0 {
		return false, nil
	}
	if len(line) == 0 && len(r.columns) == 0 {
		return true, nil
	}
	if err = r.split(line); err == nil && len(r.fields) > len(r.columns) {
		err = badFormat("extra data after last expected column")
	}
	if err != nil {
		return false, r.locate(err, ": "+quoted(line))
	}
	for i := range r.columns {
		name := r.columns[i].Name
		if i == len(r.fields) {
			return false, r.locate(badFormat(`missing data for column "%s"`, name), ": "+quoted(line))
		}
		f := r.forceNulls(i, r.fields[i])
		if r.values[i], err = r.parse(i, f); err == nil {
			continue
		}
		if !r.options.SkipErrors {
			return false, r.locate(err, ", column "+name+": "+quoted(f.data))
		}
		if r.OnSkip != nil {
			r.OnSkip(r.line, name, quoted(f.data))
		}
		return false, nil
	}
	return true, nil
}

func (r *Reader) forceNulls(column int, f field) field {
	switch {
	case f.null && isSet(r.options.ForceNotNull, column):
		f.null = false
	case isSet(r.options.ForceNull, column) && string(f.data) == r.options.Null:
		f.null = true
	}
	return f
}

func isSet(flags []bool, column int) bool { return column < len(flags) && flags[column] }

func (r *Reader) parse(i int, f field) (types.Value, error) {
	if f.null {
		return types.Null, nil
	}
	column := &r.columns[i]
	// A number cannot keep its text, so it may be read in place.
	text := types.Freeze(f.data)
	if column.Type.Layout == types.StringLayout {
		text = keep(&r.pools[i], f.data)
	}
	value, err := column.Type.Parse(r.env, text)
	if err != nil {
		return value, err
	}
	return fit(column, value)
}

func keep(pool *strings.Builder, data []byte) string {
	if len(data) > poolBytes/8 {
		return string(data)
	}
	if pool.Cap()-pool.Len() < len(data) {
		size := min(2*pool.Cap()+len(data), poolBytes)
		pool.Reset()
		pool.Grow(size)
	}
	pool.Write(data)
	return pool.String()[pool.Len()-len(data):]
}

func fit(column *catalog.Column, value types.Value) (types.Value, error) {
	if column.Modifier == types.NoModifier || column.Type.Fit == nil {
		return value, nil
	}
	return column.Type.Fit(value, column.Modifier, false)
}

// locate says on which line a SQL error arose, unless it says so already.
func (r *Reader) locate(err error, detail string) error {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || failure.Where != "" {
		return err
	}
	located := *failure
	located.Where = fmt.Sprintf("COPY %s, line %d%s", r.table, r.line, detail)
	return &located
}

// quoted shows the start of some input in a message.
func quoted(data []byte) string {
	shown := 100
	if len(data) <= shown {
		return `"` + string(data) + `"`
	}
	for shown > 0 && !utf8.RuneStart(data[shown]) {
		shown--
	}
	return `"` + string(data[:shown]) + `..."`
}

func badFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}
