// Command bench measures dowse against its peers, side by side in one run.
//
//	go run ./bench SUITE [flags]
//
// A suite installs the peers and data that it needs, times both sides in
// interleaved rounds, and prints each ratio beside its goal. The last line
// counts the goals met and missed. A missed goal is a result, not a failure:
// the exit status is non-zero only when a measurement could not be made.
//
// Start with the suites table below; harness.go counts goals, and timing.go takes turns.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dowse/internal/cli"
)

var suites = map[string]func(*harness) error{
	"filter":    filterSuite,
	"hybrid":    hybridSuite,
	"load":      loadSuite,
	"relevance": relevanceSuite,
	"sql":       sqlSuite,
	"text":      textSuite,
	"vector":    vectorSuite,
	"width":     widthSuite,
}

type flags struct {
	Suite  string
	Data   string
	Cache  string
	Rounds int
	Only   []string
	Large  bool
	Curves string
}

func (f *flags) declare(cmd *cli.Command) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	names := slices.Sorted(maps.Keys(suites))
	cmd.Argument(cli.OneOf(&f.Suite, names...), "SUITE", "One of: "+strings.Join(names, ", ")+".")
	cmd.Flag(cli.Path(&f.Data), "--data DIR", "Folder of the data sets that no package ships.").Default("../shared/data")
	cmd.Flag(cli.Path(&f.Cache), "--cache DIR", "Folder for installed peers and derived data.").Default(filepath.Join(cache, "dowse-bench"))
	cmd.Flag(&f.Rounds, "--rounds N", "Interleaved rounds per timing; the median counts.").Default("5")
	cmd.Flag(cli.List(&f.Only), "--only PART,...", "Run only these data sets or parts.")
	cmd.Flag(&f.Large, "--large", "Also run the data sets that take many minutes.")
	cmd.Flag(cli.Path(&f.Curves), "--curves DIR", "Also measure recall against speed for each kind of vector code, and plot it in DIR.")
}

func main() {
	var h harness
	cmd := cli.New("bench", "Measure dowse against its peers.")
	h.declare(cmd)
	cmd.Parse(os.Args[1:])
	if h.Rounds < 1 {
		cmd.ExitOn(errors.New("--rounds must be at least 1"))
	}
	cmd.ExitOn(os.MkdirAll(h.Cache, 0o755))
	cmd.ExitOn(suites[h.Suite](&h))
	if h.met+h.missed == 0 {
		cmd.ExitOn(errors.New("nothing was measured: check the names given to --only"))
	}
	fmt.Printf("\n%d goals met, %d missed\n", h.met, h.missed)
}
