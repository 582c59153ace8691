package engine

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// tenantCorpus makes rows whose words and codes differ by tenant.
type tenantCorpus struct {
	*rand.Rand
	lastID int
}

func (c *tenantCorpus) word() string {
	return fmt.Sprintf("w%c%d", 'a'+c.IntN(3), c.IntN(1+c.IntN(40)))
}

func (c *tenantCorpus) text(words int) string {
	parts := []string{"all"}
	for range c.IntN(words) {
		parts = append(parts, c.word())
	}
	return strings.Join(parts, " ")
}

func (c *tenantCorpus) vector() string {
	return fmt.Sprintf("'[%.4f,%.4f,%.4f]'", c.NormFloat64(), c.NormFloat64(), c.NormFloat64())
}

func (c *tenantCorpus) insert(count int) string {
	rows := make([]string, count)
	for i := range rows {
		c.lastID++
		tenant := c.IntN(1 + c.IntN(4))
		// A cast of code fails for every tenant but 1.
		code := map[bool]string{true: fmt.Sprint(c.IntN(10)), false: "hidden"}[tenant == 1]
		rows[i] = fmt.Sprintf("(%d, %d, '%s', '%s', '%s', '{%s}', %s)", c.lastID, tenant, code, c.text(3), c.text(5+20*tenant), c.word(), c.vector())
	}
	return "INSERT INTO docs VALUES " + strings.Join(rows, ", ")
}

func (c *tenantCorpus) searches() []string {
	words, prefix := c.text(4), c.word()[:2]
	match, knn := "MATCH(body, '"+words+"')", "KNN(v, "+c.vector()+", 7, strategy => 'exact')"
	conditions := []string{"true", "code::int > 2", "id % 3 = 0 AND code::int < 8", "tags @> '{wa0}' AND code::int >= 0",
		"id BETWEEN 100 AND 400", "EXISTS (SELECT FROM generate_series(1, 5) n WHERE n = code::int)"}
	var searches []string
	for _, sql := range []string{
		"SELECT id, score, explanation FROM docs, " + match + " WHERE %s LIMIT 10",
		"SELECT id, score FROM MATCH(docs.body, '" + words + "', operator => 'and') WHERE %s",
		"SELECT id, score FROM docs, MATCH((title^2, body), '+" + c.word() + " " + prefix + "* \"all " + prefix + "\"*', syntax => 'web') WHERE %s LIMIT 20",
		"SELECT id, score FROM docs, MATCH(body, '" + c.word() + "', fuzziness => 2) WHERE %s LIMIT 20",
		"SELECT id, score FROM docs, MATCH((code::int)::text, '3 4') WHERE %s LIMIT 5",
		"SELECT id, score FROM docs, MATCH(body, '" + words + "', analyzer => 'english') WHERE %s LIMIT 5",
		"SELECT id, score FROM shown, " + match + " WHERE %s LIMIT 10",
		"SELECT id, n, score FROM docs JOIN generate_series(0, 4) g (n) ON g.n = code::int, " + match + " WHERE %s LIMIT 10",
		"SELECT id, score FROM docs LEFT JOIN MATCH(title, '" + c.word() + "') ON true WHERE %s ORDER BY id",
		"SELECT count(*) FROM docs WHERE MATCH(title, '" + c.word() + "', fuzziness => 2) AND %s",
		"SELECT id FROM docs WHERE (MATCH(title, '" + c.word() + "', fuzziness => 2) OR id < 9) AND %s ORDER BY id",
		"SELECT id, score FROM docs, " + knn + " WHERE %s",
		"SELECT id FROM docs WHERE %s ORDER BY v <=> " + c.vector() + " LIMIT 5",
		"SELECT id, score, ranks, scores FROM docs, RRF(" + match + ", " + knn + ") WHERE %s",
		"SELECT id, score FROM docs, WEIGHTED(" + match + ", " + knn + ") WHERE %s LIMIT 10",
		"SELECT id FROM docs WHERE %s ORDER BY id DESC LIMIT 5",
	} {
		searches = append(searches, strings.Replace(sql, "%s", conditions[c.IntN(len(conditions))], 1))
	}
	return searches
}

const tenantSchema = `
	CREATE TABLE docs (id int PRIMARY KEY, tenant int, code text, title text, body text, tags text[], v vector(3));
	CREATE INDEX ON docs USING bm25 (body);
	CREATE INDEX ON docs USING bm25 (title);
	CREATE INDEX ON docs USING gin (tags);
	CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);
	CREATE VIEW shown WITH (security_invoker) AS SELECT * FROM docs`

func TestSearchUnderAPolicyIsSearchOfThePermittedRows(t *testing.T) {
	for seed, policy := range []string{
		"tenant = (SELECT current_setting('app.tenant')::int)",
		"tenant IN (SELECT tenant FROM public.members WHERE name = current_user)",
		"tenant + 0 = 1 AND id % 7 <> 0",
	} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, db := &tenantCorpus{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}, open(t, Options{FlushRows: 400})
			admin := connect(t, db)
			exec(t, admin, tenantSchema+`;
				CREATE USER app IN ROLE pg_read_all_data;
				CREATE TABLE members AS SELECT 'app' AS name, 1 AS tenant;
				ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
				CREATE POLICY own ON docs USING (`+policy+`);
				CREATE SCHEMA oracle; SET search_path = oracle;`+tenantSchema+"; RESET search_path")
			app, oracle := connectAs(t, db, "app"), connect(t, db)
			exec(t, app, "SET app.tenant = 1; SET hnsw.ef_search = 1000")
			exec(t, oracle, "SET search_path = oracle; SET app.tenant = 1; SET hnsw.ef_search = 1000")
			permitted := strings.Replace(policy, "current_user", "'app'", 1)
			searches := c.searches()
			for _, change := range []string{
				c.insert(900), "VACUUM docs", "DELETE FROM docs WHERE id % 11 = 0;" + c.insert(30),
				"UPDATE docs SET tenant = 2 WHERE id % 5 = 0",
			} {
				exec(t, admin, change)
				exec(t, oracle, "TRUNCATE docs; INSERT INTO docs SELECT * FROM public.docs WHERE "+permitted+" ORDER BY id")
				// Those that ran before the change find what they have cached.
				for _, sql := range append(c.searches(), searches...) {
					want := textRows(t, oracle, sql)
					for range 2 {
						require.Equal(t, want, textRows(t, app, sql), sql)
					}
				}
			}
		})
	}
}

func TestExplainTellsNothingOfHiddenRows(t *testing.T) {
	c, db := &tenantCorpus{Rand: rand.New(rand.NewPCG(1, 1))}, open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, tenantSchema+";"+c.insert(500)+`;
		CREATE USER app IN ROLE pg_read_all_data;
		ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON docs USING (tenant = 1)`)
	app, searches := connectAs(t, db, "app"), append(c.searches(), "SELECT code, count(*) FROM docs WHERE title = 'all' GROUP BY 1")
	figures := regexp.MustCompile(`rows=\d+|loops=\d+|[\d.]+%|\d+ visited|Tested.*`)
	explain := func() (all [][]string) {
		exec(t, app, "DISCARD PLANS")
		for _, sql := range searches {
			plan := strings.Join(textRows(t, app, "EXPLAIN (ANALYZE, TIMING off) "+sql), "\n")
			all = append(all, append(figures.FindAllString(plan, -1), sql))
		}
		return all
	}
	before := explain()
	exec(t, admin, "UPDATE docs SET title = 'all', body = body || ' wa0', code = id, tags = '{wa0}' WHERE tenant <> 1; DELETE FROM docs WHERE tenant = 3")
	require.Equal(t, before, explain())
}

// A scan reads ahead, and how far must not depend on the hidden rows that it passes.
func TestNothingTellsWhereAHiddenValueLies(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, `CREATE USER app IN ROLE pg_read_all_data;
		CREATE TABLE pay AS SELECT 1 AS tenant, 1000 * g AS salary FROM generate_series(1, 200) g
			UNION ALL SELECT 2, -g FROM generate_series(1, 5000) g;
		CREATE INDEX ON pay (salary); ALTER TABLE pay ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON pay USING (tenant = 1);
		CREATE VIEW joined WITH (security_barrier) AS SELECT salary FROM pay JOIN (VALUES (1)) AS v (tenant) USING (tenant)`)
	app := connectAs(t, db, "app")
	observe := func() (seen []string) {
		exec(t, app, "DISCARD PLANS")
		for _, sql := range []string{
			"SELECT salary FROM pay WHERE salary > 73000 ORDER BY salary LIMIT 1",
			"SELECT salary FROM pay WHERE salary BETWEEN 73001 AND 99000 LIMIT 17",
			"SELECT salary FROM joined WHERE salary % 1000 = 500",
		} {
			plan := textRows(t, app, "EXPLAIN (ANALYZE, TIMING off) "+sql)
			seen = append(seen, plan...)
			for failing := 74; failing < 99; failing++ {
				_, err := app.Exec(t.Context(), strings.Replace(sql, "WHERE", fmt.Sprintf("WHERE 1 / (salary - %d000) < 9 AND", failing), 1))
				seen = append(seen, fmt.Sprint(sql, failing, err))
			}
		}
		require.Contains(t, strings.Join(seen, "\n"), "Index Scan")
		return seen
	}
	before := observe()
	exec(t, admin, "UPDATE pay SET salary = 73500 WHERE salary >= -3 AND tenant = 2")
	require.Equal(t, before, observe())
}
