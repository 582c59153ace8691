package main

import (
	"context"
	"errors"
	"fmt"
)

type checkCommand struct {
	Data   string `required:"" placeholder:"DIR" help:"The data folder, which no server may be using."`
	Memory size   `placeholder:"SIZE" help:"The memory budget, such as 2GB."`
}

// Help is the detail of dowse check --help.
func (*checkCommand) Help() string {
	return "It reads every row, and compares each index with its table. It names each damaged table, and then exits with 1."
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
