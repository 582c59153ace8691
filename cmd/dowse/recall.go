package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackc/pgx/v5"

	"dowse/importer/input"
	"dowse/recall"
)

type recallCommand struct {
	Index      string
	K          int
	Queries    int
	QueryFile  string
	QuerySQL   string
	Target     float64
	Candidates []int
	SVG        string
	Database   target
}

func (c *recallCommand) declare(cmd *cobra.Command) {
	cmd.Long = `It compares an hnsw index's searches with exact ones at each num_candidates, and
recommends a setting.

Example:

  dowse recall tickets_embedding_idx --data dowse-data`
	takeArgument(cmd, "INDEX", &c.Index)
	f := cmd.Flags()
	f.IntVarP(&c.K, "k", "k", 10, "How many neighbours a search asks for.")
	f.IntVar(&c.Queries, "queries", 200, "How many of the table's rows to use as queries.")
	f.StringVar(&c.QueryFile, "query-file", "", "A `file` of real queries instead, one on each line: vectors, or texts for the column's model.")
	f.StringVar(&c.QuerySQL, "query-sql", "", "Real queries instead, from the first column of a `SELECT`.")
	f.Float64Var(&c.Target, "target", 0, "The `recall` to recommend a setting for (the index's target_recall).")
	f.IntSliceVar(&c.Candidates, "candidates", nil, "The `values` of num_candidates to try, with commas between (from k to 64 times k).")
	f.StringVar(&c.SVG, "svg", "", "Also write the plot to this `file`.")
	c.Database.declare(cmd)
	cmd.MarkFlagsMutuallyExclusive("query-file", "query-sql")
}

func (c *recallCommand) Run(ctx context.Context, t terminal) error {
	if err := c.Database.mustExist(); err != nil {
		return err
	}
	options := recall.Options{Index: c.Index, K: c.K, Target: c.Target, Widths: c.Candidates, Sample: c.Queries, QuerySQL: c.QuerySQL}
	if c.QueryFile != "" {
		saved, err := input.ReadFile(c.QueryFile)
		if err != nil {
			return err
		}
		options.QueryLines = string(saved) + "\n" // or an empty file would stand for none
	}
	var report *recall.Report
	err := c.Database.with(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
			report, err = recall.Measure(ctx, tx, options)
			return err
		})
	})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(t.out, recallText(report)); err != nil || c.SVG == "" {
		return err
	}
	return os.WriteFile(c.SVG, []byte(report.Chart().SVG()), 0o644)
}

func recallText(r *recall.Report) string {
	advice := r.Advise()
	lines := []string{r.Title(), "", fmt.Sprintf("%14s %11s %9s %9s", "num_candidates", fmt.Sprint("recall@", r.K), "p50 ms", "p99 ms")}
	add := func(setting any, p recall.Point) {
		line := fmt.Sprintf("%14v %11.4f %9.3f %9.3f", setting, p.Recall, p.P50, p.P99)
		if advice.Point != nil && *advice.Point == p {
			line += "  <- recommended"
		}
		lines = append(lines, line)
	}
	for _, p := range r.Curve {
		add(p.NumCandidates, p)
	}
	add("default", r.Default)
	lines = append(lines, "", r.Chart().Text(), strings.ReplaceAll(advice.Text, ". ", ".\n"))
	if advice.SQL != "" {
		lines = append(lines, "", advice.SQL)
	}
	for _, note := range advice.Notes {
		lines = append(lines, "", "Note: "+note)
	}
	return strings.Join(lines, "\n") + "\n"
}
