package executor

import (
	"cmp"
	"slices"
	"strings"

	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/search"
	"dowse/search/fusion"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// The values of MATCH's arguments, the default first.
var (
	operatorArgs  = []string{"or", "and"}
	syntaxArgs    = []string{"plain", "web"}
	combineArgs   = []string{"best", "sum"}
	fuzzinessArgs = []string{"0", "1", "2", "auto"}
	analyzerArgs  = analysis.Names()
)

// textRanker is MATCH.
type textRanker struct {
	*searchSite
	args   searchArgs
	boosts []expr.Evaluator
	// options are the indexes that have any of the fields, the best first.
	options []*textIndex
	// unordered lets rank return all matches in any order.
	unordered bool

	empty    bool // the query is NULL
	settings lexical.Options
	sources  []textSource
	parsed   bool // match is set
	match    search.Match
	scanned  map[scanKey]*search.State // in this execution

	hits  []search.Hit
	found search.RowSet
}

// textIndex is a bm25 index, or with no Index a way to scan.
type textIndex struct {
	*catalog.Index
	search.TextOptions
	keys []int // for each field of the call, its place among the index's keys or -1
}

// textSource is where an execution searches some of the fields.
type textSource struct {
	*textIndex
	state       *search.State // nil until the table has been scanned
	scans       bool
	analyzer    *analysis.Analyzer
	fields      []int
	columns     []search.TextColumn
	restriction restriction
}

type scanKey struct {
	index    *textIndex
	analyzer string
}

var noTextIndex = &textIndex{TextOptions: search.DefaultTextOptions}

func (b *builder) textRanker(site *searchSite, call *bound.SearchCall) *textRanker {
	t := &textRanker{
		searchSite: site, args: b.searchArgs(call), scanned: map[scanKey]*search.State{},
		boosts: mapSlice(call.Fields, func(f bound.SearchField) expr.Evaluator { return b.evaluator(f.Boost, nil) }),
	}
	for _, index := range site.indexes {
		if index.Method != catalog.BM25 {
			continue
		}
		options, err := search.TextOptionsOf(index)
		b.fail(err)
		t.options = append(t.options, &textIndex{Index: index, TextOptions: options, keys: mapSlice(call.Fields, func(f bound.SearchField) int {
			return slices.IndexFunc(index.Keys, func(key catalog.IndexKey) bool { return expr.Equal(key.Expr.Uncast(), f.Expr.Uncast()) })
		})})
	}
	// A partial index was made for just such a query, and one with all the fields saves merging.
	merit := func(o *textIndex) (merit int) {
		if o.Predicate != nil {
			merit += 2
		}
		if !slices.Contains(o.keys, -1) {
			merit++
		}
		return merit
	}
	slices.SortStableFunc(t.options, func(a, b *textIndex) int { return cmp.Compare(merit(b), merit(a)) })
	b.onClose(t.close)
	return t
}

func (t *textRanker) close() {
	for _, state := range t.scanned {
		state.Release()
	}
	clear(t.scanned)
	for i := range t.sources {
		t.sources[i].state = nil
	}
	for i := range t.match.Queries {
		t.match.Queries[i].Forget()
	}
	t.hits = small(t.hits)
}

func (t *textRanker) start() error {
	a := &t.args
	a.evaluate()
	t.empty = a.value("query").Null
	t.parsed, t.settings = false, lexical.Options{
		And: a.choice("operator", 0, operatorArgs) == 1, Web: a.choice("syntax", 0, syntaxArgs) == 1,
		Sum: a.choice("combine", 0, combineArgs) == 1, MinShouldMatch: a.integer("minimum_should_match", 1, 1),
		Fuzziness: []int{0, 1, 2, lexical.FuzzyAuto}[a.choice("fuzziness", 0, fuzzinessArgs)],
	}
	a.number("k1", 0, 0, search.MaxK1)
	a.number("b", 0, 0, 1)
	analyzer := ""
	if i := a.choice("analyzer", -1, analyzerArgs); i >= 0 {
		analyzer = analyzerArgs[i]
	}
	t.sources = t.sources[:0]
	for field := range a.call.Fields {
		if a.err != nil {
			break
		}
		if err := t.addField(field, analyzer); err != nil {
			return err
		}
	}
	return a.err
}

// addField puts a field in the source that will search it.
func (t *textRanker) addField(field int, analyzer string) error {
	boost := types.Value{Float: 1}
	if evaluator := t.boosts[field]; evaluator != nil {
		given, err := expr.Scalar(evaluator)
		if err != nil {
			return err
		}
		if !given.Null {
			boost = given
		}
		t.args.checkRange("a boost", boost.Float, 0, maxWeight)
	}
	index, state, err := t.indexFor(field, analyzer)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(t.sources, func(s textSource) bool { return s.textIndex == index })
	if i < 0 {
		// Growing within the capacity brings back an earlier source's buffers.
		i, t.sources = len(t.sources), slices.Grow(t.sources, 1)[:len(t.sources)+1]
		s := &t.sources[i]
		*s = textSource{textIndex: index, state: state, scans: state == nil, fields: s.fields[:0], columns: s.columns[:0], restriction: s.restriction}
		if state != nil {
			s.analyzer = state.Index().Analyzer()
		} else if s.analyzer, err = analysis.New(cmp.Or(analyzer, index.Analyzer), analysis.Options{}); err != nil {
			return err
		}
	}
	s, key := &t.sources[i], len(t.sources[i].fields)
	if !s.scans {
		key = index.keys[field]
	}
	s.fields, s.columns = append(s.fields, field), append(s.columns, search.TextColumn{Key: key, Boost: boost.Float})
	return nil
}

// indexFor returns the index that serves a field. If none can, the state is nil
// and the index, if there is one, only lends its options to a scan.
func (t *textRanker) indexFor(field int, analyzer string) (*textIndex, *search.State, error) {
	lender := noTextIndex
	for _, option := range t.options {
		if option.keys[field] < 0 {
			continue
		}
		state, err := t.env.View.SearchIndex(t.ctx(), option.Index)
		if err != nil || state != nil && (analyzer == "" || analyzer == state.Index().Analyzer().Name()) {
			return option, state, err
		}
		if lender == noTextIndex {
			lender = option
		}
	}
	return lender, nil, nil
}

// parse readies the queries, and scans the fields that no index serves.
func (t *textRanker) parse(w *search.Searcher) error {
	if t.parsed {
		return nil
	}
	t.match.Sum, t.match.Queries = t.settings.Sum, slices.Grow(t.match.Queries[:0], len(t.sources))[:len(t.sources)]
	for i := range t.sources {
		s, options := &t.sources[i], t.settings
		if err := t.scan(s); err != nil {
			return err
		}
		synonyms, err := t.synonymsOf(s.Index, s.Synonyms, s.state, s.analyzer)
		if err != nil {
			return err
		}
		options.K1, options.B = float32(t.args.number("k1", s.K1, 0, search.MaxK1)), float32(t.args.number("b", s.B, 0, 1))
		options.Synonyms = synonyms
		state, err := t.visibleState(s.state, &s.restriction)
		if err != nil {
			return err
		}
		t.match.Queries[i].Parse(state, t.args.value("query").Str, s.columns, s.BigramWeight, options)
	}
	t.parsed = true
	return w.Reconcile(t.ctx(), &t.match, t.env.View.EndID(t.table))
}

func (t *textRanker) scan(s *textSource) (err error) {
	if !s.scans {
		return nil
	}
	key := scanKey{s.textIndex, s.analyzer.Name()}
	if s.state = t.scanned[key]; s.state == nil {
		keys := mapSlice(s.fields, func(field int) *expr.Expr { return t.args.call.Fields[field].Expr })
		var rows search.Table
		if rows, err = t.visibleRows(); err != nil {
			return err
		}
		if s.state, err = search.IndexText(t.ctx(), t.env.Budget, rows, keys, s.analyzer, s.BigramWeight > 0); err == nil {
			t.scanned[key] = s.state
		}
	}
	return err
}

func (t *textRanker) rank(w *search.Searcher, k int) (hits []search.Hit, err error) {
	if t.hits = t.hits[:0]; t.empty || k == 0 {
		return nil, nil
	}
	if err := t.parse(w); err != nil {
		return nil, err
	}
	if k < t.rowCount() {
		hits, err = w.Top(t.ctx(), &t.match, k, t.condition())
	} else if hits, err = w.All(t.ctx(), &t.match, t.condition()); !t.unordered {
		slices.SortFunc(hits, fusion.Compare)
	}
	if err == nil {
		t.hits, err = t.keep(t.hits, hits)
	}
	return t.hits, err
}

// matching returns the matches, unranked.
func (t *textRanker) matching(w *search.Searcher) (*search.RowSet, error) {
	if t.found.Reset(); t.empty {
		return &t.found, nil
	}
	if err := t.parse(w); err != nil {
		return nil, err
	}
	return &t.found, w.Matching(t.ctx(), &t.match, t.condition(), &t.found)
}

func (t *textRanker) count(w *search.Searcher) (int, error) {
	if t.empty {
		return 0, nil
	}
	if err := t.parse(w); err != nil {
		return 0, err
	}
	return w.Count(t.ctx(), &t.match, t.condition())
}

func (t *textRanker) explain(w *search.Searcher, n int) ([]any, error) {
	if n == 0 {
		return nil, nil
	}
	names := mapSlice(t.sources, func(s textSource) []string {
		return mapSlice(s.fields, func(field int) string {
			return t.printField(t.args.call.Fields[field].Expr, expr.Printer{Env: &t.env.Context.Env})
		})
	})
	explanations, err := w.Explain(t.ctx(), &t.match, t.hits[:n], names)
	return mapSlice(explanations, func(e search.Explanation) any { return e }), err
}

func (t *textRanker) describe(printer expr.Printer, _ bool) ([]string, error) {
	var ways []string
	for _, s := range t.sources {
		if !s.scans {
			ways = append(ways, parser.QuoteName(s.Name))
		}
	}
	title := "BM25 using " + strings.Join(ways, ", ")
	if len(ways) == 0 {
		title = "BM25 Scan"
	} else if len(ways) < len(t.sources) {
		title += " and a scan"
	}
	return []string{title, t.args.describe(t.searchSite, printer)}, nil
}
