package function

import (
	"bytes"
	"cmp"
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

// HighlightAnalyzer is the place of highlight's analyzer among its arguments. An
// empty one stands for that of the column's index, which the planner fills in.
const HighlightAnalyzer = 4

func init() {
	// MATCH takes its fuzziness as a number or as text, and so does highlight.
	for _, fuzziness := range []string{"text = 0", "int4"} {
		Define("highlight(text text, query text, fuzziness "+fuzziness+", syntax text = plain, analyzer text = , "+
			"fragment_size int4 = 150, max_fragments int4 = 3, start_tag text = <mark>, end_tag text = </mark>) text", General(highlightText))
	}
	defineList("tokenize(text text, analyzer text = auto) (term text, position int4, start_offset int4, end_offset int4)", tokenize)
}

var tokenBuffers = sync.Pool{New: func() any { return new(analysis.Tokens) }}

// maxAnalyzedBytes bounds a text whose tokens, many times its size, no budget counts.
const maxAnalyzedBytes = 16 << 20

// analyzerFor returns the named analyzer, unless the text is too long for any.
func analyzerFor(text, name string) (*analysis.Analyzer, error) {
	if len(text) > maxAnalyzedBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a text of %d bytes is too long to analyze: the limit is %d MB", len(text), maxAnalyzedBytes>>20)
	}
	analyzer, err := analysis.New(strings.ToLower(cmp.Or(name, analysis.Default)), analysis.Options{})
	if err != nil {
		return nil, errParameter("analyzer cannot be %q", name).WithHint("Use one of %s.", strings.Join(analysis.Names(), ", "))
	}
	return analyzer, nil
}

// tokenize counts offsets in characters, as substr does, but from 0.
func tokenize(_ *Call, args []types.Value) (values []types.Value, err error) {
	analyzer, err := analyzerFor(args[0].Str, args[1].Str)
	if err != nil {
		return nil, err
	}
	tokens := tokenBuffers.Get().(*analysis.Tokens)
	defer tokenBuffers.Put(tokens)
	analyzer.Analyze(tokens, args[0].Str, analysis.Document|analysis.Offsets)
	var starts []int32
	for at := range args[0].Str {
		starts = append(starts, int32(at))
	}
	characters := func(offset int32) types.Value {
		n, _ := slices.BinarySearch(starts, offset)
		return types.Value{Int: int64(n)}
	}
	for _, token := range tokens.Terms {
		values = append(values, types.Value{Str: string(tokens.Term(token))}, types.Value{Int: int64(token.Position)},
			characters(token.Start), characters(token.End))
	}
	return values, nil
}

// highlighter is the state of a call of highlight.
type highlighter struct {
	tokens   analysis.Tokens
	query    lexical.Query
	searcher lexical.Searcher
}

var highlighters = sync.Pool{New: func() any { return new(highlighter) }}

func highlightText(c *Call, args []types.Value) (types.Value, error) {
	text, query, syntax := args[0].Str, args[1].Str, strings.ToLower(args[3].Str)
	analyzer, err := analyzerFor(text, args[HighlightAnalyzer].Str)
	if err != nil {
		return types.Null, err
	}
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
	// An index of this one text finds what a search would have found in it.
	analyzer.Analyze(&h.tokens, text, analysis.Document|analysis.Offsets)
	buffer := lexical.NewBuffer()
	buffer.Add(&h.tokens, h.tokens.Terms)
	view := buffer.View()
	index := lexical.Index{Parts: []lexical.Part{{Fields: []lexical.Field{{Buffer: view}}, RowIDs: []uint64{1}}}, Totals: []lexical.Totals{view.Totals()}}
	h.query.Parse(query, analyzer, lexical.Options{Columns: []lexical.Column{{Boost: 1}}, Web: syntax == "web", Fuzziness: fuzziness})
	terms, prefixes := map[string]bool{}, [][]byte(nil)
	err = h.searcher.Terms(c.Ctx, &index, &h.query, func(term []byte, prefix bool) {
		if terms[string(term)] = true; prefix {
			prefixes = append(prefixes, bytes.Clone(term))
		}
	})
	matches := func(term []byte) bool {
		return terms[string(term)] || slices.ContainsFunc(prefixes, func(prefix []byte) bool { return bytes.HasPrefix(term, prefix) })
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
