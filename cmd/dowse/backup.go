package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/docker/go-units"
	"github.com/jackc/pgx/v5"

	"dowse/storage"
)

type backupCommand struct {
	Destination string
	target
}

func (c *backupCommand) declare(cmd *cobra.Command) {
	cmd.Long = `The archive holds every database, role and index as of one commit. With neither
--url nor --data, it comes from the server that dowse serve starts. The name -
stands for standard output.

Examples:

  PGPASSWORD=$(cat dowse-data/password) dowse backup nightly.gz
  dowse backup nightly.gz --data dowse-data`
	takeArgument(cmd, "ARCHIVE", &c.Destination)
	c.target.declare(cmd)
}

func (c *backupCommand) Run(ctx context.Context, t terminal) error {
	if info, err := os.Stat(c.Destination); err == nil && !info.Mode().IsRegular() && c.Destination != "-" {
		return fmt.Errorf("%s is a folder or a device; name the archive itself, such as nightly.gz, or - for standard output", c.Destination)
	} else if err == nil && info.Size() > 0 && c.Destination != "-" && !storage.IsArchive(c.Destination) {
		return fmt.Errorf("%s exists and is not an earlier backup; name another file, or remove it first", c.Destination)
	}
	if folder := filepath.Dir(c.Destination); !exists(folder) {
		return fmt.Errorf("the folder %s does not exist", folder)
	}
	if err := c.mustExist(); err != nil {
		return err
	}
	return c.with(ctx, func(conn *pgx.Conn) error {
		if c.Destination == "-" {
			_, err := download(ctx, conn, t.out)
			return err
		}
		return c.save(ctx, conn, t)
	})
}

// save writes the archive under another name until it is whole and durable, so
// that a failed backup never replaces a good one.
func (c *backupCommand) save(ctx context.Context, conn *pgx.Conn, t terminal) error {
	folder := filepath.Dir(c.Destination)
	file, err := os.CreateTemp(folder, filepath.Base(c.Destination)+".partial")
	if err != nil {
		return err
	}
	size, err := download(ctx, conn, file)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), c.Destination)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if err := syncFolder(folder); err != nil {
		return err
	}
	_, err = fmt.Fprintf(t.out, "Wrote %s (%s).\n", c.Destination, units.HumanSize(float64(size)))
	return err
}

func download(ctx context.Context, conn *pgx.Conn, to io.Writer) (size int64, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for {
			var piece []byte
			if err := tx.QueryRow(ctx, "SELECT next_backup_piece()").Scan(&piece); err != nil || len(piece) == 0 {
				return err
			}
			if _, err := to.Write(piece); err != nil {
				return err
			}
			size += int64(len(piece))
		}
	})
	return size, err
}

type restoreCommand struct {
	Source string
	Data   string
}

func (c *restoreCommand) declare(cmd *cobra.Command) {
	cmd.Long = `The archive is one from dowse backup, or - for standard input.

Example:

  dowse restore nightly.gz --data restored
  dowse serve --data restored`
	takeArgument(cmd, "ARCHIVE", &c.Source)
	cmd.Flags().StringVar(&c.Data, "data", "", "The data `folder` to make. It must be missing or empty.")
	mustGive(cmd, "data")
}

func (c *restoreCommand) Run(ctx context.Context, t terminal) error {
	archive := t.in
	if c.Source != "-" {
		file, err := os.Open(c.Source)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		archive = file
	}
	isNew := !exists(c.Data)
	if err := storage.Restore(ctx, archive, c.Data); err != nil {
		if isNew {
			_ = os.Remove(c.Data) // Restore has emptied it, unless another process is using it
		}
		if errors.Is(err, gzip.ErrHeader) {
			return fmt.Errorf("%s is not an archive from dowse backup: %w", c.Source, err)
		}
		return err
	}
	_, err := fmt.Fprintf(t.out, "Restored %[1]s. Start it with dowse serve --data %[1]s\n"+
		"Its roles have the passwords that they had. One that dowse generated is in the old data folder, in the file %[2]q.\n", c.Data, passwordFile)
	return err
}
