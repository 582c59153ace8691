package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkTenantSearch times a top-10 search of one tenant's rows, chosen by a WHERE
// or by a policy, on a connection that keeps its tenant or changes it each time.
func BenchmarkTenantSearch(b *testing.B) {
	const rows, tenants = 200_000, 20
	db := open(b, Options{})
	admin := connect(b, db)
	exec(b, admin, fmt.Sprintf(`SELECT setseed(0);
		CREATE TABLE docs AS SELECT id, (random() * %d)::int %% %[1]d AS tenant, ARRAY[random(), random(), random()]::vector(3) AS v,
			(SELECT string_agg('w' || (exp(random() * 10))::int, ' ') FROM generate_series(1, 20 + id %% 20)) AS body
		FROM generate_series(1, %d) id`, tenants, rows))
	exec(b, admin, `CREATE INDEX ON docs USING bm25 (body); CREATE INDEX ON docs USING hnsw (v vector_l2_ops) WITH (m = 4, ef_construction = 8);
		CREATE USER app IN ROLE pg_read_all_data; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON docs USING (tenant = current_setting('app.tenant')::int)`)
	exec(b, admin, "VACUUM docs")
	app := connectAs(b, db, "app")
	for _, search := range []struct {
		name, sql string
		query     func(*rand.Rand) string
	}{
		{"text", "SELECT id, score FROM docs, MATCH(body, $1) %s LIMIT 10", func(r *rand.Rand) string {
			return fmt.Sprintf("w%d w%d w%d", 1+r.IntN(20), 1+r.IntN(300), 1+r.IntN(5000))
		}},
		{"vector", "SELECT id, score FROM docs, KNN(v, $1, 10) %s", func(r *rand.Rand) string {
			return fmt.Sprintf("[%f,%f,%f]", r.Float32(), r.Float32(), r.Float32())
		}},
	} {
		for _, changing := range []int{1, tenants} {
			for _, way := range []string{"where", "policy"} {
				b.Run(fmt.Sprintf("%s/tenants=%d/%s", search.name, changing, way), func(b *testing.B) {
					random := rand.New(rand.NewPCG(1, 1))
					conn, sql, args := app, fmt.Sprintf(search.sql, ""), 1
					if way == "where" {
						conn, sql, args = admin, fmt.Sprintf(search.sql, "WHERE tenant = $2"), 2
					}
					for b.Loop() {
						tenant := random.IntN(changing)
						exec(b, conn, "SELECT set_config('app.tenant', $1, false)", fmt.Sprint(tenant))
						exec(b, conn, sql, []any{search.query(random), tenant}[:args]...)
					}
				})
			}
		}
	}
}
