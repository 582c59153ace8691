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
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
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
	Suite  string   `arg:"" enum:"${suites}" help:"One of: ${suites}."`
	Data   string   `default:"../shared/data" type:"path" help:"Folder of the data sets that no package ships."`
	Cache  string   `default:"${cache}" type:"path" help:"Folder for installed peers and derived data."`
	Rounds int      `default:"5" help:"Interleaved rounds per timing; the median counts."`
	Only   []string `placeholder:"PART" help:"Run only these data sets or parts."`
	Large  bool     `help:"Also run the data sets that take many minutes."`
	Curves string   `placeholder:"DIR" type:"path" help:"Also measure recall against speed for each kind of vector code, and plot it in DIR."`
}

func main() {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	var h harness
	cli := kong.Parse(&h.flags, kong.Name("bench"),
		kong.Description("Measure dowse against its peers."),
		kong.Vars{
			"suites": strings.Join(slices.Sorted(maps.Keys(suites)), ","),
			"cache":  filepath.Join(cache, "dowse-bench"),
		})
	if h.Rounds < 1 {
		cli.Fatalf("--rounds must be at least 1")
	}
	cli.FatalIfErrorf(os.MkdirAll(h.Cache, 0o755))
	cli.FatalIfErrorf(suites[h.Suite](&h))
	if h.met+h.missed == 0 {
		cli.Fatalf("nothing was measured: check the names given to --only")
	}
	fmt.Printf("\n%d goals met, %d missed\n", h.met, h.missed)
}
