package engine

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

const shapedTable = `
	CREATE TABLE t (id int PRIMARY KEY, n int, big bigint, price numeric, word text, short varchar(2), span interval, v vector(2));
	INSERT INTO t SELECT i, i % 7, i * 1000000000::bigint, i / 4.0, 'w' || i % 9, NULL, i * interval '1 day', ARRAY[i, i % 5] FROM generate_series(1, 5000) i;
	CREATE INDEX ON t USING bm25 (word);
	CREATE INDEX ON t USING hnsw (v vector_l2_ops);
	CREATE INDEX only_three ON t (big) WHERE n = 3`

// isShared reports whether a text would run as its shape's shared statement.
func isShared(conn *Conn, sql string) bool {
	sh := conn.session.shapes.note(sql)
	return sh != nil && sh.matched >= plansToMatch
}

// No test depends on the machine's speed.
func init() { quickStatement = time.Hour }

// share runs texts until their shape is shared.
func share(t *testing.T, conn *Conn, format string) {
	for i := 1; !isShared(conn, fmt.Sprintf(format, i)); i++ {
		require.Less(t, i, 3000, "never shared: %s", format)
		exec(t, conn, fmt.Sprintf(format, i))
	}
}

func TestTextsOfOneShapeAnswerAsEachWouldAlone(t *testing.T) {
	db := open(t, Options{})
	conn, alone := connect(t, db), connect(t, db)
	exec(t, conn, shapedTable)
	choices := map[string][]string{
		"{small}": {"1", "2", "3"},
		"{edge}":  {"0", "007", "2147483647", "2147483648", "2147483649", "9223372036854775807", "9223372036854775808", "1.50", "1e3", "2."},
		"{text}":  {"'w1'", "'w2'", "'it''s'", "''", "'a\\b'", "'-- 1'", "'/* 2'", "'한글'", "E'a\\tb'", "'w'\n'3'"},
	}
	for template, shared := range map[string]bool{
		"SELECT * FROM t WHERE id = {id}":                                                         true,
		"SELECT id FROM t WHERE id IN ({id}, {id}) /* 5 '*/ ORDER BY 1 -- it's 7":                 true,
		`SELECT id AS "a 1 '" FROM t WHERE id = {id} LIMIT {small}`:                               true,
		"SELECT {id}, -{edge}, pg_typeof(-{edge}), pg_typeof({edge})":                             false,
		"SELECT {id}, {text}, length({text})":                                                     true,
		"SELECT id FROM t, MATCH(word, {text}) WHERE id = {id}":                                   true,
		"SELECT id FROM t WHERE id < 40 ORDER BY v <-> '[{id},0.3]' LIMIT 2":                      true,
		"SELECT date '2020-01-0{small}' + {id}":                                                   true,
		"SELECT n, -id, word FROM t WHERE id BETWEEN {id} AND 20 ORDER BY {small}, id":            false,
		"SELECT n, id % 2, id % 3 FROM t WHERE id < 9 GROUP BY 1, 2, 3, {small} ORDER BY 1, 2, 3": false,
		"SELECT DISTINCT ON ({small}) 1, id % 2, id % 3 FROM t WHERE id < 9 AND id <> {id}":       false,
		"SELECT interval '{small}' day, {id}":                                                     false,
		"SELECT 'abcd'::varchar({small}), {id}":                                                   false,
	} {
		var sql string
		random := rand.New(rand.NewPCG(1, 2))
		wasShared := false
		for round := 0; round < 200 || shared && !wasShared; round++ {
			require.Less(t, round, 5000, "never shared: %s", template)
			sql = regexp.MustCompile(`\{[a-z]+\}`).ReplaceAllStringFunc(template, func(name string) string {
				if name == "{id}" {
					return fmt.Sprint(1 + random.IntN(4000))
				}
				return choices[name][random.IntN(len(choices[name]))]
			})
			exec(t, alone, "DISCARD PLANS")
			require.Equal(t, textRows(t, alone, sql), textRows(t, conn, sql), sql)
			wasShared = wasShared || isShared(conn, sql)
		}
	}
}

func TestAPlanThatNeedsItsValuesIsNotShared(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, shapedTable)
	for i := range 50 {
		exec(t, conn, fmt.Sprintf("SELECT id FROM t WHERE n = %d AND big = %d", 3+i%2, i))
	}
	require.False(t, isShared(conn, "SELECT id FROM t WHERE n = 3 AND big = 99"))
	// The same index serves if only the other value varies.
	share(t, conn, "SELECT n FROM t WHERE n = 3 AND big = %d")
	require.False(t, isShared(conn, "SELECT n FROM t WHERE n = 4 AND big = 99"))
}

func TestASlowRunForUnusualValuesEndsTheSharing(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, `CREATE TABLE t AS SELECT i, CASE WHEN i < 900 THEN i ELSE 0 END AS tenant FROM generate_series(1, 9000) i; CREATE INDEX ON t (tenant)`)
	const query = "SELECT sum(i) FROM t WHERE tenant = %d"
	share(t, conn, query)
	defer func(was time.Duration) { quickStatement = was }(quickStatement)
	quickStatement = 0
	require.Equal(t, []string{"77"}, textRows(t, conn, fmt.Sprintf(query, 77)))
	require.True(t, isShared(conn, fmt.Sprintf(query, 78)))
	require.Equal(t, []string{"40099950"}, textRows(t, conn, fmt.Sprintf(query, 0)))
	require.False(t, isShared(conn, fmt.Sprintf(query, 79)))
}

func TestASharedStatementFailsAndChangesAsItsTextWould(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, shapedTable)

	share(t, conn, "SELECT id FROM t WHERE id = '%d'")
	_, err := conn.Exec(t.Context(), "SELECT id FROM t WHERE id = 'x'")
	require.True(t, sqlerr.Is(err, sqlerr.InvalidTextRepresentation), err)
	require.Equal(t, 29, sqlerr.From(err).Position)

	share(t, conn, "INSERT INTO t (id, short) VALUES (-%d, 'a')")
	share(t, conn, "UPDATE t SET short = 'b' WHERE id = %d")
	requireFails(t, sqlerr.UniqueViolation, conn, "INSERT INTO t (id, short) VALUES (-02, 'a')")
	requireFails(t, sqlerr.StringDataRightTruncation, conn, "INSERT INTO t (id, short) VALUES (-9999, 'abc')")
	require.Equal(t, []string{"b"}, textRows(t, conn, "SELECT short FROM t WHERE id = 3"))

	const activity = "SELECT query FROM pg_stat_activity WHERE pid <> %d + 1000"
	share(t, conn, activity)
	require.Equal(t, []string{fmt.Sprintf(activity, 77777)}, textRows(t, conn, fmt.Sprintf(activity+";", 77777)))

	share(t, conn, "SELECT n FROM t WHERE id = %d")
	exec(t, conn, "BEGIN; DROP INDEX only_three; ALTER TABLE t ALTER n TYPE text USING 'n' || n")
	require.Equal(t, []string{"n1"}, textRows(t, conn, "SELECT n FROM t WHERE id = 3501"))
	requireFails(t, sqlerr.DivisionByZero, conn, "SELECT 1 / 0")
	requireFails(t, sqlerr.InFailedSQLTransaction, conn, "SELECT n FROM t WHERE id = 3502")
	exec(t, conn, "ROLLBACK; CREATE ROLE stranger; SET ROLE stranger")
	requireFails(t, sqlerr.InsufficientPrivilege, conn, "SELECT n FROM t WHERE id = 3503")
}

func TestValuesThatTheSharedPlanNeverSawAnswerAsAlone(t *testing.T) {
	db := open(t, Options{})
	conn, alone := connect(t, db), connect(t, db)
	exec(t, conn, `
		CREATE TABLE e (id int PRIMARY KEY, n int, short varchar(4), day date, until timestamp, body text, doc jsonb);
		INSERT INTO e VALUES (1, 0, 'a', '2020-01-01', '2020-01-01 09:00', 'running', '{"7777": "running"}'),
			(2, 7777, 'b', '2020-01-01', '2020-01-01 11:00', 'running', '{}');
		CREATE INDEX ON e USING bm25 (body) WITH (analyzer = 'english') WHERE n = 7777;
		CREATE INDEX ON e USING bm25 ((doc->>'1')) WITH (analyzer = 'simple');
		CREATE INDEX ON e USING bm25 ((doc->>'7777')) WITH (analyzer = 'english')`)
	outcome := func(conn *Conn, sql string) any {
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			return err.Error()
		}
		return textRows(t, conn, sql)
	}
	// Each is taught with small numbers, and then given the odd value.
	for format, odd := range map[string]string{
		"UPDATE e SET short = '%s' WHERE n = -1":                                "too long",
		"SELECT id FROM e WHERE n = -1 AND id > 10 / %s":                        "0",
		"SELECT 10 / (n + 7777 - %[1]s) + nullif(%[1]s, 7777) FROM e":           "7777",
		"SELECT id FROM e WHERE 10 / (n + 7777 - %[1]s) > 0 OR %[1]s = 7777":    "7777",
		"SELECT id FROM e WHERE '2020-01-01 10:00:00.%s' BETWEEN day AND until": "7777",
		"SELECT id FROM e, MATCH(body, 'runs') WHERE n = %s":                    "7777",
		"SELECT highlight(doc->>'%s', 'runs') FROM e WHERE id = 1":              "7777",
		"SELECT n + %s FROM e GROUP BY ROLLUP (n, n + 7777) ORDER BY n, 1":      "7777",
	} {
		for i := 2; i < 30; i++ {
			outcome(conn, fmt.Sprintf(format, fmt.Sprint(i)))
		}
		sql := fmt.Sprintf(format, odd) + " "
		require.Equal(t, outcome(alone, sql), outcome(conn, fmt.Sprintf(format, odd)), sql)
	}
}

func TestASharedStatementThatWaitedForAnotherTypeReadsItsTextAgain(t *testing.T) {
	db := open(t, Options{})
	conn, altering := connect(t, db), connect(t, db)
	exec(t, conn, "CREATE TABLE e (id int PRIMARY KEY, code text); INSERT INTO e VALUES (1, '1')")
	share(t, conn, "UPDATE e SET code = '%d' WHERE id = 1")
	exec(t, altering, "BEGIN; ALTER TABLE e ALTER code TYPE int USING code::int")
	done := make(chan error)
	go func() {
		_, err := conn.Exec(t.Context(), "UPDATE e SET code = '7777' WHERE id = 1")
		done <- err
	}()
	for len(textRows(t, altering, "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'UPDATE%7777%'")) == 0 {
		time.Sleep(time.Millisecond)
	}
	exec(t, altering, "COMMIT")
	require.NoError(t, <-done)
	require.Equal(t, []string{"7777"}, textRows(t, conn, "SELECT code FROM e"))
}
