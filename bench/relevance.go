package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// relevanceSuite scores MATCH on public judgements, through SQL. A passage's
// title and text are one column.
func relevanceSuite(h *harness) error {
	fmt.Println("nDCG@10 through SQL")
	return withDowse(h, func(_ *server, conn *pgx.Conn) error {
		for _, c := range []struct {
			set, options string
			goal         float64
		}{
			{"ko-tydiqa", "analyzer = 'auto'", 0.775},
			{"ko-tydiqa", "bigram_weight = 0.3", 0.783},
			{"en-scifact", "analyzer = 'english', k1 = 0.9, b = 0.4", 0.6789}, // Anserini's figure and settings
		} {
			if !h.wants(c.set) {
				continue
			}
			ndcg, err := measureNDCG(conn, filepath.Join(h.Data, c.set), c.options)
			if err != nil {
				return fmt.Errorf("%s: %w", c.set, err)
			}
			h.atLeast(c.set+", "+c.options, ndcg, c.goal, "")
		}
		return nil
	})
}

// measureNDCG takes a folder in BEIR's layout, whose judgements are all 0 or 1.
func measureNDCG(conn *pgx.Conn, dir, options string) (float64, error) {
	var ids, texts []string
	var queries []textRecord
	judgements, err := os.ReadFile(filepath.Join(dir, "qrels.tsv"))
	err = errors.Join(err,
		eachTextRecord(filepath.Join(dir, "corpus.jsonl"), func(r textRecord) {
			ids, texts = append(ids, r.ID), append(texts, r.Title+" "+r.Text)
		}),
		eachTextRecord(filepath.Join(dir, "queries.jsonl"), func(r textRecord) { queries = append(queries, r) }))
	if err != nil {
		return 0, err
	}
	relevant, counts := map[[2]string]bool{}, map[string]int{}
	for line := range strings.Lines(string(judgements)) {
		if f := strings.Fields(line); len(f) == 3 && f[2] == "1" {
			relevant[[2]string{f[0], f[1]}] = true
			counts[f[0]]++
		}
	}
	if _, err := conn.Exec(context.Background(), "DROP TABLE IF EXISTS passages"); err != nil {
		return 0, err
	}
	if err := loadTexts(conn, "passages", options, texts); err != nil {
		return 0, err
	}
	var sum float64
	for _, q := range queries {
		found, err := queryIDs(conn, matchSQL("id", "passages", 10), q.Text)
		if err != nil {
			return 0, err
		}
		var gain, ideal float64
		for rank := range 10 {
			discount := 1 / math.Log2(float64(rank+2))
			if rank < len(found) && relevant[[2]string{q.ID, ids[found[rank]]}] {
				gain += discount
			}
			if rank < counts[q.ID] {
				ideal += discount
			}
		}
		if ideal > 0 {
			sum += gain / ideal
		}
	}
	return sum / float64(len(counts)), nil
}
