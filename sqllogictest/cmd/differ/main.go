// Command differ compares dowse with PostgreSQL on generated schemas and statements.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/spf13/pflag"

	"dowse/sqllogictest"
	"dowse/sqllogictest/differ"
)

var (
	referenceURL = pflag.String("reference", "", "The `URL` of the PostgreSQL server to compare an in-memory dowse with.")
	firstSeed    = pflag.Uint64("seed", 1, "The first schema's seed.")
	schemas      = pflag.Uint64("schemas", 20, "How many schemas to make, from consecutive seeds.")
	perSchema    = pflag.Int("statements", 300, "About how many statements to run on each.")
	show         = pflag.Int("show", 3, "How many differences to print for each.")
)

func main() {
	if pflag.Parse(); *referenceURL == "" || pflag.NArg() > 0 {
		log.Fatal("give --reference URL, and only flags")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	subject, reference := differ.Server{Target: sqllogictest.InMemory}, differ.Server{Target: sqllogictest.Remote(*referenceURL)}
	var statements, errors, empty, failed int
	for seed := *firstSeed; seed < *firstSeed+*schemas; seed++ {
		report, err := differ.Run(ctx, subject, reference, seed, *perSchema)
		if err != nil {
			log.Fatalf("seed %d: %v", seed, err)
		}
		for _, difference := range report.Differences[:min(max(*show, 0), len(report.Differences))] {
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
