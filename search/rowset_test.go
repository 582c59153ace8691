package search

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllowKeepsTheLiveRowsOfTheSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var set RowSet
	for range 200 {
		p, spread := &part{segment: &segment{}}, 1<<random.IntN(10)
		for row := random.Int64N(9000); len(p.rows) < 700; p.rows = append(p.rows, row) {
			row += 1 + random.Int64N(int64(spread))
		}
		p.segment.directory, p.liveCount = newDirectory(p.rows), len(p.rows)
		p = p.without(random.Perm(len(p.rows))[:random.IntN(2)*100])
		set.Reset()
		for range 1 << random.IntN(12) {
			set.Add(random.Int64N(p.rows[len(p.rows)-1] + 5000))
		}
		set.AddWords(64*random.Int64N(200), []uint64{random.Uint64(), 0, random.Uint64()})
		want := slices.DeleteFunc(slices.Collect(p.liveOrdinals()), func(ordinal int) bool { return !set.Has(p.rows[ordinal]) })
		got, count := set.allow(p)
		require.True(t, slices.Equal(want, slices.Collect(got.All())))
		require.Len(t, want, count)
	}
}
