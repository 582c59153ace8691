package wire_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
)

func TestTimeoutReachesAStatementThatWaitsForItsClient(t *testing.T) {
	if *url != "" {
		t.Skip("PostgreSQL waits for the client")
	}
	for _, last := range []messages{
		append(query("COPY d FROM STDIN"), &pgproto3.CopyData{Data: []byte("2\thalf")}),
		query("SELECT '" + strings.Repeat("x", 1000) + "', generate_series(1, 1000000000)"),
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			c := start(t)
			stalled := c.another()
			stalled.run("BEGIN; INSERT INTO d VALUES (1); SET statement_timeout = 1000")
			stalled.exchange(last)
			require.Equal(t, "1", c.run("INSERT INTO d VALUES (1) RETURNING id"))
		})
	}
}
