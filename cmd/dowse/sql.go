package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

type sqlCommand struct {
	Data    string
	File    string
	Command string
	Memory  size
	Config  string
}

func (c *sqlCommand) declare(cmd *cobra.Command) {
	cmd.Long = `It stops at the first error. For a server that is running, use psql.

Examples:

  dowse sql -f script.sql
  dowse sql --data dowse-data -c "SELECT id FROM tickets, MATCH(body, 'kettle')"`
	f := cmd.Flags()
	f.StringVar(&c.Data, "data", "", "The data `folder`. Without one, the database is in memory.")
	f.StringVarP(&c.File, "file", "f", "", "Run this `script`. With neither -f nor -c, standard input is the script.")
	f.StringVarP(&c.Command, "command", "c", "", "Run this `SQL`. COPY FROM STDIN reads standard input.")
	f.Func("memory", "The memory budget, a `size` such as 2GB.", into(&c.Memory))
	f.StringVar(&c.Config, "config", "", "Take the models and the settings from this configuration `file`.")
	cmd.MarkFlagsMutuallyExclusive("file", "command")
}

// Run runs statements one at a time, as psql does, and stops at the first error.
func (c *sqlCommand) Run(ctx context.Context, t terminal) (err error) {
	name, source := "stdin", t.in
	if c.Command != "" {
		name, source = "command", strings.NewReader(c.Command)
	} else if c.File != "" && c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		name, source = c.File, file
	}
	script := newScript(source)
	out := newPrinter(t, script.copyData)
	if c.Command != "" {
		out.copyData = func() io.Reader { return t.in }
	}

	db, err := openFolder(c.Data, c.Memory, c.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.NewSession(engine.Login{}, out)
	if err != nil {
		return err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { session.Terminate(sqlerr.From(context.Canceled)) })()

	for {
		statement, line, err := script.next()
		if err == io.EOF {
			break
		}
		if err == nil {
			err = session.Run(statement)
		}
		if err := out.Flush(); err != nil {
			return err
		}
		if err != nil {
			failure := sqlerr.From(err)
			if failure.Code == sqlerr.UndefinedTable && failure.Hint == "" && c.Data == "" && c.Command != "" {
				failure = failure.WithHint("Without --data DIR, the database starts empty.")
			}
			printFailure(t.errors, name, line, statement, failure)
			return errReported
		}
	}
	if session.Status() != engine.Idle {
		return fmt.Errorf("%s ends inside a transaction, which was rolled back", name)
	}
	return nil
}
