package wire_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dowse/sqllogictest"
)

var url = flag.String("url", "", "run the protocol's tests on this server, to check them against PostgreSQL")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// client is a connection to a test's own database.
type client struct {
	*pgconn.PgConn
	t      testing.TB
	ctx    context.Context
	config *pgconn.Config
}

// start returns a connection to a database that holds an empty table d.
func start(t testing.TB) *client {
	target := sqllogictest.InMemory
	if *url != "" {
		target = sqllogictest.Remote(*url)
	}
	config, drop, err := target(context.Background())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop()) })
	c := connect(t, config)
	c.run("CREATE TABLE d (id int PRIMARY KEY, body text, v vector(3))")
	return c
}

func connect(t testing.TB, config *pgconn.Config) *client {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	conn, err := pgconn.ConnectConfig(ctx, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(ctx) })
	return &client{conn, t, ctx, config}
}

func (c *client) another() *client { return connect(c.t, c.config) }

// run returns the last statement's rows, separated by semicolons.
func (c *client) run(sql string) string {
	c.t.Helper()
	results, err := c.Exec(c.ctx, sql).ReadAll()
	require.NoError(c.t, err, sql)
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		rows = append(rows, cells(row))
	}
	return strings.Join(rows, ";")
}

func cells(row [][]byte) string {
	texts := make([]string, len(row))
	for i, value := range row {
		switch {
		case value == nil:
			texts[i] = "NULL"
		case len(value) > 0 && value[0] == 0:
			texts[i] = fmt.Sprintf("0x%x", value)
		default:
			texts[i] = string(value)
		}
	}
	return strings.Join(texts, ",")
}

func requireCode(t testing.TB, code string, err error) *pgconn.PgError {
	t.Helper()
	var failure *pgconn.PgError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.Code, failure.Message)
	return failure
}

type messages = []pgproto3.FrontendMessage

// exchange sends messages and checks the replies, each in short.
func (c *client) exchange(sent messages, want ...string) {
	c.t.Helper()
	for _, m := range sent {
		c.Frontend().Send(m)
	}
	require.NoError(c.t, c.Frontend().Flush())
	var got []string
	for i := range want {
		m, err := c.ReceiveMessage(c.ctx)
		require.NoError(c.t, err, "after %q", got)
		if got = append(got, summary(m)); got[i] != want[i] {
			require.Equal(c.t, want, got, "%+v", m)
		}
	}
}

func summary(message pgproto3.BackendMessage) string {
	switch m := message.(type) {
	case *pgproto3.DataRow:
		return cells(m.Values)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ErrorResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.ReadyForQuery:
		return "Ready " + string(m.TxStatus)
	case *pgproto3.ParameterStatus:
		return m.Name + "=" + m.Value
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("Parameters ", m.ParameterOIDs)
	case *pgproto3.RowDescription:
		text := "Columns"
		for _, field := range m.Fields {
			text += fmt.Sprintf(" %s/%d", field.Name, field.Format)
		}
		return text
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

var sync = &pgproto3.Sync{}

func query(sql string) messages { return messages{&pgproto3.Query{String: sql}} }

// unnamed parses, binds and executes a statement.
func unnamed(sql string, then ...pgproto3.FrontendMessage) messages {
	return append(messages{&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{}}, then...)
}

const (
	parsed = "ParseComplete"
	bound  = "BindComplete"
	idle   = "Ready I"
)
