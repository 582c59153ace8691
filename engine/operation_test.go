package engine_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

// Each of these takes far longer than the timeout, most of them minutes, if nothing stops it.
func TestTimeoutReachesEveryLongLoop(t *testing.T) {
	s := newSearchDB(t, engine.Options{FlushRows: 1 << 20})
	s.exec(`CREATE TABLE big AS SELECT repeat('a', 3000000) AS text, array_agg(n) AS numbers, jsonb_agg(n) AS doc, array_agg(n::text) AS keys
		FROM generate_series(1, 200000) n`)
	s.exec(`CREATE TABLE d (v vector(4)); CREATE INDEX near ON d USING hnsw (v vector_l2_ops) WITH (m = 100, ef_construction = 1000)`)
	s.exec("INSERT INTO d SELECT ARRAY[random(), random(), random(), random()] FROM generate_series(1, 50000)")
	s.exec("SET statement_timeout = 100")
	for _, sql := range []string{
		"SELECT count(*) FROM generate_series(1, 1e12)",
		"WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
		"SELECT text ~ ('(a|b)*' || repeat('a{200}', 20) || 'c') FROM big",
		"SELECT regexp_count(left(text, 300000), 'a*b|a') FROM big",
		"SELECT text LIKE '%' || repeat('a_', 20000) || 'b%' FROM big",
		"SELECT repeat('a', 60000) ~ ('(a|b)*' || repeat('a{200}', 2000) || 'c')", // while it is planned
		"SELECT count(ln(1e-900 + n)) FROM generate_series(1, 2000) n",
		"SELECT count(md5(text || n)) FROM big, generate_series(1, 20000) n",
		"SELECT count(*) FROM big, generate_series(1, 200000) n WHERE -n > ANY (numbers)",
		"SELECT * FROM knn_recall('near', queries => 10000)",
		"VACUUM d",
		"SELECT doc @> doc FROM big",
		"SELECT doc ?| keys FROM big",
		"SELECT doc @? '$[*] ? ($[*] == -1)' FROM big",
	} {
		start := time.Now()
		s.fails(sqlerr.QueryCanceled, sql)
		require.Less(t, time.Since(start), 20*time.Second, sql)
	}
}

func TestOnceQuadraticFunctionsEnd(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	require.Equal(t, []string{"3000000 0 230258.509299"}, s.lines(`SELECT length(translate(repeat('b', 3000000), repeat('a', 1000000), 'c')),
		length(btrim(repeat('é', 1000000), repeat('가', 300000) || 'é')), round(ln(repeat('9', 100000)::numeric), 6)`))
}

func TestLimitsRefuseAndLeaveTheSessionUsable(t *testing.T) {
	s := newSearchDB(t, engine.Options{Memory: 64 << 20})
	s.exec("CREATE VIEW v0 AS SELECT 1 AS a")
	for i := range 11 {
		s.exec(fmt.Sprintf("CREATE VIEW v%d AS SELECT x.a FROM v%d x, v%[2]d y", i+1, i))
	}
	for sql, code := range map[string]sqlerr.Code{
		"SELECT FROM v11 a, v11 b":                             sqlerr.StatementTooComplex,
		"SELECT 1" + strings.Repeat("+1", 5000):                sqlerr.StatementTooComplex,
		"SELECT repeat('[', 2001)::jsonb":                      sqlerr.StatementTooComplex,
		"SELECT repeat('ab', 1000000000)":                      sqlerr.ProgramLimitExceeded,
		"SELECT 'a' ~ repeat('(', 2000000)":                    sqlerr.InvalidRegularExpression,
		"SELECT repeat('x', 1000000000)":                       sqlerr.OutOfMemory,
		"SELECT lpad('x', 200000000)":                          sqlerr.OutOfMemory,
		"SELECT format('%200000000s', 1)":                      sqlerr.OutOfMemory,
		"SELECT array_fill(1, '{16000000}')":                   sqlerr.OutOfMemory,
		"SELECT to_tsvector(repeat('a ', 1000000))":            sqlerr.OutOfMemory,
		"SELECT tokenize(repeat('a ', 1000000))":               sqlerr.OutOfMemory,
		"SELECT ('[' || repeat('1,', 1000000) || '1]')::jsonb": sqlerr.OutOfMemory,
		"SELECT repeat('x', CASE WHEN n > 341 THEN 3000000 ELSE 1 END) FROM generate_series(1, 2000) n": sqlerr.OutOfMemory,
	} {
		s.fails(code, sql)
	}
	s.fails(sqlerr.OutOfMemory, "SELECT $1::jsonb", "["+strings.Repeat("1,", 1000000)+"1]")
	s.exec("CREATE TABLE t (body text)")
	_, err := s.conn.CopyFrom(t.Context(), "COPY t FROM STDIN", strings.NewReader(strings.Repeat("x", 40<<20)))
	require.True(t, sqlerr.Is(err, sqlerr.OutOfMemory), "%v", err)
	require.Equal(t, []string{"20000000"}, s.lines("SELECT length(repeat('x', 20000000))"))
}

func TestSlowStatementsAreLoggedWithoutSecrets(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	s.exec("SELECT 1; SET log_min_duration_statement = '1h'")
	s.exec("SELECT 2; SET log_min_duration_statement = 20")
	require.Empty(t, log.String())

	s.exec("SELECT pg_sleep(0.02); ALTER ROLE dowse PASSWORD 'secret'")
	s.exec("SELECT pg_sleep(0.02), $1::text", "secret")
	s.fails(sqlerr.InvalidTextRepresentation, "SELECT pg_sleep(0.02); SELECT 'secret'::int")
	require.NotContains(t, log.String(), "secret")
	require.Contains(t, log.String(), `user=dowse database=dowse sqlstate=00000 statement="SELECT pg_sleep(0.02); ALTER ROLE dowse PASSWORD '...'"`)
	require.Contains(t, log.String(), `statement="SELECT pg_sleep(0.02), $1::text"`)
	require.Contains(t, log.String(), "sqlstate=22P02")

	s.exec("CREATE ROLE ordinary; SET ROLE ordinary")
	s.fails(sqlerr.InsufficientPrivilege, "SET log_min_duration_statement = -1")
}

func TestIndexBuildShowsItsProgressAndCanBeCancelled(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.exec(`CREATE TABLE d AS SELECT n, ARRAY[sin(n), cos(1.7 * n::float8), sin(0.3 * n::float8), cos(n)]::vector(4) AS v FROM generate_series(1, 30000) n`)
	for sql, phase := range map[string]string{
		"CREATE INDEX ON d USING hnsw (v vector_l2_ops) WITH (m = 100, ef_construction = 1000)": "linking vectors",
		"CREATE INDEX ON d USING bm25 (md5(repeat(n::text, 10000)))":                            "scanning table",
		"CREATE INDEX ON d (md5(repeat(n::text, 10000)))":                                       "scanning table",
	} {
		builder, ended := s.another(), make(chan error, 1)
		go func() {
			_, err := builder.conn.Exec(t.Context(), sql)
			builder.conn.Close()
			ended <- err
		}()
		for s.lines(`SELECT pg_cancel_backend(pid) FROM pg_stat_progress_create_index WHERE relid = 'd'::regclass AND command = 'CREATE INDEX'
			AND phase = 'building index: ' || $1 AND tuples_total > 29000 AND tuples_done BETWEEN 1 AND 15000`, phase) == nil {
			require.Empty(t, ended, sql)
			time.Sleep(time.Millisecond)
		}
		require.True(t, sqlerr.Is(<-ended, sqlerr.QueryCanceled), sql)
		require.Empty(t, s.lines("SELECT pid FROM pg_stat_progress_create_index UNION ALL SELECT 0 FROM pg_indexes WHERE tablename = 'd'"))
	}
}
