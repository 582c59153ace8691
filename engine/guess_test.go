package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestGuessedRowsAreTheIndexedRows moves, swaps and deletes serial keys under readers old and new.
func TestGuessedRowsAreTheIndexedRows(t *testing.T) {
	db := open(t, Options{})
	writer, old := connect(t, db), connect(t, db)
	exec(t, writer, `CREATE TABLE t (id int UNIQUE, was int); INSERT INTO t SELECT i + 10, i FROM generate_series(1, 30000) i`)
	random := rand.New(rand.NewPCG(1, 1))
	near := func() int { return 1900 + random.IntN(300) }
	answer := func(conn *Conn, sql string, arg any) (rows []string) {
		for row, err := range conn.Query(t.Context(), sql, arg) {
			require.NoError(t, err)
			var value int
			require.NoError(t, row.Scan(&value))
			rows = append(rows, fmt.Sprint(value))
		}
		return rows
	}
	for round := range 60 {
		if round%30 == 0 {
			exec(t, old, "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ")
		}
		exec(t, writer, "BEGIN")
		a, b := near(), near()
		exec(t, writer, []string{
			fmt.Sprintf("DELETE FROM t WHERE id = %d", a),
			fmt.Sprintf("UPDATE t SET id = NULL WHERE id = %d", a),
			fmt.Sprintf("DELETE FROM t WHERE id = %d; UPDATE t SET id = %[1]d WHERE id = %d", a, b),
			fmt.Sprintf("INSERT INTO t VALUES (%d, -1) ON CONFLICT DO NOTHING", a),
		}[random.IntN(4)])
		if round%2 == 0 {
			exec(t, writer, "COMMIT")
		}
		for _, conn := range []*Conn{writer, old} {
			// The lookups go first, since a scan brings the cached columns up to date.
			keys, found := []int{20_001, 20_002, a, 20_001, 20_002, b}, [][]string{}
			for _, key := range keys {
				found = append(found, answer(conn, "SELECT was FROM t WHERE id = $1", key))
			}
			for i, key := range keys {
				require.Equal(t, answer(conn, "SELECT was FROM t WHERE id + 0 = $1", key), found[i])
			}
			for range 40 {
				keys = append(keys, near())
			}
			for _, column := range []string{"was", "id"} {
				require.ElementsMatch(t, answer(conn, "SELECT "+column+" FROM t WHERE id + 0 = ANY($1)", keys),
					answer(conn, "SELECT "+column+" FROM t WHERE id = ANY($1)", keys))
			}
		}
		exec(t, writer, "COMMIT")
	}
}
