package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5"

	"dowse/engine"
)

// Local serves a database to clients in this process, which no other can reach.
// They get the protocol, login and rights of any client, so a tool is written
// once for a running server and for a folder.
type Local struct {
	listener *localListener
	served   chan error
}

// LocalLogin says how a Local's clients prove who they are.
type LocalLogin bool

const (
	// ByPassword logs clients in as over TCP.
	ByPassword LocalLogin = false
	// Trusted asks for no password. It suits whoever could open the data folder.
	Trusted LocalLogin = true
)

// ServeLocal serves db until Close.
func ServeLocal(db *engine.DB, login LocalLogin) *Local {
	l := &Local{&localListener{sockets: make(chan net.Conn), closed: make(chan struct{})}, make(chan error, 1)}
	server := &Server{DB: db, trusting: login == Trusted}
	go func() { l.served <- server.Serve(context.Background(), l.listener) }()
	return l
}

// Close ends the connections, rolling back their transactions.
func (l *Local) Close() error {
	_ = l.listener.Close()
	if err := <-l.served; !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Config returns what pgx needs to connect. Nothing in it comes from the PG*
// variables or a password file.
func (l *Local) Config(database, user, password string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig("host=127.0.0.1 sslmode=disable channel_binding=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	config.Database, config.User, config.Password = database, user, password
	config.Fallbacks, config.RuntimeParams, config.DialFunc = nil, map[string]string{}, l.listener.dial
	return config, nil
}

// localListener accepts one end of each socket pair that dial makes. Unlike
// net.Pipe, a pair buffers, and shows when its peer has gone.
type localListener struct {
	sockets chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *localListener) Accept() (net.Conn, error) {
	select {
	case socket := <-l.sockets:
		return socket, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *localListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (*localListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (l *localListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server, err := socketPair()
	if err != nil {
		return nil, err
	}
	select {
	case l.sockets <- server:
		return client, nil
	case <-l.closed:
		err = net.ErrClosed
	case <-ctx.Done():
		err = ctx.Err()
	}
	return nil, errors.Join(err, client.Close(), server.Close())
}

func socketPair() (a, b net.Conn, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	first, second := os.NewFile(uintptr(fds[0]), "local"), os.NewFile(uintptr(fds[1]), "local")
	// FileConn makes its own copy of a descriptor.
	defer func() { _, _ = first.Close(), second.Close() }()
	if a, err = net.FileConn(first); err != nil {
		return nil, nil, err
	}
	if b, err = net.FileConn(second); err != nil {
		return nil, nil, errors.Join(err, a.Close())
	}
	return a, b, nil
}
