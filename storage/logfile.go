package storage

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// zeroedLogs keeps zeros written ahead of the end of Pebble's logs. Syncing an
// append must also journal the file's new size, which makes a small commit
// half as slow again as syncing an overwrite. Pebble reads zeros as a log's end.
type zeroedLogs struct{ vfs.FS }

const (
	zeroAhead = 256 << 10
	// Zeros go a page at a time, or the kernel would cache them in larger units
	// and write a whole one at each sync.
	zeroPage = 4 << 10
)

var zeros [zeroPage]byte

func (fs zeroedLogs) Unwrap() vfs.FS { return fs.FS }

func (fs zeroedLogs) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return &logFile{File: file}, nil
}

func (fs zeroedLogs) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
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
