package search

import (
	"context"
	"math"

	"dowse/internal/bitset"
	"dowse/internal/slab"
	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/search/gin"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// GINKeys returns the keys of a valid gin index.
func GINKeys(index *catalog.Index) []gin.Key {
	keys := make([]gin.Key, len(index.Keys))
	for i, key := range index.Keys {
		keys[i] = gin.Key{Place: i, Class: gin.ClassOf(key.OpClass, key.Expr.Type), Type: key.Expr.Type}
	}
	return keys
}

func validateGIN(index *catalog.Index) error {
	for i, key := range GINKeys(index) {
		switch named := index.Keys[i].OpClass; {
		case key.Class == "" && named == "":
			return noDefaultOpClass(key.Type, index.Method).WithHint("A gin index takes tsvector, jsonb and arrays.")
		case key.Class == "":
			return unknownOpClass(named, index.Method)
		case !key.Class.Accepts(key.Type):
			return sqlerr.New(sqlerr.DatatypeMismatch, "operator class %q does not accept data type %s", named, key.Type.Display)
		}
	}
	// These tune Postgres's list of pending entries, and never change a result.
	return parseOptions(index.Options, map[string]optionParser{
		"fastupdate": func(option catalog.Option) error {
			if _, err := types.Bool.Parse(nil, option.Value); err != nil {
				return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for boolean option %q: %s", option.Name, option.Value)
			}
			return nil
		},
		"gin_pending_list_limit": number(new(int), 64, math.MaxInt32),
	})
}

// becomeGIN makes a text index whose terms come from operator classes. A key may
// be computed by an analyzer, so it goes out of date as a bm25 index does.
func (ix *Index) becomeGIN(index *catalog.Index) error {
	ix.recipe.Analyzer = analysis.Default
	if err := ix.becomeText(); err != nil {
		return err
	}
	ix.kind.(*textKind).ginKeys = GINKeys(index)
	return nil
}

func (k *textKind) deriveGIN(keys []*types.Column, row int32, into *entry) (indexed bool) {
	if into.text == nil {
		into.text, into.term = make([]analysis.Tokens, len(keys)), make([]byte, 0, analysis.MaxTermBytes)
	}
	for i, key := range k.ginKeys {
		tokens := &into.text[i]
		tokens.Clear()
		if value := keys[i].Get(row); !value.Null {
			key.Class.EachTerm(key.Type, value.Str, into.term, tokens.AddTerm)
		}
		indexed = indexed || len(tokens.Terms) > 0
	}
	return indexed
}

// Finder is one goroutine's scratch space for reading gin indexes. Its zero value is ready.
type Finder struct {
	holders lexical.Holders
	tokens  analysis.Tokens
	levels  []bitset.Set // one for each level of a formula
}

// Find adds the rows of a formula, which is not Everything, to a set.
func (w *Finder) Find(ctx context.Context, s *State, f *gin.Formula, rows *RowSet) error {
	for _, p := range s.parts {
		if p.liveCount == 0 {
			continue
		}
		found := w.level(p, 0)
		w.add(ctx, found, p, f, 1)
		if p.live != nil {
			found.And(p.live.bits())
		}
		for ordinal := range found.All() {
			rows.Add(p.rows[ordinal])
		}
	}
	w.holders = lexical.Holders{} // it points into the state
	return context.Cause(ctx)
}

// level returns an empty bitmap of a part's ordinals.
func (w *Finder) level(p *part, depth int) bitset.Set {
	for depth >= len(w.levels) {
		w.levels = append(w.levels, nil)
	}
	w.levels[depth] = slab.Zeroed(w.levels[depth], bitset.Words(len(p.rows)))
	return w.levels[depth]
}

// add puts a formula's entries in a bitmap. It uses the levels from depth on.
func (w *Finder) add(ctx context.Context, into bitset.Set, p *part, f *gin.Formula, depth int) {
	if ctx.Err() != nil {
		return
	}
	switch f.Kind {
	case gin.Term:
		w.tokens.Clear()
		w.tokens.AddTerm(types.View(f.Term)) // which shortens a long term as the index did
		w.holders.Add(into, &p.fields[f.Key], w.tokens.Term(&w.tokens.Terms[0]))
	case gin.Prefix:
		w.holders.AddPrefixed(into, &p.fields[f.Key], types.View(f.Term))
	case gin.AnyOf:
		for i := range f.Parts {
			w.add(ctx, into, p, &f.Parts[i], depth)
		}
	case gin.AllOf:
		common := w.level(p, depth)
		w.add(ctx, common, p, &f.Parts[0], depth+1)
		narrow := func(by []gin.Formula, apply func(common, other bitset.Set)) {
			for i := range by {
				other := w.level(p, depth+1)
				w.add(ctx, other, p, &by[i], depth+2)
				apply(common, other)
			}
		}
		narrow(f.Parts[1:], bitset.Set.And)
		narrow(f.Exceptions, bitset.Set.AndNot)
		into.Or(common)
	}
}
