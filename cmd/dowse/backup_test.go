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

	other := filepath.Join(folder, "notes.csv")
	require.NoError(t, os.WriteFile(other, []byte("id,body"), 0o600))
	output, err = run("backup", other, "--url", s.url("secret"))
	require.Error(t, err)
	require.Contains(t, output, "is not an earlier backup")

	for range 2 {
		mustRun(t, "backup", archive, "--url", s.url("secret"))
	}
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

func TestCheckReportsAndRebuildsADamagedSegment(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	mustRun(t, "sql", "--data", dir, "-c", `CREATE TABLE t AS SELECT 'all ' || md5(n::text) AS body FROM generate_series(1, 3000) n;
		CREATE INDEX words ON t USING bm25 (body)`)
	require.Contains(t, mustRun(t, "check", "--data", dir), "No damage found") // and the log is now in files
	// Only the segment's pages are large enough to be in such a file.
	files, _ := filepath.Glob(filepath.Join(dir, "*.blob"))
	require.Len(t, files, 1)
	data, err := os.ReadFile(files[0])
	require.NoError(t, err)
	data[len(data)/2] ^= 1
	require.NoError(t, os.WriteFile(files[0], data, 0o600))

	require.Contains(t, mustRun(t, "check", "--data", dir), `the indexes ["words"]`)
	require.Contains(t, mustRun(t, "sql", "--data", dir, "-c", "SELECT count(*) FROM t, MATCH(body, 'all')"), "3000")
}
