package wire

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"dowse/engine"
	"dowse/sql/copyformat"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// flushBytes is how much output gathers before it is written unasked.
const flushBytes = 64 << 10

func (c *conn) send(m pgproto3.BackendMessage) {
	out, err := m.Encode(c.out)
	if err != nil {
		c.broken = cmp.Or(c.broken, err)
		return
	}
	c.out = out
}

// sendEmpty sends a message that has no body.
func (c *conn) sendEmpty(kind byte) {
	c.out = append(c.out, kind, 0, 0, 0, 4)
	_ = c.flushIfFull()
}

// beginMessage and endMessage frame the messages of every query, which are
// written in place rather than built first for pgproto3.
func beginMessage(out []byte, kind byte) []byte { return append(out, kind, 0, 0, 0, 0) }

// endMessage accepts out, which is c.out with one more message.
func (c *conn) endMessage(out []byte) error {
	length := out[len(c.out)+1:]
	if len(length) > 1<<30 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of the result is longer than 1 GB")
	}
	binary.BigEndian.PutUint32(length, uint32(len(length)))
	c.out = out
	return c.flushIfFull()
}

func (c *conn) flushIfFull() error {
	if len(c.out) >= flushBytes {
		c.flush()
	}
	return c.broken
}

func (c *conn) flush() {
	if len(c.out) > 0 && c.broken == nil {
		c.waiting.start()
		_, c.broken = c.stream.Write(c.out)
		c.waiting.stop()
	}
	if c.out = c.out[:0]; cap(c.out) > 4*flushBytes {
		c.out = nil
	}
}

// Describe implements engine.Client.
func (c *conn) Describe(result *engine.Result) {
	out := binary.BigEndian.AppendUint16(beginMessage(c.out, 'T'), uint16(len(result.Columns)))
	for i := range result.Columns {
		column := &result.Columns[i]
		out = append(append(out, column.Name...), 0)
		out = binary.BigEndian.AppendUint32(out, uint32(column.Table))
		out = binary.BigEndian.AppendUint16(out, uint16(column.Number))
		out = binary.BigEndian.AppendUint32(out, uint32(column.Type.OID))
		out = binary.BigEndian.AppendUint16(out, uint16(column.Type.Size))
		out = binary.BigEndian.AppendUint32(out, uint32(column.Modifier))
		out = binary.BigEndian.AppendUint16(out, uint16(result.Formats.Of(i)))
	}
	_ = c.endMessage(out) // a failed write is reported with the rows
}

// Rows implements engine.Client.
func (c *conn) Rows(result *engine.Result, batch *types.Batch) error {
	account := c.session.NewAccount()
	defer account.Clear()
	paid := flushBytes
	for _, row := range batch.Rows {
		out := binary.BigEndian.AppendUint16(beginMessage(c.out, 'D'), uint16(len(batch.Columns)))
		for i, column := range batch.Columns {
			out = copyformat.AppendField(out, result.Env, column, row, result.Formats.Of(i) == engine.BinaryFormat)
			// One value may stand in any number of columns.
			if len(out) > paid {
				if err := account.Grow(int64(len(out) - paid)); err != nil {
					return err
				}
				paid = len(out)
			}
		}
		if err := c.endMessage(out); err != nil {
			return err
		}
	}
	return nil
}

// Complete implements engine.Client.
func (c *conn) Complete(tag engine.Tag) {
	if tag.Command == "" {
		c.sendEmpty('I')
		return
	}
	_ = c.endMessage(append(tag.Append(beginMessage(c.out, 'C')), 0))
}

// Notify implements engine.Client.
func (c *conn) Notify(severity sqlerr.Severity, notice *sqlerr.Error) {
	c.send((*pgproto3.NoticeResponse)(errorResponse(string(severity), notice)))
	_ = c.flushIfFull()
}

func (c *conn) sendError(severity string, failure *sqlerr.Error) {
	c.send(errorResponse(severity, failure))
}

func errorResponse(severity string, e *sqlerr.Error) *pgproto3.ErrorResponse {
	// A message may quote bad input, which must not end the field or fail the client's decoder.
	clean := func(text string) string {
		return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	}
	return &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: clean(e.Message), Detail: clean(e.Detail), Hint: clean(e.Hint), Where: clean(e.Where),
		Position:   int32(e.Position),
		SchemaName: e.Schema, TableName: e.Table, ColumnName: e.Column, ConstraintName: e.Constraint,
		Routine: e.Routine,
	}
}
