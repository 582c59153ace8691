package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/docker/go-units"
	"github.com/jackc/pgx/v5"

	"dowse/storage"
)

type backupCommand struct {
	Destination string `arg:"" name:"dest" help:"The archive to write."`
	URL         string `placeholder:"URL" help:"The server, as postgres://user@host:port/database. The PG* variables fill in the rest."`
}

func (c *backupCommand) Run(ctx context.Context, t terminal) error {
	return target{URL: c.URL}.with(ctx, func(conn *pgx.Conn) error { return c.save(ctx, conn, t) })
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
	Source string `arg:"" name:"src" help:"An archive from dowse backup."`
	Data   string `required:"" placeholder:"DIR" help:"The data folder to make. It must be missing or empty."`
}

func (c *restoreCommand) Run(ctx context.Context, t terminal) error {
	file, err := os.Open(c.Source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := storage.Restore(ctx, file, c.Data); err != nil {
		return err
	}
	_, err = fmt.Fprintf(t.out, "Restored %s. Its roles have the passwords that they had.\n", c.Data)
	return err
}
