package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBackupRestoreAndCheck(t *testing.T) {
	s := startServer(t, "secret")
	run := func(args ...string) (string, error) {
		output, err := program(t.Context(), "", args...).CombinedOutput()
		return string(output), err
	}
	mustRun := func(args ...string) string {
		output, err := run(args...)
		require.NoError(t, err, output)
		return output
	}
	_, err := s.client("secret").Exec(t.Context(), `
		CREATE TABLE notes (id serial PRIMARY KEY, body text, v vector(2));
		CREATE INDEX ON notes USING bm25 (body);
		CREATE INDEX ON notes USING hnsw (v vector_l2_ops);
		INSERT INTO notes (body, v) VALUES ('late refund', '[0,1]'), ('late parcel', '[1,0]')`)
	require.NoError(t, err)

	folder := t.TempDir()
	archive, restored := filepath.Join(folder, "backup.gz"), filepath.Join(folder, "restored")
	output, err := run("backup", archive, "--url", fmt.Sprintf("postgres://dowse:wrong@%s/dowse", s.address))
	require.Error(t, err)
	require.Contains(t, output, "password authentication failed")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)

	mustRun("backup", archive, "--url", fmt.Sprintf("postgres://dowse:secret@%s/dowse", s.address))
	output, err = run("check", "--data", restored)
	require.Error(t, err)
	require.Contains(t, output, "is not a data folder")
	mustRun("restore", archive, "--data", restored)
	require.Contains(t, mustRun("check", "--data", restored), "No damage found")
	require.Contains(t, mustRun("sql", "--data", restored, "-c",
		"SELECT body FROM notes, RRF(MATCH(body, 'parcel'), KNN(v, '[1,0]', 1))"), "late parcel")
}
