package elastic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dowse/importer/column"
	"dowse/importer/jsonrows"
	"dowse/importer/record"
)

// Index is a search index that a mapping asks for.
type Index struct {
	// Path starts with a key of the documents, and may go on inside its object.
	Path []string
	// Cast is the type of a vector that stands inside an object.
	Cast string
	// Class is a vector index's operator class, or "" for BM25.
	Class   string
	Options []string
	// Synonyms has groups of terms, and UserWords has words, each followed by its parts.
	Synonyms, UserWords [][]string
}

// Mapping is an index's definition in dowse's terms.
type Mapping struct {
	Indexes []Index
	// Notes name what has no counterpart.
	Notes []string

	settings object
	fields   []record.Field
}

// ParseMapping takes the body that creates an index or a template, or the answer
// to GET /index or GET /index/_mapping.
func ParseMapping(text []byte) (*Mapping, error) {
	var at object
	if err := json.Unmarshal(text, &at); err != nil {
		return nil, fmt.Errorf("the mapping is not a JSON object: %w", err)
	}
	m, raw := &Mapping{}, string(text)
	descend := func(key string) {
		members, _ := new(jsonrows.Parser).Parse(strings.TrimSpace(raw)) // json has accepted it
		at, raw = at.object(key), jsonrows.Find(members, key).Text
	}
	for at.object("properties") == nil {
		if settings := at.object("settings"); settings != nil {
			m.settings = settings
		}
		switch keys := slices.Collect(maps.Keys(at)); {
		case at.object("mappings") != nil:
			descend("mappings")
		case at.object("template") != nil:
			descend("template")
		case len(keys) == 1: // an index's name, or a type's
			descend(keys[0])
		default:
			return nil, errors.New(`the mapping must describe one index, and have "properties"`)
		}
	}
	for _, key := range []string{"runtime", "derived", "dynamic_templates"} {
		if at[key] != nil {
			m.note("the mapping's %s", key)
		}
	}
	// Columns keep the mapping's order, which a Go map forgets.
	descend("properties")
	members, _ := new(jsonrows.Parser).Parse(raw)
	for _, member := range members {
		m.addField([]string{member.Key}, at.object(member.Key))
	}
	return m, nil
}

// Declare gives fields their types.
func (m *Mapping) Declare(fields *record.Fields) {
	for _, declared := range m.fields {
		field := fields.List[fields.Key(declared.Label)]
		declared.Name = field.Name
		*field = declared
	}
}

func (m *Mapping) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

func (m *Mapping) setting(path ...string) object {
	if found := m.settings.object(append([]string{"index"}, path...)...); found != nil {
		return found
	}
	return m.settings.object(path...)
}

var sqlTypes = map[string]string{
	"text": "text", "match_only_text": "text", "search_as_you_type": "text", "keyword": "text", "constant_keyword": "text",
	"wildcard": "text", "version": "text", "ip": "text", "binary": "text",
	"byte": "smallint", "short": "smallint", "integer": "integer", "long": "bigint", "unsigned_long": "numeric",
	// A document keeps the digits that its float field rounds away.
	"half_float": "double precision", "float": "double precision", "rank_feature": "double precision", "double": "double precision", "scaled_float": "numeric",
	"boolean": "boolean", "date": "timestamptz", "date_nanos": "timestamptz",
	"object": "jsonb", "flattened": "jsonb", "flat_object": "jsonb", "nested": "jsonb",
	"sparse_vector": column.SparseType, "rank_features": column.SparseType,
}

func (m *Mapping) addField(path []string, definition object) {
	name, kind := strings.Join(path, "."), cmp.Or(definition.text("type"), "object")
	field := record.Field{Label: path[0], Type: sqlTypes[kind], Repeats: true}
	switch kind {
	case "alias":
		m.note("the alias %s", name)
		return
	case "object":
		for _, key := range slices.Sorted(maps.Keys(definition.object("properties"))) {
			m.addField(append(slices.Clone(path), key), definition.object("properties", key))
		}
	case "nested":
		m.note("searching inside the nested field %s, which is kept as jsonb", name)
	case "dense_vector", "knn_vector":
		field.Type = m.addVector(path, definition)
	case "sparse_vector", "rank_features":
		if len(path) > 1 {
			m.note("the index of %s, which is inside an object", name)
		} else {
			m.Indexes = append(m.Indexes, Index{Path: path, Class: "sparsevec_ip_ops"})
		}
	case "date", "date_nanos":
		declareDates(&field, cmp.Or(definition.text("format"), "date_optional_time||epoch_millis"))
		if kind == "date_nanos" {
			m.note("the digits of %s below a microsecond", name)
		}
	default:
		if field.Type == "" {
			m.note("searching %s as %s; its values are kept", name, kind)
		}
		m.addText(path, definition)
	}
	for _, key := range []string{"copy_to", "normalizer", "null_value"} {
		if definition[key] != nil {
			m.note("the %s of %s", key, name)
		}
	}
	if len(path) == 1 {
		m.fields = append(m.fields, field)
	}
}
