// Command slt runs sqllogictest scripts against dowse or PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"golang.org/x/sync/errgroup"

	"dowse/sqllogictest"
)

var (
	url       = pflag.String("url", "", "Run on the server at this `URL`, in a new database for each file, and not on an in-memory dowse.")
	reference = pflag.String("reference", "", "Count a record as skipped if it fails on the server at this `URL` too.")
	rewrite   = pflag.Bool("rewrite", false, "Write the server's answers into the files as the expected ones.")
	show      = pflag.Int("show", 10, "How many failures to print for each file.")
	jobs      = pflag.IntP("jobs", "j", 1, "How many files to run at once.")
)

func main() {
	if pflag.Parse(); pflag.NArg() == 0 {
		log.Fatal("name some .test or .test.gz files, or folders of them")
	}
	paths, err := sqllogictest.Find(pflag.Args()...)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	runner := &sqllogictest.Runner{Target: sqllogictest.InMemory, Rewrite: *rewrite}
	if *url != "" {
		runner.Target = sqllogictest.Remote(*url)
	}
	if *reference != "" {
		runner.Reference = sqllogictest.Remote(*reference)
	}
	var (
		mu                      sync.Mutex // guards the counts and the output
		passed, failed, skipped int
		group                   errgroup.Group
	)
	group.SetLimit(max(*jobs, 1))
	for _, path := range paths {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			report, err := runFile(ctx, runner, path)
			mu.Lock()
			defer mu.Unlock()
			passed, failed, skipped = passed+report.Passed, failed+len(report.Failures), skipped+report.Skipped
			for _, failure := range report.Failures[:min(max(*show, 0), len(report.Failures))] {
				fmt.Println(failure)
			}
			if len(report.Failures) > 0 {
				fmt.Printf("%s: %d failed\n", path, len(report.Failures))
			}
			if err != nil {
				failed++
				fmt.Printf("%s did not run to its end: %v\n", path, err)
			}
			return nil
		})
	}
	err = group.Wait()
	fmt.Printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped)
	if err != nil || failed > 0 || len(paths) == 0 {
		os.Exit(1)
	}
}

func runFile(ctx context.Context, runner *sqllogictest.Runner, path string) (*sqllogictest.Report, error) {
	if runner.Rewrite && strings.HasSuffix(path, ".gz") {
		return &sqllogictest.Report{}, errors.New("cannot rewrite a compressed file")
	}
	script, err := sqllogictest.Load(path)
	if err != nil {
		return &sqllogictest.Report{}, err
	}
	report, err := runner.Run(ctx, script)
	if err == nil && runner.Rewrite {
		err = os.WriteFile(path, []byte(report.Rewritten), 0o644)
	}
	return report, err
}
