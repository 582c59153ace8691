package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPublicRelationsShowNoPassword(t *testing.T) {
	db := open(t, Options{})
	setter, reader := connect(t, db), connect(t, db)
	exec(t, setter, "ALTER ROLE dowse PASSWORD 'hunter2'")
	require.Equal(t, int64(1), count(t, reader, "SELECT count(*) FROM pg_stat_activity WHERE query = 'ALTER ROLE'"))
	require.Zero(t, count(t, reader, "SELECT count(*) FROM pg_roles WHERE rolpassword LIKE 'SCRAM%'"))
}

func TestEverySystemRelationCanBeRead(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, `CREATE TYPE mood AS ENUM ('ok'); CREATE TEMP TABLE scratch (a serial);
		CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t CHECK (up > 0), m mood DEFAULT 'ok', body text);
		CREATE INDEX ON t USING bm25 (body); CREATE VIEW v AS TABLE t; INSERT INTO t VALUES (1, 1, 'ok', 'word');
		PREPARE p AS SELECT 1; DECLARE c CURSOR WITH HOLD FOR SELECT 1`)
	var queries []string
	for row, err := range conn.Query(t.Context(), "SELECT oid::regclass::text FROM pg_class WHERE oid < 16384") {
		require.NoError(t, err)
		var name string
		require.NoError(t, row.Scan(&name))
		queries = append(queries, fmt.Sprintf("SELECT count(r::text) FROM %s r", name))
	}
	require.Greater(t, len(queries), 80)
	for _, query := range queries {
		count(t, conn, query)
	}
}

func TestSubqueryAboutEachObjectIsNotQuadratic(t *testing.T) {
	allocations := func(tables int) float64 {
		conn := connect(t, open(t, Options{}))
		var script strings.Builder
		for i := range tables {
			fmt.Fprintf(&script, "CREATE TABLE t%d (a int, b int, c int);", i)
		}
		exec(t, conn, script.String())
		return testing.AllocsPerRun(1, func() {
			require.Equal(t, int64(3*tables), count(t, conn, `SELECT sum((SELECT count(*) FROM pg_attribute WHERE attrelid = c.oid))::int8
				FROM pg_class c WHERE relnamespace = 'public'::regnamespace`))
		})
	}
	require.Less(t, allocations(400), 5*allocations(100))
}
