package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

func TestHugeTextIsRefusedBeforeItIsAnalyzed(t *testing.T) {
	s := newSearchDB(t, engine.Options{Memory: 128 << 20})
	s.exec("CREATE TABLE d (body text)")
	s.exec("CREATE INDEX ON d USING bm25 (body) WITH (analyzer = 'simple')")
	s.exec("INSERT INTO d VALUES (repeat('a few words ', 50000))")
	for sql, code := range map[string]sqlerr.Code{
		"INSERT INTO d VALUES (repeat('a ', 3000000))":          sqlerr.OutOfMemory,
		"SELECT * FROM tokenize(repeat(' ', 17000000))":         sqlerr.ProgramLimitExceeded,
		"SELECT highlight(repeat(' ', 17000000), 'a')":          sqlerr.ProgramLimitExceeded,
		"SELECT 1 FROM d, MATCH(body, repeat('word', 1100000))": sqlerr.ProgramLimitExceeded,
	} {
		_, err := s.conn.Exec(t.Context(), sql)
		require.True(t, sqlerr.Is(err, code), "%s: %v", sql, err)
	}
	require.Equal(t, []string{"1"}, s.lines("SELECT count(*) FROM d, MATCH(body, 'a')"))
}
