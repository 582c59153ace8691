// Command differ compares dowse with PostgreSQL on generated schemas and statements.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"dowse/internal/cli"
	"dowse/sqllogictest"
	"dowse/sqllogictest/differ"
)

type flags struct {
	Reference  string
	Seed       uint64
	Schemas    uint64
	Statements int
	Show       int
}

func (f *flags) declare(cmd *cli.Command) {
	cmd.Flag(&f.Reference, "--reference URL", "The PostgreSQL server to compare an in-memory dowse with.").Required()
	cmd.Flag(&f.Seed, "--seed N", "The first schema's seed.").Default("1")
	cmd.Flag(&f.Schemas, "--schemas N", "How many schemas to make, from consecutive seeds.").Default("20")
	cmd.Flag(&f.Statements, "--statements N", "About how many statements to run on each.").Default("300")
	cmd.Flag(&f.Show, "--show N", "How many differences to print for each.").Default("3")
}

func main() {
	var f flags
	cmd := cli.New("differ", "Looks for SQL on which dowse and PostgreSQL differ.")
	f.declare(cmd)
	cmd.Parse(os.Args[1:])
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	subject, reference := differ.Server{Target: sqllogictest.InMemory}, differ.Server{Target: sqllogictest.Remote(f.Reference)}
	var statements, errors, empty, failed int
	for seed := f.Seed; seed < f.Seed+f.Schemas; seed++ {
		report, err := differ.Run(ctx, subject, reference, seed, f.Statements)
		if err != nil {
			cmd.ExitOn(fmt.Errorf("seed %d: %w", seed, err))
		}
		for _, difference := range report.Differences[:min(max(f.Show, 0), len(report.Differences))] {
			fmt.Printf("seed %d: %s\n", seed, difference)
		}
		statements, errors, empty = statements+report.Statements, errors+report.Errors, empty+report.Empty
		failed += len(report.Differences)
	}
	fmt.Printf("Of %d statements, PostgreSQL refused %d and found no rows for %d.\n", statements, errors, empty)
	fmt.Printf("%d passed, %d failed\n", statements-failed, failed)
	if failed > 0 {
		os.Exit(1)
	}
}
