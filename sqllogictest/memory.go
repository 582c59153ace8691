package sqllogictest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/embedding"
	"dowse/embedding/embeddingtest"
	"dowse/engine"
	"dowse/wire"
)

// InMemory is the Target that starts a dowse of its own, on loopback. It has a
// model of three dimensions, called small.
func InMemory(ctx context.Context) (_ *pgconn.Config, _ func() error, err error) {
	service := embeddingtest.New()
	defer func() {
		if err != nil {
			service.Close()
		}
	}()
	db, err := engine.Open(engine.Options{Memory: 2 << 30, Models: map[string]embedding.Config{"small": service.Config()}})
	if err != nil {
		return nil, nil, err
	}
	password := rand.Text()
	if err := db.SetPassword(engine.Superuser, password); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- (&wire.Server{DB: db}).Serve(ctx, listener) }()
	drop := func() error {
		defer service.Close()
		stop()
		return errors.Join(<-served, db.Close())
	}
	config, err := pgconn.ParseConfig(fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", engine.Superuser, password, listener.Addr(), engine.DefaultDatabase))
	if err != nil {
		return nil, nil, errors.Join(err, drop())
	}
	return config, drop, nil
}
