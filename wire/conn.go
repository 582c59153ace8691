package wire

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"dowse/engine"
	"dowse/memory"
	"dowse/sql/sqlerr"
)

// conn is one client's connection. Other goroutines use only socket, the
// atomics and, under the server's lock, session.
type conn struct {
	server *Server
	socket net.Conn
	// stream is the socket, or TLS over it.
	stream net.Conn
	in     frames
	out    []byte

	session   *engine.Session
	cancelKey [4]byte
	// skipping is set from an error in the extended protocol to the next Sync.
	skipping bool
	// broken is the failure of the socket or the protocol that ends the connection.
	broken error
	// idleError is set while the read deadline is an idle timeout.
	idleError *sqlerr.Error

	terminated atomic.Pointer[sqlerr.Error]
	// busy runs during a command, receiving while its message arrives, and waiting
	// while the client holds up its statement.
	busy, receiving, waiting stopwatch

	// These are reused, so that the hot messages stay off the heap.
	bind     pgproto3.Bind
	describe pgproto3.Describe
	execute  pgproto3.Execute
}

// stopwatch counts the server's ticks, which is cheaper than reading the clock.
type stopwatch struct{ ticks atomic.Int64 }

func (w *stopwatch) start() { w.ticks.Store(1) }
func (w *stopwatch) stop()  { w.ticks.Store(0) }

// tick returns how many ticks, with this one, the watch has been running for.
func (w *stopwatch) tick() int64 {
	ticks := w.ticks.Load()
	if ticks == 0 || !w.ticks.CompareAndSwap(ticks, ticks+1) {
		return 0
	}
	return ticks
}

func newConn(server *Server, socket net.Conn) *conn {
	socket = direct(socket)
	return &conn{server: server, socket: socket, stream: socket, in: newFrames(socket)}
}

func (c *conn) serve() {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("connection panicked", "cause", cause, "stack", string(debug.Stack()))
		}
		_ = c.stream.Close()
	}()
	err := c.converse()
	if reason := c.terminated.Load(); reason != nil {
		err = reason
	}
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTime))
		c.sendError("FATAL", failure)
		_, _ = c.stream.Write(c.out)
	}
}

// converse runs the connection, and returns why it ended.
func (c *conn) converse() error {
	deadline := time.Now().Add(cmp.Or(c.server.LoginTimeout, time.Minute))
	if err := c.setReadDeadline(deadline); err != nil {
		return err
	}
	if err := c.logIn(); err != nil {
		return err
	}
	defer c.session.Close()
	c.broken = c.setReadDeadline(time.Time{})
	c.ready()
	for c.broken == nil && c.terminated.Load() == nil {
		kind, err := c.nextMessage()
		if err != nil {
			return err
		}
		c.busy.start()
		err = c.handle(kind)
		c.busy.stop()
		if err != nil {
			return err
		}
	}
	return c.broken
}

func (c *conn) nextMessage() (byte, error) {
	kind, err := c.in.next()
	if idle := c.idleError; idle != nil {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return 0, idle
		}
		c.idleError = nil
		err = cmp.Or(err, c.setReadDeadline(time.Time{}))
	}
	return kind, err
}

// terminate ends the connection from another goroutine.
func (c *conn) terminate(reason *sqlerr.Error) {
	if !c.terminated.CompareAndSwap(nil, reason) {
		return
	}
	c.server.mu.Lock()
	if c.session != nil {
		c.session.Terminate(reason)
	}
	c.server.mu.Unlock()
	_ = c.socket.SetReadDeadline(time.Now())
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTime))
}

// setReadDeadline fails if it may have undone the deadline that terminate set.
func (c *conn) setReadDeadline(deadline time.Time) error {
	err := c.socket.SetReadDeadline(deadline)
	if reason := c.terminated.Load(); reason != nil {
		return reason
	}
	return err
}

// handle acts on one message. An error ends the connection.
func (c *conn) handle(kind byte) error {
	switch kind {
	case 'X':
		return io.EOF
	case 'S':
		c.skipping = false
		c.report(c.session.Sync())
		c.ready()
	case 'H':
		c.flush()
	case 'd', 'c', 'f':
		// What is left of a COPY that failed.
	case 'Q', 'F', 'P', 'B', 'D', 'E', 'C':
		if !c.skipping {
			return c.handleCommand(kind)
		}
	default:
		return violation("invalid frontend message type %d", kind)
	}
	return nil
}

func (c *conn) handleCommand(kind byte) error {
	account := c.session.NewAccount()
	defer account.Clear()
	failure := c.refusal(kind, &account)
	if failure != nil {
		failure = c.session.Fail(failure)
	} else {
		c.receiving.start()
		body, err := c.in.body(MaxMessageBytes)
		if c.receiving.stop(); err != nil {
			return err
		}
		failure = c.command(kind, body)
	}
	c.report(failure)
	switch {
	case kind == 'Q' || kind == 'F':
		c.ready()
	case failure != nil:
		// The client may be waiting, with its Flush among the skipped messages.
		c.skipping = true
		c.flush()
	}
	return nil
}

// refusal says why the current message will be skipped unread, if it will.
func (c *conn) refusal(kind byte, account *memory.Account) error {
	switch {
	case kind == 'F':
		return sqlerr.Unsupported("the function call message")
	case c.in.unread > MaxMessageBytes:
		return tooLong(c.in.unread, MaxMessageBytes)
	}
	// Its buffer doubles as it grows.
	return account.Grow(2 * int64(c.in.unread))
}

func (c *conn) report(failure error) {
	if failure != nil && c.broken == nil && c.terminated.Load() == nil {
		c.sendError("ERROR", sqlerr.From(failure))
	}
}

// ready tells the client that it may send its next command.
func (c *conn) ready() {
	if c.broken != nil || c.terminated.Load() != nil {
		return
	}
	c.session.ReportSettings(func(name, value string) {
		c.send(&pgproto3.ParameterStatus{Name: name, Value: value})
	})
	c.out = append(c.out, 'Z', 0, 0, 0, 5, byte(c.session.Status()))
	c.flush()
	if timeout, reason := c.session.IdleTimeout(); timeout > 0 {
		c.idleError = reason
		c.broken = cmp.Or(c.broken, c.setReadDeadline(time.Now().Add(timeout)))
	}
}
