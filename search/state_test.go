package search

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/storage"
)

func TestOneCommitThatIsSlowToReplayNeedsAFlush(t *testing.T) {
	store, err := storage.Open(storage.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	key := catalog.IndexKey{Expr: expr.Output{ID: 1, Type: types.Text}.Ref()}
	ix, err := newIndex(Config{Store: store, Budget: memory.NewBudget(1 << 30)},
		&catalog.Index{Method: catalog.BM25, Keys: []catalog.IndexKey{key}}, recipe{Analyzer: "simple"})
	require.NoError(t, err)
	needsFlush := func(rows int, value types.Value) bool {
		table := &oneColumn{typ: types.Text}
		for range rows {
			table.values = append(table.values, value)
		}
		ids, err := table.RowIDs(t.Context())
		require.NoError(t, err)
		draft, batch := ix.NewDraft(), store.NewBatch()
		defer batch.Discard()
		require.NoError(t, draft.Update(t.Context(), table, ids, ids))
		return ix.Empty().Apply(draft, batch).NeedsFlush(Busy)
	}
	require.False(t, needsFlush(30, types.Value{Str: "a few words"}))
	require.True(t, needsFlush(30, types.Value{Str: strings.Repeat("word ", 15_000)}), "long texts")
	require.True(t, needsFlush(5000, types.Null), "many rows that lose their entries")
}

func TestEachLiveSetKeepsItsOwnDeletes(t *testing.T) {
	const size = 2000
	random := rand.New(rand.NewPCG(1, 1))
	order, sets, deleted := random.Perm(size), []*liveSet{nil}, []int{0}
	for done := 0; done < size-10; deleted = append(deleted, done) {
		n := 1 + random.IntN(9)
		set := sets[len(sets)-1].without(order[done:done+n], size)
		if sets, done = append(sets, set), done+n; random.IntN(60) == 0 {
			set.bits()
		}
	}
	for i := 1; i < len(sets); i += 7 {
		for place, ordinal := range order {
			require.Equal(t, place >= deleted[i], sets[i].has(ordinal))
			require.Equal(t, place >= deleted[i], sets[i].bits().Has(ordinal))
		}
	}
}
