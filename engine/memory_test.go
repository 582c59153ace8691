package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

func TestLargeStepsFailInsideTheBudgetAndGiveItBack(t *testing.T) {
	db, err := engine.Open(engine.Options{Memory: 64 << 20})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	conn, err := db.Connect()
	require.NoError(t, err)
	defer conn.Close()

	for _, sql := range []string{
		"SELECT n FROM generate_series(1, $1) n ORDER BY -n",
		"SELECT n, count(*) FROM generate_series(1, $1) n GROUP BY n",
		"SELECT DISTINCT n::text FROM generate_series(1, $1) n",
		"SELECT FROM generate_series(1, $1) a JOIN generate_series(1, $1) b ON a = b",
		"SELECT generate_series(1, $1) EXCEPT SELECT generate_series(1, $1)",
		"SELECT string_agg(repeat('x', 100), ',') FROM generate_series(1, $1)",
		"SELECT row_number() OVER () FROM generate_series(1, $1)",
		"WITH kept AS MATERIALIZED (SELECT generate_series(1, $1)) SELECT count(*) FROM kept",
		"SELECT repeat('x', $1 / 1000 + n) FROM generate_series(1, 2000) n",
	} {
		_, err := conn.Exec(t.Context(), sql, 1_000_000_000)
		require.True(t, sqlerr.Is(err, sqlerr.OutOfMemory), "%s: %v", sql, err)
		_, err = conn.Exec(t.Context(), sql, 100_000)
		require.NoError(t, err, sql)
	}
}
