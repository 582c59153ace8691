// Package jsonrows reads JSON objects as rows: one a line, one after another, or in an array.
package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/sql/types"
)

// Member is a key of an object, with its value.
type Member struct {
	Key string
	record.Value
}

// Parser splits objects into their members. Its zero value is ready.
type Parser struct {
	source    bytes.Buffer
	decoder   jsontext.Decoder
	members   []Member
	unescaped []byte
}

// Parse returns the members of the one object in text. They are valid until the
// next call. With an error, the last member is the one at fault, if any is.
func (p *Parser) Parse(text string) ([]Member, error) {
	p.source, p.members, p.unescaped = *bytes.NewBuffer(types.View(text)), p.members[:0], p.unescaped[:0]
	// The text's encoding has been checked, and Fill finds repeated keys.
	p.decoder.Reset(&p.source, jsontext.AllowDuplicateNames(true))
	if !strings.HasPrefix(text, "{") {
		return nil, fmt.Errorf("a row must be a JSON object, and this is %s", record.Show(text))
	}
	_, err := p.decoder.ReadToken()
	for err == nil && p.decoder.PeekKind() != '}' {
		var key record.Value
		if key, err = p.value(text); err == nil {
			p.members = append(p.members, Member{Key: key.Text})
			p.members[len(p.members)-1].Value, err = p.value(text)
		}
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	if err == nil && strings.TrimSpace(text[p.decoder.InputOffset():]) != "" {
		err = errors.New("text follows the object")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the object is not closed")
	}
	if err != nil {
		err = fmt.Errorf("invalid JSON: %w", err)
	}
	return p.members, err
}

// kinds tells a value's kind by its first byte.
var kinds = [256]record.Kind{'n': record.Null, 't': record.Bool, 'f': record.Bool, '0': record.Number, '[': record.Array, '{': record.Object}

func (p *Parser) value(text string) (record.Value, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return record.Value{}, err
	}
	end := int(p.decoder.InputOffset())
	if text = text[end-len(raw) : end]; text[0] != '"' {
		return record.Value{Kind: kinds[raw.Kind()], Text: text}, nil
	}
	if strings.IndexByte(text, '\\') < 0 {
		return record.Value{Kind: record.String, Text: text[1 : len(text)-1]}, nil
	}
	from := len(p.unescaped)
	p.unescaped, err = jsontext.AppendUnquote(p.unescaped, text)
	return record.Value{Kind: record.String, Text: types.Freeze(p.unescaped[from:])}, err
}

// Elements calls visit with each element of a JSON array, until it returns false.
func (p *Parser) Elements(text string, visit func(record.Value) bool) error {
	p.source, p.unescaped = *bytes.NewBuffer(types.View(text)), p.unescaped[:0]
	p.decoder.Reset(&p.source, jsontext.AllowDuplicateNames(true))
	_, err := p.decoder.ReadToken()
	for more := true; more && err == nil && p.decoder.PeekKind() != ']'; {
		var element record.Value
		element, err = p.value(text)
		more = err == nil && visit(element)
	}
	return err
}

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
