// Package load sends rows to the server by COPY, inside the caller's transaction,
// and finds the very rows that the server refuses.
//
// Rows go in chunks, each under a savepoint, while the caller fills the next.
// sift.go narrows a refused chunk down.
package load

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"dowse/importer/record"
)

// chunkBytes is large enough to hide a round trip and small enough to send again.
const chunkBytes = 1 << 20

// row is a line of COPY's text format, or a fault found before sending.
type row struct {
	record.Place
	target *Target
	fault  *record.Error
	// The ends of the row's parts in its chunk. They start at the previous row's.
	end, originalEnd int
}

type chunk struct {
	rows            []row
	data, originals []byte
}

// span returns the data and the originals of some rows.
func (c *chunk) span(from, to int) (data, originals []byte) {
	var before row
	if from > 0 {
		before = c.rows[from-1]
	}
	last := c.rows[to-1]
	return c.data[before.end:last.end], c.originals[before.originalEnd:last.originalEnd]
}

func (c *chunk) end(r row, original []byte) {
	c.originals = append(c.originals, original...)
	r.end, r.originalEnd = len(c.data), len(c.originals)
	c.rows = append(c.rows, r)
}

// Loader takes rows one value at a time. The connection is its own until Flush or Abandon returns.
type Loader struct {
	// Rows counts those that the server has taken, as of the last Flush.
	Rows int64

	ctx    context.Context
	conn   *pgx.Conn
	reject func(cause *record.Error, original []byte) error

	filling, sending *chunk
	rowStart         int
	// sent has the result of sending, if that has begun.
	sent chan error
	// waiting holds rows that may refer to rows still to come.
	waiting *chunk
}

// New returns a Loader. It calls reject for each bad row, and stops if that fails.
func New(ctx context.Context, conn *pgx.Conn, reject func(cause *record.Error, original []byte) error) *Loader {
	return &Loader{ctx: ctx, conn: conn, reject: reject, filling: &chunk{}, sending: &chunk{}, waiting: &chunk{}}
}

var (
	escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r', 0: '0'}
	errNUL  = errors.New("the value has a NUL character, which text cannot hold")
)

// Value adds a value to the row.
func (l *Loader) Value(text string) error {
	data, start := l.filling.data, 0
	for at := firstSpecial(text); at < len(text); at++ {
		if escape := escapes[text[at]]; escape == '0' {
			return errNUL
		} else if escape != 0 {
			data, start = append(append(data, text[start:at]...), '\\', escape), at+1
		}
	}
	l.filling.data = append(append(data, text[start:]...), '\t')
	return nil
}

// firstSpecial skips a long text that needs no escape, with the library's vector search.
func firstSpecial(text string) int {
	if len(text) < 64 {
		return 0
	}
	for _, c := range []byte("\n\\\t\r\x00") {
		if at := strings.IndexByte(text, c); at >= 0 {
			text = text[:at]
		}
	}
	return len(text)
}

// Null adds a NULL to the row.
func (l *Loader) Null() { l.filling.data = append(l.filling.data, "\\N\t"...) }

// End ends the row. Original is what reject gets if the server refuses it.
func (l *Loader) End(target *Target, at record.Place, original []byte) error {
	if data := l.filling.data; len(data) > l.rowStart {
		data[len(data)-1] = '\n'
	}
	return l.end(row{Place: at, target: target}, original)
}

// Refuse ends the row as a bad one. It is rejected in its turn, after any
// earlier row that the server refuses.
func (l *Loader) Refuse(fault *record.Error, original []byte) error {
	l.filling.data = l.filling.data[:l.rowStart]
	return l.end(row{fault: fault}, original)
}

func (l *Loader) end(r row, original []byte) error {
	l.filling.end(r, original)
	const mostRows = 32 << 10
	if l.rowStart = len(l.filling.data); l.rowStart+len(l.filling.originals) < chunkBytes && len(l.filling.rows) < mostRows {
		return nil
	}
	return l.start()
}

// start begins to send the rows that have ended.
func (l *Loader) start() error {
	if err := l.Abandon(); err != nil {
		return err
	}
	full, empty := l.filling, l.sending
	*empty = chunk{empty.rows[:0], append(empty.data[:0], full.data[l.rowStart:]...), empty.originals[:0]}
	sent := make(chan error, 1)
	l.filling, l.sending, l.rowStart, l.sent = empty, full, 0, sent
	go func() { sent <- l.sift(full, l.wait) }()
	return nil
}

// Abandon waits for the chunk that is under way, and sends no other.
func (l *Loader) Abandon() (err error) {
	if l.sent != nil {
		err, l.sent = <-l.sent, nil
	}
	return err
}

// Flush returns when every row that has ended is loaded or rejected.
func (l *Loader) Flush() error {
	if err := l.start(); err != nil {
		return err
	}
	if err := l.Abandon(); err != nil {
		return err
	}
	return l.settleWaiting()
}
