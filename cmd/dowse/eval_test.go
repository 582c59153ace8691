package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
	"dowse/eval"
)

func TestEval(t *testing.T) {
	s, folder := startServer(t, "secret"), t.TempDir()
	// For each word, a short row that is not relevant and a long one that is.
	_, err := s.client("secret").Exec(t.Context(), `
		CREATE TABLE docs (id text PRIMARY KEY, body text, v vector(2));
		CREATE INDEX ON docs USING bm25 (body);
		INSERT INTO docs SELECT 'long' || n, word || ' ' || word || repeat(' other', 30), ARRAY[n, 1]::vector FROM generate_series(1, 8) n, chr(96 + n) word;
		INSERT INTO docs SELECT 'short' || n, word, '[-1,-1]' FROM generate_series(1, 8) n, chr(96 + n) word`)
	require.NoError(t, err)
	queries, judgements := `{"_id": "unjudged", "text": "a"}`, "absent 0 long1 1\n"
	for n := 1; n <= 8; n++ {
		queries += fmt.Sprintf("\n"+`{"_id": "%d", "text": "%c", "vector": [%d, 1]}`, n, 96+n, n)
		judgements += fmt.Sprintf("%d 0 long%d 1\n", n, n)
	}
	for name, text := range map[string]string{
		"queries": queries, "judgements": judgements,
		"searches": "-- name: bm25\nSELECT id FROM docs, MATCH(body, @text, b => @b) WHERE id <> '@nothing';\n" +
			"-- name: near\nSELECT id FROM docs, KNN(v, @vector, 2, metric => 'l2'), generate_series(1, 2);",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	run := func(args ...string) (string, error) {
		command := program(t.Context(), "", append([]string{"eval", "--url", fmt.Sprintf("postgres://dowse:secret@%s/dowse", s.address),
			"--queries", "queries", "--qrels", "judgements"}, args...)...)
		command.Dir = folder
		output, err := command.Output()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			return string(failure.Stderr), err
		}
		return string(output), err
	}

	output, err := run("-f", "searches", "--runs", "runs", "--field", "twice=@text || ' ' || @text", "--search", "field=SELECT id FROM docs, MATCH(body, @twice)")
	require.NoError(t, err, output)
	require.Regexp(t, `bm25 +0.6309 \[0.6309, 0.6309\] +1.0000 \[1.0000, 1.0000\] +0.5000`, output)
	require.Regexp(t, `near - bm25 +\+0.3691 \[\+0.3691, \+0.3691\] \* .* 8/0`, output)
	require.Regexp(t, `field - bm25 .* 0/0`, output)
	for _, note := range []string{"no judgements: 1 of the 9", `such as "absent"`, "near returned a document twice", "near never returned more than 2"} {
		require.Contains(t, output, note)
	}
	written, err := os.ReadFile(filepath.Join(folder, "runs", "bm25.run"))
	require.NoError(t, err)
	require.Contains(t, string(written), "1 Q0 short1 1 2 bm25\n1 Q0 long1 2 1 bm25\n")

	output, err = run("-f", "searches", "--vary", "b=0.9,0", "--json")
	require.NoError(t, err, output)
	var report eval.Report
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	require.Equal(t, [2]int{4, 4}, [2]int{report.TuningQueries, len(report.Queries)})
	tuned := report.Results[1]
	require.Equal(t, eval.Trial{Setting: eval.Setting{"b": "0"}, Score: 1}, tuned.Trials[0])
	require.InDelta(t, 1-1/math.Log2(3), tuned.Comparisons[0].Differences[0].Mean, 1e-9)

	for search, want := range map[string]string{
		"s=DELETE FROM docs WHERE body = $1 RETURNING id": "read-only",
		"s=SELECT id FROM docs, MATCH(body, @txt)":        "nothing for @txt",
		"s=SELECT id FROM docs":                           "does not use the query",
	} {
		output, err = run("--search", search)
		require.Error(t, err)
		require.Contains(t, output, want)
	}
}

func TestEvalCallsModels(t *testing.T) {
	service, folder := embeddingtest.Start(t), t.TempDir()
	config := modelConfig(t, "m", service, "try_timeout = '1m'")
	_, _, err := runSQL(t, sqlCommand{Data: filepath.Join(folder, "data"), Config: config}, `
		CREATE TABLE docs (id text PRIMARY KEY, v vector(3));
		INSERT INTO docs VALUES ('a', embed('m', 'aa')), ('b', embed('m', 'bb'))`)
	require.NoError(t, err)
	for name, text := range map[string]string{
		// The model's vector must replace this one, even when it is NULL.
		"queries":    `{"_id": "1", "text": "a", "vector": [1, 1, 0]}` + "\n" + `{"_id": "2", "text": "b", "vector": [1, 1, 0]}`,
		"judgements": "1 0 a 1\n2 0 b 1\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	run := func() string {
		command := program(t.Context(), "", "eval", "--data", "data", "--config", config, "--queries", "queries", "--qrels", "judgements",
			"--field", "vector=try_embed('m', @text)", "--search", "near=SELECT id FROM docs, KNN(v, @vector, 1)")
		command.Dir = folder
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	service.Batches()
	require.Regexp(t, `near +1.0000`, run())
	require.Equal(t, [][]string{{"a"}, {"b"}}, service.Batches())

	service.Answer(embeddingtest.Reply(200, "nonsense"))
	require.Regexp(t, `(?s)near +0.0000.*@vector is NULL for 2 of the queries.*try_embed returns NULL`, run())
}
