package jsondoc

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"dowse/importer/input"
	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/sql/types"
)

// NewReader returns a reader of a file's rows that adds the keys that it meets to fields.
func NewReader(text *input.Text, fields *record.Fields, layout Layout) (record.Reader, error) {
	rows := jsonrows.NewReader(text, fields)
	switch {
	case layout.Orient != "":
		return newFrameReader(text, rows, layout.Orient)
	case layout.List == "":
		return rows, nil
	case !jsonrows.AtObject(text):
		return nil, fmt.Errorf("--rows names a list inside an object, and %s does not start with one", text.Place.File)
	}
	return &listReader{text: text, decoder: newDecoder(text), rows: rows, list: layout.List, place: record.Place{File: text.Place.File, Binary: true}}, nil
}

// listReader streams one list out of each of a file's objects.
type listReader struct {
	text    *input.Text
	decoder *jsontext.Decoder
	rows    *jsonrows.Reader
	list    string
	// inList says that the decoder is inside the list, and found that it has been.
	inList, found bool
	place         record.Place
}

// Read implements record.Reader.
func (r *listReader) Read(row *record.Row) error {
	object, err := r.next()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s, after %s: invalid JSON: %w", r.place.File, record.Count(r.place.Line, "row"), syntax.Err)
	} else if err == io.EOF && !r.found {
		return fmt.Errorf("--rows names %q, and %s has no such list", r.list, r.place.File)
	} else if err != nil {
		return err
	}
	r.place.Line++
	row.Reset(r.place)
	r.rows.Split(row, types.Freeze(object))
	return r.text.Check(object, r.place)
}

func (r *listReader) next() (jsontext.Value, error) {
	for d := r.decoder; ; {
		if r.inList && d.PeekKind() != ']' {
			return d.ReadValue()
		}
		token, err := d.ReadToken()
		if err != nil {
			return nil, err
		}
		r.inList = token.Kind() == '[' && strings.Join(slices.Collect(d.StackPointer().Tokens()), ".") == r.list
		r.found = r.found || r.inList
	}
}
