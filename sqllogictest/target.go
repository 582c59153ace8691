package sqllogictest

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Target makes an empty database. It returns how to connect to it and how to
// drop it.
type Target func(ctx context.Context) (config *pgconn.Config, drop func() error, err error)

// Remote makes databases on the dowse or PostgreSQL server at the URL.
func Remote(url string) Target {
	return func(ctx context.Context) (*pgconn.Config, func() error, error) {
		config, err := pgconn.ParseConfig(url)
		if err != nil {
			return nil, nil, err
		}
		admin, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return nil, nil, err
		}
		config = config.Copy()
		config.Database = "slt_" + strings.ToLower(rand.Text())
		config.RuntimeParams["TimeZone"] = "UTC"
		drop := func() error {
			ctx := context.WithoutCancel(ctx)
			return errors.Join(admin.Exec(ctx, "DROP DATABASE IF EXISTS "+config.Database).Close(), admin.Close(ctx))
		}
		if isDowse(admin) {
			err = admin.Exec(ctx, "CREATE DATABASE "+config.Database).Close()
		} else {
			err = createLikeDowse(ctx, admin, config)
		}
		if err != nil {
			return nil, nil, errors.Join(err, drop())
		}
		return config, drop, nil
	}
}

// createLikeDowse makes a PostgreSQL database that sorts text by bytes and, if
// pgvector is installed, has its types.
func createLikeDowse(ctx context.Context, admin *pgconn.PgConn, config *pgconn.Config) error {
	if err := admin.Exec(ctx, "CREATE DATABASE "+config.Database+" TEMPLATE template0 LC_COLLATE 'C'").Close(); err != nil {
		return err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	const addVectors = `DO $$ BEGIN
		IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') THEN CREATE EXTENSION vector; END IF;
	END $$`
	return errors.Join(conn.Exec(ctx, addVectors).Close(), conn.Close(ctx))
}

func isDowse(conn *pgconn.PgConn) bool {
	return strings.Contains(conn.ParameterStatus("server_version"), "dowse")
}
