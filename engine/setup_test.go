package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dowse/sql/sqlerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, options Options) *DB {
	db, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func connect(t testing.TB, db *DB) *Conn {
	conn, err := db.Connect()
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func connectAs(t testing.TB, db *DB, user string) *Conn {
	conn, err := db.ConnectAs(Login{User: user})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func exec(t testing.TB, conn *Conn, sql string, args ...any) int64 {
	t.Helper()
	rows, err := conn.Exec(t.Context(), sql, args...)
	require.NoError(t, err, sql)
	return rows
}

func requireFails(t *testing.T, code sqlerr.Code, conn *Conn, sql string, args ...any) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql, args...)
	require.True(t, sqlerr.Is(err, code), "%s: %v", sql, err)
}

// textRows returns a query's rows, each as the text of its values.
func textRows(t testing.TB, conn *Conn, sql string, args ...any) (rows []string) {
	t.Helper()
	for row, err := range conn.Query(t.Context(), sql, args...) {
		require.NoError(t, err, sql)
		var cells []string
		for _, column := range row.batch.Columns {
			if value := column.Get(row.index); !value.Null {
				cells = append(cells, string(column.Type.Format(row.result.Env, nil, value)))
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func count(t *testing.T, conn *Conn, sql string) (n int64) {
	for row, err := range conn.Query(t.Context(), sql) {
		require.NoError(t, err, sql)
		require.NoError(t, row.Scan(&n))
	}
	return n
}
