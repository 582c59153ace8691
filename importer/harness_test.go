package importer

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/wire"
)

// database is an empty one in memory, with a folder for files.
type database struct {
	*testing.T
	conn  *pgx.Conn
	local *wire.Local
	dir   string
}

func newDatabase(t *testing.T) *database {
	db, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	d := &database{T: t, local: wire.ServeLocal(db, wire.Trusted), dir: t.TempDir()}
	t.Cleanup(func() { require.NoError(t, errors.Join(d.local.Close(), db.Close())) })
	d.logIn(engine.Superuser)
	return d
}

func (d *database) logIn(user string) {
	config, err := d.local.Config(engine.DefaultDatabase, user, "")
	require.NoError(d, err)
	d.conn, err = pgx.ConnectConfig(d.Context(), config)
	require.NoError(d, err)
}

// each runs a subtest on the same database, after dropping the table t.
func (d *database) each(name string, test func(d *database)) {
	d.Run(name, func(t *testing.T) {
		sub := *d
		sub.T = t
		sub.query("DROP TABLE IF EXISTS t")
		test(&sub)
	})
}

func (d *database) file(name, content string) string {
	path := filepath.Join(d.dir, name)
	require.NoError(d, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (d *database) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(d, err)
	return string(content)
}

func (d *database) run(o Options) (*Result, error) {
	job, err := Open(d.Context(), o)
	if err != nil {
		return nil, err
	}
	result, err := job.Run(d.Context(), d.conn)
	return result, errors.Join(err, job.Close())
}

// try imports content from standard input into the table t.
func (d *database) try(content string, o Options) (*Result, error) {
	o.Paths, o.Stdin, o.Table = []string{"-"}, strings.NewReader(content), cmp.Or(o.Table, "t")
	return d.run(o)
}

func (d *database) load(content string, o Options) *Result {
	d.Helper()
	result, err := d.try(content, o)
	require.NoError(d, err)
	return result
}

// query returns the last statement's rows, one a line, with | between values.
func (d *database) query(sql string) string {
	d.Helper()
	results, err := d.conn.PgConn().Exec(d.Context(), sql).ReadAll()
	require.NoError(d, err, sql)
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = string(value); value == nil {
				values[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return strings.Join(lines, "\n")
}

func (d *database) expect(sql, want string) {
	d.Helper()
	require.Equal(d, want, d.query(sql), sql)
}

// expectTable checks the table t's columns and rows.
func (d *database) expectTable(columns, rows string) {
	d.Helper()
	d.expect(`SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0`, columns)
	d.expect("SELECT * FROM t", rows)
}
