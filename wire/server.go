// Package wire serves the Postgres protocol, version 3.0: logins by SCRAM and
// TLS, simple and extended queries, COPY and cancellation.
//
// It knows no SQL: each connection is one goroutine that turns messages into
// calls of an engine.Session. Replies gather in one buffer that is written when
// the client waits for it, so a prepared query costs one read and one write.
//
// Start with Server here, then conn.go.
package wire

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

// Server serves a database. The zero value of each option is its default.
type Server struct {
	DB *engine.DB
	// Certificate offers TLS. A listener beyond loopback needs it, and refuses
	// clients that do not use it.
	Certificate *tls.Certificate
	// LoginTimeout is how long a client has to log in: a minute.
	LoginTimeout time.Duration
	// StallTimeout is how long a client may leave its results unread, or a message or
	// a COPY unfinished: ten minutes.
	StallTimeout time.Duration

	requireTLS bool
	// trusting skips the password, for clients in this process.
	trusting bool

	mu    sync.Mutex // guards conns, and each one's session
	conns map[*conn]struct{}
}

const (
	// spareConnections may be open beyond the limit of sessions, for clients that
	// are logging in or cancelling.
	spareConnections = 256
	watchInterval    = 250 * time.Millisecond
	// interruptedPatience is how long a client may hold up a statement that has been
	// cancelled or has timed out. Half a message cannot be taken back, so it is cut off.
	interruptedPatience = 2 * time.Second
	// farewellTime is how long a closing connection has to write its last message.
	farewellTime = time.Second
)

// IsLoopback reports whether only this machine can reach the address.
func IsLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// Serve accepts clients until ctx ends. Then it closes the listener and the
// connections, rolling back their transactions, and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	s.requireTLS, s.conns = !IsLoopback(listener.Addr()), map[*conn]struct{}{}
	if s.requireTLS && s.Certificate == nil {
		return errors.New("listening beyond loopback needs a TLS certificate")
	}
	running.Go(func() { s.watch(ctx) })

	slots := make(chan struct{}, s.DB.MaxSessions()+spareConnections)
	for ctx.Err() == nil {
		socket, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				break
			}
			if errors.Is(err, net.ErrClosed) {
				return err
			}
			// Out of file descriptors, most likely: wait for a client to leave.
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(watchInterval)
			continue
		}
		select {
		case slots <- struct{}{}:
			running.Go(func() {
				s.serveConn(ctx, socket)
				<-slots
			})
		default:
			_ = socket.Close()
		}
	}
	return nil
}

func (s *Server) serveConn(ctx context.Context, socket net.Conn) {
	c := newConn(s, socket)
	s.mu.Lock()
	s.conns[c] = struct{}{}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		delete(s.conns, c)
		s.mu.Unlock()
	}()
	defer context.AfterFunc(ctx, func() { c.terminate(engine.ErrShutdown) })()
	c.serve()
}

// watch ends the connections whose clients have gone or stalled. Their
// own goroutines, busy in a statement, would not notice.
func (s *Server) watch(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	patience := int64(cmp.Or(s.StallTimeout, 10*time.Minute) / watchInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		lost := map[*conn]error{}
		s.mu.Lock()
		for c := range s.conns {
			// A client may send its last statements and leave without waiting, so
			// only one that lasts a whole interval is cut short.
			switch waited := c.waiting.tick(); {
			case c.busy.tick() > 1 && hungUp(c.socket), max(waited, c.receiving.tick()) > patience+1:
				lost[c] = sqlerr.New(sqlerr.ConnectionFailure, "connection to client lost")
			case waited > int64(interruptedPatience/watchInterval) && c.session != nil:
				if reason := c.session.Interruption(); reason != nil {
					lost[c] = reason
				}
			}
		}
		s.mu.Unlock()
		for c, reason := range lost {
			c.terminate(sqlerr.From(reason))
		}
	}
}

// cancel stops the statement of the session that the key was given to.
func (s *Server) cancel(id uint32, key []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		if c.session != nil && c.session.ID() == id && subtle.ConstantTimeCompare(c.cancelKey[:], key) == 1 {
			c.session.Cancel()
		}
	}
}
