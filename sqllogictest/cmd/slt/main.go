// Command slt runs sqllogictest scripts against dowse or PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"dowse/internal/cli"
	"dowse/sqllogictest"
)

type flags struct {
	URL       string
	Reference string
	Rewrite   bool
	Show      int
	Jobs      int
	Paths     []string
}

func (f *flags) declare(cmd *cli.Command) {
	cmd.Flag(&f.URL, "--url URL", "Run on this server, in a new database for each file, and not on an in-memory dowse.")
	cmd.Flag(&f.Reference, "--reference URL", "Count a record as skipped if it fails on this server too.")
	cmd.Flag(&f.Rewrite, "--rewrite", "Write the server's answers into the files as the expected ones.")
	cmd.Flag(&f.Show, "--show N", "How many failures to print for each file.").Default("10")
	cmd.Flag(&f.Jobs, "-j --jobs N", "How many files to run at once.").Default("1")
	cmd.Argument(cli.Each(&f.Paths), "PATH...", ".test and .test.gz files, or folders of them.")
}

func main() {
	var f flags
	cmd := cli.New("slt", "Runs sqllogictest scripts.")
	f.declare(cmd)
	cmd.Parse(os.Args[1:])
	paths, err := sqllogictest.Find(f.Paths...)
	cmd.ExitOn(err)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	runner := &sqllogictest.Runner{Target: sqllogictest.InMemory, Rewrite: f.Rewrite}
	if f.URL != "" {
		runner.Target = sqllogictest.Remote(f.URL)
	}
	if f.Reference != "" {
		runner.Reference = sqllogictest.Remote(f.Reference)
	}
	var (
		mu                      sync.Mutex // guards the counts and the output
		passed, failed, skipped int
		group                   errgroup.Group
	)
	group.SetLimit(max(f.Jobs, 1))
	for _, path := range paths {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			report, err := runFile(ctx, runner, path)
			mu.Lock()
			defer mu.Unlock()
			passed, failed, skipped = passed+report.Passed, failed+len(report.Failures), skipped+report.Skipped
			for _, failure := range report.Failures[:min(max(f.Show, 0), len(report.Failures))] {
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
