package input

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dowse/importer/record"
)

// Encoding is a named way to write text. The zero value is UTF-8.
type Encoding struct {
	name string
	kind encoding.Encoding
}

// aliases are names from Windows and MySQL that the WHATWG's list lacks.
var aliases = map[string]string{
	"cp949": "euc-kr", "ms949": "euc-kr", "uhc": "euc-kr", "euckr": "euc-kr", "cp932": "sjis", "ujis": "euc-jp",
	"eucjpms": "euc-jp", "cp936": "gbk", "cp950": "big5", "koi8r": "koi8-r", "koi8u": "koi8-u", "latin-1": "latin1",
	"utf8mb3": "utf-8", "utf8mb4": "utf-8", "utf-8-sig": "utf-8", "utf16": "utf-16", "utf16le": "utf-16le",
}

// LookUpEncoding finds an encoding by name.
func LookUpEncoding(name string) (Encoding, error) {
	kind, err := htmlindex.Get(cmp.Or(aliases[strings.ToLower(name)], name, "utf-8"))
	if err != nil {
		return Encoding{}, fmt.Errorf("unknown encoding %q: --encoding takes names such as cp949, shift_jis, gbk, windows-1252 and utf-16le", name)
	}
	if kind == unicode.UTF8 {
		return Encoding{}, nil
	}
	return Encoding{name, kind}, nil
}

// Name returns the encoding's standard name.
func (e Encoding) Name() string {
	name, _ := htmlindex.Name(cmp.Or(e.kind, unicode.UTF8)) // each kind comes from that index
	return name
}

// Decode returns text as UTF-8.
func (e Encoding) Decode(text []byte, at record.Place) (decoded []byte, err error) {
	if decoded = text; e.kind != nil {
		if decoded, err = e.kind.NewDecoder().Bytes(text); err != nil {
			return nil, err
		}
	}
	return decoded, e.Check(decoded, at)
}

// Check fails if some of the decoded text did not decode. Decoders mark that with U+FFFD.
func (e Encoding) Check(decoded []byte, at record.Place) error {
	if e.kind == nil && utf8.Valid(decoded) || e.kind != nil && !bytes.ContainsRune(decoded, utf8.RuneError) {
		return nil
	}
	return at.Errorf("", "the text is not valid %s; name the file's encoding with --encoding, such as cp949 for Korean Excel or windows-1252 for Western European",
		cmp.Or(e.name, "UTF-8"))
}

var byteOrderMarks = map[string]Encoding{
	"\xef\xbb\xbf": {},
	"\xff\xfe":     {"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	"\xfe\xff":     {"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// SkipMark reads past a byte order mark, and returns the encoding that it declares, or else e.
func (e Encoding) SkipMark(stream *bufio.Reader) (Encoding, error) {
	head, err := Peek(stream, 3)
	for mark, declared := range byteOrderMarks {
		if err == nil && bytes.HasPrefix(head, []byte(mark)) {
			_, err := stream.Discard(len(mark))
			return declared, err
		}
	}
	return e, err
}

// Reader returns a stream as UTF-8, which Check must still see.
func (e Encoding) Reader(stream *bufio.Reader) *bufio.Reader {
	if e.kind == nil {
		return stream
	}
	return bufio.NewReaderSize(transform.NewReader(stream, e.kind.NewDecoder()), HeadBytes)
}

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
	if err == nil {
		named, err = named.SkipMark(stream)
	}
	if err != nil {
		return nil, err
	}
	return NewText(f.Name, named.Reader(stream), named)
}

// More at least doubles the window, so scanning it anew each time takes linear
// time. Bytes that were taken earlier are overwritten.
func (t *Text) More() error {
	if len(t.Window) > record.MaxBytes {
		return t.Place.Errorf("", "the row is longer than %d MB; is a quote or a bracket left open?", record.MaxBytes>>20)
	}
	size := min(max(HeadBytes, 2*len(t.Window)), record.MaxBytes+1)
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
