package rowset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/memory"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func roomyAccount() *memory.Account { return &memory.Account{Budget: memory.NewBudget(1 << 30)} }

// drawColumns returns a few columns whose values often repeat, and whose texts
// often agree in more bytes than a sort entry holds.
func drawColumns(t *rapid.T) []*types.Column {
	rows := rapid.IntRange(1, 1500).Draw(t, "rows")
	random := rapid.Uint64().Draw(t, "seed")
	var columns []*types.Column
	for _, columnType := range rapid.SliceOfN(rapid.SampledFrom([]*types.Type{types.Int8, types.Float8, types.Text}), 1, 3).Draw(t, "types") {
		column := types.NewColumn(columnType)
		for range rows {
			random = random*6364136223846793005 + 1442695040888963407
			n := int64(random>>58) - 20
			column.Append(types.Value{Int: n, Float: float64(n) / 4, Str: strings.Repeat("a", int(n+20)/2) + fmt.Sprint(n%2), Null: n == 7})
		}
		columns = append(columns, column)
	}
	return columns
}

func TestKeyTableNumbersKeysLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := drawColumns(t)
		rows := types.FirstRows(columns[0].Len())
		table, want := KeyTable{Account: roomyAccount()}, map[string]int32{}
		for part := range slices.Chunk(rows, 200) {
			found := slices.Clone(table.Find(columns, part))
			known := int32(len(want))
			numbers, err := table.Add(columns, part)
			require.NoError(t, err)
			for _, row := range part {
				var key string
				for _, column := range columns {
					key += fmt.Sprint(column.Get(row))
				}
				if _, ok := want[key]; !ok {
					want[key] = int32(len(want))
				}
				if numbers[row] != want[key] || (found[row] == Absent) != (want[key] >= known) {
					t.Fatalf("row %d: added as %d, found as %d, want %d", row, numbers[row], found[row], want[key])
				}
			}
		}
	})
}

func TestSorterAgreesWithAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := drawColumns(t)
		rows, limit := types.FirstRows(keys[0].Len()), rapid.SampledFrom([]int{-1, 1, 10, 300}).Draw(t, "limit")
		directions := rapid.SliceOfN(rapid.Make[Direction](), len(keys), len(keys)).Draw(t, "directions")
		want := slices.SortedStableFunc(slices.Values(rows), func(a, b int32) int {
			for i, key := range keys {
				order := types.CompareNullsLast(key.Type, key.Get(a), key.Get(b))
				if null := key.IsNull(a) || key.IsNull(b); null && directions[i].NullsFirst || !null && directions[i].Descending {
					order = -order
				}
				if order != 0 {
					return order
				}
			}
			return 0
		})
		if limit >= 0 {
			want = want[:min(limit, len(want))]
		}

		numbers := types.NewColumn(types.Int4)
		for _, row := range rows {
			numbers.Append(types.Value{Int: int64(row)})
		}
		sorter := NewSorter([]*types.Type{types.Int4}, directions, roomyAccount())
		sorter.Reset(limit)
		for part := range slices.Chunk(rows, 100) {
			require.NoError(t, sorter.Add(context.Background(), []*types.Column{numbers}, keys, part))
		}
		columns, order, err := sorter.Sorted(context.Background())
		require.NoError(t, err)
		var got []int32
		for _, row := range order {
			got = append(got, int32(columns[0].Ints[row]))
		}
		require.Equal(t, want, got)
	})
}

func TestStoreStopsAtTheBudget(t *testing.T) {
	budget := memory.NewBudget(8 << 20)
	account := &memory.Account{Budget: budget}
	store, wide := NewStore([]*types.Type{types.Text}, account), types.NewColumn(types.Text)
	wide.Append(types.Value{Str: strings.Repeat("x", 1<<20)})
	var err error
	for err == nil && store.Len() < 100 {
		err = store.Append([]*types.Column{wide}, types.FirstRows(1))
	}
	require.True(t, sqlerr.Is(err, sqlerr.OutOfMemory), err)
	require.InDelta(t, 8, store.Len(), 1)
	account.Clear()
	require.Zero(t, budget.Used())
}
