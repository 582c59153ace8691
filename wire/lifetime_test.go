package wire_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
)

const endless = "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b, generate_series(1, 100000) c WHERE a + b + c < 0"

// cancelled runs a statement while asking again and again to cancel it.
func (c *client) cancelled(sql string) error {
	done := make(chan error)
	go func() { done <- c.Exec(c.ctx, sql).Close() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(20 * time.Millisecond):
			require.NoError(c.t, c.CancelRequest(c.ctx))
		}
	}
}

func TestCancel(t *testing.T) {
	c := start(t)
	_ = requireCode(t, "57014", c.cancelled("INSERT INTO d VALUES (1); "+endless))
	require.NoError(t, c.CancelRequest(c.ctx))
	require.Equal(t, "0", c.run("SELECT count(*) FROM d"))

	c.run("INSERT INTO d VALUES (1); COMMIT; BEGIN; DELETE FROM d")
	_ = requireCode(t, "57014", c.another().cancelled("DELETE FROM d"))
}

func TestTimeouts(t *testing.T) {
	c := start(t)
	failure := requireCode(t, "57014", c.Exec(c.ctx, "SET statement_timeout = 20; "+endless).Close())
	require.Equal(t, "canceling statement due to statement timeout", failure.Message)

	c.run("INSERT INTO d VALUES (1); COMMIT; BEGIN; DELETE FROM d")
	other := c.another()
	_ = requireCode(t, "55P03", other.Exec(c.ctx, "SET lock_timeout = 20; DELETE FROM d").Close())

	c.run("SET idle_in_transaction_session_timeout = 20")
	_, err := c.ReceiveMessage(c.ctx)
	_ = requireCode(t, "25P03", err)
	require.Equal(t, "1", other.run("DELETE FROM d RETURNING id"))

	other.run("SET idle_session_timeout = 20")
	_, err = other.ReceiveMessage(c.ctx)
	_ = requireCode(t, "57P05", err)

	for _, sql := range []string{"SELECT 1", endless} {
		c = c.another()
		c.run("SET transaction_timeout = 100")
		if err = c.Exec(c.ctx, "BEGIN; "+sql).Close(); err == nil {
			_, err = c.ReceiveMessage(c.ctx)
		}
		_ = requireCode(t, "25P04", err)
	}
}

func TestVanishedClientHoldsNothing(t *testing.T) {
	if *url != "" {
		t.Skip("PostgreSQL finishes the statement of a client that has gone")
	}
	c := start(t)
	for _, last := range []messages{
		nil,
		query(endless),
		query("SELECT generate_series(1, 1000000000)"),
		append(query("COPY d FROM STDIN"), &pgproto3.CopyData{Data: []byte("2\thalf")}),
		unnamed("INSERT INTO d VALUES (2)"),
	} {
		gone := c.another()
		gone.run("BEGIN; INSERT INTO d VALUES (1)")
		gone.exchange(last)
		require.NoError(t, gone.Conn().Close())
		require.Equal(t, "1", c.run("INSERT INTO d VALUES (1); DELETE FROM d RETURNING id"))
	}
}
