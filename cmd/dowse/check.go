package main

import (
	"context"
	"errors"
	"fmt"

	"dowse/internal/cli"
)

type checkCommand struct {
	Data   string
	Memory size
}

func (c *checkCommand) declare(cmd *cli.Command) {
	cmd.Detail = `It reads every row, and compares each index with its table. It names each
damaged table, and then exits with 1.`
	cmd.Flag(&c.Data, "--data DIR", "The data folder, which no server may be using.").Required()
	cmd.Flag(&c.Memory, "--memory SIZE", "The memory budget, such as 2GB.")
}

func (c *checkCommand) Run(ctx context.Context, t terminal) (err error) {
	if err := mustBeDataFolder(c.Data); err != nil {
		return err
	}
	db, err := openFolder(c.Data, c.Memory, "")
	if err != nil {
		return err
	}
	if err := errors.Join(append(db.Check(ctx), db.Close())...); err != nil {
		return err
	}
	verdict := "No damage found."
	if rebuilt := db.RebuiltIndexes(); rebuilt != nil {
		verdict = fmt.Sprintf("Rebuilt from their rows, being damaged or out of date: the indexes %q. No other damage found.", rebuilt)
	}
	_, err = fmt.Fprintln(t.out, verdict)
	return err
}
