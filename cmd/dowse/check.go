package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

type checkCommand struct {
	Data   string
	Memory size
}

func (c *checkCommand) declare(cmd *cobra.Command) {
	cmd.Long = `It reads every row, and compares each index with its table. It names each
damaged table, and then exits with 1.`
	cmd.Flags().StringVar(&c.Data, "data", "", "The data `folder`, which no server may be using.")
	cmd.Flags().Func("memory", "The memory budget, a `size` such as 2GB.", into(&c.Memory))
	mustGive(cmd, "data")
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
