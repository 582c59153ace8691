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

	"github.com/spf13/cobra"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/sql/settings"
	"dowse/sql/sqlerr"
)

// command is a subcommand's flags, and its work.
type command interface {
	declare(*cobra.Command)
	Run(context.Context, terminal) error
}

func newProgram() *cobra.Command {
	program := &cobra.Command{
		Use: "dowse COMMAND", Short: "A search database that speaks the Postgres protocol. To search a file:", Version: version(),
		Long:         "  dowse import FILE --index --data dowse-data\n  dowse serve --http 127.0.0.1:8080",
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	program.SetHelpFunc(printHelp)
	add := func(c command, name, summary string) {
		cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.Run(cmd.Context(), terminal{os.Stdin, os.Stdout, os.Stderr}); err != nil {
				return runError{err}
			}
			return nil
		}}
		cmd.Flags().SortFlags = false
		c.declare(cmd)
		program.AddCommand(cmd)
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
	return program
}

// terminal is a command's standard input and output.
type terminal struct {
	in          io.Reader
	out, errors io.Writer
}

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// runError is a command's own failure. Any other error is a mistake in the command line.
type runError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	cobra.EnableCommandSorting = false
	cmd, err := newProgram().ExecuteContextC(ctx)
	if failure, ran := errors.AsType[runError](err); ran {
		if !errors.Is(failure.error, errReported) {
			fmt.Fprintln(os.Stderr, "dowse: error:", withHint(failure.error))
		}
		os.Exit(1)
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "dowse: error: %v\nUsage: %s\nRun \"%s --help\" for more.\n", err, cmd.UseLine(), cmd.CommandPath())
		os.Exit(2)
	}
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

func (versionCommand) declare(*cobra.Command) {}

func (versionCommand) Run(_ context.Context, t terminal) error {
	_, err := fmt.Fprintln(t.out, "dowse", version())
	return err
}

func version() string {
	return fmt.Sprintf("%s (%s, %s/%s)", settings.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
