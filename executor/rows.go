package executor

import (
	"slices"

	"dowse/sql/types"
)

// A list of rows holds slots of a batch, in increasing order.

// span is the length that a column needs to hold rows.
func span(rows []int32) int { return int(rows[len(rows)-1]) + 1 }

// withoutNulls returns the rows at which no column is NULL, in *buffer if need be.
func withoutNulls(buffer *[]int32, columns []*types.Column, rows []int32) []int32 {
	for _, column := range columns {
		if column.HasNulls() {
			*buffer = slices.DeleteFunc(append((*buffer)[:0], rows...), column.IsNull)
			rows = *buffer
		}
	}
	return rows
}

// without removes the rows in drop from rows, in place.
func without(rows, drop []int32) []int32 {
	if len(drop) == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row int32) bool {
		_, found := slices.BinarySearch(drop, row)
		return found
	})
}

func appendIDs(dst []int64, ids *types.Column, rows []int32) []int64 {
	for _, row := range rows {
		dst = append(dst, ids.Ints[row])
	}
	return dst
}

// idsBySlot returns ids to fetch so that each row keeps its slot. The slots that
// are not selected get the id 0, which no row has.
func idsBySlot(buffer []int64, ids *types.Column, rows []int32) []int64 {
	buffer = append(buffer[:0], make([]int64, span(rows))...)
	for _, row := range rows {
		buffer[row] = ids.Ints[row]
	}
	return buffer
}

// holdsValues reports whether a row's keys sort as the values do.
func holdsValues(keys []*types.Column, row int32, values []types.Value) bool {
	for i, key := range keys {
		if types.CompareNullsLast(key.Type, key.Get(row), values[i]) != 0 {
			return false
		}
	}
	return true
}
