package storage

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// tunedFS changes how Pebble's logs and manifests are created.
type tunedFS struct{ vfs.FS }

const (
	zeroAhead = 256 << 10
	// Zeros go a page at a time, or the kernel would cache them in larger units
	// and write a whole one at each sync.
	zeroPage = 4 << 10
)

var zeros [zeroPage]byte

func (fs tunedFS) Unwrap() vfs.FS { return fs.FS }

func (fs tunedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(name, ".log"):
		return &logFile{File: file}, nil
	case strings.HasPrefix(fs.PathBase(name), "MANIFEST-"):
		// Pebble syncs the names of a manifest and of the marker that points to it
		// together, so a crash could keep the marker alone.
		if err := fs.syncFolder(fs.PathDir(name)); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func (fs tunedFS) syncFolder(path string) error {
	folder, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (fs tunedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &logFile{File: file, size: info.Size()}, nil
}

// logFile keeps zeros written ahead of its end, which Pebble reads as the end.
// Syncing an append must also journal the file's new size, and so takes half as
// long again as syncing an overwrite.
type logFile struct {
	vfs.File
	written, size int64
}

func (f *logFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	f.written += int64(n)
	// Large writes would use up the zeros before they paid off.
	if err != nil || f.written < f.size || n >= zeroPage {
		return n, err
	}
	for f.size = f.written; f.size < f.written+zeroAhead && err == nil; {
		piece := zeros[f.size%zeroPage:]
		_, err = f.WriteAt(piece, f.size)
		f.size += int64(len(piece))
	}
	return n, err
}
