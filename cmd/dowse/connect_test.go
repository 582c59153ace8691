package main

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/wire"
)

func TestFailedConnectionsSayWhatToDo(t *testing.T) {
	db, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	local := wire.ServeLocal(db, wire.ByPassword)
	defer func() { require.NoError(t, errors.Join(local.Close(), db.Close())) }()
	config, err := local.Config(engine.DefaultDatabase, engine.Superuser, "wrong")
	require.NoError(t, err)
	_, err = dial(t.Context(), config)
	require.ErrorContains(t, err, "password authentication failed for user \"dowse\"\nPut the password in PGPASSWORD")

	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	_, err = dial(t.Context(), config)
	require.ErrorIs(t, err, errNoServer)
}
