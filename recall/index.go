package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"dowse/vector"
)

// Index describes the measured index. Its names are as SQL spells them.
type Index struct {
	Name, Table, Key string
	Metric           string
	Predicate        string // of a partial index
	Model            string // that embeds the column, if any
	TargetRecall     float64
	// Rows counts the indexed rows, and Buffered those not yet in a graph.
	Rows, Buffered int
}

// ModelOfAttribute is SQL for the embedding model of a, a row of pg_attribute. It
// is empty if the column has none that the server knows.
const ModelOfAttribute = `coalesce((SELECT name FROM embedding_models() WHERE 'embed_model=' || quote_ident(name) = ANY(a.attoptions)), '')`

const hnswIndexes = `pg_class c JOIN pg_index i ON i.indexrelid = c.oid JOIN pg_am m ON m.oid = c.relam AND m.amname = 'hnsw'
	JOIN pg_opclass o ON o.oid = i.indclass[0]`

// MetricOf returns KNN's name for the metric of an operator class, such as
// vector_ip_ops. It is empty for a class that has none.
func MetricOf(class string) string {
	_, metric, _ := strings.Cut(strings.TrimSuffix(class, "_ops"), "_")
	if metric == "ip" {
		return "inner_product"
	}
	return metric
}

func describe(ctx context.Context, tx pgx.Tx, name string) (index Index, err error) {
	var class string
	err = tx.QueryRow(ctx, `
		SELECT c.oid::regclass::text, i.indrelid::regclass::text, pg_get_indexdef(c.oid, 1, true),
			o.opcname::text, coalesce(pg_get_expr(i.indpred, i.indrelid), ''),
			`+ModelOfAttribute+`,
			coalesce((SELECT option_value::float8 FROM pg_options_to_table(c.reloptions) WHERE option_name = 'target_recall'), $2),
			(SELECT coalesce(sum(live), 0)::int8 FROM dowse_segments WHERE indexrelid = c.oid),
			(SELECT coalesce(sum(live), 0)::int8 FROM dowse_segments WHERE indexrelid = c.oid AND kind = 'buffer')
		FROM `+hnswIndexes+`
			LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
		WHERE c.oid = to_regclass($1)`, name, vector.DefaultTargetRecall).
		Scan(&index.Name, &index.Table, &index.Key, &class, &index.Predicate,
			&index.Model, &index.TargetRecall, &index.Rows, &index.Buffered)
	if index.Metric = MetricOf(class); !errors.Is(err, pgx.ErrNoRows) {
		return index, err
	}
	names, err := Indexes(ctx, tx)
	if err != nil {
		return index, err
	}
	return index, fmt.Errorf("there is no hnsw index %q; this database has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Indexes names the hnsw indexes that the user could measure.
func Indexes(ctx context.Context, tx pgx.Tx) ([]string, error) {
	rows, _ := tx.Query(ctx, `
		SELECT c.oid::regclass::text
		FROM `+hnswIndexes+`
		WHERE o.opcname NOT LIKE 'sparsevec%' AND c.relpersistence <> 't'
			AND has_schema_privilege(c.relnamespace, 'USAGE') AND has_any_column_privilege(i.indrelid, 'SELECT')
		ORDER BY 1`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
