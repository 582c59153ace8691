package wire

import (
	"cmp"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

// CopyIn implements engine.Client.
func (c *conn) CopyIn(format engine.Format, columns int) io.Reader {
	c.send(&pgproto3.CopyInResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns)})
	c.flush()
	return &copySource{conn: c}
}

// copySource joins the bodies of CopyData messages.
type copySource struct {
	conn *conn
	// end is io.EOF after CopyDone, or why the client gave up.
	end error
}

func (s *copySource) Read(p []byte) (n int, err error) {
	c := s.conn
	// Reading notices a lost client by itself, and one that has sent all its data
	// may be gone before the data is read.
	c.busy.stop()
	defer c.busy.start()
	c.waiting.start()
	defer c.waiting.stop()
	for s.end == nil && c.broken == nil && c.in.unread == 0 {
		if c.broken = s.advance(); c.broken == io.EOF {
			c.broken = io.ErrUnexpectedEOF
		}
	}
	if err := cmp.Or(c.broken, s.end); err != nil {
		return 0, err
	}
	n, c.broken = c.in.Read(p)
	return n, c.broken
}

func (s *copySource) advance() error {
	in := &s.conn.in
	kind, err := in.next()
	if err != nil {
		return err
	}
	switch kind {
	case 'd':
	case 'c':
		s.end = io.EOF
	case 'f':
		var m pgproto3.CopyFail
		err = in.decode(&m, MaxMessageBytes)
		s.end = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case 'H', 'S':
		// Clients send these behind every Execute, before they know it starts a COPY.
		_, err = in.body(0)
	default:
		err = violation("unexpected message type 0x%02X during COPY from stdin", kind)
	}
	return err
}

// CopyOut implements engine.Client.
func (c *conn) CopyOut(format engine.Format, columns int) io.WriteCloser {
	c.send(&pgproto3.CopyOutResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns)})
	return copySink{c}
}

// copySink sends each write as a CopyData message.
type copySink struct{ conn *conn }

func (s copySink) Write(row []byte) (int, error) {
	return len(row), s.conn.endMessage(append(beginMessage(s.conn.out, 'd'), row...))
}

func (s copySink) Close() error {
	s.conn.sendEmpty('c')
	return s.conn.broken
}
