package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func runSQL(t *testing.T, command sqlCommand, input string) (out, errors string, err error) {
	var stdout, stderr strings.Builder
	err = command.Run(t.Context(), terminal{strings.NewReader(input), &stdout, &stderr})
	return stdout.String(), stderr.String(), err
}

func TestScriptIsCutAtSemicolons(t *testing.T) {
	statements := []string{
		`SELECT ';', 'it''s;', '\';`,
		`SELECT E'\';', e'''\';', type'\';`,
		`SELECT "a;""b" -- not here;` + "\n;",
		"SELECT /* nor /* in; */ here; */ 1;",
		"SELECT $$;$$, $tag$ $$; \n$tag$, a$b$c, $1;",
		"SELECT (1;2);",
		"SELECT 'last'",
	}
	s := newScript(strings.NewReader("\uFEFF-- a comment\n\n" + strings.Join(statements, " ")))
	for _, want := range statements {
		got, _, err := s.next()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, _, err := s.next()
	require.ErrorIs(t, err, io.EOF)
}

func TestScriptOutput(t *testing.T) {
	out, errors, err := runSQL(t, sqlCommand{}, `\restrict key
CREATE TABLE t (id int, body text);
COPY t FROM STDIN;
1	환불; 문의
20	two\nlines
\N	\N
\.
SELECT * FROM t; COPY (SELECT 1, 'a') TO STDOUT CSV;
SELECT id,
  nope FROM t;
SELECT 'not reached';
`)
	require.ErrorIs(t, err, errReported)
	require.Equal(t, `CREATE TABLE
COPY 3
 id |    body
----+------------
  1 | 환불; 문의
 20 | two       +
    | lines
    |
(3 rows)

1,a
`, out)
	require.Equal(t, "stdin:10: ERROR:  column \"nope\" does not exist (SQLSTATE 42703)\n    nope FROM t;\n    ^\n", errors)
}

func TestDataOutlivesTheCommand(t *testing.T) {
	dir := t.TempDir()
	_, _, err := runSQL(t, sqlCommand{Data: dir, Command: "CREATE TABLE t (id int); COPY t FROM STDIN; BEGIN; DELETE FROM t"}, "7\n")
	require.ErrorContains(t, err, "rolled back")
	out, _, err := runSQL(t, sqlCommand{Data: dir, Command: "COPY t TO STDOUT"}, "")
	require.NoError(t, err)
	require.Equal(t, "7\n", out)
}

func TestAdoptedDimensionOutlivesARestart(t *testing.T) {
	dir := t.TempDir()
	run := func(sql string) string {
		out, errors, err := runSQL(t, sqlCommand{Data: dir, Command: sql}, "")
		require.NoError(t, err, errors)
		return out
	}
	const nearest = "COPY (SELECT id FROM t, KNN(v, '[0,0]', 5)) TO STDOUT"
	run("CREATE TABLE t (id int, v vector); CREATE INDEX ON t USING hnsw (v vector_l2_ops); INSERT INTO t VALUES (1, '[2,0]')")
	require.Equal(t, "1\n", run(nearest), "from the log")
	run("VACUUM t")
	run("INSERT INTO t VALUES (2, '[0,0,0]'), (3, '[1,0]')")
	require.Equal(t, "3\n1\n", run(nearest), "from a segment")
}

func TestStoredDefaultsReachLaterConnections(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct{ sql, want string }{
		{"ALTER DATABASE dowse SET hnsw.ef_search = 100", "100"},
		{"ALTER ROLE CURRENT_USER SET hnsw.ef_search TO 200", "200"},
		{"BEGIN; ALTER ROLE dowse RESET ALL; ROLLBACK", "200"},
		{"ALTER ROLE dowse RESET hnsw.ef_search", "100"},
		{"ALTER DATABASE dowse RESET ALL", "auto"},
	} {
		_, errors, err := runSQL(t, sqlCommand{Data: dir, Command: step.sql}, "")
		require.NoError(t, err, errors)
		out, _, err := runSQL(t, sqlCommand{Data: dir, Command: "COPY (SELECT current_setting('hnsw.ef_search')) TO STDOUT"}, "")
		require.NoError(t, err)
		require.Equal(t, step.want+"\n", out, step.sql)
	}
}
