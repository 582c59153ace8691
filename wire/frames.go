package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"dowse/sql/sqlerr"
)

const (
	// MaxMessageBytes limits a statement's text, and its parameters together.
	MaxMessageBytes = 256 << 20
	// maxLoginBytes limits the messages of a client that has not logged in.
	maxLoginBytes = 10_000
	readBytes     = 32 << 10
)

// frames cuts the input into messages, which pgproto3 decodes. Its own reader
// allocates whatever length a header claims, and cannot stream COPY data.
type frames struct {
	source *bufio.Reader
	// unread is how much of the current message's body is still to come.
	unread int
}

func newFrames(source io.Reader) frames {
	return frames{source: bufio.NewReaderSize(source, readBytes)}
}

// next moves to the next message and returns its type.
func (f *frames) next() (byte, error) {
	if _, err := f.source.Discard(f.unread); err != nil {
		return 0, err
	}
	kind, err := f.source.ReadByte()
	if err != nil {
		return 0, err
	}
	return kind, f.readLength()
}

// readLength starts a message that has no type, or whose type has been read.
func (f *frames) readLength() error {
	f.unread = 4
	data, err := f.body(4)
	if err != nil {
		return err
	}
	if f.unread = int(int32(binary.BigEndian.Uint32(data))) - 4; f.unread < 0 {
		return violation("invalid message length")
	}
	return nil
}

// body returns the current message's body, valid until the next call.
func (f *frames) body(limit int) ([]byte, error) {
	size := f.unread
	if size > limit {
		return nil, tooLong(size, limit)
	}
	if size <= readBytes {
		body, err := f.source.Peek(size)
		_, _ = f.source.Discard(len(body)) // they are buffered, so it cannot fail
		f.unread -= len(body)
		return body, err
	}
	// The buffer grows only as the bytes arrive.
	var large bytes.Buffer
	large.Grow(min(size, 1<<20) + bytes.MinRead)
	_, err := io.CopyN(&large, f, int64(size))
	return large.Bytes(), err
}

// Read reads from the current message's body.
func (f *frames) Read(p []byte) (int, error) {
	n, err := f.source.Read(p[:min(len(p), f.unread)])
	f.unread -= n
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

type decoder interface{ Decode(body []byte) error }

// decode reads the current message into m, which may point into the buffer
// until the next call.
func (f *frames) decode(m decoder, limit int) error {
	body, err := f.body(limit)
	if err == nil && m.Decode(body) != nil {
		return errMalformed
	}
	return err
}

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

func tooLong(size, limit int) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a message of %d bytes is longer than the limit of %d", size, limit)
}

var errMalformed = violation("invalid message format")
