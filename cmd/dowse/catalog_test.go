//go:build clients

package main

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// tool runs one of Postgres's client programs on the server, and returns its output.
func (s *server) tool(program string, args ...string) string {
	command := exec.CommandContext(s.t.Context(), program, append(args, s.url(s.password))...)
	var problems strings.Builder
	command.Stderr = &problems
	out, err := command.Output()
	require.NoError(s.t, err, "%s", &problems)
	require.NotRegexp(s.t, "(?i)warning|error", problems.String())
	return string(out)
}

// dump returns pg_dump's script, without the lines that hold a random key.
func (s *server) dump() string {
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(s.tool("pg_dump"), "")
}

func startWith(t *testing.T, scripts ...string) *server {
	s := startServer(t, "secret")
	for _, script := range scripts {
		s.psql("", "-f", "testdata/"+script)
	}
	return s
}

func TestDescribeThroughPsql(t *testing.T) {
	s := startWith(t, "portable.sql", "search.sql")
	for command, lines := range map[string][]string{
		`\d`: {"public|adults|view|dowse", "public|tickets|sequence|dowse", "public|users|table|dowse"},
		`\d+ users`: {
			"id|integer||not null|generated always as identity|plain", "age|smallint||||plain|||years",
			`"users_pkey" PRIMARY KEY, btree (id)`, `"users_age_check" CHECK (age > 0 AND age < 200)`,
			`TABLE "app.docs" CONSTRAINT "docs_owner_fkey" FOREIGN KEY (owner) REFERENCES users(id) ON DELETE CASCADE`,
		},
		`\d notes`:     {"e|vector(2)", `"notes_text_idx" bm25 (text) WITH (analyzer=korean, k1='0.9', synonyms='app.words')`},
		`\d+ adults`:   {"SELECT * FROM users WHERE age > 17;"},
		`\d tickets`:   {"bigint|10|1|9223372036854775807|5|yes|1"},
		`\dt app.*`:    {"app|docs|table|dowse"},
		`\di+ notes*`:  {"public|notes_e_idx|index|dowse|notes|permanent|hnsw"},
		`\dv`:          {"public|pinned|view|dowse"},
		`\ds`:          {"public|users_id_seq|sequence|dowse"},
		`\dT+ app.*`:   {"app|app.feeling|feeling|4|blue\nok"},
		`\dn+`:         {"app|dowse||the app"},
		`\du`:          {"dowse|Superuser"},
		`\dx`:          {"vector|0.8.1|"},
		`\l`:           {"dowse|dowse|UTF8|"},
		`\df l2_norm*`: {"pg_catalog|l2_normalize|vector|vector|func"},
	} {
		// Only the aligned format prints indexes and constraints.
		out := s.psql("", "-c", command) + s.psql("", "-P", "tuples_only=off", "-P", "format=aligned", "-c", command)
		for _, line := range lines {
			require.Contains(t, out, line, command)
		}
	}
}

// contents is what must be the same in a database and in its restored copy.
const contents = `
	TABLE users; TABLE app.docs; SELECT v, h, s, b, meta, free FROM items; TABLE "Odd ""one""";
	TABLE adults; TABLE app.a_names; TABLE pinned; TABLE renamed; SELECT d FROM near; SELECT body, count FROM grouped;
	SELECT nextval('tickets'), nextval('app.docs_id_seq');
	SELECT indexdef FROM pg_indexes ORDER BY indexname;
`

func TestDumpRestoresThroughPsql(t *testing.T) {
	original, restored := startWith(t, "portable.sql", "search.sql"), startWith(t)
	dump := original.dump()
	restored.psql(dump)
	require.Equal(t, dump, restored.dump())

	const searches = "TABLE found; TABLE matched;"
	want := original.psql(contents + searches)
	require.Contains(t, want, "1|blue|3|new\n")
	require.Equal(t, want, restored.psql(contents+searches))
}

// postgres_dump.sql is what pg_dump 17 wrote for portable.sql on PostgreSQL 17 with pgvector 0.8.
func TestPostgresDumpRestoresThroughPsql(t *testing.T) {
	original, restored := startWith(t, "portable.sql"), startWith(t, "postgres_dump.sql")
	require.Equal(t, original.psql(contents), restored.psql(contents))
}

func TestPgbenchThroughPsql(t *testing.T) {
	s := startWith(t)
	s.tool("pgbench", "--initialize", "--foreign-keys", "--quiet")
	for _, mode := range []string{"simple", "extended", "prepared"} {
		require.Contains(t, s.tool("pgbench", "--protocol", mode, "--client", "4", "--transactions", "25"), "processed: 100/100")
	}
	// Each transaction adds the same amount to an account, a teller and a branch.
	require.Equal(t, "100000|t\n", s.psql(`SELECT count(*), sum(abalance) = ALL (
		SELECT sum(tbalance) FROM pgbench_tellers UNION SELECT sum(bbalance) FROM pgbench_branches) FROM pgbench_accounts`))
}

func TestNorthwindThroughPsql(t *testing.T) {
	file, err := os.Open("../../../shared/data/dumps/northwind/northwind.sql.gz")
	if os.IsNotExist(err) {
		t.Skip("the Northwind dump is not beside the repository")
	}
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	script, err := io.ReadAll(unzipped)
	require.NoError(t, err)

	s := startWith(t)
	s.psql(string(script), "--single-transaction", "-f", "-")
	require.Equal(t, "14|3362\n13\n", s.psql(`
		SELECT count(*), sum(n_live_tup) FROM pg_stat_user_tables;
		SELECT count(*) FROM information_schema.referential_constraints`))
}
