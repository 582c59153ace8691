// Package rejects writes the rows that an import sets aside, each with its cause,
// so that the file can be mended and imported as it is.
//
// A spreadsheet would run a cell that starts with = + - or @. Each form has a
// guard against that, which reading undoes.
package rejects

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dowse/importer/record"
)

// Form is how rows are written.
type Form interface {
	// Head is what stands before the first row.
	Head() []byte
	// Entry puts a cause with a row's text, and ends the line.
	Entry(cause string, row []byte) []byte
}

// File collects rows, and appears at its path only when the import succeeds.
type File struct {
	Rows int64

	path    string
	form    Form
	partial *os.File
	out     *bufio.Writer
}

// Create refuses a path that is one of the inputs, or that holds anything but rejected rows.
func Create(path string, inputs []os.FileInfo) (*File, error) {
	if info, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if os.SameFile(info, input) {
				return nil, fmt.Errorf("--rejects %s would overwrite the file being imported; name another", path)
			}
		}
		if !info.Mode().IsRegular() || info.Size() > 0 && !holdsRejects(path) {
			return nil, fmt.Errorf("--rejects %s would overwrite a file that does not hold rejected rows; name another", path)
		}
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial")
	if err != nil {
		return nil, fmt.Errorf("--rejects: %w", err)
	}
	return &File{path: path, partial: partial, out: bufio.NewWriter(partial)}, nil
}

func holdsRejects(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 32)
	n, _ := file.Read(head)
	return bytes.Contains(head[:n], []byte(record.RejectKey))
}

// Start forgets the rows so far, and sets the form of those to come.
func (f *File) Start(form Form) error {
	f.Rows, f.form = 0, form
	f.out.Reset(f.partial)
	_, err := f.partial.Seek(0, io.SeekStart)
	return errors.Join(err, f.partial.Truncate(0))
}

// Add sets a row aside.
func (f *File) Add(cause *record.Error, row []byte) error {
	if f.Rows++; f.Rows == 1 {
		_, _ = f.out.Write(f.form.Head()) // the next write returns its error
	}
	_, err := f.out.Write(f.form.Entry(cause.Error(), row))
	return err
}

// Sync makes the rows durable. It comes before the commit, so that none is lost.
func (f *File) Sync() error { return errors.Join(f.out.Flush(), f.partial.Sync()) }

// Close gives the file its name, if keep is set and it has rows, or else deletes it.
func (f *File) Close(keep bool) error {
	err := f.partial.Close()
	if keep && f.Rows > 0 {
		return errors.Join(err, os.Rename(f.partial.Name(), f.path))
	}
	return errors.Join(err, os.Remove(f.partial.Name()))
}
