package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecall(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data := filepath.Join(dir, "data")
	run := func(args ...string) (string, error) {
		out, err := program(t.Context(), "", append(args, "--data", data)...).CombinedOutput()
		return string(out), err
	}
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "queries")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	out, err := run("recall", "near")
	require.Error(t, err)
	require.Contains(t, out, "not a data folder")
	out, err = run("sql", "-c", `CREATE TABLE "My items" (id int, v vector(24));
		INSERT INTO "My items" SELECT i, ARRAY(SELECT sin(1e6 * sin(i * 24 + j)) FROM generate_series(1, 24) j) FROM generate_series(1, 600) i;
		CREATE INDEX near ON "My items" USING hnsw (v vector_l2_ops) WITH (m = 3, ef_construction = 8, target_recall = 0.1) WHERE id > 0;
		CREATE INDEX other ON "My items" USING hnsw (v vector_ip_ops) WHERE id < 9;
		CREATE TABLE empty (v vector(2)); CREATE INDEX nothing ON empty USING hnsw (v vector_l2_ops)`)
	require.NoError(t, err, out)

	// So poor a graph and so low a target_recall leave the default short of the target.
	svg := filepath.Join(dir, "plot.svg")
	out, err = run("recall", "near", "--queries", "40", "--target", "0.95", "--svg", svg)
	require.NoError(t, err, out)
	require.Contains(t, out, "near: 600 rows, 40 queries")
	require.Regexp(t, `\n +10 +0\.[0-8]\d+ `, out)
	width := regexp.MustCompile(`(\d+) +(0\.9[5-9]|1\.0).*<- recommended`).FindStringSubmatch(out)
	require.NotNil(t, width, out)
	advice := regexp.MustCompile(`(?s)-- In KNN.*ef_search = ` + width[1] + ";").FindString(out)
	out, err = run("sql", "--command="+advice)
	require.NoError(t, err, out)
	require.Contains(t, out, "(10 rows)")
	image, err := os.ReadFile(svg)
	require.NoError(t, err)
	require.Contains(t, string(image), ">target 0.95<")

	const query = "[1,0,0,0,0,0,0,0,0,0,0,0, 0,0,0,0,0,0,0,0,0,0,0,1e-2]"
	for _, source := range [][]string{
		{"--query-file", file("\ufeff" + query + "\r\n\r\n" + query)},
		{"--query-sql", `SELECT v FROM "My items" LIMIT 2;`},
	} {
		out, err = run(append([]string{"recall", "near", "-k", "3", "--candidates", "600,3"}, source...)...)
		require.NoError(t, err, out)
		require.Regexp(t, `(?s)2 queries.*recall@3 .*\n +3 .*\n +600 +1\.0000 .*\n +default `, out)
	}

	for want, args := range map[string][]string{
		`no hnsw index "far"; this database has near, nothing, other`: {"far"},
		"nothing to measure":               {"nothing"},
		"k must be between":                {"near", "-k", "0"},
		"must be at least k":               {"near", "--candidates", "5"},
		"must be between 0 and 1":          {"near", "--target", "98"},
		"no queries were given":            {"near", "--query-file", file("")},
		"query 2 is not a vector":          {"near", "--query-file", file(query + "\nrefund")},
		"holds no vectors of 2 dimensions": {"near", "--query-file", file("[1,2]")},
	} {
		out, err := run(append([]string{"recall"}, args...)...)
		require.Error(t, err, want)
		require.Contains(t, out, want)
	}
}
