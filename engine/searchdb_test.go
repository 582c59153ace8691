package engine_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

// searchDB is a database on a disk that can crash.
type searchDB struct {
	testing.TB
	options engine.Options
	disk    *vfs.MemFS
	db      *engine.DB
	conn    *engine.Conn
}

func newSearchDB(t testing.TB, options engine.Options) *searchDB {
	s := &searchDB{TB: t, options: options, disk: vfs.NewCrashableMem()}
	s.open()
	t.Cleanup(s.close)
	return s
}

// openWith is for a test that brings its own folder or disk, and closes the database itself.
func openWith(t testing.TB, options engine.Options) *searchDB {
	db, err := engine.Open(options)
	require.NoError(t, err)
	return (&searchDB{TB: t, db: db}).another()
}

func (s *searchDB) open() {
	s.options.Dir, s.options.FS = "data", s.disk
	opened := openWith(s.TB, s.options)
	s.db, s.conn = opened.db, opened.conn
}

func (s *searchDB) close() {
	s.conn.Close()
	require.NoError(s, s.db.Close())
}

// another returns the same database through a new connection.
func (s *searchDB) another() *searchDB {
	other := *s
	var err error
	other.conn, err = s.db.Connect()
	require.NoError(s, err)
	return &other
}

func (s *searchDB) crash(random *rand.Rand) {
	crashed := s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
	s.close()
	s.disk = crashed
	s.open()
}

func (s *searchDB) exec(sql string, args ...any) {
	s.Helper()
	_, err := s.conn.Exec(s.Context(), sql, args...)
	require.NoError(s, err, sql)
}

func (s *searchDB) fails(code sqlerr.Code, sql string, args ...any) {
	s.Helper()
	_, err := s.conn.Exec(s.Context(), sql, args...)
	require.True(s, sqlerr.Is(err, code), "%.200s: %v", sql, err)
}

// lines returns a query's rows as text.
func (s *searchDB) lines(sql string, args ...any) []string {
	s.Helper()
	lines, err := s.tryLines(sql, args...)
	require.NoError(s, err, sql)
	return lines
}

func (s *searchDB) tryLines(sql string, args ...any) (lines []string, err error) {
	s.Helper()
	for row, err := range s.conn.Query(s.Context(), sql, args...) {
		if err != nil {
			return nil, err
		}
		values := make([]string, len(row.Columns()))
		targets := make([]any, len(values))
		for i := range values {
			targets[i] = &values[i]
		}
		require.NoError(s, row.Scan(targets...), sql)
		lines = append(lines, strings.Join(values, " "))
	}
	return lines, nil
}

func (s *searchDB) plan(sql string, args ...any) string {
	s.Helper()
	return strings.Join(s.lines("EXPLAIN "+sql, args...), "\n")
}
