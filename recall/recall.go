// Package recall measures what an hnsw index's searches miss and how long they
// take as num_candidates grows, and recommends a setting. It is a client of the
// SQL function knn_recall, for the command line and the console.
//
// Start with Measure.
package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// Options says what to measure.
type Options struct {
	Index string `json:"index"` // as SQL spells it
	K     int    `json:"k"`
	// Target is the recall to recommend a setting for; 0 means the index's own.
	Target float64 `json:"target"`
	// Widths are the values of num_candidates to try; none means from K to 64 K.
	Widths []int `json:"-"`

	// The queries are the rows of QuerySQL if it is set, or else QueryLines if
	// there are any, or else Sample of the table's own rows.
	QuerySQL string `json:"-"`
	// QueryLines has a vector on each line, or on each a text for the column's model.
	QueryLines string `json:"queryLines"`
	Sample     int    `json:"sample"`
}

// Point is how well and how fast one setting searches.
type Point struct {
	// NumCandidates is 0 for the default, which searches until the index's target_recall is met.
	NumCandidates int     `json:"numCandidates"`
	Recall        float64 `json:"recall"`
	P50           float64 `json:"p50"` // in milliseconds
	P99           float64 `json:"p99"`
}

// Report is the outcome of a measurement.
type Report struct {
	Index   Index
	K       int
	Target  float64
	Queries int
	// Sampled says that the queries were the table's own rows.
	Sampled bool
	Default Point
	Curve   []Point // by growing NumCandidates
}

// Measure compares the index's searches with exact ones.
func Measure(ctx context.Context, tx pgx.Tx, o Options) (*Report, error) {
	if !(o.Target >= 0 && o.Target <= 1) {
		return nil, fmt.Errorf("the target recall must be between 0 and 1, got %v", o.Target)
	}
	index, err := describe(ctx, tx, o.Index)
	if err != nil {
		return nil, err
	}
	r := &Report{Index: index, K: o.K, Target: cmp.Or(o.Target, index.TargetRecall)}
	vectors, err := realQueries(ctx, tx, o, index)
	if err != nil {
		return nil, err
	}
	var queries any = vectors
	cast := "text[]::vector[]"
	if r.Queries, r.Sampled = len(vectors), vectors == nil; r.Sampled {
		r.Queries, queries, cast = min(o.Sample, index.Rows), o.Sample, "int"
	}
	widths := slices.Compact(slices.Sorted(slices.Values(o.Widths)))
	if len(widths) == 0 {
		widths = defaultWidths(o.K, index.Rows)
	}
	// The default comes last, so that it finds the caches as warm as its rivals do.
	rows, _ := tx.Query(ctx, `SELECT coalesce(num_candidates, 0), recall, p50_ms, p99_ms
		FROM knn_recall($1::text::regclass, $2::int, $3::`+cast+`, array_append($4::int[], NULL))`, o.Index, o.K, queries, widths)
	points, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Point])
	if err != nil {
		return nil, err
	}
	if len(points) == 0 {
		return nil, fmt.Errorf("there is nothing to measure: the queries have no neighbours in %s, which holds %d rows", index.Name, index.Rows)
	}
	r.Curve, r.Default = points[:len(points)-1], points[len(points)-1]
	// Once nothing is missed, wider searches only stretch the plot.
	for n := len(r.Curve); len(o.Widths) == 0 && n > 2 && r.Curve[n-3].Recall == 1; n-- {
		r.Curve = r.Curve[:n-1]
	}
	return r, nil
}

func defaultWidths(k, rows int) (widths []int) {
	for _, halves := range []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128} {
		if widths = append(widths, k*halves/2); k*halves/2 >= rows {
			break
		}
	}
	return slices.Compact(widths)
}
