package executor

import (
	"cmp"

	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/txn"
)

// synonymsOf returns an index's synonyms as the analyzer reads them. With a state
// whose analyzer that is, they are read again only if their table has changed.
func (p *Program) synonymsOf(index *catalog.Index, name string, state *search.State, analyzer *analysis.Analyzer) (*lexical.Synonyms, error) {
	if name == "" {
		return nil, nil
	}
	view := p.env.View
	table, err := search.SynonymTable(view.Catalog(), index, name)
	if err != nil {
		return nil, err
	}
	// As a view does, an index reads with its owner's rights.
	if table.Owner != index.Owner && !catalog.RightsIn(p.env.Context).Of(index.Owner).ReadsEveryRow(table.Table) {
		return nil, catalog.Denied(table.Table).WithDetail("The owner of index %q must be able to read its synonyms.", index.Name)
	}
	read := func() ([][]string, error) {
		return table.Synonyms(p.ctx(), txn.TableRows{View: view, Table: table.Table})
	}
	if state != nil {
		return state.Index().Synonyms(view.Stamp(table.Table), read)
	}
	groups, err := read()
	return lexical.NewSynonyms(analyzer, groups), err
}

type wordsKey struct {
	index    types.OID
	analyzer string
}

// IndexWords tells highlight how MATCH reads text in this execution.
func (p *Program) IndexWords(oid types.OID, named *analysis.Analyzer) (words function.Words, err error) {
	key := wordsKey{index: oid}
	if named != nil {
		key.analyzer = named.Name()
	}
	if known, ok := p.words[key]; ok {
		return known, nil
	}
	index := catalog.Get[*catalog.Index](p.env.View.Catalog(), oid)
	options, err := search.TextOptionsOf(index)
	if err != nil {
		return words, err
	}
	state, err := p.env.View.SearchIndex(p.ctx(), index)
	if err != nil {
		return words, err
	}
	if state != nil && (named == nil || key.analyzer == state.Index().Analyzer().Name()) {
		words.Analyzer = state.Index().Analyzer()
	} else {
		state = nil
		if words.Analyzer, err = analysis.New(cmp.Or(key.analyzer, options.Analyzer), analysis.Options{}); err != nil {
			return words, err
		}
	}
	words.Bigrams = options.BigramWeight > 0
	if words.Synonyms, err = p.synonymsOf(index, options.Synonyms, state, words.Analyzer); err != nil {
		return words, err
	}
	if p.words == nil {
		p.words = map[wordsKey]function.Words{}
	}
	p.words[key] = words
	return words, nil
}
