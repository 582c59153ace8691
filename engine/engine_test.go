package engine

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	define("test_panic(int4) int4 volatile", func(_ *Session, args []types.Value) (types.Value, error) {
		return args[args[0].Int], nil
	})
}

func TestGoValuesGoInAndComeOut(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	at := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	var (
		n       int
		empty   string
		missing = new(string)
		list    []string
		when    time.Time
		vector  []float32
		object  map[string]int
		rows    int
	)
	const sql = "SELECT $1::int8, $2::text, $3::text, $4::text[], $5::timestamptz, $6::vector, $7::jsonb"
	for row, err := range conn.Query(t.Context(), sql, 7, "", nil, []string{"a,b", "환불"}, at, []float32{1, 0.1}, map[string]int{"k": 1}) {
		require.NoError(t, err)
		require.NoError(t, row.Scan(&n, &empty, &missing, &list, &when, &vector, &object))
		require.Equal(t, "int8", row.Columns()[0])
		rows++
	}
	require.Equal(t, []any{1, 7, "", (*string)(nil), []string{"a,b", "환불"}, at, []float32{1, 0.1}, map[string]int{"k": 1}},
		[]any{rows, n, empty, missing, list, when.UTC(), vector, object})

	requireFails(t, sqlerr.ProtocolViolation, conn, "SELECT $1::int", 1, 2)
	requireFails(t, sqlerr.DatatypeMismatch, conn, "SELECT $1::int", struct{}{})
}

func TestQueryLoop(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, "CREATE TABLE t (id int)")
	for range conn.Query(t.Context(), "INSERT INTO t SELECT generate_series(1, 5000) RETURNING id") {
		requireFails(t, sqlerr.ObjectInUse, conn, "SELECT 1")
		break
	}
	require.PanicsWithValue(t, "mine", func() {
		for range conn.Query(t.Context(), "DELETE FROM t RETURNING id") {
			panic("mine")
		}
	})
	require.EqualValues(t, 5000, exec(t, conn, "SELECT * FROM t"))
}

func TestCopy(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, "CREATE TABLE t (id int, body text)")
	rows, err := conn.CopyFrom(t.Context(), "COPY t FROM STDIN CSV", strings.NewReader("1,a\n2,\n"))
	require.NoError(t, err)
	require.EqualValues(t, 2, rows)
	var out bytes.Buffer
	_, err = conn.CopyTo(t.Context(), "COPY t TO STDOUT", &out)
	require.NoError(t, err)
	require.Equal(t, "1\ta\n2\t\\N\n", out.String())
	requireFails(t, sqlerr.ObjectNotInPrerequisiteState, conn, "COPY t FROM STDIN")
}

func TestContextStopsStatement(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := conn.Exec(ctx, "SELECT pg_sleep(60)")
	require.True(t, sqlerr.Is(err, sqlerr.QueryCanceled), "%v", err)
	exec(t, conn, "SELECT 1")
}

func TestPanicFailsOneStatement(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	exec(t, conn, "CREATE TABLE t (id int PRIMARY KEY)")
	for range 3 {
		requireFails(t, sqlerr.InternalError, conn, "INSERT INTO t VALUES (test_panic($1))", 5)
		exec(t, conn, "INSERT INTO t VALUES (test_panic($1))", 0)
		require.EqualValues(t, 1, exec(t, conn, "DELETE FROM t"))
	}
}

func TestLongStatementIsChargedToTheBudget(t *testing.T) {
	db := open(t, Options{Memory: minMemory})
	conn, before := connect(t, db), db.Stats().MemoryUsed
	requireFails(t, sqlerr.OutOfMemory, conn, "VALUES (1)"+strings.Repeat(",(1)", 1<<20))
	exec(t, conn, "SELECT '"+strings.Repeat(",(1)", 1<<20)+"'")
	require.Equal(t, before, db.Stats().MemoryUsed)
}

func TestWhatASessionKeepsIsChargedToTheBudget(t *testing.T) {
	for _, test := range []struct{ keep, free string }{
		{"PREPARE p%d AS SELECT '" + strings.Repeat("x", 100_000) + "'", "DEALLOCATE ALL"},
		{"DECLARE c%d CURSOR WITH HOLD FOR SELECT repeat('x', 500000)", "CLOSE ALL"},
	} {
		db := open(t, Options{Memory: minMemory})
		conn, before := connect(t, db), db.Stats().MemoryUsed
		var err error
		for i := 0; i < 1000 && err == nil; i++ {
			_, err = conn.Exec(t.Context(), fmt.Sprintf(test.keep, i))
		}
		require.True(t, sqlerr.Is(err, sqlerr.OutOfMemory), "%v", err)
		exec(t, connect(t, db), "PREPARE small AS SELECT 1")
		exec(t, conn, test.free)
		require.Equal(t, before, db.Stats().MemoryUsed)
	}
}

func temporarySchemas(db *DB) (count int) {
	for object := range db.catalog().Objects() {
		if schema, ok := object.(*catalog.Schema); ok && schema.Temporary {
			count++
		}
	}
	return count
}

func TestTemporaryTablesEndWithTheirConnection(t *testing.T) {
	dir := t.TempDir()
	db := open(t, Options{Dir: dir})
	closed, crashed := connect(t, db), connect(t, db)
	for _, conn := range []*Conn{closed, crashed} {
		exec(t, conn, "CREATE TEMP TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES")
	}
	require.True(t, sqlerr.Is(db.Close(), sqlerr.ObjectInUse))
	closed.Close()
	requireFails(t, sqlerr.ConnectionDoesNotExist, closed, "SELECT 1")
	db.dismiss(crashed.session)
	require.Equal(t, 1, temporarySchemas(db))
	require.NoError(t, db.Close())
	require.Zero(t, temporarySchemas(open(t, Options{Dir: dir})))
}

func TestStatementsAreCompiledOnceAndForgotten(t *testing.T) {
	conn := connect(t, open(t, Options{}))
	s, key := conn.session, cacheKey{sql: "SELECT 'often'"}
	exec(t, conn, key.sql)
	exec(t, conn, key.sql)
	first, _ := s.cache.get(key)
	program := first[0].binding.program.Get()
	require.NotNil(t, program)
	for i := range 5 * cacheGeneration {
		exec(t, conn, fmt.Sprint("SELECT ", i))
		exec(t, conn, key.sql)
	}
	last, _ := s.cache.get(key)
	require.Same(t, program, last[0].binding.program.Get())
	require.LessOrEqual(t, len(s.cache.held.Get().recent)+len(s.cache.held.Get().older), 2*cacheGeneration)
}

func TestUnknownUsersLookReal(t *testing.T) {
	db := open(t, Options{})
	require.False(t, db.HasPassword(Superuser))
	require.NoError(t, db.SetPassword(Superuser, "비밀"))
	require.True(t, db.PasswordIs(Superuser, "비밀"))
	require.False(t, db.PasswordIs(Superuser, "guess"))
	known, decoy := db.Credentials(Superuser), db.Credentials("nobody")
	require.Equal(t, known.Iters, decoy.Iters)
	require.Len(t, decoy.Salt, len(known.Salt))
	require.Equal(t, decoy, db.Credentials("nobody"))
	require.NotEqual(t, decoy.Salt, db.Credentials("somebody").Salt)
}
