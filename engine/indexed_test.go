package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

// TestIndexesChangeNoAnswer runs random pages and ranges on two copies of a table, of which one has no index.
func TestIndexesChangeNoAnswer(t *testing.T) {
	db, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	conn, err := db.Connect()
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Exec(t.Context(), `
		CREATE TABLE plain AS SELECT n AS id, nullif(n * 7 % 900, 5) AS a, nullif(n % 11, 3) AS b, 'w' || n * 3 % 1000 AS w FROM generate_series(1, 5000) n;
		CREATE TABLE indexed (id int PRIMARY KEY, a int, b int, w text);
		INSERT INTO indexed TABLE plain;
		CREATE INDEX ON indexed (a); CREATE INDEX ON indexed (b, a DESC); CREATE INDEX ON indexed (w NULLS FIRST)`)
	require.NoError(t, err)
	answer := func(sql, table string, arg int) (rows []string) {
		for row, err := range conn.Query(t.Context(), strings.ReplaceAll(sql, "@", table), arg) {
			require.NoError(t, err, sql)
			var x, y any
			require.NoError(t, row.Scan(&x, &y))
			rows = append(rows, fmt.Sprint(x, " ", y))
		}
		return rows
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		where := " WHERE " + pick("$1 >= 0", "t.a > $1", "t.a < $1", "t.b = 2 AND t.a <= $1", "t.id = $1 OR t.a = 8 OR t.w = 'w9'",
			"t.a IN (1, 2, 899, $1)", "t.w LIKE 'w12%' AND $1 >= 0", "(t.a, t.id) > ($1, 99)", "t.id % 50 = $1 % 50")
		from := " FROM @ t" + pick("", "", " JOIN @ u ON u.id = t.a", " LEFT JOIN @ u ON u.a = t.id AND u.b > 4") + where
		key := "t." + pick("id", "a", "b", "w")
		direction := pick("", " DESC", " NULLS FIRST", " DESC NULLS LAST")
		sql := pick(
			"SELECT "+key+", t.id"+from,
			"SELECT "+key+", sum(t.id)"+from+" GROUP BY 1"+pick("", ", t.b", " HAVING count(*) > 1"),
			"SELECT DISTINCT "+key+", t.b"+from,
			"SELECT "+key+", t.id"+from+" UNION ALL SELECT "+key+", -t.id FROM @ t",
			"SELECT * FROM (SELECT "+key+", rank() OVER (ORDER BY "+key+direction+") r"+from+") ranked WHERE r <= 9",
			"SELECT min("+key+"), max(t.a)"+from,
		) + " ORDER BY 1" + direction + ", 2" + pick(" LIMIT 1", " LIMIT 7", " LIMIT 20 OFFSET 150", " LIMIT 40")
		arg := []int{0, 3, 450, 897, 899}[random.IntN(5)]
		require.Equal(t, answer(sql, "plain", arg), answer(sql, "indexed", arg), "%s with %d", sql, arg)
	}
}
