package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type options struct {
	files, nulls []string
	into, format string
	widths       []int
	types        map[string]string
	footer       *int
	index, quiet bool
}

func parseLoad(args ...string) (o options, named *Command, err error) {
	program := New("tool", "Does things.")
	load := program.Add("load", "Load files.")
	load.Detail = "All or nothing."
	load.Argument(Each(&o.files), "FILE...", "What to load.")
	load.Flag(&o.into, "-t --table NAME", "Where to.").Required()
	load.Alias("table", "into")
	load.Flag(&o.index, "--index", "Index it.")
	load.Flag(&o.quiet, "--quiet", "Say nothing.")
	load.Exclusive("index", "quiet")
	load.Section("Reading")
	load.Flag(OneOf(&o.format, "csv", "json"), "--format FORMAT", "The format.")
	load.Flag(List(&o.widths), "--widths N,...", "The widths.").Default("1,2")
	load.Flag(Each(&o.nulls), "--null WORD", "No value.")
	load.Flag(Pairs(&o.types), "--type A=B", "A type.")
	load.Flag(Optional(&o.footer), "--footer N", "Last rows.")
	program.Add("version", "Print the version.")
	named, err = program.parse(args)
	return o, named, err
}

func TestValues(t *testing.T) {
	o, named, err := parseLoad("load", "a,b", "-t", "t", "-", "--", "--index")
	require.NoError(t, err)
	assert.Equal(t, "load", named.Name)
	assert.Equal(t, options{files: []string{"a,b", "-", "--index"}, into: "t", widths: []int{1, 2}}, o)

	o, _, err = parseLoad("load", "a", "--into=--index", "--quiet", "--format", "json", "--widths", "3,4,", "--widths", "-5", "--footer", "0",
		"--null", "a,b", "--null", "-", "--null", "-- no value", "--type", `p=numeric(9,2);a\;b=text`, "--type", "c=x=y")
	require.NoError(t, err)
	assert.Equal(t, options{
		files: []string{"a"}, into: "--index", quiet: true, format: "json", widths: []int{3, 4, -5}, footer: new(0),
		nulls: []string{"a,b", "-", "-- no value"}, types: map[string]string{"p": "numeric(9,2)", "a;b": "text", "c": "x=y"},
	}, o)
}

func TestMistakes(t *testing.T) {
	for args, want := range map[string]string{
		"lode":                        `unknown command lode, did you mean "load"?`,
		"frobnicate":                  "unknown command frobnicate",
		"version 2":                   "unexpected argument 2",
		"load -t t":                   "missing FILE...",
		"load a":                      "missing --table NAME",
		"load a --tabel t":            `unknown flag --tabel, did you mean "--table"?`,
		"load a --fo":                 `unknown flag --fo, did you mean "--footer" or "--format"?`,
		"load a -index":               `unknown flag -index, did you mean "--index"?`,
		"load a -t":                   "--table needs a value",
		"load a --table --index":      "--table needs a value; if that is --index, write --table=--index",
		"load a -t t --index --quiet": "--index and --quiet can't be used together",
		"load a --format xml":         `--format: "xml" is not one of csv, json`,
		"load a --widths 1,x":         `--widths: "x" is not a whole number`,
		"load a --index=maybe":        `--index: "maybe" is not true or false`,
		"load a --type text":          `--type: "text" needs a name and a value, with = between them`,
	} {
		_, _, err := parseLoad(strings.Fields(args)...)
		assert.EqualError(t, err, want, args)
	}
}

func TestHelp(t *testing.T) {
	for _, args := range [][]string{{"load", "-h"}, {"--help", "load"}} {
		_, named, err := parseLoad(args...)
		require.ErrorIs(t, err, pflag.ErrHelp)
		assert.Equal(t, `Usage: tool load FILE... --table NAME [flags]

Load files.

All or nothing.

Arguments:
  FILE...   What to load.

Flags:
  -h, --help         Show this help.
  -t, --table NAME   Where to.
      --index        Index it.
      --quiet        Say nothing.

Reading:
      --format FORMAT   The format.
      --widths N,...    The widths. (default 1,2)
      --null WORD       No value.
      --type A=B        A type.
      --footer N        Last rows.
`, named.help())
	}
}
