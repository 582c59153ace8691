package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

// The later cursor finds the index at its first row but searches only at its
// last ones, after the earlier cursor has made the transaction index its rows again.
func TestCursorKeepsTheUncommittedSegmentsThatItSearches(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.exec("CREATE TABLE d (id int PRIMARY KEY, body text)")
	s.exec("CREATE INDEX ON d USING bm25 (body) WITH (analyzer = 'simple')")
	s.exec("BEGIN")
	s.exec("INSERT INTO d SELECT g, 'w' || g % 7 || ' ' || md5(g::text) FROM generate_series(1, 6000) g")
	s.exec("DECLARE earlier CURSOR FOR SELECT count(*) FROM d, MATCH(body, 'w1')")
	s.exec("INSERT INTO d VALUES (7000, 'w1')")
	s.exec(`DECLARE later CURSOR FOR
		SELECT g, (SELECT count(*) FILTER (WHERE MATCH(body, 'w1')) FROM d WHERE id = g) FROM generate_series(-5000, 2) g`)
	require.Equal(t, []string{"-5000 0"}, s.lines("FETCH 1 FROM later"))
	require.Equal(t, []string{"858"}, s.lines("FETCH 1 FROM earlier"))
	s.exec("MOVE 5000 FROM later")
	require.Equal(t, []string{"1 1", "2 0"}, s.lines("FETCH ALL FROM later"))
	s.exec("COMMIT")
	require.Equal(t, []string{"859"}, s.lines("SELECT count(*) FROM d, MATCH(body, 'w1')"))
}
