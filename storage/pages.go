package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/cockroachdb/pebble/v2"

	"dowse/internal/cores"
	"dowse/sql/sqlerr"
)

// A file, such as a segment of a search index, is a numbered list of pages in
// its owner's Pages space:
//
//	key:   file number (8 bytes) | page number (8), big-endian
//	value: up to pageSize bytes | 1 on the last page, else 0 | CRC-32C (4, little-endian)
//
// The checksum covers the key and the rest of the value.
const (
	pageSize    = 256 << 10
	pageTrailer = 5
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func pageChecksum(key, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, body)
}

// FileWriter stores a file page by page, outside any batch. The file is durable
// once a later batch is, so commit the record that names it after Close. A file
// that no record names is the owner's to delete.
type FileWriter struct {
	store      *Store
	space      Space
	file, page uint64
	buffer     []byte
}

// WriteFile starts a file under a number that its owner is not using.
func (s *Store) WriteFile(owner, file uint64) *FileWriter {
	return &FileWriter{store: s, space: NewSpace(owner, Pages), file: file}
}

func (w *FileWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(w.buffer) == pageSize {
			if err := w.writePage(0); err != nil {
				return len(data) - len(rest), err
			}
		}
		n := min(len(rest), pageSize-len(w.buffer))
		w.buffer, rest = append(w.buffer, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

// Close writes the last page.
func (w *FileWriter) Close() error { return w.writePage(1) }

func (w *FileWriter) writePage(last byte) error {
	if err := w.store.CheckRoom(pageSize); err != nil {
		return err
	}
	defer exitOnPanic()
	key := NumberKey(w.file, w.page)
	value := append(w.buffer, last)
	value = binary.LittleEndian.AppendUint32(value, pageChecksum(key, value))
	w.buffer, w.page = value[:0], w.page+1
	return ioError(w.store.db.Set(w.space.key(key), value, pebble.NoSync))
}

// FileReader streams a file. A missing or damaged page is error XX001.
type FileReader struct {
	snapshot   *Snapshot
	space      Space
	file, page uint64
	buffer     []byte
	unread     []byte
	ended      bool
}

// ReadFile opens a file. Use Fill to read it into memory of your own.
func (s *Snapshot) ReadFile(owner, file uint64) *FileReader {
	return &FileReader{snapshot: s, space: NewSpace(owner, Pages), file: file}
}

// Size returns the file's length, going by its last page.
func (r *FileReader) Size() (size int, err error) {
	it := r.snapshot.Iter(r.space, NumberKey(r.file), NumberKey(r.file+1))
	defer func() { err = errors.Join(err, it.Close()) }()
	if !it.Last() {
		return 0, nil
	}
	value, err := it.Value()
	return int(binary.BigEndian.Uint64(it.Key()[8:]))*pageSize + len(value) - pageTrailer, err
}

func (r *FileReader) Read(dst []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		if err := r.readPage(); err != nil {
			return 0, err
		}
	}
	n := copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// fillWorkers keeps a disk busy, and a few cores with the checksums and the copying.
const fillWorkers = 4

// Fill is io.ReadFull, and reads the whole pages of a long stretch side by side.
// The file must be long enough.
func (r *FileReader) Fill(dst []byte) error {
	n := copy(dst, r.unread)
	dst, r.unread = dst[n:], r.unread[n:]
	// The last page, which may end the file, is left to r itself.
	if pages := (len(dst) - 1) / pageSize; pages >= fillWorkers {
		err := cores.InParallel(fillWorkers, func(worker int) error {
			from, to := worker*pages/fillWorkers, (worker+1)*pages/fillWorkers
			part := FileReader{snapshot: r.snapshot, space: r.space, file: r.file, page: r.page + uint64(from)}
			_, err := io.ReadFull(&part, dst[from*pageSize:to*pageSize])
			return err
		})
		if err != nil {
			return err
		}
		dst, r.page = dst[pages*pageSize:], r.page+uint64(pages)
	}
	_, err := io.ReadFull(r, dst)
	return err
}

func (r *FileReader) readPage() error {
	key := NumberKey(r.file, r.page)
	value, _, err := r.snapshot.Get(r.buffer[:0], r.space, key)
	if err != nil {
		return err
	}
	end := len(value) - pageTrailer
	if end < 0 || pageChecksum(key, value[:end+1]) != binary.LittleEndian.Uint32(value[end+1:]) {
		return sqlerr.New(sqlerr.DataCorrupted, "page %d of file %d of storage %d is missing or damaged",
			r.page, r.file, r.space.Owner())
	}
	r.buffer, r.unread, r.ended, r.page = value, value[:end], value[end] == 1, r.page+1
	return nil
}

// Files lists the numbers of an owner's files, finished or not, in order.
func (s *Snapshot) Files(owner uint64) (files []uint64, err error) {
	it := s.Iter(NewSpace(owner, Pages), nil, nil)
	defer func() { err = errors.Join(err, it.Close()) }()
	for ok := it.First(); ok; {
		file := binary.BigEndian.Uint64(it.Key())
		files = append(files, file)
		ok = it.SeekGE(NumberKey(file + 1))
	}
	return files, nil
}

// DeleteFile removes a file.
func (b *Batch) DeleteFile(owner, file uint64) {
	b.DeleteRange(NewSpace(owner, Pages), NumberKey(file), NumberKey(file+1))
}
