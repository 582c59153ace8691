package jsondoc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"dowse/importer/input"
	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/sql/types"
)

type members = []jsonrows.Member

// readWhole returns the members of a text's one object. A row of pandas' layouts may be spread over all of it.
func readWhole(text *input.Text) (members, error) {
	if !jsonrows.AtObject(text) {
		return nil, fmt.Errorf("--orient is for one JSON object, and %s does not start with one", text.Place.File)
	}
	whole, err := io.ReadAll(io.LimitReader(text, record.MaxBytes+1))
	start := record.Place{File: text.Place.File, Line: 1}
	if len(whole) > record.MaxBytes {
		err = fmt.Errorf("%s is one object of more than %d MB; name its list of rows with --rows, or have pandas save it with "+
			"to_json(orient='records', lines=True)", start.File, record.MaxBytes>>20)
	}
	if err = cmp.Or(err, text.Check(whole, start)); err != nil {
		return nil, err
	}
	all, err := new(jsonrows.Parser).Parse(types.Freeze(whole))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", start.File, err)
	}
	return all, nil
}

// inside returns an object's members, or an array's elements under their positions.
func inside(v record.Value) (all members) {
	var parser jsonrows.Parser // the text was checked with the whole
	switch v.Kind {
	case record.Object:
		all, _ = parser.Parse(v.Text)
	case record.Array:
		_ = parser.Elements(v.Text, func(element record.Value) bool {
			all = append(all, jsonrows.Member{Key: strconv.Itoa(len(all)), Value: element})
			return true
		})
	}
	return all
}

func numbered(all members) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(m jsonrows.Member) bool { return !spelling.IsInteger(m.Key) })
}

// orientOf tells rows from columns by which of the two are numbered. If that
// fails, doubtful says that the object still looks like a table.
func orientOf(text *input.Text) (_ Orient, doubtful bool, err error) {
	outer, err := readWhole(text)
	if err != nil {
		return "", false, err
	}
	first, second := inside(outer[0].Value), inside(outer[min(1, len(outer)-1)].Value)
	switch outer[0].Kind {
	case record.Object:
	case record.Array:
		return "", len(first) > 1 && !slices.ContainsFunc(outer, func(m jsonrows.Member) bool { return len(inside(m.Value)) != len(first) }), nil
	default:
		if len(outer) > 1 && numbered(outer) {
			return Index, false, nil
		}
		return "", false, nil
	}
	sameLabels := slices.EqualFunc(first, second, func(a, b jsonrows.Member) bool { return a.Key == b.Key })
	switch {
	case numbered(outer) && !numbered(first):
		return Index, false, nil
	case !numbered(outer) && sameLabels && (numbered(first) || len(first) == 0 && len(outer) > 1):
		return Columns, false, nil
	}
	return "", len(outer) > 1 && len(first) > 0 && jsonrows.Find(second, first[0].Key).Kind != record.Absent, nil
}

// frameReader holds a table's rows, and the label of each if it has an index.
type frameReader struct {
	filler *jsonrows.Reader
	rows   []members
	labels []record.Value
	place  record.Place
}

func newFrameReader(text *input.Text, filler *jsonrows.Reader, orient Orient) (*frameReader, error) {
	r := &frameReader{filler: filler, place: record.Place{File: text.Place.File, Binary: true}}
	whole, err := readWhole(text)
	if err != nil {
		return nil, err
	}
	read := map[Orient]func(members) error{Columns: r.readColumns, Index: r.readIndex, Split: r.readSplit, Table: r.readTable}[orient]
	if err := read(whole); err != nil {
		return nil, fmt.Errorf("%s does not have pandas' layout %q: %w", r.place.File, orient, err)
	}
	r.keepLabels()
	return r, nil
}

func (r *frameReader) addLabel(key string) {
	kind := record.String
	if spelling.IsInteger(key) {
		kind = record.Number
	}
	r.labels = append(r.labels, record.Value{Kind: kind, Text: key})
}

func (r *frameReader) readColumns(whole members) error {
	positions := map[string]int{}
	for _, column := range whole {
		if column.Kind != record.Object && column.Kind != record.Array {
			return fmt.Errorf("%s holds no column of values", record.Show(column.Key))
		}
		for _, cell := range inside(column.Value) {
			at, known := positions[cell.Key]
			if !known {
				at, positions[cell.Key], r.rows = len(r.rows), len(r.rows), append(r.rows, make(members, 0, len(whole)))
				r.addLabel(cell.Key)
			}
			r.rows[at] = append(r.rows[at], jsonrows.Member{Key: column.Key, Value: cell.Value})
		}
	}
	return nil
}

func (r *frameReader) readIndex(whole members) error {
	for _, row := range whole {
		if r.addLabel(row.Key); row.Kind == record.Object {
			r.rows = append(r.rows, inside(row.Value))
		} else {
			r.rows = append(r.rows, members{{Key: "value", Value: row.Value}})
		}
	}
	return nil
}

func (r *frameReader) readSplit(whole members) error {
	names := inside(jsonrows.Find(whole, "columns"))
	for _, values := range inside(jsonrows.Find(whole, "data")) {
		row := inside(values.Value)
		if len(row) != len(names) {
			return fmt.Errorf("row %d has %s for %s", len(r.rows)+1, record.Count(len(row), "value"), record.Count(len(names), "column"))
		}
		for i := range row {
			row[i].Key = names[i].Text
		}
		r.rows = append(r.rows, row)
	}
	for _, label := range inside(jsonrows.Find(whole, "index")) {
		r.labels = append(r.labels, label.Value)
	}
	if r.labels != nil && len(r.labels) != len(r.rows) {
		return errors.New("its index and its data differ in length")
	}
	return nil
}

func (r *frameReader) readTable(whole members) error {
	key := inside(jsonrows.Find(inside(jsonrows.Find(whole, "schema")), "primaryKey"))
	for _, values := range inside(jsonrows.Find(whole, "data")) {
		row := inside(values.Value)
		if values.Kind != record.Object || len(key) == 1 && key[0].Text == indexName && (len(row) == 0 || row[0].Key != indexName) {
			return fmt.Errorf("row %d does not fit its schema", len(r.rows)+1)
		}
		if len(key) == 1 && key[0].Text == indexName {
			r.labels, row = append(r.labels, row[0].Value), row[1:]
		}
		r.rows = append(r.rows, row)
	}
	return nil
}

// indexName is what pandas calls an index that has no name.
const indexName = "index"

// keepLabels makes the index a first column, unless it only counts the rows from 0.
func (r *frameReader) keepLabels() {
	counts := true
	for i, label := range r.labels {
		counts = counts && label.Text == strconv.Itoa(i)
	}
	if counts {
		return
	}
	name := indexName
	if slices.ContainsFunc(r.rows[0], func(m jsonrows.Member) bool { return strings.EqualFold(m.Key, name) }) {
		name = "level_0"
	}
	for i, label := range r.labels {
		r.rows[i] = slices.Insert(r.rows[i], 0, jsonrows.Member{Key: name, Value: label})
	}
}

// Read implements record.Reader.
func (r *frameReader) Read(row *record.Row) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	r.place.Line++
	row.Reset(r.place)
	r.filler.Fill(row, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}
