package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/eval"
)

type evalCommand struct {
	Queries    string
	Judgements string
	Search     []eval.Named
	File       string
	Field      []eval.Named
	Metrics    []string
	MinGrade   int

	Sweep   bool
	Vary    []eval.Knob
	HeldOut float64
	Seed    uint64

	JSON bool
	Runs string
	target
}

func (c *evalCommand) declare(cmd *cobra.Command) {
	cmd.Long = `It runs each search for each query, and prints the metrics with their confidence
intervals.

Example:

  dowse eval --queries queries.jsonl --judgements qrels.tsv --data dowse-data \
    --search 'bm25=SELECT id FROM docs, MATCH(body, @text) LIMIT 100'`
	f := cmd.Flags()
	f.StringVar(&c.Queries, "queries", "", "The `file` of queries: BEIR's JSON Lines, TSV, CSV or TREC topics.")
	f.StringVar(&c.Judgements, "judgements", "", "The `file` of judgements (qrels), as BEIR or TREC has them.")
	f.Func("search", "A search, as `NAME=SQL`, that returns document ids, the best first. @text is the query's text, and any @name one of its fields. Repeat it to compare searches with the first.", onto(&c.Search))
	f.StringVarP(&c.File, "file", "f", "", "A `file` of searches, each after a line such as \"-- name: bm25\".")
	f.Func("field", "A field to work out once for each query, as `NAME=SQL`: vector=embed('model', @text).", onto(&c.Field))
	f.StringSliceVar(&c.Metrics, "metrics", []string{"ndcg@10", "recall@100", "mrr@10"}, "A `list` of ndcg, recall, mrr, precision, map and judged, each with a depth.")
	f.IntVar(&c.MinGrade, "min-grade", 1, "The lowest `grade` that is relevant. nDCG takes the grades as they are.")
	f.BoolVar(&c.Sweep, "sweep", false, "Choose @k1, @b, @rank_constant and @weights by the first metric, and report on held-out queries.")
	f.Func("vary", "Sweep, with the values that `NAME=A,B` gives for @NAME.", onto(&c.Vary))
	f.Float64Var(&c.HeldOut, "held-out", 0.5, "The `share` of the queries that a sweep does not see.")
	f.Uint64Var(&c.Seed, "seed", 1, "The `number` that decides the held-out queries and the bootstrap's samples.")
	f.BoolVar(&c.JSON, "json", false, "Print JSON, with each query's scores.")
	f.StringVar(&c.Runs, "runs", "", "Also write each search's rankings to NAME.run in this `folder`, for trec_eval.")
	c.target.declare(cmd)
	mustGive(cmd, "queries", "judgements")
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "qrels" || name == "judgments" {
			return "judgements"
		}
		return pflag.NormalizedName(name)
	})
}

func (c *evalCommand) plan() (plan eval.Plan, err error) {
	plan = eval.Plan{
		Fields: c.Field, MinGrade: c.MinGrade, Seed: c.Seed,
		Sweep: c.Sweep || c.Vary != nil, Knobs: c.Vary, HeldOut: c.HeldOut,
	}
	for _, text := range c.Metrics {
		if err := onto(&plan.Metrics)(text); err != nil {
			return plan, fmt.Errorf("--metrics: %w", err)
		}
	}
	if c.File != "" {
		if plan.Searches, err = eval.ReadSearches(c.File); err != nil {
			return plan, err
		}
	}
	switch plan.Searches = append(plan.Searches, c.Search...); {
	case len(plan.Searches) == 0:
		return plan, errors.New(`give a search, as in --search 'bm25=SELECT id FROM docs, MATCH(body, @text) LIMIT 100'`)
	case len(c.Metrics) == 0:
		return plan, errors.New("--metrics needs at least one metric")
	case c.MinGrade < 1:
		return plan, errors.New("--min-grade must be at least 1")
	case !(c.HeldOut > 0 && c.HeldOut < 1):
		return plan, errors.New("--held-out must be above 0 and below 1")
	}
	if err := c.mustExist(); err != nil {
		return plan, err
	}
	if plan.Queries, err = eval.ReadQueries(c.Queries); err == nil {
		plan.Judgements, err = eval.ReadJudgements(c.Judgements)
	}
	return plan, err
}

func (c *evalCommand) Run(ctx context.Context, t terminal) error {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	plan.Progress = func(search string, trial eval.Trial) {
		_, _ = fmt.Fprintf(t.errors, "%s: %.4f with %v\n", search, trial.Score, trial.Setting)
	}
	// A search that try_embed has left with one leg must not pass for a hybrid one.
	var warnings []string
	c.onNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Severity == "WARNING" {
			warnings = append(warnings, notice.Message)
		}
	}
	var report *eval.Report
	err = c.with(ctx, func(conn *pgx.Conn) (err error) {
		report, err = eval.Evaluate(ctx, conn, plan)
		return err
	})
	if err != nil {
		return err
	}
	if warnings != nil {
		report.Notes = append(report.Notes, fmt.Sprintf("Warnings from the server: %d. The first: %s", len(warnings), warnings[0]))
	}
	if c.JSON {
		err = json.NewEncoder(t.out).Encode(report)
	} else {
		_, err = fmt.Fprint(t.out, report)
	}
	if err != nil || c.Runs == "" {
		return err
	}
	return writeRuns(c.Runs, report)
}

func writeRuns(folder string, report *eval.Report) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, result := range report.Results {
		run, err := report.Run(result)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, result.Name+".run"), run, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
