package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// asProgram makes the test binary act as dowse, which saves linking it again.
const asProgram = "DOWSE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func program(ctx context.Context, password string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, os.Args[0], args...)
	command.Env = append(os.Environ(), asProgram+"=1", passwordVariable+"="+password)
	return command
}

// server is a dowse serve in a process of its own.
type server struct {
	t                *testing.T
	dir, password    string
	flags            []string
	process          *exec.Cmd
	address, connect string // as it printed them
	console          string
}

func startServer(t *testing.T, password string, flags ...string) *server {
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "data"), password: password, flags: flags}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *server) start() {
	s.process = program(s.t.Context(), s.password, append([]string{"serve", "--data", s.dir, "--listen", "127.0.0.1:0"}, s.flags...)...)
	s.process.Stderr = s.t.Output()
	out, err := s.process.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, s.process.Start())
	lines := bufio.NewScanner(out)
	require.True(s.t, lines.Scan(), "the server did not start")
	s.address = strings.TrimSuffix(strings.Fields(lines.Text())[4], ".")
	for lines.Scan() && lines.Text() == "" {
	}
	s.connect = strings.TrimSpace(lines.Text())
	for s.console = ""; s.console == "" && slices.Contains(s.flags, "--http") && lines.Scan(); {
		s.console = strings.TrimPrefix(lines.Text(), "The console is at ")
	}
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *server) url(password string) string {
	return fmt.Sprintf("postgres://dowse:%s@%s/dowse", password, s.address)
}

// mustRun runs a subcommand, and returns all that it printed.
func mustRun(t *testing.T, args ...string) string {
	output, err := program(t.Context(), "", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func (s *server) client(password string) *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), s.url(password))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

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

func freeAddress(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	return free.Addr().String()
}

func get(t *testing.T, address, path string) string {
	response, err := (&http.Client{Timeout: time.Minute}).Get("http://" + address + path)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return string(body)
}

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
