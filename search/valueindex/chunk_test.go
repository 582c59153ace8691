package valueindex

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/types"
)

func TestPlaceEqualsBinarySearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(prefix string) string {
		for range random.IntN(8) {
			prefix += string("\x01a\x7f"[random.IntN(3)])
		}
		return prefix
	}
	for round := range 300 {
		prefix, rows, values := text(""), types.FirstRows(round%100), &types.Column{Type: types.Text}
		values.Resize(len(rows))
		var keys []string
		for _, row := range rows {
			values.Set(row, types.Value{Str: text(prefix)})
			keys = append(keys, string(types.Text.AppendKey(nil, values.Get(row))))
		}
		slices.Sort(keys)
		keys = slices.Compact(keys)
		c := NewChunk(values, rows, false)
		for range 50 {
			key := string(types.Text.AppendKey(nil, types.Value{Str: text(prefix[:random.IntN(2)*len(prefix)])}))
			want, found := slices.BinarySearch(keys, key)
			less, notGreater := c.place(key)
			require.Equal(t, want, less)
			require.Equal(t, found, notGreater == less+1)
		}
	}
}
