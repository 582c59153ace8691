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
		CREATE TABLE docs AS SELECT id, (random() * %d)::int %% %[1]d AS tenant,
			(SELECT string_agg('w' || (exp(random() * 10))::int, ' ') FROM generate_series(1, 20 + id %% 20)) AS body
		FROM generate_series(1, %d) id`, tenants, rows))
	exec(b, admin, `CREATE INDEX ON docs USING bm25 (body); CREATE USER app IN ROLE pg_read_all_data;
		ALTER TABLE docs ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON docs USING (tenant = current_setting('app.tenant')::int)`)
	exec(b, admin, "VACUUM docs")
	app := connectAs(b, db, "app")
	for _, changing := range []int{1, tenants} {
		for _, way := range []string{"where", "policy"} {
			b.Run(fmt.Sprintf("%s/tenants=%d", way, changing), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 1))
				conn, sql := app, "SELECT id, score FROM docs, MATCH(body, $1) LIMIT 10"
				if way == "where" {
					conn, sql = admin, "SELECT id, score FROM docs, MATCH(body, $1) WHERE tenant = $2 LIMIT 10"
				}
				for b.Loop() {
					tenant := random.IntN(changing)
					exec(b, conn, "SELECT set_config('app.tenant', $1, false)", fmt.Sprint(tenant))
					args := []any{fmt.Sprintf("w%d w%d w%d", 1+random.IntN(20), 1+random.IntN(300), 1+random.IntN(5000)), tenant}
					if way == "policy" {
						args = args[:1]
					}
					exec(b, conn, sql, args...)
				}
			})
		}
	}
}
