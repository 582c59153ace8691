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

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/internal/cli"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
)

// command is a subcommand's flags, and its work.
type command interface {
	declare(*cli.Command)
	Run(context.Context, terminal) error
}

// newProgram returns the command line, and what runs for each of its subcommands.
func newProgram() (*cli.Command, map[*cli.Command]command) {
	program, commands := cli.New("dowse", "A search database that speaks the Postgres protocol. To search a file:"), map[*cli.Command]command{}
	program.Detail = `  dowse import FILE --index --data dowse-data
  dowse serve --http 127.0.0.1:8080`
	add := func(c command, name, summary string) {
		cmd := program.Add(name, summary)
		c.declare(cmd)
		commands[cmd] = c
	}
	add(&serveCommand{}, "serve", "Run the server.")
	add(&sqlCommand{}, "sql", "Run SQL with no server.")
	add(&importCommand{}, "import", "Load CSV, JSON, Parquet, an Elasticsearch export or a MySQL dump.")
	add(&backupCommand{}, "backup", "Write all the data to one archive, even while a server runs.")
	add(&restoreCommand{}, "restore", "Make a data folder from an archive.")
	add(&checkCommand{}, "check", "Look for damage in a data folder.")
	add(&evalCommand{}, "eval", "Measure how well searches rank, against judgements.")
	add(&recallCommand{}, "recall", "Measure a vector index's recall against its latency.")
	add(&versionCommand{}, "version", "Print the version.")
	return program, commands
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
	program, commands := newProgram()
	err := commands[program.Parse(withAliases(os.Args[1:]))].Run(ctx, terminal{os.Stdin, os.Stdout, os.Stderr})
	if errors.Is(err, errReported) {
		os.Exit(1)
	}
	program.ExitOn(withHint(err))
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

func (versionCommand) declare(*cli.Command) {}

func (versionCommand) Run(_ context.Context, t terminal) error {
	_, err := fmt.Fprintf(t.out, "dowse %s (%s, %s/%s)\n", settings.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
