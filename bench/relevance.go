package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"dowse/eval"
)

const (
	bm25Search   = "bm25=SELECT name FROM passages, MATCH(body, @text) LIMIT 100"
	tunableLegs  = "MATCH(body, @text, k1 => @k1, b => @b), KNN(v, @vector, 100)"
	scifactIndex = "analyzer = 'english', k1 = 0.9, b = 0.4" // Anserini's settings
	scifactGoal  = 0.6789                                    // and its figure
)

// relevanceSuite scores searches on public judgements by running dowse eval. A
// passage's title and text are one column. Its parts, for --only, are
// ko-tydiqa, en-scifact and hybrid.
func relevanceSuite(h *harness) error {
	return withDowse(h, func(dowse *server, conn *pgx.Conn) error {
		for _, c := range []struct {
			set, options string
			goal         float64
		}{
			{"ko-tydiqa", "analyzer = 'auto'", 0.775},
			{"ko-tydiqa", "bigram_weight = 0.3", 0.783},
			{"en-scifact", scifactIndex, scifactGoal},
		} {
			if !h.wants(c.set) {
				continue
			}
			fmt.Printf("\n%s, %s\n", c.set, c.options)
			dir := filepath.Join(h.Data, c.set)
			if err := loadPassages(dowse, conn, dir, c.options, nil); err != nil {
				return err
			}
			report, err := runEval(dowse, dir, filepath.Join(dir, "queries.jsonl"), "--search", bm25Search)
			if err != nil {
				return err
			}
			h.atLeast(report.Metrics[0], report.Results[0].Estimates[0].Mean, c.goal, "")
		}
		if h.wants("hybrid") {
			return evaluateHybrid(h, dowse, conn)
		}
		return nil
	})
}

// evaluateHybrid has no goal but that BM25 scores as it does alone. Averaged word
// vectors rank far worse than an embedding model, so the figures say little of
// what fusion gains with one.
func evaluateHybrid(h *harness, dowse *server, conn *pgx.Conn) error {
	words, err := h.loadWordEmbedder()
	if err != nil {
		return err
	}
	embed := func(text string) []byte {
		v := make([]float32, wordDims)
		words.embed(text, v)
		written, _ := json.Marshal(v) // the numbers are finite
		return written
	}
	dir, queries := filepath.Join(h.Data, "en-scifact"), filepath.Join(dowse.dir, "queries.jsonl")
	if err := loadPassages(dowse, conn, dir, scifactIndex, embed); err != nil {
		return err
	}
	var lines []byte
	err = eachTextRecord(filepath.Join(dir, "queries.jsonl"), func(r textRecord) {
		line, _ := json.Marshal(map[string]any{"_id": r.ID, "text": r.Text, "vector": json.RawMessage(embed(r.Text))})
		lines = append(append(lines, line...), '\n')
	})
	if err == nil {
		err = os.WriteFile(queries, lines, 0o644)
	}
	if err != nil {
		return err
	}
	searches := []string{
		"--search", bm25Search,
		"--search", "word-vectors=SELECT name FROM passages, KNN(v, @vector, 100)",
		"--search", "rrf=SELECT name FROM passages, RRF(" + tunableLegs + ", rank_constant => @rank_constant, weights => @weights) LIMIT 100",
		"--search", "weighted=SELECT name FROM passages, WEIGHTED(" + tunableLegs + ", weights => @weights) LIMIT 100",
	}
	fmt.Println("\nen-scifact, BM25 fused with averaged word vectors (not an embedding model)")
	report, err := runEval(dowse, dir, queries, searches...)
	if err != nil {
		return err
	}
	h.atLeast("BM25's "+report.Metrics[0], report.Results[0].Estimates[0].Mean, scifactGoal, "")
	fmt.Println("\nThe same averaged word vectors, after a sweep")
	_, err = runEval(dowse, dir, queries, append(searches, "--sweep")...)
	return err
}

// loadPassages loads a corpus in BEIR's layout, with vectors unless embed is nil.
func loadPassages(dowse *server, conn *pgx.Conn, dir, options string, embed func(string) []byte) error {
	var names, texts []string
	var vectors []*string
	err := eachTextRecord(filepath.Join(dir, "corpus.jsonl"), func(r textRecord) {
		text := r.Title + " " + r.Text
		var vector *string
		if embed != nil {
			vector = new(string(embed(text)))
		}
		names, texts, vectors = append(names, r.ID), append(texts, text), append(vectors, vector)
	})
	if err == nil {
		err = dowse.exec("DROP TABLE IF EXISTS passages", fmt.Sprintf("CREATE TABLE passages (name text PRIMARY KEY, body text, v vector(%d))", wordDims))
	}
	if err == nil {
		_, err = conn.Exec(context.Background(),
			"INSERT INTO passages SELECT name, body, v::vector FROM unnest($1::text[], $2::text[], $3::text[]) AS given(name, body, v)", names, texts, vectors)
	}
	if err != nil {
		return err
	}
	return dowse.exec("CREATE INDEX ON passages USING bm25 (body) WITH ("+options+")", "CREATE INDEX ON passages USING hnsw (v vector_cosine_ops)")
}

// runEval runs the server's own program, and prints its report.
func runEval(dowse *server, dir, queries string, args ...string) (*eval.Report, error) {
	common := []string{"eval", "--json", "--url", dowse.url, "--queries", queries, "--judgements", filepath.Join(dir, "qrels.tsv")}
	output, err := exec.Command(dowse.process.Path, slices.Concat(common, args)...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("dowse eval: %s", failure.Stderr)
	}
	var report eval.Report
	if err == nil {
		err = json.Unmarshal(output, &report)
	}
	if err == nil {
		fmt.Print(&report)
	}
	return &report, err
}
