package engine

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Conn is a connection for a Go program that embeds the database. It is for one
// goroutine at a time. Errors from SQL are *sqlerr.Error.
//
// Arguments and results are converted as pgx converts them, and a vector is a
// []float32.
type Conn struct {
	// OnNotice, if set, receives notices and warnings.
	OnNotice func(severity sqlerr.Severity, notice *sqlerr.Error)

	session *Session
	codecs  *pgtype.Map
	// scanners has one for each place in a row.
	scanners []scanner
	// call is the method that is running, if any.
	call *call
}

// call is where one method of a Conn wants its statement's input and output.
type call struct {
	yield func(Row) bool
	in    io.Reader
	out   io.Writer
	tag   Tag
	// panicked is what the caller's loop panicked with.
	panicked any
}

// Connect opens a connection to the default database as its superuser.
func (db *DB) Connect() (*Conn, error) { return db.ConnectAs(Login{}) }

// ConnectAs opens a connection with a role's privileges and policies. It asks for no
// password: a program that has the data folder open can read all of it anyway.
func (db *DB) ConnectAs(login Login) (conn *Conn, err error) {
	conn = &Conn{codecs: pgtype.NewMap()}
	if conn.session, err = db.NewSession(login, connClient{conn}); err != nil {
		return nil, err
	}
	return conn, nil
}

// Close rolls back the connection's transaction, if any, and ends it.
func (c *Conn) Close() { c.session.Close() }

// Exec runs one statement, or several if there are no arguments. It returns how
// many rows the last one changed or returned.
func (c *Conn) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	return c.run(ctx, &call{}, sql, args)
}

// Query runs a statement and yields its rows as they come, or else an error. The
// connection cannot be used inside the loop. Leaving the loop early discards the
// other rows, and does not stop the statement.
func (c *Conn) Query(ctx context.Context, sql string, args ...any) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var current call
		current.yield = func(row Row) bool { return yield(row, nil) }
		if _, err := c.run(ctx, &current, sql, args); err != nil && current.yield != nil {
			yield(Row{}, err)
		}
	}
}

// CopyFrom runs a COPY FROM STDIN that reads data.
func (c *Conn) CopyFrom(ctx context.Context, sql string, data io.Reader) (int64, error) {
	return c.run(ctx, &call{in: data}, sql, nil)
}

// CopyTo runs a COPY TO STDOUT that writes to data.
func (c *Conn) CopyTo(ctx context.Context, sql string, data io.Writer) (int64, error) {
	return c.run(ctx, &call{out: data}, sql, nil)
}

func (c *Conn) run(ctx context.Context, current *call, sql string, args []any) (_ int64, err error) {
	if c.call != nil {
		return 0, sqlerr.New(sqlerr.ObjectInUse, "the connection is busy with another statement")
	}
	if err := ctx.Err(); err != nil {
		return 0, sqlerr.From(err)
	}
	c.call = current
	defer func() { c.call = nil }()
	defer c.session.follow(ctx)()
	if len(args) == 0 {
		err = c.session.Run(sql)
	} else if err = c.runWith(sql, args); err == nil {
		err = c.session.Sync()
	}
	if current.panicked != nil {
		panic(current.panicked)
	}
	return current.tag.Rows, err
}

func (c *Conn) runWith(sql string, args []any) error {
	s := c.session
	if err := s.Prepare("", sql, nil); err != nil {
		return err
	}
	params := s.prepared[""].params
	if len(args) != len(params) {
		return s.Fail(sqlerr.New(sqlerr.ProtocolViolation, "the statement takes %d arguments, not %d", len(params), len(args)))
	}
	values, formats := make([][]byte, len(args)), make(Formats, len(args))
	for i, arg := range args {
		var err error
		if values[i], formats[i], err = c.encode(params[i], arg); err != nil {
			return s.Fail(sqlerr.New(sqlerr.DatatypeMismatch, "argument $%d: %v", i+1, err))
		}
	}
	if err := s.Bind("", "", values, formats, nil); err != nil {
		return err
	}
	_, err := s.Execute("", 0)
	return err
}

func (c *Conn) encode(t *types.Type, arg any) ([]byte, Format, error) {
	if floats, ok := arg.([]float32); ok && t == types.Vector && floats != nil {
		vector, err := types.NewVector(slices.Clone(floats))
		return t.Send(nil, types.Value{Str: vector}), BinaryFormat, err
	}
	// The buffer is not nil because nil is NULL.
	text, err := c.codecs.Encode(uint32(t.OID), TextFormat, arg, []byte{})
	return text, TextFormat, err
}

// connClient is a Conn as its session sees it.
type connClient struct{ *Conn }

func (connClient) Describe(*Result)   {}
func (c connClient) Complete(tag Tag) { c.call.tag = tag }

func (c connClient) Rows(result *Result, batch *types.Batch) (err error) {
	// The session would take a panic in the caller's loop for its own.
	defer func() {
		if c.call.panicked = recover(); c.call.panicked != nil {
			err = errors.New("the loop over the rows panicked")
		}
	}()
	for _, index := range batch.Rows {
		if c.call.yield != nil && !c.call.yield(Row{c.Conn, result, batch, index}) {
			c.call.yield = nil
		}
	}
	return nil
}

func (c connClient) Notify(severity sqlerr.Severity, notice *sqlerr.Error) {
	if c.OnNotice != nil {
		c.OnNotice(severity, notice)
	}
}

func (c connClient) CopyIn(Format, int) io.Reader {
	if c.call.in == nil {
		return noStream{}
	}
	return c.call.in
}

func (c connClient) CopyOut(Format, int) io.WriteCloser {
	if c.call.out == nil {
		return noStream{}
	}
	return unclosed{c.call.out}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// noStream fails a COPY that was run by a method with nowhere to put its data.
type noStream struct{}

var errNoStream = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "COPY has no data stream").WithHint("Run it with CopyFrom or CopyTo.")

func (noStream) Read([]byte) (int, error)  { return 0, errNoStream }
func (noStream) Write([]byte) (int, error) { return 0, errNoStream }
func (noStream) Close() error              { return errNoStream }
