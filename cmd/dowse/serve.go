package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"golang.org/x/sync/errgroup"

	"dowse/engine"
	"dowse/internal/cores"
	"dowse/internal/heap"
	"dowse/wire"
)

const passwordVariable = "DOWSE_PASSWORD"

// passwordFile is in the data folder, if the server generated the password.
const passwordFile = "password"

type serveCommand struct {
	Options config
	Config  string
}

func (s *serveCommand) declare(cmd *cobra.Command) {
	cmd.Long = `The first start makes the data folder, with the user and the database dowse. The
password is $DOWSE_PASSWORD, or else is generated and saved in the folder. Each
start prints a psql command that logs in. Ctrl-C stops the server. Defaults are
in parentheses below.

Examples:

  dowse serve --http 127.0.0.1:8080
  dowse serve --data /var/lib/dowse --listen 0.0.0.0:5433 --memory 8GB`
	s.Options.declare(cmd)
	cmd.Flags().StringVar(&s.Config, "config", "", "A TOML `file` of options. Flags override it.")
}

func (s *serveCommand) Run(ctx context.Context, t terminal) (err error) {
	tuneMalloc()
	c := &s.Options
	if err := c.complete(s.Config); err != nil {
		return err
	}
	undo, serving := undoNewFolder(c.Data), false
	db, err := engine.Open(engine.Options{Dir: c.Data, Memory: int64(c.Memory), MaxSessions: c.MaxConnections, Settings: c.settings(), Models: c.Models})
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, db.Close()); !serving {
			err = errors.Join(err, undo())
		}
	}()
	heap.Limit(db.Stats().MemoryLimit)
	addSpareProcessors()
	if err := setFirstPassword(db, c.Data); err != nil {
		return err
	}
	listener, err := listen("--listen", c.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	server := &wire.Server{DB: db}
	if server.Certificate, err = c.certificate(listener.Addr()); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	console := ""
	if c.HTTP != "" {
		site, err := c.listenHTTP()
		if err != nil {
			return err
		}
		group.Go(func() error { return site.serve(ctx, db) })
		console = "The console is at " + site.url + "\n\n"
	}
	serving = true
	group.Go(func() error { return server.Serve(ctx, listener) })
	_, _ = fmt.Fprintf(t.out, "dowse is listening on %s. Connect with:\n\n  %s\n\n%s", listener.Addr(), psqlCommand(db, c.Data, listener.Addr()), console)
	return group.Wait()
}

// listen takes the address that a flag gives.
func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, fmt.Errorf("%s takes HOST:PORT, such as 127.0.0.1:8080, and not %q", flag, address)
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another program is listening on %s; name another port with %s", address, flag)
	}
	return listener, err
}

// addSpareProcessors keeps queries running during a sync of the log. The runtime
// is slow to take a processor back from a thread that waits for the disk, and
// then makes that thread queue for one. GOMAXPROCS overrides it.
func addSpareProcessors() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(cores.Count() + 2)
	}
}

// setFirstPassword gives the superuser a password unless it has one.
func setFirstPassword(db *engine.DB, dir string) error {
	password := os.Getenv(passwordVariable)
	if db.HasPassword(engine.Superuser) {
		if password != "" && !db.PasswordIs(engine.Superuser, password) {
			slog.Warn(passwordVariable + " is not the password of this data folder; only a first start takes it")
		}
		return nil
	}
	if password == "" {
		password = rand.Text()
		if err := writePrivate(filepath.Join(dir, passwordFile), []byte(password+"\n")); err != nil {
			return err
		}
	}
	return db.SetPassword(engine.Superuser, password)
}

// reachable returns where a client on this machine finds a listener.
func reachable(address net.Addr) *net.TCPAddr {
	tcp := *address.(*net.TCPAddr)
	if tcp.IP.IsUnspecified() {
		tcp.IP = net.IPv4(127, 0, 0, 1)
	}
	return &tcp
}

// psqlCommand connects to the server without showing the password.
func psqlCommand(db *engine.DB, dir string, address net.Addr) string {
	tcp := reachable(address)
	command := fmt.Sprintf("psql -h %s -p %d -U %s %s", tcp.IP, tcp.Port, engine.Superuser, engine.DefaultDatabase)
	path, _ := filepath.Abs(filepath.Join(dir, passwordFile))
	if saved, err := os.ReadFile(path); err == nil && db.PasswordIs(engine.Superuser, strings.TrimSpace(string(saved))) {
		return fmt.Sprintf("PGPASSWORD=$(cat '%s') %s", strings.ReplaceAll(path, "'", `'\''`), command)
	}
	if password := os.Getenv(passwordVariable); password != "" && db.PasswordIs(engine.Superuser, password) {
		return fmt.Sprintf(`PGPASSWORD="$%s" %s`, passwordVariable, command)
	}
	return command + "   # it asks for the password"
}
