package wire_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/password"
	"dowse/wire"
)

// serve runs a server with the password "secret" and returns how to reach it and to stop it.
func serve(t *testing.T, server *wire.Server, listener net.Listener, options engine.Options) (*pgconn.Config, func()) {
	db, err := engine.Open(options)
	require.NoError(t, err)
	require.NoError(t, db.SetPassword(engine.Superuser, "secret"))
	server.DB = db
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		require.NoError(t, <-done)
		require.NoError(t, db.Close())
	})
	config, err := pgconn.ParseConfig(fmt.Sprintf("postgres://dowse:secret@127.0.0.1:%d/dowse?sslmode=disable", listener.Addr().(*net.TCPAddr).Port))
	require.NoError(t, err)
	return config, stop
}

func loopback(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

// public is a loopback listener that claims to listen on every address.
type public struct{ net.Listener }

func (p public) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: p.Listener.Addr().(*net.TCPAddr).Port}
}

func refusal(t *testing.T, config *pgconn.Config, change func(*pgconn.Config)) error {
	config = config.Copy()
	change(config)
	_, err := pgconn.ConnectConfig(t.Context(), config)
	return err
}

func TestLoginRefusals(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{MaxSessions: 1})
	wrong := requireCode(t, "28P01", refusal(t, config, func(c *pgconn.Config) { c.Password = "guess" }))
	unknown := requireCode(t, "28P01", refusal(t, config, func(c *pgconn.Config) { c.User = "nobody" }))
	require.Equal(t, `password authentication failed for user "dowse"`, wrong.Message)
	require.Equal(t, `password authentication failed for user "nobody"`, unknown.Message)
	_ = requireCode(t, "28P01", refusal(t, config, func(c *pgconn.Config) { c.Password = "" }))
	_ = requireCode(t, "3D000", refusal(t, config, func(c *pgconn.Config) { c.Database = "none" }))
	_ = requireCode(t, "42704", refusal(t, config, func(c *pgconn.Config) { c.RuntimeParams["colour"] = "red" }))
	_ = requireCode(t, "0A000", refusal(t, config, func(c *pgconn.Config) { c.RuntimeParams["client_encoding"] = "EUC_KR" }))

	config.MaxProtocolVersion = "3.2"
	config.RuntimeParams["_pq_.novelty"] = "on"
	require.Equal(t, "1", connect(t, config).run("SELECT 1"))
	_ = requireCode(t, "53300", refusal(t, config, func(*pgconn.Config) {}))
}

func TestChangingThePassword(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	c := connect(t, config)
	verifier, err := password.NewVerifier("hashed by the client")
	require.NoError(t, err)
	for _, change := range [][2]string{{"새 암호", "새 암호"}, {verifier, "hashed by the client"}} {
		c.run("ALTER USER dowse PASSWORD '" + change[0] + "'")
		_ = requireCode(t, "28P01", refusal(t, config, func(*pgconn.Config) {}))
		config = config.Copy()
		config.Password = change[1]
		connect(t, config)
	}
	c.run("BEGIN; ALTER ROLE CURRENT_USER PASSWORD NULL; ROLLBACK")
	connect(t, config)
	c.run("ALTER ROLE CURRENT_USER PASSWORD NULL")
	_ = requireCode(t, "28P01", refusal(t, config, func(c *pgconn.Config) { c.Password = "" }))
	_ = requireCode(t, "0A000", c.Exec(c.ctx, "ALTER ROLE dowse NOSUPERUSER").Close())
}

func TestDropDatabaseWaitsForItsClients(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	admin := connect(t, config)
	admin.run("CREATE DATABASE other")
	config = config.Copy()
	config.Database = "other"
	user := connect(t, config)
	user.run("CREATE TEMP TABLE t (id int)")
	_ = requireCode(t, "55006", user.Exec(user.ctx, "DROP DATABASE other").Close())
	_ = requireCode(t, "57014", admin.cancelled("DROP DATABASE other"))
	admin.exchange(query("DROP DATABASE other"))
	require.NoError(t, user.Close(user.ctx))
	admin.exchange(nil, "DROP DATABASE", idle)
	admin.run("DROP DATABASE IF EXISTS other")
}

func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	require.ErrorContains(t, (&wire.Server{}).Serve(t.Context(), public{loopback(t)}), "needs a TLS certificate")

	certPEM, keyPEM, err := wire.NewCertificate("127.0.0.1")
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	config, _ := serve(t, &wire.Server{Certificate: &certificate}, public{loopback(t)}, engine.Options{})
	_ = requireCode(t, "28000", refusal(t, config, func(*pgconn.Config) {}))

	config.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.TLSConfig.RootCAs.AddCert(certificate.Leaf)
	for _, config.ChannelBinding = range []string{"require", "disable"} {
		_ = requireCode(t, "57014", connect(t, config).cancelled(endless))
	}
}

func dial(t *testing.T, config *pgconn.Config) net.Conn {
	socket, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", config.Port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	require.NoError(t, socket.SetDeadline(time.Now().Add(30*time.Second)))
	return socket
}

func TestBadStartups(t *testing.T) {
	config, _ := serve(t, &wire.Server{LoginTimeout: 500 * time.Millisecond}, loopback(t), engine.Options{})
	for sent, code := range map[string]string{
		"GET / HTTP/1.1\r\n":                             "54000",
		"\x00\x00\x00\x01":                               "08P01",
		"\x00\x00\x00\x08\x00\x02\x00\x00":               "0A000",
		"\x00\x00\x00\x0d\x00\x03\x00\x00k\x00v\x00\x00": "28000",
		"\x00\x00\x00\x09\x00\x03\x00\x00u":              "08P01",
	} {
		socket := dial(t, config)
		_, err := socket.Write([]byte(sent))
		require.NoError(t, err)
		reply, err := pgproto3.NewFrontend(socket, socket).Receive()
		require.NoError(t, err)
		require.Equal(t, "FATAL "+code, summary(reply), "%q", sent)
	}
	_, err := dial(t, config).Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "a silent client is dropped")
}

func TestWrongCancelKeyIsIgnored(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	c := connect(t, config)
	c.exchange(query("SET statement_timeout = 300; " + endless))
	time.Sleep(50 * time.Millisecond)
	request, err := (&pgproto3.CancelRequest{ProcessID: c.PID(), SecretKey: []byte{^c.SecretKey()[0], 0, 0, 0}}).Encode(nil)
	require.NoError(t, err)
	_, err = dial(t, config).Write(request)
	require.NoError(t, err)
	c.exchange(nil, "SET", "Columns count/0")
	require.Contains(t, c.receive().(*pgproto3.ErrorResponse).Message, "statement timeout")
}

func TestOversizedMessageIsRefusedUnread(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	c := connect(t, config)
	_, err := c.Conn().Write(binary.BigEndian.AppendUint32([]byte{'Q'}, wire.MaxMessageBytes+5))
	require.NoError(t, err)
	c.exchange(nil, "ERROR 54000", idle)
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	config, _ := serve(t, &wire.Server{StallTimeout: time.Millisecond}, loopback(t), engine.Options{})
	stuck, other := connect(t, config), connect(t, config)
	stuck.run("CREATE TABLE t (id int PRIMARY KEY); COMMIT; BEGIN; INSERT INTO t VALUES (1)")
	stuck.exchange(query("SELECT generate_series(1, 1000000000)"))
	require.Equal(t, "1", other.run("INSERT INTO t VALUES (1) RETURNING id"))
}

func TestShutdownTellsClients(t *testing.T) {
	config, stop := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	waiting, working := connect(t, config), connect(t, config)
	working.exchange(query(endless))
	time.Sleep(50 * time.Millisecond)
	stop()
	for _, c := range []*client{waiting, working} {
		var err error
		for err == nil {
			_, err = c.ReceiveMessage(c.ctx)
		}
		_ = requireCode(t, "57P01", err)
	}
}

func TestClientThatStopsSendingIsDropped(t *testing.T) {
	config, _ := serve(t, &wire.Server{StallTimeout: time.Millisecond}, loopback(t), engine.Options{})
	other := connect(t, config)
	other.run("CREATE TABLE t (id int PRIMARY KEY)")
	for _, unfinished := range []string{"Q\x00\x00\x00\x20SELECT", "Q\x00\x00\x00\x16COPY t FROM STDIN\x00"} {
		stuck := connect(t, config)
		stuck.run("BEGIN; INSERT INTO t VALUES (1)")
		_, err := stuck.Conn().Write([]byte(unfinished))
		require.NoError(t, err)
		require.Equal(t, "1", other.run("INSERT INTO t VALUES (1); DELETE FROM t RETURNING id"))
	}
}

func TestMessagesAndRowsAreChargedToTheBudget(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{Memory: 64 << 20})
	c := connect(t, config)
	_ = requireCode(t, "53200", c.ExecParams(c.ctx, "SELECT $1::text IS NULL", [][]byte{make([]byte, 40<<20)}, nil, nil, nil).Read().Err)
	_ = requireCode(t, "53200", c.Exec(c.ctx, "SELECT x"+strings.Repeat(", x", 1000)+" FROM repeat('x', 1000000) x").Close())
	require.Equal(t, "1", c.run("SELECT 1"))
}
