package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/types"
)

// BenchmarkPreparedSearch times searches as an embedding program runs them.
func BenchmarkPreparedSearch(b *testing.B) {
	const rows, dims = 100_000, 32
	random := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(random, 1.1, 20, 50_000)
	words := func(n int) (text string) {
		for range n {
			text += " " + strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(zipf.Uint64()))
		}
		return text
	}
	vector := func() []float32 {
		v, centre := make([]float32, dims), rand.New(rand.NewPCG(random.Uint64N(300), 0))
		for i := range v {
			v[i] = float32(centre.NormFloat64() + 0.7*random.NormFloat64())
		}
		return v
	}
	var data []byte
	for id := range rows {
		data = fmt.Appendf(data, "%d\t%d\t{\"tenant\": %[2]d}\t%s\t", id, random.IntN(1000), words(15))
		data = append(types.Vector.Format(nil, data, types.Value{Str: types.FromFloats32(vector())}), '\n')
	}
	s := newSearchDB(b, engine.Options{})
	s.exec(`CREATE TABLE d (id int PRIMARY KEY, tenant int, meta jsonb, body text, v vector(32));
		CREATE INDEX ON d USING bm25 (body); CREATE INDEX ON d USING hnsw (v vector_l2_ops)`)
	_, err := s.conn.CopyFrom(b.Context(), "COPY d FROM STDIN", strings.NewReader(string(data)))
	require.NoError(b, err)

	texts, vectors := make([]any, 500), make([]any, 500)
	for i := range texts {
		texts[i], vectors[i] = words(3), vector()
	}
	for _, c := range []struct {
		name, sql string
		args      func(i int) []any
	}{
		{"no search", "SELECT $1::vector IS NULL", func(i int) []any { return []any{vectors[i]} }},
		{"knn", "SELECT id FROM d, KNN(v, $1, 10)", func(i int) []any { return []any{vectors[i]} }},
		{"order by", "SELECT id, v <-> $1 FROM d ORDER BY 2 LIMIT 10", func(i int) []any { return []any{vectors[i]} }},
		{"knn half", "SELECT id FROM d, KNN(v, $1, 10) WHERE tenant < $2", func(i int) []any { return []any{vectors[i], 500 + i%2} }},
		{"knn tenth", "SELECT id FROM d, KNN(v, $1, 10) WHERE tenant < $2", func(i int) []any { return []any{vectors[i], 100 + i%2} }},
		{"knn rare", "SELECT id FROM d, KNN(v, $1, 10) WHERE tenant = $2", func(i int) []any { return []any{vectors[i], i} }},
		{"knn rare jsonb", "SELECT id FROM d, KNN(v, $1, 10) WHERE meta->>'tenant' = $2", func(i int) []any { return []any{vectors[i], fmt.Sprint(i)} }},
		{"knn half jsonb", "SELECT id FROM d, KNN(v, $1, 10) WHERE (meta->>'tenant')::int < $2", func(i int) []any { return []any{vectors[i], 500 + i%2} }},
		{"knn contains", "SELECT id FROM d, KNN(v, $1, 10) WHERE meta @> $2", func(i int) []any { return []any{vectors[i], fmt.Sprintf(`{"tenant": %d}`, i)} }},
		{"match", "SELECT id FROM d, MATCH(body, $1) LIMIT 10", func(i int) []any { return []any{texts[i]} }},
		{"match half", "SELECT id FROM d, MATCH(body, $1) WHERE tenant < $2 LIMIT 10", func(i int) []any { return []any{texts[i], 500 + i%2} }},
		{"count", "SELECT count(*) FROM d, MATCH(body, $1)", func(i int) []any { return []any{texts[i]} }},
		{"rrf", "SELECT id FROM d, RRF(MATCH(body, $1), KNN(v, $2, 100)) LIMIT 10", func(i int) []any { return []any{texts[i], vectors[i]} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := s.conn.Exec(b.Context(), c.sql, c.args(i%len(texts))...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
