package function

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"

	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/lexical/highlight"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	// MATCH takes its fuzziness as a number or as text, and so does highlight.
	for _, fuzziness := range []string{"text = 0", "int4"} {
		Define("highlight(text text, query text, fuzziness "+fuzziness+", syntax text = plain, analyzer text = , "+
			"fragment_size int4 = 150, max_fragments int4 = 3, start_tag text = <mark>, end_tag text = </mark>) text", highlightKernel(0))
	}
}

// Words is how MATCH reads a column and its queries.
type Words struct {
	Analyzer *analysis.Analyzer
	Synonyms *lexical.Synonyms
	Bigrams  bool
}

// TextIndexes are the bm25 indexes as a statement sees them.
type TextIndexes interface {
	// IndexWords uses the index's own analyzer unless another is named.
	IndexWords(index types.OID, named *analysis.Analyzer) (Words, error)
}

// HighlightByIndex returns an overload of highlight that reads text as an index does.
func HighlightByIndex(f *Func, index types.OID) *Func {
	bound := *f
	bound.Kernel, bound.Volatility = highlightKernel(index), Stable
	return &bound
}

// highlighter is the state of a call of highlight.
type highlighter struct {
	tokens   analysis.Tokens
	query    lexical.Query
	searcher lexical.Searcher
}

var highlighters = sync.Pool{New: func() any { return new(highlighter) }}

// highlightKernel takes 0 for no index.
func highlightKernel(index types.OID) Kernel {
	return General(func(c *Call, args []types.Value) (types.Value, error) {
		analyzer, err := analyzerFor(args[0].Str, args[4].Str)
		words := Words{Analyzer: analyzer}
		if err == nil && index != 0 && *c.Indexes != nil {
			if args[4].Str == "" {
				analyzer = nil
			}
			words, err = (*c.Indexes).IndexWords(index, analyzer)
		}
		if err != nil {
			return types.Null, err
		}
		return highlightText(c, args, words)
	})
}

func highlightText(c *Call, args []types.Value, words Words) (types.Value, error) {
	text, query, syntax := args[0].Str, args[1].Str, strings.ToLower(args[3].Str)
	edits := string(c.Args[2].Type.Format(c.env(), nil, args[2]))
	fuzziness, known := map[string]int{"0": 0, "1": 1, "2": 2, "auto": lexical.FuzzyAuto}[strings.ToLower(edits)]
	switch {
	case syntax != "plain" && syntax != "web":
		return types.Null, errParameter("syntax cannot be %q", syntax).WithHint("Use one of plain, web.")
	case !known:
		return types.Null, errParameter("fuzziness cannot be %q", edits).WithHint("Use one of 0, 1, 2, auto.")
	case args[5].Int < 1 || args[6].Int < 0:
		return types.Null, errParameter("fragment_size must be at least 1, and max_fragments at least 0")
	}
	h := highlighters.Get().(*highlighter)
	defer highlighters.Put(h)
	options := lexical.Options{Web: syntax == "web", Fuzziness: fuzziness, Synonyms: words.Synonyms}
	matches, err := h.find(c, text, query, words.Analyzer, options, false)
	if err == nil && words.Bigrams && !slices.ContainsFunc(h.tokens.Terms, func(t analysis.Token) bool { return matches(h.tokens.Term(&t)) }) {
		// Only pairs of characters can have found this row.
		matches, err = h.find(c, text, query, words.Analyzer, options, true)
		h.tokens.Terms = append(h.tokens.Terms[:0], h.tokens.Bigrams...)
	}
	if errors.Is(err, lexical.ErrTooManyTerms) {
		err = sqlerr.New(sqlerr.ProgramLimitExceeded, "%v", err)
	}
	if err != nil {
		return types.Null, err
	}
	// Each token may bring a pair of tags.
	if err := checkSize(int64(len(h.tokens.Terms)) * int64(len(args[7].Str)+len(args[8].Str))); err != nil {
		return types.Null, err
	}
	return types.Value{Str: highlight.Highlight(text, &h.tokens, matches, highlight.Options{
		FragmentSize: int(args[5].Int), MaxFragments: int(args[6].Int), StartTag: args[7].Str, EndTag: args[8].Str,
	})}, nil
}

// find analyses the text, and tells which of its terms or else its bigrams the query
// matches. An index of this one text finds what a search would have found in it.
func (h *highlighter) find(c *Call, text, query string, analyzer *analysis.Analyzer, options lexical.Options, bigrams bool) (func(term []byte) bool, error) {
	index := lexical.Index{Parts: []lexical.Part{{RowIDs: []uint64{1}}}}
	addField := func(tokens []analysis.Token) {
		buffer := lexical.NewBuffer()
		buffer.Add(&h.tokens, tokens)
		view := buffer.View()
		index.Parts[0].Fields, index.Totals = append(index.Parts[0].Fields, lexical.Field{Buffer: view}), append(index.Totals, view.Totals())
	}
	mode := analysis.Document | analysis.Offsets
	if options.Columns = []lexical.Column{{Boost: 1}}; bigrams {
		mode |= analysis.Bigrams
		options.Columns[0].BigramField, options.Columns[0].BigramWeight = 1, 1
	}
	analyzer.Analyze(&h.tokens, text, mode)
	if addField(h.tokens.Terms); bigrams {
		addField(h.tokens.Bigrams)
	}
	h.query.Parse(query, analyzer, options)
	terms, prefixes := map[string]bool{}, [][]byte(nil)
	err := h.searcher.Terms(c.ctx(), &index, &h.query, bigrams, func(term []byte, prefix bool) {
		if terms[string(term)] = true; prefix {
			prefixes = append(prefixes, bytes.Clone(term))
		}
	})
	return func(term []byte) bool {
		return terms[string(term)] || slices.ContainsFunc(prefixes, func(prefix []byte) bool { return bytes.HasPrefix(term, prefix) })
	}, err
}
