package wire_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/wire"
)

func TestLocalClientsLogInAsAsked(t *testing.T) {
	db, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	require.NoError(t, db.SetPassword(engine.Superuser, "right"))
	t.Setenv("PGPASSWORD", "right")

	logIn := func(login wire.LocalLogin, password string) error {
		local := wire.ServeLocal(db, login)
		defer func() { require.NoError(t, local.Close()) }()
		config, err := local.Config(engine.DefaultDatabase, engine.Superuser, password)
		require.NoError(t, err)
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(t.Context()) }()
		return conn.Ping(t.Context())
	}
	require.NoError(t, logIn(wire.Trusted, ""))
	require.NoError(t, logIn(wire.ByPassword, "right"))
	require.ErrorContains(t, logIn(wire.ByPassword, "wrong"), "28P01")
	require.ErrorContains(t, logIn(wire.ByPassword, ""), "28P01")
}
