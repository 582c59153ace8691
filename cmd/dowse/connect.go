package main

import (
	"context"
	"os"

	"github.com/jackc/pgx/v5"

	"dowse/engine"
)

// connect reaches a server as psql would. With no URL, what the PG* variables
// leave out is as dowse serve has it by default.
func connect(ctx context.Context, url string) (*pgx.Conn, error) {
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
	return pgx.Connect(ctx, url)
}
