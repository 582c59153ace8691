package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// checkExample runs examples/hybrid.sql with no index, with indexes, and after
// kills. ask returns a statement's rows, with scores to six decimals.
func checkExample(t *testing.T, s *server, ask func(sql string) []string) {
	file, err := os.Open("../../examples/hybrid.sql")
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	var indexes, searches []string
	for script := newScript(file); ; {
		sql, _, err := script.next()
		if err == io.EOF {
			break
		}
		require.NoError(t, err)
		switch {
		case strings.HasPrefix(sql, "CREATE INDEX"):
			indexes = append(indexes, sql)
		case strings.HasPrefix(sql, "SELECT"):
			searches = append(searches, sql)
		default:
			ask(sql)
		}
	}
	check := func(when string) {
		var got [][]string
		for _, sql := range searches {
			got = append(got, ask(sql))
		}
		require.Equal(t, [][]string{
			{"B 0.364814", "A 0.277259"},
			{"A 1.000000", "C 0.999309"},
			{"A 0.032522", "B 0.016393", "C 0.016129"},
			{"C", "D"},
		}, got, when)
	}
	for _, stage := range []struct {
		name  string
		setup []string
	}{
		{"no index", nil},
		{"indexes", indexes},
		{"rewritten rows", []string{"UPDATE docs SET body = body || '', v = v + '[0,0,0]' WHERE id IN ('A', 'C')"}},
		{"vacuumed indexes", []string{"VACUUM docs"}},
	} {
		for _, sql := range stage.setup {
			ask(sql)
		}
		check(stage.name)
		s.kill()
		s.start()
		check(stage.name + ", after a kill")
	}
}

func TestExampleThroughPgx(t *testing.T) {
	t.Parallel()
	s := startServer(t, "secret")
	checkExample(t, s, func(sql string) []string {
		rows, _ := s.client("secret").Query(t.Context(), sql)
		lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
			values, err := row.Values()
			return fmt.Sprintf("%s"+strings.Repeat(" %.6f", max(len(values)-1, 0)), values...), err
		})
		require.NoError(t, err, sql)
		return lines
	})
}
