package elastic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dowse/lexical/analysis"
)

// analyzers gives dowse's analyzer for a built-in analyzer, tokenizer or filter, where the names differ.
var analyzers = map[string]string{
	"standard": "simple", "icu_tokenizer": "auto", "icu_analyzer": "auto", "nori": "auto", "nori_tokenizer": "auto", "cjk": "auto", "cjk_bigram": "auto",
	"nori_readingform": "korean", "edge_ngram": "autocomplete", "porter_stem": "english", "porter": "english", "porter2": "english", "kstem": "english",
}

// builtIn lists the filters whose work every analyzer does, or the Korean one does.
var builtIn = []string{"lowercase", "trim", "cjk_width", "icu_normalizer", "nori_part_of_speech"}

func analyzerFor(name string) string {
	if ours, ok := analyzers[name]; ok {
		return ours
	}
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "light_"), "minimal_")
	if _, err := analysis.New(name, analysis.Options{}); err != nil {
		return ""
	}
	return name
}

func isText(definition object) bool {
	return slices.Contains([]string{"text", "match_only_text", "search_as_you_type"}, definition.text("type")) && definition.text("index") != "false"
}

// addText indexes a field as its own definition or one of its multi-fields asks.
func (m *Mapping) addText(path []string, definition object) {
	name, indexed := strings.Join(path, "."), isText(definition)
	if indexed {
		m.Indexes = append(m.Indexes, m.textIndex(path, definition))
	}
	for _, key := range slices.Sorted(maps.Keys(definition.object("fields"))) {
		switch other := definition.object("fields", key); {
		case other.text("type") == "keyword": // the column itself, compared with =
		case isText(other) && !indexed:
			m.Indexes, indexed = append(m.Indexes, m.textIndex(path, other)), true
		default:
			m.note("the multi-field %s.%s", name, key)
		}
	}
}

func (m *Mapping) textIndex(path []string, definition object) Index {
	index, field := Index{Path: path}, strings.Join(path, ".")
	name := cmp.Or(definition.text("analyzer"), "default")
	analyzer := m.analyzer(name, &index)
	if definition.text("type") == "search_as_you_type" {
		analyzer = "autocomplete"
	}
	// Queries are analyzed as rows are, but synonyms often stand only on their side.
	if search := definition.text("search_analyzer"); search != "" && search != name {
		var other Index
		if m.analyzer(search, &other) != analyzer && analyzer != "autocomplete" {
			m.note("the search_analyzer of %s", field)
		}
		index.Synonyms = append(index.Synonyms, other.Synonyms...)
	}
	index.Options = []string{"analyzer = '" + analyzer + "'"}

	name = cmp.Or(definition.text("similarity"), "default")
	similarity := m.setting("similarity", name)
	if kind := cmp.Or(similarity.text("type"), name); kind != "BM25" && kind != "LegacyBM25" && kind != "default" {
		m.note("the %s similarity of %s, which is ranked by BM25", kind, field)
		return index
	}
	for _, option := range []string{"k1", "b"} {
		if value := similarity.number(option); value != "" {
			index.Options = append(index.Options, option+" = "+value)
		}
	}
	return index
}

// analyzer returns the nearest of dowse's analyzers, and adds its word lists to an index.
func (m *Mapping) analyzer(name string, index *Index) string {
	custom := m.setting("analysis", "analyzer", name)
	if custom == nil && name == "default" {
		return analyzers["standard"]
	}
	base, definition := cmp.Or(custom.text("type"), name), custom
	if tokenizer := custom.text("tokenizer"); tokenizer != "" {
		definition = m.setting("analysis", "tokenizer", tokenizer)
		base = cmp.Or(definition.text("type"), tokenizer)
	}
	for _, rule := range definition.list("user_dictionary_rules") {
		index.UserWords = append(index.UserWords, strings.Fields(rule))
	}
	if file := definition.text("user_dictionary"); file != "" {
		m.note("the user dictionary %s of the analyzer %s", file, name)
	}
	ours := analyzerFor(base)
	if ours == "" {
		ours = analysis.Default
		m.note("the analyzer %s (%s), in whose place is %s", name, base, ours)
	}
	for _, filter := range append(custom.list("char_filter"), custom.list("filter")...) {
		definition := m.setting("analysis", "filter", filter)
		kind := cmp.Or(definition.text("type"), filter)
		if kind == "stemmer" || kind == "snowball" {
			kind = cmp.Or(definition.text("language"), definition.text("name"), "english")
		}
		switch rules := definition.list("synonyms"); {
		case analyzerFor(kind) != "":
			ours = analyzerFor(kind)
		case len(rules) > 0:
			m.addSynonyms(rules, index)
		case !slices.Contains(builtIn, kind):
			m.note("the filter %s of the analyzer %s", filter, name)
		}
	}
	return ours
}

func (m *Mapping) addSynonyms(rules []string, index *Index) {
	for _, rule := range rules {
		if strings.Contains(rule, "=>") {
			m.note("the direction of the synonym rule %q, which works both ways", rule)
		}
		var terms []string
		for term := range strings.SplitSeq(strings.Replace(rule, "=>", ",", 1), ",") {
			terms = append(terms, strings.TrimSpace(term))
		}
		index.Synonyms = append(index.Synonyms, terms)
	}
}
