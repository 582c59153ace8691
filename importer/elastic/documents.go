// Package elastic reads what Elasticsearch and OpenSearch export: documents as
// bulk lines, hit lines or search responses, and an index's mapping.
package elastic

import (
	"io"
	"regexp"
	"strings"

	"dowse/importer/input"
	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/internal/lazy"
)

// The keys of a document's identity, which become columns.
const (
	IDKey    = "_id"
	IndexKey = "_index"
)

// Layout is a way to write documents.
type Layout uint8

const (
	// Plain is no export: each object is a row.
	Plain Layout = iota
	// Bulk has an action's line before each document's.
	Bulk
	// Hits has each document in the _source of an object.
	Hits
	// Responses has hits inside the answers to searches.
	Responses
)

var layouts = []struct {
	Layout
	start func() *regexp.Regexp
}{
	{Bulk, lazy.Regexp(`^\s*\{\s*"(index|create|update|delete)"\s*:\s*\{\s*("(_\w+|routing|pipeline|version(_type)?|if_seq_no|if_primary_term|` +
		`require_alias|retry_on_conflict|dynamic_templates)"([^{}]|\{[^{}]*\})*)?\}\s*\}`)},
	{Hits, lazy.Regexp(`^[\s\[]*\{(\s*"(_\w+|found|sort|fields|highlight)"\s*:\s*("(\\.|[^"\\])*"|\[[^\]]*\]|\{[^{}]*\}|[\w.+-]+)\s*,)*\s*"_source"\s*:\s*\{`)},
	{Responses, lazy.Regexp(`^\s*\{\s*"(took|_scroll_id|pit_id|_shards|timed_out)"\s*:(?s:.*?)"hits"\s*:\s*\{|^\s*\{\s*"hits"\s*:\s*\{\s*"(total|hits|max_score)"`)},
}

// LayoutOf tells a layout from the start of a JSON file.
func LayoutOf(head []byte) Layout {
	for _, layout := range layouts {
		if layout.start().Match(head) {
			return layout.Layout
		}
	}
	return Plain
}

// Reader gives each document's fields, with its _id and _index.
type Reader struct {
	lines  *jsonrows.Reader
	layout Layout
	// parser splits what lines has left whole.
	parser   jsonrows.Parser
	identity []jsonrows.Member
	members  []jsonrows.Member
	// hits are what is left of the last response.
	hits  []string
	place record.Place
}

// NewReader returns a reader that adds the keys that it meets to fields.
func NewReader(text *input.Text, fields *record.Fields, layout Layout) *Reader {
	fields.List[fields.Key(IndexKey)].Incidental = true
	if id := fields.List[fields.Key(IDKey)]; id.Type == "" {
		id.Type = "text"
	}
	return &Reader{lines: jsonrows.NewReader(text, fields), layout: layout}
}

// Read implements record.Reader.
func (r *Reader) Read(row *record.Row) (err error) {
	var document []jsonrows.Member
	switch r.layout {
	case Bulk:
		document, err = r.readBulk(row)
	case Hits:
		if document, err = r.lines.Next(row); err == nil && row.Fault == nil {
			document = r.source(row, document)
		}
	default:
		document, err = r.readResponse(row)
	}
	if err != nil || row.Fault != nil {
		return err
	}
	r.members = r.members[:0]
	for _, member := range r.identity {
		if jsonrows.Find(document, member.Key).Kind == record.Absent {
			r.members = append(r.members, member)
		}
	}
	r.members = append(r.members, document...)
	r.lines.Fill(row, r.members)
	return nil
}

// inside returns the members of an object, or none if it is something else.
func (r *Reader) inside(object record.Value) []jsonrows.Member {
	if object.Kind != record.Object {
		return nil
	}
	members, _ := r.parser.Parse(object.Text) // it was checked with its line
	return members
}

func (r *Reader) keepIdentity(metadata []jsonrows.Member) {
	r.identity = r.identity[:0]
	for _, key := range []string{IndexKey, IDKey} {
		if v := jsonrows.Find(metadata, key); v.Kind != record.Absent {
			r.identity = append(r.identity, jsonrows.Member{Key: key, Value: record.Value{Kind: v.Kind, Text: strings.Clone(v.Text)}})
		}
	}
}

func (r *Reader) source(row *record.Row, hit []jsonrows.Member) []jsonrows.Member {
	r.keepIdentity(hit)
	source := jsonrows.Find(hit, "_source")
	if source.Kind != record.Object {
		r.lines.Refuse(row, "_source", "the hit has no document")
	}
	return r.inside(source)
}

func (r *Reader) readBulk(row *record.Row) ([]jsonrows.Member, error) {
	line, err := r.lines.Next(row)
	if err != nil || row.Fault != nil {
		return nil, err
	}
	action := ""
	if len(line) == 1 && line[0].Kind == record.Object {
		action = strings.Clone(line[0].Key)
	}
	const onlyAdds = "an import only adds documents, and this is a bulk "
	switch action {
	case "index", "create", "update":
	case "delete":
		r.lines.Refuse(row, "", onlyAdds+action)
		return nil, nil
	default:
		r.lines.Refuse(row, "", `a bulk action such as {"index":{}} must come before this document`)
		return nil, nil
	}
	r.keepIdentity(r.inside(line[0].Value))
	at := row.Place
	document, err := r.lines.Next(row)
	if err == io.EOF {
		return nil, at.Errorf("", "the file ends before this action's document; is it cut short?")
	}
	if err == nil && row.Fault == nil && action == "update" {
		if jsonrows.Find(document, "doc_as_upsert").Text == "true" {
			return r.inside(jsonrows.Find(document, "doc")), nil
		}
		r.lines.Refuse(row, "", onlyAdds+action)
	}
	if row.Fault != nil {
		r.lines.Fill(row, r.identity)
	}
	return document, err
}

func (r *Reader) readResponse(row *record.Row) ([]jsonrows.Member, error) {
	for len(r.hits) == 0 {
		response, err := r.lines.Next(row)
		if err != nil || row.Fault != nil {
			return nil, err
		}
		hits := jsonrows.Find(r.inside(jsonrows.Find(response, "hits")), "hits")
		if hits.Kind != record.Array {
			r.lines.Refuse(row, "hits", "the response has no list of hits")
			return nil, nil
		}
		r.place = row.Place
		if err := r.parser.Elements(hits.Text, func(hit record.Value) bool {
			r.hits = append(r.hits, strings.Clone(hit.Text))
			return true
		}); err != nil {
			return nil, err
		}
	}
	row.Reset(r.place)
	hit := record.Value{Kind: record.Object, Text: r.hits[0]}
	r.hits = r.hits[1:]
	return r.source(row, r.inside(hit)), nil
}
