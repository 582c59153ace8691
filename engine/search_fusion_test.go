package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

// Whichever way each leg takes to the filter, it must give the fusion just the
// rows that it would find alone, and none that the filter refuses.
func TestNoLegReturnsARowOutsideTheFilter(t *testing.T) {
	const rows, window = 3000, 20
	s := newSearchDB(t, engine.Options{FlushRows: 1000})
	s.exec(fmt.Sprintf(`CREATE TABLE d (id int PRIMARY KEY, tenant int, n int, body text, v vector(3));
		CREATE TABLE open (tenant int, level int);
		INSERT INTO open SELECT i, i %% 7 FROM generate_series(0, 29) i;
		CREATE INDEX ON d (n); CREATE INDEX ON d USING bm25 (body); CREATE INDEX ON d USING hnsw (v vector_l2_ops);
		INSERT INTO d SELECT i, i * 7 %% 30, nullif(i %% 500, 9), repeat('w' || i %% 9 || ' ', 1 + i %% 4) || 'w' || i %% 23,
			CASE WHEN i %% 50 > 0 THEN ARRAY[i %% 101, i %% 37, i / 30]::vector END FROM generate_series(1, %d) i`, rows))
	s.exec("VACUUM d")
	conditions := []string{
		"tenant = $1 % 30", "tenant <> $1 % 30", "n = $1", "n < $1", "id > 6 * $1", "n = $1 OR n IS NULL", "id % 97 = $1 % 97 AND n > 250",
		"body LIKE '%w' || $1 % 9", "tenant IN (SELECT tenant FROM open WHERE level = $1 % 8)",
		"NOT EXISTS (SELECT FROM open o WHERE o.tenant = d.tenant AND level < $1 % 8)", "MATCH(body, 'w' || $1 % 23)",
	}
	random := rand.New(rand.NewPCG(7, 7))
	for round := range 150 {
		if round == 100 {
			s.exec("BEGIN")
		}
		if round%10 == 9 {
			s.exec("UPDATE d SET tenant = (tenant + 1) % 30, n = n + 1 WHERE id % 40 = $1", random.IntN(40))
			s.exec("DELETE FROM d WHERE id % 200 = $1", random.IntN(200))
			s.exec("UPDATE d SET body = body || ' w1', v = v + '[1,1,1]' WHERE id % 90 = $1", random.IntN(90))
		}
		condition, value := conditions[round%len(conditions)], random.IntN(500)
		condition = strings.ReplaceAll(condition, "$1", "$1::int")
		vector := fmt.Sprintf("'[%d,%d,%d]'", random.IntN(100), random.IntN(40), random.IntN(100))
		legs := []string{
			fmt.Sprintf("MATCH(body, 'w%d w%d')", random.IntN(23), random.IntN(23)),
			fmt.Sprintf("KNN(v, %s, %d, strategy => '%s')", vector, window, []string{"auto", "hnsw", "exact"}[random.IntN(3)]),
			fmt.Sprintf("MATCH(body, 'w%d')", random.IntN(23)),
		}
		random.Shuffle(len(legs), func(i, j int) { legs[i], legs[j] = legs[j], legs[i] })
		fusion := fmt.Sprintf("%s(%s, rank_window_size => %d)", []string{"RRF", "WEIGHTED"}[round%2], strings.Join(legs, ", "), window)
		allowed := s.lines("SELECT id FROM d WHERE "+condition, value)
		for i, leg := range legs {
			found := s.lines(fmt.Sprintf("SELECT id FROM d, %s WHERE (%s) AND ranks[%d] > 0 ORDER BY ranks[%[3]d]", fusion, condition, i+1), value)
			about := fmt.Sprintf("leg %d of %s WHERE %s, with %d", i+1, fusion, condition, value)
			require.False(t, slices.ContainsFunc(found, func(id string) bool { return !slices.Contains(allowed, id) }), about)
			require.Equal(t, s.lines(fmt.Sprintf("SELECT id FROM d, %s WHERE %s LIMIT %d", leg, condition, window), value), found, about)
		}
	}
}

// A statement's later executions run slow legs side by side, and must find what its first does.
func TestRepeatedFusionsAgree(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.exec(`CREATE TABLE d (id int, body text, v vector(2)); CREATE INDEX ON d USING bm25 (body);
		INSERT INTO d SELECT i, repeat('a ', 1 + i % 13) || repeat('b ', i % 7), ARRAY[1 + i % 101, i % 97] FROM generate_series(1, 8000) i`)
	const search = `SELECT count(*), sum(id * rank), sum(ranks[1]), sum(ranks[3]) FROM d,
		RRF(MATCH(body, 'a b'), KNN(v, '[1,2]', 50), MATCH(body, 'b'), rank_window_size => 3000) WHERE id % 3 <> $1`
	for round := range 24 {
		if round == 12 {
			s.exec(`CREATE ROLE reader; GRANT SELECT ON d TO reader; ALTER TABLE d ENABLE ROW LEVEL SECURITY;
				CREATE POLICY p ON d USING (id % 5 > 0); SET ROLE reader`)
		}
		require.Equal(t, s.lines(fmt.Sprint(search, " -- ", round), round%3), s.lines(search, round%3))
	}
}
