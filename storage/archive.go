package storage

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/sstable"
)

// An archive is a gzip stream, whose checksum and length cover all of it:
//
//	"dowse archive 1\n" | for each full key, in order: length, key, length, value | 0
//
// Lengths are unsigned varints. The store's format version is among the keys.
const archiveMagic = "dowse archive 1\n"

const (
	archivePiece = 1 << 20  // bytes of keys and values for each call of Next
	restoredFile = 64 << 20 // the size of the tables that a restore writes
)

// Archiver turns a snapshot into an archive, a piece at a time. It holds nothing
// that needs closing.
type Archiver struct {
	snapshot *Snapshot
	from     []byte // the full key to go on from
	done     bool

	records    []byte
	compressor *gzip.Writer
	output     bytes.Buffer
}

// Archive starts an archive of the snapshot.
func (s *Snapshot) Archive() *Archiver {
	a := &Archiver{snapshot: s, records: []byte(archiveMagic)}
	a.compressor, _ = gzip.NewWriterLevel(&a.output, gzip.BestSpeed) // fails only for a bad level
	return a
}

// Next returns the archive's next bytes, or none at its end.
func (a *Archiver) Next() (piece string, err error) {
	for a.output.Reset(); a.output.Len() == 0 && !a.done && err == nil; a.records = a.records[:0] {
		if err = a.gather(); err == nil {
			_, err = a.compressor.Write(a.records)
		}
		if a.done && err == nil {
			err = a.compressor.Close()
		}
	}
	return a.output.String(), ioError(err)
}

func (a *Archiver) gather() error {
	it, err := a.snapshot.snapshot.NewIter(nil)
	if err != nil {
		return err
	}
	ok := it.SeekGE(a.from)
	for ; ok && len(a.records) < archivePiece; ok = it.Next() {
		value, err := it.ValueAndErr()
		if err != nil {
			return errors.Join(err, it.Close())
		}
		a.records = appendSized(appendSized(a.records, it.Key()), value)
	}
	if a.done = !ok; ok {
		a.from = bytes.Clone(it.Key())
	} else {
		a.records = append(a.records, 0)
	}
	return it.Close()
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// Restore makes a data folder from an archive. The folder must be missing or
// empty, and is left empty unless the whole archive is sound.
func Restore(ctx context.Context, archive io.Reader, dir string) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%q is not empty; restore into a new folder", dir)
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	marker := filepath.Join(dir, restoringMarker)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(marker, nil, 0o600)); err != nil {
		return err
	}
	s, err := openFolder(Options{Dir: dir})
	if err != nil {
		return err
	}
	paths, err := s.unpack(ctx, archive)
	if err != nil {
		err = fmt.Errorf("cannot unpack the archive: %w", err)
	} else if err = s.db.Ingest(ctx, paths); err == nil {
		err = s.checkFormat()
	}
	if err = errors.Join(err, s.Close()); err != nil {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		return err
	}
	return os.Remove(marker)
}

// restoringMarker is a file that keeps a restore that was killed from passing for
// an empty store.
const restoringMarker = "restoring"

func openArchive(archive io.Reader) (records *bufio.Reader, err error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	records = bufio.NewReader(unzipped)
	if magic, _ := records.ReadSlice('\n'); string(magic) != archiveMagic {
		return nil, errors.New("it is not a dowse backup, or is from a later release")
	}
	return records, nil
}

// IsArchive reports whether a file starts as an archive does.
func IsArchive(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = openArchive(file)
	}
	return err == nil
}

// unpack writes an archive's keys to tables, and returns their paths.
func (s *Store) unpack(ctx context.Context, archive io.Reader) (paths []string, err error) {
	records, err := openArchive(archive)
	if err != nil {
		return nil, err
	}
	for more := true; more; {
		w, path, err := s.newTable()
		if err != nil {
			return nil, err
		}
		more, err = copyRecords(w, records)
		if err = errors.Join(err, w.Close(), ctx.Err()); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	// The checksum is verified on reaching the end.
	_, err = io.Copy(io.Discard, records)
	return paths, err
}

// copyRecords fills one table, and reports whether records may remain.
func copyRecords(w *sstable.Writer, records *bufio.Reader) (more bool, err error) {
	var key, value bytes.Buffer
	var previous []byte
	for size := 0; size < restoredFile; size += key.Len() + value.Len() {
		if err := readSized(&key, records); err != nil || key.Len() == 0 {
			return false, err
		}
		if bytes.Compare(previous, key.Bytes()) >= 0 {
			return false, errors.New("its keys are out of order")
		}
		previous = append(previous[:0], key.Bytes()...)
		if err := readSized(&value, records); err != nil {
			return false, err
		}
		if err := w.Set(key.Bytes(), value.Bytes()); err != nil {
			return false, err
		}
	}
	return true, nil
}

// readSized grows dst only as data arrives, since a length may be damaged.
func readSized(dst *bytes.Buffer, records *bufio.Reader) error {
	dst.Reset()
	size, err := binary.ReadUvarint(records)
	if err == nil {
		_, err = io.CopyN(dst, records, int64(size))
	}
	return err
}
