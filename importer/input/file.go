// Package input opens a file or standard input as a stream of bytes that can be
// read again from its start, unpacked and turned into UTF-8.
package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// headBytes is how much of a stream is read at once.
const headBytes = 256 << 10

// File is a source of bytes. What it has read from a pipe waits in a temporary file.
type File struct {
	Name string
	// Info is nil for standard input that is not a file.
	Info os.FileInfo

	ctx      context.Context
	stored   *os.File
	size     int64     // of stored
	pipe     io.Reader // the rest, if any
	position atomic.Int64
	closers  []func() error
}

// Open opens a path, or stdin for "-". Reading fails once ctx ends.
func Open(ctx context.Context, path string, stdin io.Reader) (f *File, err error) {
	f = &File{Name: "standard input", ctx: ctx}
	source := stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		f.Name, f.closers, source = path, append(f.closers, opened.Close), opened
	}
	if file, ok := source.(*os.File); ok {
		if f.Info, err = file.Stat(); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if offset, _ := file.Seek(0, io.SeekCurrent); f.Info.Mode().IsRegular() && offset == 0 {
			f.stored, f.size = file, f.Info.Size()
			return f, nil
		}
	}
	if f.stored, err = f.temporary(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	// A read of a quiet pipe cannot be interrupted, so another goroutine waits in it.
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	f.pipe, f.closers = reader, append(f.closers, reader.Close)
	return f, nil
}

// temporary returns a file with no name, which nothing can leave behind.
func (f *File) temporary() (*os.File, error) {
	file, err := os.CreateTemp("", "dowse-import-")
	if err != nil {
		return nil, err
	}
	f.closers = append(f.closers, file.Close)
	return file, os.Remove(file.Name())
}

// Close releases the file and all its streams.
func (f *File) Close() (err error) {
	for _, release := range f.closers {
		err = errors.Join(err, release())
	}
	return err
}

// Size returns the bytes to read, or -1 for a pipe.
func (f *File) Size() int64 {
	if f.pipe != nil {
		return -1
	}
	return f.size
}

// Position returns how far reading has come. Any goroutine may call it.
func (f *File) Position() int64 { return f.position.Load() }

// SetPosition is for readers that do not go from start to end.
func (f *File) SetPosition(share float64) { f.position.Store(int64(share * float64(f.Size()))) }

// pass reads a File from its start.
type pass struct {
	*File
	offset int64
	last   bool
}

func (p *pass) Read(buffer []byte) (n int, err error) {
	switch {
	case p.ctx.Err() != nil:
		return 0, p.ctx.Err()
	case p.offset < p.size:
		n, err = p.stored.ReadAt(buffer[:min(int64(len(buffer)), p.size-p.offset)], p.offset)
	case p.pipe == nil:
		return 0, io.EOF
	default:
		if n, err = p.pipe.Read(buffer); !p.last {
			if _, err := p.stored.Write(buffer[:n]); err != nil {
				return 0, fmt.Errorf("keeping a copy in TMPDIR: %w", err)
			}
			p.size += int64(n)
		}
	}
	p.offset += int64(n)
	p.position.Store(p.offset)
	return n, err
}

// Stream returns the unpacked bytes from their start. An earlier stream must not be read again.
func (f *File) Stream() (*bufio.Reader, error) {
	stream, _, err := f.unpack(&pass{File: f})
	return stream, err
}

// LastStream is Stream for a caller that will not come back, so a pipe is not kept.
func (f *File) LastStream() (*bufio.Reader, error) {
	stream, _, err := f.unpack(&pass{File: f, last: true})
	return stream, err
}

func (f *File) unpack(raw io.Reader) (stream *bufio.Reader, packed bool, err error) {
	stream = bufio.NewReaderSize(raw, headBytes)
	magic, err := Peek(stream, 4)
	var unpacker io.Reader
	switch {
	case err != nil:
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		unpacker, err = gzip.NewReader(stream)
	case string(magic) == "\x28\xb5\x2f\xfd", string(magic) == "\x50\x2a\x4d\x18": // a frame, or pzstd's skippable one
		unpacker, err = zstd.NewReader(stream, zstd.WithDecoderConcurrency(1))
	default:
		return stream, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", f.Name, err)
	}
	return bufio.NewReaderSize(unpacking{unpacker, f.Name}, headBytes), true, nil
}

// unpacking explains an archive's errors.
type unpacking struct {
	io.Reader
	name string
}

func (u unpacking) Read(buffer []byte) (int, error) {
	n, err := u.Reader.Read(buffer)
	if err != nil && err != io.EOF {
		err = fmt.Errorf("%s is damaged or cut short: %w", u.name, err)
	}
	return n, err
}

// Random returns the unpacked bytes for reading in any order.
func (f *File) Random() (*io.SectionReader, error) {
	stream, packed, err := f.unpack(&pass{File: f})
	if err != nil {
		return nil, err
	}
	if packed {
		copied, err := f.temporary()
		if err != nil {
			return nil, err
		}
		size, err := io.Copy(copied, stream)
		return io.NewSectionReader(copied, 0, size), err
	}
	if f.pipe != nil {
		_, err = io.Copy(io.Discard, stream)
	}
	return io.NewSectionReader(f.stored, 0, f.size), err
}

// Peek returns a stream's next n bytes, or fewer at its end.
func Peek(stream *bufio.Reader, n int) ([]byte, error) {
	head, err := stream.Peek(n)
	if err == io.EOF {
		err = nil
	}
	return head, err
}
