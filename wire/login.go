package wire

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

// The codes that stand in place of a protocol version.
const (
	cancelRequest = 1234<<16 | 5678
	tlsRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

// logIn takes the connection from its first byte to an open session.
func (c *conn) logIn() error {
	params, err := c.readStartup()
	if err != nil {
		return err
	}
	login := engine.Login{User: params["user"], Database: params["database"], OnTerminate: c.terminate}
	switch {
	case c.server.requireTLS && !c.encrypted():
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, "this server requires TLS").
			WithHint("Connect with sslmode=require.")
	case login.User == "":
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, "no user name specified in startup packet")
	}
	if !c.server.trusting {
		if err := c.authenticate(login.User); err != nil {
			return err
		}
	}
	c.send(&pgproto3.AuthenticationOk{})
	if login.Database == "" {
		login.Database = login.User
	}
	if login.Settings, err = startupSettings(params); err != nil {
		return err
	}
	session, err := c.server.DB.NewSession(login, c)
	if err != nil {
		return err
	}
	_, _ = rand.Read(c.cancelKey[:]) // never fails
	c.server.mu.Lock()
	c.session = session
	c.server.mu.Unlock()
	c.send(&pgproto3.BackendKeyData{ProcessID: session.ID(), SecretKey: c.cancelKey[:]})
	return nil
}

func (c *conn) encrypted() bool { return c.stream != c.socket }

// readStartup answers requests for encryption until the startup message comes,
// and returns its parameters.
func (c *conn) readStartup() (map[string]string, error) {
	asked := map[uint32]bool{}
	for c.broken == nil {
		if err := c.in.readLength(); err != nil {
			return nil, err
		}
		body, err := c.in.body(maxLoginBytes)
		if err != nil {
			return nil, err
		}
		if len(body) < 4 {
			return nil, violation("invalid length of startup packet")
		}
		switch code := binary.BigEndian.Uint32(body); {
		case code == cancelRequest:
			var m pgproto3.CancelRequest
			if m.Decode(body) == nil {
				c.server.cancel(m.ProcessID, m.SecretKey)
			}
			return nil, io.EOF
		case (code == tlsRequest || code == gssRequest) && !asked[code]:
			asked[code] = true
			if err := c.offerEncryption(code); err != nil {
				return nil, err
			}
		case code>>16 == 3:
			return c.negotiate(code, body)
		default:
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", code>>16, code&0xffff)
		}
	}
	return nil, c.broken
}

func (c *conn) offerEncryption(request uint32) error {
	if request == gssRequest || c.server.Certificate == nil {
		c.out = append(c.out, 'N')
		c.flush()
		return nil
	}
	if c.in.source.Buffered() > 0 {
		return violation("received unencrypted data after SSL request")
	}
	c.out = append(c.out, 'S')
	c.flush()
	c.stream = tls.Server(c.socket, &tls.Config{Certificates: []tls.Certificate{*c.server.Certificate}})
	c.in = newFrames(c.stream)
	return nil
}

// negotiate reads a startup message of any 3.x version, and tells a client that
// asks for more than 3.0 what it gets.
func (c *conn) negotiate(version uint32, body []byte) (map[string]string, error) {
	var m pgproto3.StartupMessage
	binary.BigEndian.PutUint32(body, pgproto3.ProtocolVersion30)
	if m.Decode(body) != nil {
		return nil, violation("invalid startup packet layout")
	}
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(m.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			unknown = append(unknown, name)
			delete(m.Parameters, name)
		}
	}
	if version != pgproto3.ProtocolVersion30 || len(unknown) > 0 {
		// Despite its name, the field carries the whole version number.
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: unknown})
	}
	return m.Parameters, nil
}

// authenticate runs SCRAM-SHA-256, bound to the TLS channel if the client can.
func (c *conn) authenticate(user string) error {
	mechanisms, binding := []string{"SCRAM-SHA-256"}, scram.ChannelBinding{}
	if c.encrypted() {
		// The library reads the server's certificate from a client's view of the handshake.
		view := &tls.ConnectionState{PeerCertificates: []*x509.Certificate{c.server.Certificate.Leaf}}
		var err error
		if binding, err = scram.NewTLSServerEndpointBinding(view); err == nil {
			mechanisms = slices.Insert(mechanisms, 0, "SCRAM-SHA-256-PLUS")
		}
	}
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) {
		return c.server.DB.Credentials(user), nil
	})
	if err != nil {
		return err
	}
	conversation := server.NewConversationWithChannelBinding(binding)

	var first pgproto3.SASLInitialResponse
	if err := c.challenge(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	if !slices.Contains(mechanisms, first.AuthMechanism) {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	reply, err := conversation.Step(string(first.Data))
	if err != nil {
		return violation("malformed SCRAM message").WithDetail("%v.", err)
	}
	var proof pgproto3.SASLResponse
	if err := c.challenge(&pgproto3.AuthenticationSASLContinue{Data: []byte(reply)}, &proof); err != nil {
		return err
	}
	if reply, err = conversation.Step(string(proof.Data)); err != nil || !conversation.Valid() {
		slog.Warn("password authentication failed", "user", user, "client", c.socket.RemoteAddr())
		return sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(reply)})
	return nil
}

func (c *conn) challenge(question pgproto3.BackendMessage, answer decoder) error {
	c.send(question)
	c.flush()
	switch kind, err := c.in.next(); {
	case err != nil:
		return err
	case kind == 'X':
		return io.EOF
	case kind != 'p':
		return violation("expected SASL response, got message type %d", kind)
	}
	return c.in.decode(answer, maxLoginBytes)
}

// startupSettings gathers the settings from a startup message: those in its
// options, written as -c name=value or --name=value, then its own.
func startupSettings(params map[string]string) (map[string]string, error) {
	settings := map[string]string{}
	words := strings.Fields(strings.NewReplacer(`\\`, `\`, `\ `, "\x00").Replace(params["options"]))
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-c" && i+1 < len(words) {
			i++
			word += words[i]
		}
		name, value, ok := strings.Cut(strings.ReplaceAll(word, "\x00", " "), "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", name)
		}
		settings[strings.ToLower(strings.ReplaceAll(name[2:], "-", "_"))] = value
	}
	for name, value := range params {
		switch name {
		case "user", "database", "options":
		case "replication":
			if !slices.Contains([]string{"0", "false", "off", "no"}, value) {
				return nil, sqlerr.Unsupported("replication")
			}
		default:
			settings[strings.ToLower(name)] = value
		}
	}
	return settings, nil
}
