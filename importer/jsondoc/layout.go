// Package jsondoc reads a JSON file that is one object with the rows inside it:
// in a list, as an API answers, or in one of the layouts that pandas writes.
//
// Start with Survey here, which tells those from a file of one row.
package jsondoc

import (
	"fmt"
	"slices"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/importer/spelling"
)

// Orient is one of pandas' layouts, by the name that it has there.
type Orient string

// The layouts.
const (
	// Columns is {column: {label: value}}, or {column: [value]}.
	Columns Orient = "columns"
	// Index is {label: {column: value}}, or {label: value}.
	Index Orient = "index"
	// Split has the lists columns, data and perhaps index.
	Split Orient = "split"
	// Table has a schema and the list data.
	Table Orient = "table"
)

// Layout says where a file's rows are. The zero value says that each object is a row.
type Layout struct {
	// List is the keys that lead to a list of rows, with dots between them.
	List   string
	Orient Orient
}

// Hints is what the rest of an import says about a file.
type Hints struct {
	// OneOfMany says that there are other files, as when each document has its own.
	OneOfMany bool
	// IsColumn reports whether the table exists and has a column for a key.
	IsColumn func(key string) bool
	Note     func(note string)
}

var listKeys = strings.Fields("data rows records results result items value values docs documents entries features hits objects list content elements")

// Survey works out a file's layout. A file that is not sound has the zero one, whose reader says what is wrong.
func Survey(open func() (*input.Text, error), hints Hints) (Layout, error) {
	text, err := open()
	if err != nil {
		return Layout{}, err
	}
	name := text.Place.File
	o, alone := outlineOf(text)
	switch {
	case !alone || len(o.keys) == 0 || o.has(record.RejectKey):
		return Layout{}, nil
	case o.has("columns", "data") && o.only("columns", "data", "index") && o.kinds == arrays && (!slices.Contains(o.lists, "data") || slices.Contains(o.empty, "data")):
		return Layout{Orient: Split}, nil
	case o.has("schema", "data") && o.only("schema", "data") && slices.Equal(o.lists, []string{"schema.fields", "data"}):
		return Layout{Orient: Table}, nil
	}
	// A row has an identity, where a wrapper has a count or a status.
	isRow := slices.ContainsFunc(o.keys, func(key string) bool { return record.Loose(key) == "id" })
	lists := slices.DeleteFunc(slices.Clone(o.lists), func(path string) bool {
		key, _, _ := strings.Cut(path, ".")
		return hints.IsColumn(key) || spelling.IsInteger(key)
	})
	usual := slices.DeleteFunc(slices.Clone(lists), func(path string) bool {
		return !slices.Contains(listKeys, strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])) ||
			slices.Contains(o.empty, path) && len(o.keys) > 1 && !o.countsRows() && path != "data"
	})
	if len(usual) == 1 && !isRow {
		return o.unwrap(usual[0], name, hints), nil
	}
	if o.kinds == objects || o.kinds == arrays && len(o.keys) > 1 || o.keys[0] == "0" {
		if text, err = open(); err != nil {
			return Layout{}, err
		}
		orient, doubtful, err := orientOf(text)
		if err != nil || orient != "" {
			return Layout{Orient: orient}, err
		}
		if doubtful && !hints.OneOfMany {
			return Layout{}, fmt.Errorf("%s is one object, and is ambiguous: pass --orient columns if its keys, such as %s, name columns, "+
				"--orient index if they name rows, or --format jsonl if it is one row", name, record.Show(o.keys[0]))
		}
	}
	lists = slices.DeleteFunc(lists, func(path string) bool { return slices.Contains(o.empty, path) })
	switch {
	case len(lists) == 1 && (len(o.keys) == 1 || o.countsRows()) && !isRow:
		return o.unwrap(lists[0], name, hints), nil
	case len(lists) == 0 || hints.OneOfMany:
	case isRow:
		hints.Note(fmt.Sprintf("Read %s as one row; if the rows are in its list %s, pass --rows %s.", name, record.Show(lists[0]), lists[0]))
	default:
		return Layout{}, fmt.Errorf("%s is one object, and is ambiguous: pass --rows %s if the rows are in that list, or --format jsonl if it is one row", name, lists[0])
	}
	return Layout{}, nil
}

func (o *outline) unwrap(list, file string, hints Hints) Layout {
	if len(o.keys) > 1 || list != o.keys[0] {
		if hints.OneOfMany {
			file = "each file"
		}
		hints.Note(fmt.Sprintf("Read the list %s in %s and left the other keys out; --rows names another list, and --format jsonl makes the object one row.", record.Show(list), file))
	}
	return Layout{List: list}
}
