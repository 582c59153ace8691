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
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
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

func (f *flags) parse() (err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	pflag.StringVar(&f.Data, "data", "../shared/data", "The `folder` of the data sets that no package ships.")
	pflag.StringVar(&f.Cache, "cache", filepath.Join(cache, "dowse-bench"), "The `folder` for installed peers and derived data.")
	pflag.IntVar(&f.Rounds, "rounds", 5, "Interleaved rounds per timing; the median counts.")
	pflag.StringSliceVar(&f.Only, "only", nil, "Run only these data sets or `parts`.")
	pflag.BoolVar(&f.Large, "large", false, "Also run the data sets that take many minutes.")
	pflag.StringVar(&f.Curves, "curves", "", "Also measure recall against speed for each kind of vector code, and plot it in this `folder`.")
	pflag.Parse()
	if f.Suite = pflag.Arg(0); pflag.NArg() != 1 || suites[f.Suite] == nil {
		return fmt.Errorf("name one suite of these: %s", strings.Join(slices.Sorted(maps.Keys(suites)), ", "))
	}
	if f.Rounds < 1 {
		return errors.New("--rounds must be at least 1")
	}
	// The peers run in other folders.
	if f.Data, err = filepath.Abs(f.Data); err != nil {
		return err
	}
	if f.Cache, err = filepath.Abs(f.Cache); err != nil {
		return err
	}
	return os.MkdirAll(f.Cache, 0o755)
}

func main() {
	var h harness
	err := h.parse()
	if err == nil {
		err = suites[h.Suite](&h)
	}
	if err == nil && h.met+h.missed == 0 {
		err = errors.New("nothing was measured: check the names given to --only")
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\n%d goals met, %d missed\n", h.met, h.missed)
}
