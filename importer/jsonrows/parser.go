package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"dowse/importer/record"
	"dowse/sql/types"
)

// Member is a key of an object, with its value.
type Member struct {
	Key string
	record.Value
}

// Find returns a key's value, which is Absent if there is none.
func Find(members []Member, key string) record.Value {
	for _, member := range members {
		if member.Key == key {
			return member.Value
		}
	}
	return record.Value{}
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
	members, err := p.parse(text)
	if err != nil {
		if strict, _, _ := transform.String(&Strict{}, text); strict != text { // it cannot fail
			return p.parse(strict)
		}
	}
	return members, err
}

func (p *Parser) parse(text string) ([]Member, error) {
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
