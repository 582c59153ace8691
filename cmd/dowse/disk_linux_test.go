package main

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

func requireCode(t *testing.T, code string, err error) {
	t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	require.True(t, ok && failure.Code == code, "%v", err)
}

// fillVolume makes a file of the space that is free now, and no more that is freed meanwhile.
func fillVolume(t *testing.T, path string) {
	var volume syscall.Statfs_t
	require.NoError(t, syscall.Statfs(filepath.Dir(path), &volume))
	if err := os.WriteFile(path, make([]byte, int64(volume.Bavail)*volume.Bsize), 0o600); err != nil {
		require.ErrorIs(t, err, syscall.ENOSPC)
	}
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	volume := t.TempDir()
	if err := syscall.Mount("tmpfs", volume, "tmpfs", 0, "size=64m,mode=700"); err != nil {
		t.Skip("cannot mount a small volume:", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(volume, syscall.MNT_DETACH)) })
	other := filepath.Join(volume, "other")
	require.NoError(t, os.WriteFile(other, make([]byte, 24<<20), 0o600))
	s := &server{t: t, dir: filepath.Join(volume, "data"), password: "secret"}
	s.start()
	t.Cleanup(s.kill)

	conn, rows := s.client("secret"), int64(0)
	exec := func(sql string, sign int64) error {
		tag, err := conn.Exec(t.Context(), sql)
		if err == nil {
			rows += sign * tag.RowsAffected()
		}
		return err
	}
	insert := func() error {
		return exec(`INSERT INTO docs (body, v, payload) SELECT 'refund', ARRAY[n, 1],
			(SELECT string_agg(md5(random()::text), '') FROM generate_series(n, n + 100)) FROM generate_series(1, 100) n`, +1)
	}
	read := func() {
		for _, from := range []string{"docs", "docs, MATCH(body, 'refund')", "docs, KNN(v, '[1,1]', 100000)"} {
			var count int64
			require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(payload) FROM "+from).Scan(&count))
			require.Equal(t, rows, count, from)
		}
	}
	whileFull := func() {
		read()
		require.NoError(t, exec("DELETE FROM docs WHERE id IN (SELECT id FROM docs LIMIT 10)", -1))
		s.kill()
		s.start()
		conn = s.client("secret")
		read()
	}
	require.NoError(t, exec(`CREATE TABLE docs (id serial PRIMARY KEY, body text, v vector(2), payload text);
		CREATE INDEX ON docs USING bm25 (body); CREATE INDEX ON docs USING hnsw (v vector_l2_ops)`, 0))

	// The database fills the volume itself.
	err := insert()
	for err == nil {
		err = insert()
	}
	requireCode(t, "53100", err)
	require.Greater(t, rows, int64(1000))
	whileFull()
	require.NoError(t, os.Remove(other))
	require.NoError(t, insert())

	// Another program takes the last byte, with the server running and with it stopped.
	for _, stopped := range []bool{false, true} {
		if stopped {
			s.kill()
		}
		fillVolume(t, other)
		if stopped {
			s.start()
			conn = s.client("secret")
		}
		requireCode(t, "53100", insert())
		whileFull()
		require.NoError(t, os.Remove(other))
		require.NoError(t, insert())
	}
	read()
	s.kill()
	s.check()
}
