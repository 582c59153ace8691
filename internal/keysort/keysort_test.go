package keysort

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortAgreesWithComparing(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := make([][]byte, random.IntN(3000))
		if seed%20 == 0 {
			keys = make([][]byte, 3*manyEntries)
		}
		shared, values := bytes.Repeat([]byte{7}, random.IntN(20)), 1+random.IntN(256)
		entries, want := make([]Entry, len(keys)), make([]int32, len(keys))
		for i := range keys {
			keys[i] = slices.Clone(shared)
			for range random.IntN(12) {
				keys[i] = append(keys[i], byte(random.IntN(values)))
			}
			entries[i], want[i] = NewEntry(keys[i], int32(i)), int32(i)
		}
		compare := func(a, b int32) int { return cmp.Or(bytes.Compare(keys[a], keys[b]), cmp.Compare(a, b)) }
		slices.SortFunc(want, compare)
		Sort(entries, compare)
		got := make([]int32, len(keys))
		for i, e := range entries {
			got[i] = e.Index
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}
