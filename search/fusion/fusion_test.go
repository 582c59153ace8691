package fusion

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFuse(t *testing.T) {
	legs := []Leg{
		{Hits: []Hit{{2, 9}, {1, 5}, {4, 1}}, Weight: 2},
		{Hits: []Hit{{1, 0.5}, {3, 0.5}}, Weight: 1},
	}
	const z = 1.224744871391589 // 4 / sqrt(32/3)
	for method, want := range map[Method][]Hit{
		ReciprocalRank: {{1, 2.0/62 + 1.0/61}, {2, 2.0 / 61}, {4, 2.0 / 63}, {3, 1.0 / 62}},
		MinMax:         {{1, 2}, {2, 2}, {3, 1}, {4, 0}},
		ZScore:         {{2, 2 * z}, {1, 0}, {3, 0}, {4, -2 * z}},
		RawScore:       {{2, 18}, {1, 10.5}, {4, 2}, {3, 0.5}},
	} {
		f := Fuser{Method: method, RankConstant: 60}
		got := f.Fuse(legs)
		require.Len(t, got, len(want))
		for i, hit := range want {
			require.Equal(t, hit.Row, got[i].Row, "method %d", method)
			require.InDelta(t, hit.Score, got[i].Score, 1e-12, "method %d", method)
		}
	}
}

func TestRowsWithTheSameRanksInOtherLegsTie(t *testing.T) {
	for constant := range 200 {
		f := Fuser{RankConstant: float64(constant)}
		got := f.Fuse([]Leg{
			{Hits: []Hit{{Row: 1}, {Row: 2}, {Row: 3}}, Weight: 1},
			{Hits: []Hit{{Row: 2}, {Row: 3}, {Row: 1}}, Weight: 1},
			{Hits: []Hit{{Row: 3}, {Row: 1}, {Row: 2}}, Weight: 1},
		})
		require.Equal(t, []int64{1, 2, 3}, []int64{got[0].Row, got[1].Row, got[2].Row})
		require.EqualValues(t, 3, f.Sources(got[0])[1].Rank)
	}
}
