// Package jsonrows reads JSON objects as rows: one a line, one after another, or in an array.
package jsonrows

import (
	"bytes"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/sql/types"
)

// Reader reads one file.
type Reader struct {
	text   *input.Text
	fields *record.Fields
	parser Parser
	// byLines says that the first object stood alone on one line.
	byLines, started, inArray bool
	// usual holds the field that last stood at each position, which saves looking keys up.
	usual []int
	// last is the text of the last object.
	last string
}

// NewReader returns a reader that adds the keys that it meets to fields.
func NewReader(text *input.Text, fields *record.Fields) *Reader {
	return &Reader{text: text, fields: fields}
}

// Read implements record.Reader.
func (r *Reader) Read(row *record.Row) error {
	members, err := r.Next(row)
	if err == nil && row.Fault == nil {
		r.Fill(row, members)
	}
	return err
}

// Next resets row to the next object's place, and returns its members or sets its Fault.
func (r *Reader) Next(row *record.Row) (members []Member, err error) {
	if err := r.skipBetween(); err != nil {
		return nil, err
	}
	text := r.text
	row.Reset(text.Place)
	if r.byLines {
		if length := bytes.IndexByte(text.Window, '\n'); length > 0 {
			r.last = types.Freeze(text.Window[:length])
			if members, err = r.parser.Parse(r.last); err == nil {
				return members, r.check(text.Take(length), row)
			}
		}
	}
	length := frame(text.Window, r.byLines)
	for ; length == 0 && !text.Ended; length = frame(text.Window, r.byLines) {
		if err := text.More(); err != nil {
			return nil, err
		}
	}
	if length == 0 {
		length = len(text.Window)
	}
	object := text.Take(length)
	if !r.started {
		r.started, r.byLines = true, !r.inArray && text.Place.Line == row.Line
	}
	if err := text.Check(object, row.Place); err != nil {
		return nil, err
	}
	r.last = strings.TrimSpace(types.Freeze(object))
	if members, err = r.parser.Parse(r.last); err != nil {
		column := ""
		if len(members) > 0 && members[len(members)-1].Kind == record.Absent {
			column = strings.Clone(members[len(members)-1].Key)
		}
		r.Refuse(row, column, err.Error())
	}
	return members, nil
}

// check looks for what did not decode. The parser has refused invalid UTF-8 already.
func (r *Reader) check(object []byte, row *record.Row) error {
	if r.text.Encoding == (input.Encoding{}) {
		return nil
	}
	return r.text.Check(object, row.Place)
}

// Refuse marks the last object as a row that cannot be read.
func (r *Reader) Refuse(row *record.Row, column, cause string) {
	row.Fault, row.Values = row.Errorf(column, "%s", cause), row.Values[:0]
	row.Unread = append(row.Unread[:0], record.Value{Kind: record.String, Text: r.last})
}

// Split sets a row from an object that the caller has found.
func (r *Reader) Split(row *record.Row, object string) {
	r.last = object
	if members, err := r.parser.Parse(object); err != nil {
		r.Refuse(row, "", err.Error())
	} else {
		r.Fill(row, members)
	}
}

// Fill stores members in a row.
func (r *Reader) Fill(row *record.Row, members []Member) {
	for i, member := range members {
		if member.Key == record.RejectKey {
			continue
		}
		for len(r.usual) <= i {
			r.usual = append(r.usual, r.fields.Key(member.Key))
		}
		if r.fields.List[r.usual[i]].Label != member.Key {
			r.usual[i] = r.fields.Key(member.Key)
		}
		if row.Get(r.usual[i]).Kind != record.Absent {
			r.Refuse(row, r.fields.List[r.usual[i]].Label, "the object has this key twice")
			return
		}
		row.Set(r.usual[i], member.Value)
	}
}
