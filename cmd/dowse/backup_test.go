package main

import (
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
	_, err := s.client("secret").Exec(t.Context(), `
		CREATE TABLE notes (id serial PRIMARY KEY, body text, v vector(2));
		CREATE INDEX ON notes USING bm25 (body);
		CREATE INDEX ON notes USING hnsw (v vector_l2_ops);
		INSERT INTO notes (body, v) VALUES ('late refund', '[0,1]'), ('late parcel', '[1,0]')`)
	require.NoError(t, err)

	folder := t.TempDir()
	archive, restored := filepath.Join(folder, "backup.gz"), filepath.Join(folder, "restored")
	output, err := run("backup", archive, "--url", s.url("wrong"))
	require.Error(t, err)
	require.Contains(t, output, "password authentication failed")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)

	mustRun(t, "backup", archive, "--url", s.url("secret"))
	output, err = run("check", "--data", restored)
	require.Error(t, err)
	require.Contains(t, output, "is not a data folder")
	mustRun(t, "restore", archive, "--data", restored)
	require.Contains(t, mustRun(t, "check", "--data", restored), "No damage found")
	require.Contains(t, mustRun(t, "sql", "--data", restored, "-c",
		"SELECT body FROM notes, RRF(MATCH(body, 'parcel'), KNN(v, '[1,0]', 1))"), "late parcel")
}

func TestBackupUnderWritesIsOneMoment(t *testing.T) {
	t.Parallel()
	s := startServer(t, "secret")
	l := newLedger(s)
	wait := l.write(s, 1)
	l.awaitCommits(100)
	before := l.snapshot()
	archive, restored := filepath.Join(t.TempDir(), "backup.gz"), filepath.Join(t.TempDir(), "restored")
	mustRun(t, "backup", archive, "--url", s.url("secret"))
	s.kill()
	wait()

	l.acknowledged, s.dir = before, restored
	mustRun(t, "restore", archive, "--data", restored)
	s.check()
	s.start()
	l.verify(s)
}
