package search

import (
	"context"
	"math"

	"dowse/sql/expr"
	"dowse/sql/types"
)

// Measured is the result of computing a distance for rows of a table.
type Measured struct {
	// Hits are the nearest, each scored by its distance, negated.
	Hits []Hit
	// NaN and Null are the first rows that have no distance.
	NaN, Null []int64
}

// Measure computes an expression of a table's columns for each of the rows, and
// keeps the k of each kind that come first. It is the search that needs no index.
func Measure(ctx context.Context, table Table, ids []int64, distance *expr.Expr, k int) (m Measured, err error) {
	source, found := newSource([]*expr.Expr{distance}, nil), best{k: k}
	err = source.read(ctx, table, ids, func(ids []int64, keys []*types.Column, rows []int32) error {
		for _, row := range rows {
			switch value := keys[0].Get(row); {
			case value.Null && len(m.Null) < k:
				m.Null = append(m.Null, ids[row])
			case math.IsNaN(value.Float) && len(m.NaN) < k:
				m.NaN = append(m.NaN, ids[row])
			case !value.Null && !math.IsNaN(value.Float):
				found.offer(Hit{Row: ids[row], Score: -value.Float})
			}
		}
		return ctx.Err()
	})
	m.Hits = found.settle()
	return m, err
}
