package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// serverMemoryMB is dowse's budget. Postgres gets half as shared buffers and half
// for building indexes, and has the kernel's page cache besides.
const serverMemoryMB = 8192

// server is a database on the loopback address, in a process and a temporary
// folder of its own. Its commits are durable.
type server struct {
	name    string
	url     string
	dir     string
	port    string
	process *exec.Cmd
}

// freePort returns a port of the loopback address that nothing listens on.
func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func newServer(name, database, password string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &server{name: name, port: port}
	s.url = fmt.Sprintf("postgres://dowse:%s@127.0.0.1:%s/%s?sslmode=disable", password, s.port, database)
	// /tmp is often in memory, where a sync costs nothing.
	s.dir, err = os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "dowse-bench-")
	return s, err
}

// dataDir is the folder that holds the server's data.
func (s *server) dataDir() string { return filepath.Join(s.dir, "data") }

// startDowse builds the program and runs dowse serve, with any more flags.
func (h *harness) startDowse(flags ...string) (*server, error) {
	password := rand.Text()
	s, err := newServer("dowse", "dowse", password)
	if err != nil {
		return nil, err
	}
	program := filepath.Join(s.dir, "dowse")
	if err := runCommand("go", "build", "-o", program, "dowse/cmd/dowse"); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	serve := exec.Command(program, append([]string{"serve", "--data", s.dataDir(), "--listen", "127.0.0.1:" + s.port,
		"--memory", fmt.Sprintf("%dMB", serverMemoryMB)}, flags...)...)
	serve.Env = append(os.Environ(), "DOWSE_PASSWORD="+password)
	return s, s.start(serve)
}

const nobody = 65534

// unprivileged returns how to install and run a peer that refuses to run as
// root. Other users cannot read root's cache.
func (h *harness) unprivileged() (installer harness, user *syscall.SysProcAttr) {
	installer, user = *h, &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		installer.Cache, user.Credential = "/var/cache/dowse-bench", &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return installer, user
}

// startPostgres installs PostgreSQL 17 with pgvector and runs it, with any more
// settings as name=value. Text sorts by bytes, as in dowse.
func (h *harness) startPostgres(settings ...string) (*server, error) {
	installer, user := h.unprivileged()
	home, err := installer.condaInstall("postgres", "postgresql=17", "pgvector")
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	s, err := newServer("Postgres", "postgres", password)
	if err != nil {
		return nil, err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(home, "bin", program), append([]string{"-D", s.dataDir()}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Stderr = s.dir, user, os.Stderr
		return cmd
	}
	passwordFile := filepath.Join(s.dir, "password")
	err = os.WriteFile(passwordFile, []byte(password), 0o600)
	if user.Credential != nil {
		err = errors.Join(err, os.Chown(s.dir, nobody, nobody), os.Chown(passwordFile, nobody, nobody))
	}
	if err == nil {
		err = command("initdb", "-U", "dowse", "--pwfile", passwordFile, "-A", "scram-sha-256", "-E", "UTF8", "--locale", "C", "--no-sync").Run()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("initdb: %w", err), s.stop())
	}
	args := []string{"-h", "127.0.0.1", "-p", s.port, "-k", ""}
	for _, setting := range append([]string{
		fmt.Sprintf("shared_buffers=%dMB", serverMemoryMB/2), fmt.Sprintf("maintenance_work_mem=%dMB", serverMemoryMB/2),
		"work_mem=256MB", "max_wal_size=16GB", "checkpoint_timeout=1h", "log_min_messages=panic",
	}, settings...) {
		args = append(args, "-c", setting)
	}
	if err := s.start(command("postgres", args...)); err != nil {
		return nil, err
	}
	if err := s.exec("CREATE EXTENSION vector"); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// start runs the server's process and waits until it answers.
func (s *server) start(process *exec.Cmd) error {
	process.Stderr = os.Stderr
	err := process.Start()
	if err == nil {
		s.process = process
		deadline := time.Now().Add(time.Minute)
		for err = s.exec("SELECT 1"); err != nil && time.Now().Before(deadline); err = s.exec("SELECT 1") {
			time.Sleep(2 * time.Millisecond)
		}
	}
	if err != nil {
		return errors.Join(fmt.Errorf("starting %s: %w", s.name, err), s.stop())
	}
	return nil
}

// halt shuts the server down, if it is running, and keeps its data.
func (s *server) halt() error {
	if s.process == nil || s.process.ProcessState != nil {
		return nil
	}
	return errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait())
}

// resume starts a halted server again, with any more flags.
func (s *server) resume(flags ...string) error {
	old := s.process
	again := exec.Command(old.Path, append(old.Args[1:], flags...)...)
	again.Env, again.Dir, again.SysProcAttr = old.Env, old.Dir, old.SysProcAttr
	return s.start(again)
}

// restart is halt and resume. It returns when the new process began.
func (s *server) restart(flags ...string) (time.Time, error) {
	if err := s.halt(); err != nil {
		return time.Time{}, err
	}
	began := time.Now()
	return began, s.resume(flags...)
}

// stop ends the server and deletes its data.
func (s *server) stop() error { return errors.Join(s.halt(), os.RemoveAll(s.dir)) }

// withServers runs work with dowse and Postgres both up. The flags are for dowse.
func (h *harness) withServers(work func(dowse, postgres *server) error, flags ...string) error {
	dowse, err := h.startDowse(flags...)
	if err != nil {
		return err
	}
	postgres, err := h.startPostgres()
	if err == nil {
		err = errors.Join(work(dowse, postgres), postgres.stop())
	}
	return errors.Join(err, dowse.stop())
}

func withDowse(h *harness, work func(*server, *pgx.Conn) error) error {
	dowse, err := h.startDowse()
	if err != nil {
		return err
	}
	return errors.Join(withConnection(dowse, func(conn *pgx.Conn) error { return work(dowse, conn) }), dowse.stop())
}
