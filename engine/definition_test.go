package engine_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

func TestRacingSchemaChangesLoseNoRow(t *testing.T) {
	changes := []string{
		"ALTER TABLE t ALTER n TYPE numeric",
		"ALTER TABLE t ALTER n TYPE int",
		"ALTER TABLE t ADD IF NOT EXISTS extra serial UNIQUE",
		"ALTER TABLE t DROP IF EXISTS extra",
		"CREATE INDEX IF NOT EXISTS by_n ON t (n)",
		"CREATE INDEX IF NOT EXISTS words ON t USING bm25 (body)",
		"DROP INDEX IF EXISTS by_n, words",
		"REINDEX TABLE t",
		"COMMENT ON TABLE t IS 'busy'",
		"ALTER TYPE mood RENAME TO feeling; ALTER TYPE feeling RENAME TO mood",
		"BEGIN; TRUNCATE t; ROLLBACK",
	}
	const setup = `CREATE TYPE mood AS ENUM ('fine');
		CREATE TABLE t (id serial PRIMARY KEY, n int CHECK (n = 1), body text, m mood DEFAULT 'fine')`
	var inserted atomic.Int64
	checker := race(t, setup, func(r racer) error {
		switch r.IntN(10) {
		case 0, 1:
			_, err := r.exec(changes[r.IntN(len(changes))], sqlerr.DeadlockDetected)
			return err
		case 2:
			before := inserted.Load()
			copied, err := r.exec("CREATE TEMP TABLE snapshot ON COMMIT DROP AS SELECT id FROM t WHERE n = 1")
			if err == nil && copied < before {
				return fmt.Errorf("copied %d of at least %d rows", copied, before)
			}
			return err
		}
		n, err := r.exec("INSERT INTO t (n, body) VALUES (1, 'word')", sqlerr.DeadlockDetected)
		inserted.Add(max(n, 0))
		return err
	})
	for _, source := range []string{"t", "t WHERE n = 1", "t, MATCH(body, 'word')"} {
		require.NoError(t, checker.expect(inserted.Load(), "SELECT count(DISTINCT id) FROM "+source))
	}
}
