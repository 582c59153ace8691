package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/engine"
	"dowse/sql/sqlerr"
	"dowse/storage"
	"dowse/wire"
)

// target holds the flags of a command that works on a running server or on a folder.
type target struct {
	URL    string `xor:"target" placeholder:"URL" help:"The server, as postgres://user@host:port/database. The PG* variables fill in the rest."`
	Data   string `xor:"target" placeholder:"DIR" help:"Work on this data folder, with no server."`
	Memory size   `placeholder:"SIZE" help:"With --data, the memory budget, such as 2GB."`
	Config string `placeholder:"FILE" help:"With --data, take the models and the settings from this configuration file."`

	// onNotice, if set, is given the server's notices and warnings.
	onNotice pgconn.NoticeHandler
}

// mustExist is for a command that only reads, since with creates a missing folder.
func (t target) mustExist() error {
	if t.Data != "" && !storage.Exists(t.Data) {
		return fmt.Errorf("%q is not a data folder", t.Data)
	}
	return nil
}

// with calls use on a connection to the target.
func (t target) with(ctx context.Context, use func(*pgx.Conn) error) (err error) {
	connectBy := func(config *pgx.ConnConfig, err error) error {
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
	if t.Data == "" {
		if t.Config != "" {
			return errors.New("--config needs --data: a server has its own models and settings")
		}
		return connectBy(serverConfig(t.URL))
	}
	db, err := openFolder(t.Data, t.Memory, t.Config)
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok && failure.Code == sqlerr.ObjectInUse {
		return failure.WithHint("If that is dowse serve, leave out --data to go through it.")
	}
	if err != nil {
		return err
	}
	limitHeap(db.Stats().MemoryLimit)
	local := wire.ServeLocal(db, wire.Trusted)
	defer func() { err = errors.Join(err, local.Close(), db.Close()) }()
	return connectBy(local.Config(engine.DefaultDatabase, engine.Superuser, ""))
}

var errNoServer = errors.New("no server answers")

// dial words the two usual failures itself, since pgx lists each of its attempts
// and says nothing of what to do.
func dial(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w at %s; start one with dowse serve, or pass --url", errNoServer,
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
