package jsondoc

import (
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"dowse/importer/input"
	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/internal/lazy"
)

// kinds is a set of kinds of value.
type kinds uint8

const (
	scalars kinds = 1 << iota
	arrays
	objects
)

// outline is the shape of an object, in a size that does not grow with it.
type outline struct {
	// keys are its first few, and kinds are those of all its values.
	keys  []string
	kinds kinds
	// lists are the paths of the first few arrays that start with an object or are empty.
	lists, empty []string
}

const (
	mostKeys = 64
	// deepest is how many keys may lead to a list.
	deepest = 3
)

func newDecoder(text *input.Text) *jsontext.Decoder {
	// Rows are checked for both, where a message can name the row.
	return jsontext.NewDecoder(transform.NewReader(text, &jsonrows.Strict{}), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// outlineOf reads a text's first object, and reports whether it is sound and nothing follows it.
func outlineOf(text *input.Text) (o outline, alone bool) {
	if !jsonrows.AtObject(text) {
		return o, false
	}
	d := newDecoder(text)
	if o.readObject(d, nil) != nil {
		return o, false
	}
	_, err := d.ReadToken()
	return o, err == io.EOF
}

func (o *outline) readObject(d *jsontext.Decoder, path []string) error {
	return eachKey(d, func(key string) error {
		kind := d.PeekKind()
		if path == nil {
			o.keys = append(o.keys, key)[:min(len(o.keys)+1, mostKeys)]
			o.kinds |= max(scalars, map[jsontext.Kind]kinds{'[': arrays, '{': objects}[kind])
		}
		switch {
		case kind == '{' && len(path)+1 < deepest:
			return o.readObject(d, append(path, key))
		case kind == '[' && len(o.lists) < mostKeys:
			return o.readArray(d, strings.Join(append(path, key), "."))
		}
		return d.SkipValue()
	})
}

func (o *outline) readArray(d *jsontext.Decoder, path string) error {
	_, err := d.ReadToken()
	switch d.PeekKind() {
	case ']':
		o.lists, o.empty = append(o.lists, path), append(o.empty, path)
	case '{':
		o.lists = append(o.lists, path)
	}
	for err == nil && d.PeekKind() != ']' {
		err = d.SkipValue()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// eachKey reads an object. Visit must read each key's value.
func eachKey(d *jsontext.Decoder, visit func(key string) error) error {
	_, err := d.ReadToken()
	for err == nil {
		var token jsontext.Token
		if token, err = d.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		err = visit(token.String())
	}
	return err
}

func (o *outline) has(keys ...string) bool { return subset(keys, o.keys) }

func (o *outline) only(keys ...string) bool { return subset(o.keys, keys) }

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(key string) bool { return !slices.Contains(all, key) })
}

var pagingKey = lazy.Regexp(`^(total|count|totalcount|totalresults|numfound|page|pages|paging|pagination|offset|limit|next|nextpagetoken|nextcursor|hasmore|success)$`)

// countsRows reports whether the object has a key that an API puts beside a page of rows.
func (o *outline) countsRows() bool {
	return slices.ContainsFunc(o.keys, func(key string) bool { return pagingKey().MatchString(record.Loose(key)) })
}
