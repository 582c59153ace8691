// Command differ compares dowse with PostgreSQL on generated schemas and statements.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"

	"dowse/sqllogictest"
	"dowse/sqllogictest/differ"
)

type flags struct {
	Reference  string `required:"" placeholder:"URL" help:"The PostgreSQL server to compare an in-memory dowse with."`
	Seed       uint64 `default:"1" help:"The first schema's seed."`
	Schemas    uint64 `default:"20" help:"How many schemas to make, from consecutive seeds."`
	Statements int    `default:"300" help:"About how many statements to run on each."`
	Show       int    `default:"3" help:"How many differences to print for each."`
}

func main() {
	var f flags
	cli := kong.Parse(&f, kong.Name("differ"), kong.Description("Looks for SQL on which dowse and PostgreSQL differ."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	subject, reference := differ.Server{Target: sqllogictest.InMemory}, differ.Server{Target: sqllogictest.Remote(f.Reference)}
	var statements, errors, empty, failed int
	for seed := f.Seed; seed < f.Seed+f.Schemas; seed++ {
		report, err := differ.Run(ctx, subject, reference, seed, f.Statements)
		cli.FatalIfErrorf(err, "seed %d", seed)
		for _, difference := range report.Differences[:min(max(f.Show, 0), len(report.Differences))] {
			fmt.Printf("seed %d: %s\n", seed, difference)
		}
		statements, errors, empty = statements+report.Statements, errors+report.Errors, empty+report.Empty
		failed += len(report.Differences)
	}
	fmt.Printf("Of %d statements, PostgreSQL refused %d and found no rows for %d.\n", statements, errors, empty)
	fmt.Printf("%d passed, %d failed\n", statements-failed, failed)
	if failed > 0 {
		cli.Exit(1)
	}
}
