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

// mustRun runs a subcommand, and returns all that it printed.
func mustRun(t *testing.T, args ...string) string {
	output, err := program(t.Context(), "", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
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

func (s *server) client(password string) *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), s.url(password))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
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
