// Package clients checks Go's drivers against the server that ../run starts.
// It is a module of its own so that dowse does not depend on GORM.
package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const (
	word  = "환불"
	query = "[1,0,0]"
)

var (
	filtered = []string{"C 0.001382", "D 1.000000"}
	hybrid   = []string{"A 0.032522", "B 0.016393", "C 0.016129"}
)

type doc struct {
	ID     string
	Tenant int
	Body   string
	V      json.RawMessage // a JSON array is also a vector's text
}

type hit struct {
	ID    string
	Score float64
}

func scored(hits []hit) (lines []string) {
	for _, h := range hits {
		lines = append(lines, fmt.Sprintf("%s %.6f", h.ID, h.Score))
	}
	return lines
}

func serverURL(t *testing.T) string {
	url := os.Getenv("DATABASE_URL")
	require.NotEmpty(t, url, "run this test through clients/run")
	return url
}

func readDocs(t *testing.T) (docs []doc) {
	data, err := os.ReadFile("../docs.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &docs))
	return docs
}

func TestPgx(t *testing.T) {
	schema, err := os.ReadFile("../schema.sql")
	require.NoError(t, err)
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			ctx := t.Context()
			conn, err := pgx.Connect(ctx, serverURL(t)+"?default_query_exec_mode="+mode)
			require.NoError(t, err)
			defer func() { require.NoError(t, conn.Close(ctx)) }()
			require.NoError(t, conn.Ping(ctx))
			_, err = conn.Exec(ctx, string(schema))
			require.NoError(t, err)

			var rows [][]any
			var vectors pgx.Batch
			for _, d := range readDocs(t) {
				rows = append(rows, []any{d.ID, d.Tenant, d.Body})
				vectors.Queue("UPDATE docs SET v = $1 WHERE id = $2", string(d.V), d.ID)
			}
			_, err = conn.CopyFrom(ctx, pgx.Identifier{"docs"}, []string{"id", "tenant", "body"}, pgx.CopyFromRows(rows))
			require.NoError(t, err)
			require.NoError(t, conn.SendBatch(ctx, &vectors).Close())

			search := func(sql string, args ...any) []string {
				rows, _ := conn.Query(ctx, sql, args...)
				hits, err := pgx.CollectRows(rows, pgx.RowToStructByPos[hit])
				require.NoError(t, err)
				return scored(hits)
			}
			const fused = "SELECT id, score FROM docs, RRF(MATCH(body, $1), KNN(v, $2, $3))"
			require.Equal(t, filtered, search("SELECT id, v <=> $1 FROM docs WHERE tenant = ANY($2) ORDER BY v <=> $1 LIMIT $3", query, []int32{2}, 5))

			tx, err := conn.Begin(ctx)
			require.NoError(t, err)
			_, err = tx.Exec(ctx, "DELETE FROM docs WHERE id <> $1", "A")
			require.NoError(t, err)
			require.Equal(t, []string{"A 0.032787"}, search(fused, word, query, 2))
			require.NoError(t, tx.Rollback(ctx))
			require.Equal(t, hybrid, search(fused, word, query, 2))
		})
	}
}
