// Command dowse is a search database that speaks the Postgres protocol.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/sql/settings"
	"dowse/sql/sqlerr"
)

const description = `A search database that speaks the Postgres protocol. To search a file:

  dowse import FILE --index --data dowse-data
  dowse serve --http 127.0.0.1:8080`

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	SQL     sqlCommand     `cmd:"" name:"sql" help:"Run SQL with no server."`
	Import  importCommand  `cmd:"" help:"Load CSV, JSON, Parquet, an Elasticsearch export or a MySQL dump."`
	Backup  backupCommand  `cmd:"" help:"Write all the data to one archive, even while a server runs."`
	Restore restoreCommand `cmd:"" help:"Make a data folder from an archive."`
	Check   checkCommand   `cmd:"" help:"Look for damage in a data folder."`
	Eval    evalCommand    `cmd:"" help:"Measure how well searches rank, against judgements."`
	Recall  recallCommand  `cmd:"" help:"Measure a vector index's recall against its latency."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// terminal is a command's standard input and output.
type terminal struct {
	in          io.Reader
	out, errors io.Writer
}

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	parser := kong.Must(&commands{}, kong.Name("dowse"), kong.Description(description), kong.ShortUsageOnError(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.BindTo(ctx, (*context.Context)(nil)))
	cli, err := parser.Parse(withAliases(os.Args[1:]))
	parser.FatalIfErrorf(err)
	err = cli.Run(terminal{os.Stdin, os.Stdout, os.Stderr})
	if errors.Is(err, errReported) {
		cli.Exit(1)
	}
	cli.FatalIfErrorf(withHint(err))
}

// withAliases takes the usual other ways to ask for help and for the version.
func withAliases(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}

// withHint adds what the database has to say beyond an error's message.
func withHint(err error) error {
	hint := ""
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
		hint = failure.Hint
	} else if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		hint = strings.TrimSpace(refusal.Detail + " " + refusal.Hint)
	}
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, hint)
}

type versionCommand struct{}

func (versionCommand) Run(t terminal) error {
	_, err := fmt.Fprintf(t.out, "dowse %s (%s, %s/%s)\n", settings.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
