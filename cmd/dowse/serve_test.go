package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFirstStartAndCleanStop(t *testing.T) {
	t.Parallel()
	status := freeAddress(t)
	config := filepath.Join(t.TempDir(), "dowse.toml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "memory = '256MB'\nhttp = '%s'\n[settings]\nTimeZone = 'Asia/Seoul'\n", status), 0o600))
	s := startServer(t, "", "--config", config)

	saved, err := os.ReadFile(filepath.Join(s.dir, passwordFile))
	require.NoError(t, err)
	password := strings.TrimSpace(string(saved))
	require.NotContains(t, s.connect, password)
	for _, path := range []string{s.dir, filepath.Join(s.dir, passwordFile)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, "others can reach %s", path)
	}
	conn := s.client(password)
	require.Equal(t, "Asia/Seoul", conn.PgConn().ParameterStatus("TimeZone"))

	for path, want := range map[string]string{"/health": "ok", "/metrics": "dowse_memory_limit_bytes 2.68435456e+08"} {
		require.Contains(t, get(t, status, path), want)
	}

	out, err := program(t.Context(), "", "sql", "--data", s.dir, "-c", "SELECT 1").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), "in use")

	_, err = conn.Exec(t.Context(), "CREATE TABLE t (id int); COMMIT; BEGIN; INSERT INTO t VALUES (1)")
	require.NoError(t, err)
	require.NoError(t, s.process.Process.Signal(syscall.SIGTERM))
	require.NoError(t, s.process.Wait())
	s.start()
	var count int
	require.NoError(t, s.client(password).QueryRow(t.Context(), "SELECT count(*) FROM t").Scan(&count))
	require.Zero(t, count)
}

func TestUnknownConfigurationIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dowse.toml")
	require.NoError(t, os.WriteFile(path, []byte("lisen = 'typo'"), 0o600))
	require.ErrorContains(t, new(config).complete(path), `unknown key "lisen"`)
}

func TestCertificateIsGeneratedOnceBeyondLoopback(t *testing.T) {
	c := &config{Data: t.TempDir(), Listen: ":5433"}
	none, err := c.certificate(&net.TCPAddr{IP: net.IPv6loopback})
	require.NoError(t, err)
	require.Nil(t, none)
	first, err := c.certificate(&net.TCPAddr{IP: net.IPv4zero})
	require.NoError(t, err)
	require.NoError(t, first.Leaf.VerifyHostname("localhost"))
	second, err := c.certificate(&net.TCPAddr{IP: net.IPv4zero})
	require.NoError(t, err)
	require.Equal(t, first.Certificate, second.Certificate)
}
