package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/engine"
	"dowse/internal/heap"
	"dowse/sql/sqlerr"
	"dowse/wire"
)

// target holds the flags of a command that works on a running server or on a folder.
type target struct {
	URL    string
	Data   string
	Memory size
	Config string

	// onNotice, if set, is given the server's notices and warnings.
	onNotice pgconn.NoticeHandler
}

func (t *target) declare(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&t.URL, "url", "", "The server's `URL`, as postgres://user@host:port/database. The PG* variables fill in the rest.")
	f.StringVar(&t.Data, "data", "", "Work on this data `folder`, with no server.")
	f.Func("memory", "With --data, the memory budget, a `size` such as 2GB.", into(&t.Memory))
	f.StringVar(&t.Config, "config", "", "With --data, take the models and the settings from this configuration `file`.")
	cmd.MarkFlagsMutuallyExclusive("url", "data")
}

func (t target) mustExist() error {
	if t.Data == "" {
		return nil
	}
	return mustBeDataFolder(t.Data)
}

// with calls use on a connection to the target.
func (t target) with(ctx context.Context, use func(*pgx.Conn) error) (err error) {
	var config *pgx.ConnConfig
	switch {
	case t.Data != "":
		var db *engine.DB
		if db, err = openFolder(t.Data, t.Memory, t.Config); err != nil {
			return err
		}
		heap.Limit(db.Stats().MemoryLimit)
		local := wire.ServeLocal(db, wire.Trusted)
		defer func() { err = errors.Join(err, local.Close(), db.Close()) }()
		config, err = local.Config(engine.DefaultDatabase, engine.Superuser, "")
	case t.Config != "" || t.Memory != 0:
		return errors.New("--config and --memory need --data: a server has its own models, settings and budget")
	default:
		config, err = serverConfig(t.URL)
	}
	if err != nil {
		return err
	}
	config.OnNotice = t.onNotice
	conn, err := dial(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return use(conn)
}

var errNoServer = errors.New("no server answers")

// dial words the two usual failures itself, since pgx lists each of its attempts
// and says nothing of what to do.
func dial(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w at %s; start one with dowse serve, name another with --url, or work on a folder with --data", errNoServer,
			net.JoinHostPort(config.Host, fmt.Sprint(config.Port)))
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == string(sqlerr.InvalidPassword) {
		return nil, fmt.Errorf("%s\nPut the password in PGPASSWORD or in --url. One that dowse serve generated is in its data folder:\n"+
			"  export PGPASSWORD=$(cat dowse-data/%s)", refusal.Message, passwordFile)
	}
	return conn, err
}

// serverConfig finds a server as psql would. With no URL, what the PG* variables
// leave out is as dowse serve has it by default.
func serverConfig(url string) (*pgx.ConnConfig, error) {
	if url != "" && !strings.Contains(url, "://") && !strings.Contains(url, "=") {
		return nil, errors.New("--url takes an address such as postgres://dowse@127.0.0.1:5433/dowse")
	}
	if url == "" {
		for variable, setting := range map[string]string{
			"PGHOST": "host=127.0.0.1", "PGPORT": "port=5433",
			"PGUSER": "user=" + engine.Superuser, "PGDATABASE": "dbname=" + engine.DefaultDatabase,
		} {
			if os.Getenv(variable) == "" {
				url += setting + " "
			}
		}
	}
	return pgx.ParseConfig(url)
}
