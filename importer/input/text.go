package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"dowse/importer/record"
)

// Text is a window that moves along a file's text and counts its lines.
type Text struct {
	Encoding
	// Window holds the bytes that have been read and not yet taken, and Place says where they start.
	Window []byte
	Place  record.Place
	// Ended says that nothing follows Window.
	Ended bool

	source io.Reader
	buffer []byte
	// newline is the byte that counts lines: CR in a file without LF.
	newline []byte
}

// NewText starts at the head of a stream that is already decoded.
func NewText(name string, stream io.Reader, e Encoding) (*Text, error) {
	t := &Text{Encoding: e, Place: record.Place{File: name, Line: 1}, source: stream, newline: []byte("\n")}
	err := t.More()
	if !bytes.Contains(t.Window, t.newline) && bytes.ContainsRune(t.Window, '\r') {
		t.newline = []byte("\r")
	}
	return t, err
}

// Text decodes a file from its start.
func (f *File) Text(named Encoding) (*Text, error) {
	stream, err := f.Stream()
	if err != nil {
		return nil, err
	}
	head, err := Peek(stream, len("\ufeff"))
	if err != nil {
		return nil, err
	}
	return NewText(f.Name, named.Reader(stream), named.UnlessMarked(head))
}

// More at least doubles the window, so scanning it anew each time takes linear
// time. Bytes that were taken earlier are overwritten.
func (t *Text) More() error {
	if len(t.Window) > record.MaxBytes {
		return t.Place.Errorf("", "the row is longer than %d MB; is a quote or a bracket left open?", record.MaxBytes>>20)
	}
	size := min(max(headBytes, 2*len(t.Window)), record.MaxBytes+1)
	t.buffer = append(slices.Grow(t.buffer[:0], size), t.Window...)
	for !t.Ended && len(t.buffer) < size {
		n, err := t.source.Read(t.buffer[len(t.buffer):size])
		if t.buffer, t.Ended = t.buffer[:len(t.buffer)+n], err == io.EOF; err != nil && !t.Ended {
			return err
		}
	}
	t.Window = t.buffer
	return nil
}

// Take moves past n bytes, and returns them.
func (t *Text) Take(n int) []byte {
	taken := t.Window[:n]
	t.Window = t.Window[n:]
	t.Place.Line += int64(bytes.Count(taken, t.newline))
	return taken
}

// Read implements io.Reader, for a parser that keeps its own buffer.
func (t *Text) Read(buffer []byte) (int, error) {
	if len(t.Window) == 0 {
		return t.source.Read(buffer)
	}
	return len(t.Take(copy(buffer, t.Window))), nil
}

// ReadFile returns all the text of a small file, which may be packed and may have a byte order mark.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(context.Background(), path, os.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := file.Text(Encoding{})
	if err != nil {
		return nil, err
	}
	whole, err := io.ReadAll(text)
	if err == nil && text.Check(whole, text.Place) != nil {
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	return whole, err
}
