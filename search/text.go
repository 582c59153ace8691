package search

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"dowse/internal/cores"
	"dowse/internal/slab"
	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/memory"
	"dowse/search/gin"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// textKind is a bm25 or gin index. It has a field for each key, and with bigrams a
// second one for each after those. Rows with no term at all are left out.
type textKind struct {
	*Index
	analyzer *analysis.Analyzer
	synonyms atomic.Pointer[compiledSynonyms]
	ginKeys  []gin.Key // set for a gin index, whose terms have no positions
}

type compiledSynonyms struct {
	stamp any
	rules *lexical.Synonyms
}

// Synonyms returns groups of synonyms as the index's analyzer reads them. It
// calls read unless the last call had an equal stamp.
func (ix *Index) Synonyms(stamp any, read func() ([][]string, error)) (*lexical.Synonyms, error) {
	k := ix.kind.(*textKind)
	if last := k.synonyms.Load(); last != nil && last.stamp == stamp {
		return last.rules, nil
	}
	groups, err := read()
	if err != nil {
		return nil, err
	}
	rules := lexical.NewSynonyms(k.analyzer, groups)
	k.synonyms.Store(&compiledSynonyms{stamp, rules})
	return rules, nil
}

// elementGap keeps a phrase from spanning two elements of an array.
const elementGap = 100

func (ix *Index) becomeText() error {
	analyzer, err := analysis.New(ix.recipe.Analyzer, analysis.Options{UserWords: ix.recipe.UserWords})
	if err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%v", err)
	}
	ix.recipe.AnalyzerVersion, ix.kind = analyzer.Version(), &textKind{Index: ix, analyzer: analyzer}
	return nil
}

// Analyzer returns the analyzer of a bm25 index.
func (ix *Index) Analyzer() *analysis.Analyzer { return ix.kind.(*textKind).analyzer }

// IndexText indexes keys of a table in memory alone, for a search that no stored
// index serves. Release the state after use.
func IndexText(ctx context.Context, budget *memory.Budget, table Table, keys []*expr.Expr, analyzer *analysis.Analyzer, bigrams bool) (*State, error) {
	ix := &Index{Config: Config{Budget: budget}, source: newSource(keys, nil), recipe: recipe{Bigrams: bigrams}}
	ix.kind = &textKind{Index: ix, analyzer: analyzer}
	d, err := ix.Create(ctx, table)
	if err != nil {
		return nil, err
	}
	return d.own, nil
}

func (k *textKind) fieldCount() int {
	if k.recipe.Bigrams {
		return 2 * len(k.source.keys)
	}
	return len(k.source.keys)
}

// field returns one field's tokens, and what holds their terms.
func (e *entry) field(i int) (*analysis.Tokens, []analysis.Token) {
	if keys := len(e.text); i >= keys {
		return &e.text[i-keys], e.text[i-keys].Bigrams
	}
	return &e.text[i], e.text[i].Terms
}

func (k *textKind) flushRows() int { return 2048 }

// analysisBytes estimates the memory that analysing the longest of the rows takes.
// A token is far larger than its text, and is copied on its way to the index.
func analysisBytes(keys []*types.Column, rows []int32) (size int64) {
	const perByte = 32
	for _, key := range keys {
		longest := 0
		for _, row := range rows {
			longest = max(longest, len(key.Get(row).Str))
		}
		size += perByte * int64(longest)
	}
	return size
}

// analysisBuffers keeps the analyzers' scratch space and caches warm between commits.
var analysisBuffers = sync.Pool{New: func() any { return new(analysis.Tokens) }}

func (k *textKind) derive(keys []*types.Column, row int32, into *entry) (indexed bool) {
	if k.ginKeys != nil {
		return k.deriveGIN(keys, row, into)
	}
	scratch := analysisBuffers.Get().(*analysis.Tokens)
	defer analysisBuffers.Put(scratch)
	mode := analysis.Document
	if k.recipe.Bigrams {
		mode |= analysis.Bigrams
	}
	if into.text == nil {
		into.text = make([]analysis.Tokens, len(keys))
	}
	for i, key := range keys {
		tokens := &into.text[i]
		tokens.Clear()
		add := func(value types.Value) {
			if !value.Null {
				k.analyzer.Analyze(scratch, value.Str, mode)
				tokens.Append(scratch, elementGap)
			}
		}
		if value := key.Get(row); key.Type.Elem == nil || value.Null {
			add(value)
		} else {
			for element := range types.Array(value.Str).All() {
				add(element)
			}
		}
		indexed = indexed || len(tokens.Terms)+len(tokens.Bigrams) > 0
	}
	return indexed
}

func (k *textKind) newBuffer() func([]entry, *part) {
	buffers := make([]lexical.Buffer, k.fieldCount())
	return func(entries []entry, into *part) {
		into.fields = make([]lexical.Field, len(buffers))
		for i := range buffers {
			for j := range entries {
				buffers[i].Add(entries[j].field(i))
			}
			into.fields[i].Buffer = buffers[i].View()
		}
	}
}

// textShare is the rows that one core has gathered for a segment.
type textShare struct {
	rows     []int64
	builders []*lexical.Builder // by field
	account  memory.Account
}

func (k *textKind) gather(ctx context.Context, table Table, ids []int64, into *textShare) error {
	rows, size := make([]int64, 0, len(ids)), 0
	for i := range k.fieldCount() {
		into.builders = append(into.builders, lexical.NewBuilder(i < len(k.source.keys) && k.ginKeys == nil))
	}
	defer func() { into.rows = rows }()
	return k.eachEntry(ctx, table, ids, func(e *entry) error {
		rows = append(rows, e.row)
		now := 0
		for i, builder := range into.builders {
			builder.Add(e.field(i))
			now += builder.Size()
		}
		grown := now - size
		if size = now; grown == 0 {
			return nil // and leave alone a cache line that the other cores' shares are on
		}
		return into.account.Grow(int64(grown))
	})
}

func (k *textKind) build(ctx context.Context, s *segment, table Table, ids []int64) error {
	runs := shareOut(ids, rowsPerAnalyzer)
	shares := make([]textShare, len(runs))
	for i := range shares {
		shares[i].account.Budget = k.Budget
		defer shares[i].account.Clear()
	}
	if err := cores.InParallel(len(runs), func(i int) error { return k.gather(ctx, table, runs[i], &shares[i]) }); err != nil {
		return err
	}
	s.rows = make([]int64, 0, len(ids))
	for _, share := range shares {
		s.rows = append(s.rows, share.rows...)
	}
	if len(s.rows) == 0 {
		return nil
	}
	for field := range k.fieldCount() {
		builders := make([]*lexical.Builder, len(shares))
		for i, share := range shares {
			builders[i], share.builders[field] = share.builders[field], nil
		}
		if err := s.addField(lexical.Encode(builders...)); err != nil {
			return err
		}
	}
	return nil
}

func (k *textKind) merge(ctx context.Context, s *segment, _ Table, inputs []*part, ordinals [][]uint32) error {
	for field := range k.fieldCount() {
		fields := make([]lexical.MergeInput, len(inputs))
		for i, p := range inputs {
			fields[i] = lexical.MergeInput{Field: p.fields[field], NewOrds: ordinals[i]}
		}
		if err := s.addField(lexical.Merge(ctx, fields, len(s.rows))); err != nil {
			return err
		}
	}
	return nil
}

// addField copies in an encoded field, unless encoding it failed.
func (s *segment) addField(encoded lexical.Encoded, err error) error {
	if errors.Is(err, lexical.ErrTooLarge) {
		return errSegmentTooLarge()
	}
	if err != nil {
		return err
	}
	sizes, fill := copying([][]byte{encoded.Postings, encoded.Positions})
	return s.loadField(sizes, fill, lexical.Open)
}

// loadField adds a field from its two blobs.
func (s *segment) loadField(sizes []int, fill func([]byte) error, open func(lexical.Encoded) (*lexical.Segment, error)) error {
	blobs, err := s.addBlobs(sizes, fill)
	if err != nil {
		return err
	}
	field, err := open(lexical.Encoded{Postings: blobs[0], Positions: blobs[1]})
	if err != nil {
		return damaged("%v", err)
	}
	s.fields = append(s.fields, field)
	return nil
}

func (k *textKind) load(s *segment, sizes []int, fill func([]byte) error) error {
	if len(sizes) != 2*k.fieldCount() {
		return damaged("segment %d does not have the index's fields", s.file)
	}
	for pair := range slices.Chunk(sizes, 2) {
		if err := s.loadField(pair, fill, lexical.OpenVerified); err != nil {
			return err
		}
	}
	return nil
}

// searchable returns parts in the library's terms, with their live statistics.
func (k *textKind) searchable(parts []*part) lexical.Index {
	index := lexical.Index{Parts: make([]lexical.Part, len(parts)), Totals: make([]lexical.Totals, k.fieldCount())}
	for i, p := range parts {
		index.Parts[i] = lexical.Part{Fields: p.fields, RowIDs: slab.Recast[uint64](p.rows), Live: p.live.bits(), Allowed: p.live.bits(), AllowedCount: p.liveCount}
		for field, totals := range p.totals {
			index.Totals[field].Docs += totals.Docs
			index.Totals[field].Length += totals.Length
		}
	}
	return index
}
