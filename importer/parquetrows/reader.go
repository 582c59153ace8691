// Package parquetrows reads Parquet files. Lists, maps and structs become JSON.
package parquetrows

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/sql/types"
)

// Reader reads one file, a few rows at a time.
type Reader struct {
	source  *input.File
	file    *parquet.File
	columns []*node
	numbers []int // each column's field, and then the index's
	index   *sequence

	groups []parquet.RowGroup
	rows   parquet.Rows
	batch  []parquet.Row
	next   int
	count  int64

	// leaves holds each leaf column's values in the current row that are yet to be written.
	leaves [][]parquet.Value
	out    []byte
}

// NewReader reads a file's schema, and adds its columns to fields.
func NewReader(source *input.File, fields *record.Fields) (r *Reader, err error) {
	r = &Reader{source: source}
	bytes, err := source.Random()
	if err != nil {
		return nil, err
	}
	defer r.explain(&err)
	if r.file, err = parquet.OpenFile(bytes, bytes.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(32<<10)); err != nil {
		return nil, err
	}
	var labels []string
	elements := []format.SchemaElement(r.file.Metadata().Schema[1:])
	for _, column := range r.file.Root().Columns() {
		labels, r.columns = append(labels, column.Name()), append(r.columns, newNode(column, &elements))
	}
	frame := frameOf(r.file)
	if r.index = frame.sequence(labels, r.file.NumRows()); r.index != nil {
		labels = append(labels, r.index.Name)
	}
	r.numbers = fields.Header(labels)
	// The library cannot open a group with no pages.
	r.groups = slices.DeleteFunc(slices.Clone(r.file.RowGroups()), func(group parquet.RowGroup) bool { return group.NumRows() == 0 })
	for i, column := range r.columns {
		frame.restoreType(column)
		fields.List[r.numbers[i]].StoredAs(column.sqlType())
	}
	r.leaves = make([][]parquet.Value, len(r.file.Schema().Columns()))
	return r, nil
}

// explain names the file in an error. The library panics on some damaged files.
func (r *Reader) explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF {
		*err = fmt.Errorf("%s cannot be read as Parquet: %w", r.source.Name, *err)
	}
}

// Read implements record.Reader.
func (r *Reader) Read(row *record.Row) (err error) {
	defer r.explain(&err)
	for r.next == len(r.batch) {
		if err := r.readBatch(); err != nil {
			return err
		}
	}
	for leaf, values := range r.batch[r.next].Range {
		r.leaves[leaf] = values
	}
	r.next, r.count, r.out = r.next+1, r.count+1, r.out[:0]
	row.Reset(record.Place{File: r.source.Name, Line: r.count, Binary: true})
	for i, column := range r.columns {
		from := len(r.out)
		kind := r.value(column)
		row.Set(r.numbers[i], record.Value{Kind: kind, Text: types.Freeze(r.out[from:])})
	}
	if r.index != nil {
		row.Set(r.numbers[len(r.columns)], record.Value{Kind: record.Number, Text: strconv.FormatInt(r.index.Start+(r.count-1)*r.index.Step, 10)})
	}
	return nil
}

func (r *Reader) readBatch() error {
	if r.rows == nil {
		if len(r.groups) == 0 {
			return io.EOF
		}
		r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
	}
	const batchRows = 64
	if r.batch == nil {
		r.batch = make([]parquet.Row, batchRows)
	}
	r.source.SetPosition(float64(r.count) / float64(max(1, r.file.NumRows())))
	n, err := r.rows.ReadRows(r.batch[:batchRows])
	r.batch, r.next = r.batch[:n], 0
	// Closing frees the pages that the last rows point into, so it waits for an empty batch.
	if err == io.EOF || err == nil && n == 0 {
		if err = nil; n == 0 {
			err, r.rows = r.rows.Close(), nil
		}
	}
	return err
}
