package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dowse/storage"
)

// mustBeDataFolder is for a command that only reads, since opening a missing folder creates it.
func mustBeDataFolder(dir string) error {
	if !storage.Exists(dir) {
		return fmt.Errorf("%q is not a data folder", dir)
	}
	return nil
}

// undoNewFolder returns a function that makes dir missing or empty again, if it is so now.
// A failed command then leaves nothing behind.
func undoNewFolder(dir string) (undo func() error) {
	entries, err := os.ReadDir(dir)
	if dir == "" || len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return func() error { return nil }
	}
	var missing []string
	for path := filepath.Clean(dir); !exists(path); path = filepath.Dir(path) {
		missing = append(missing, path)
	}
	return func() (err error) {
		entries, _ := os.ReadDir(dir) // it may never have been made
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		for _, path := range missing {
			_ = os.Remove(path) // another program may have put something in a parent
		}
		return err
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// writePrivate durably writes a file that only its owner can read.
func writePrivate(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// syncFolder makes the names of a folder's files durable.
func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
