package search

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

func TestVectorIndexIsBuiltAndMergedWithinTheBudget(t *testing.T) {
	const rows, dims = 7000, 400
	random, table := rand.New(rand.NewPCG(1, 1)), &oneColumn{typ: types.Vector}
	for range rows {
		v := make([]float32, dims)
		for i := range 4 {
			v[i] = random.Float32()
		}
		table.values = append(table.values, types.Value{Str: types.FromFloats32(v)})
	}
	create := func(budget *memory.Budget) (*Draft, error) {
		key := catalog.IndexKey{Expr: expr.Output{ID: 1, Type: types.Vector}.Ref()}
		ix, err := newIndex(Config{Budget: budget}, &catalog.Index{Method: catalog.HNSW, Keys: []catalog.IndexKey{key}},
			recipe{Vector: vector.Options{Metric: vector.L2, M: 4, EfConstruction: 8, Quantization: vector.BBQ}})
		require.NoError(t, err)
		return ix.Create(t.Context(), table)
	}

	// Building takes 644 bytes a row, of which about 110 stay.
	budget := memory.NewBudget(3 << 20)
	d, err := create(budget)
	require.NoError(t, err)
	state := d.Over(nil)
	segments, _ := state.Shape()
	require.Equal(t, 2, segments)
	require.True(t, state.Uncached())
	require.NoError(t, state.Check(t.Context(), table))
	require.Nil(t, state.PlanMerge(Thorough, nil), "a merge that cannot fit")
	var w Searcher
	for _, row := range []int64{1, rows} {
		query := Nearest{Query: types.Floats32(table.values[row-1].Str), K: 3, Strategy: vector.Scan}
		hits, err := w.Nearest(t.Context(), state, table, &query, nil)
		require.NoError(t, err)
		require.Equal(t, row, hits[0].Row)
	}
	d.Release()
	require.Zero(t, budget.Used())

	budget = memory.NewBudget(1 << 20)
	_, err = create(budget)
	require.True(t, sqlerr.Is(err, sqlerr.OutOfMemory), "%v", err)
	require.Zero(t, budget.Used())
}
