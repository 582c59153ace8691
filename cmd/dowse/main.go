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

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	SQL     sqlCommand     `cmd:"" name:"sql" help:"Run SQL with no server."`
	Import  importCommand  `cmd:"" help:"Load CSV, JSON, Parquet, an Elasticsearch export or a MySQL dump."`
	Backup  backupCommand  `cmd:"" help:"Write a running server's data to one archive."`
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
	cli := kong.Parse(&commands{}, kong.Name("dowse"), kong.UsageOnError(), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Description("A search database that speaks the Postgres protocol."))
	err := cli.Run(terminal{os.Stdin, os.Stdout, os.Stderr})
	if errors.Is(err, errReported) {
		cli.Exit(1)
	}
	cli.FatalIfErrorf(withHint(err))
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
