package wire_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/wire"
)

func TestRolesLogIn(t *testing.T) {
	config, _ := serve(t, &wire.Server{}, loopback(t), engine.Options{})
	admin := connect(t, config)
	admin.run(`CREATE ROLE staff PASSWORD 'secret'; CREATE USER ann PASSWORD 'secret' IN ROLE staff;
		CREATE USER late PASSWORD 'secret' VALID UNTIL '2001-01-01'; CREATE USER mute;
		CREATE USER single PASSWORD 'secret' CONNECTION LIMIT 1`)
	as := func(user string, settings ...string) *pgconn.Config {
		changed := config.Copy()
		if changed.User = user; settings != nil {
			changed.RuntimeParams[settings[0]] = settings[1]
		}
		return changed
	}
	refused := func(code string, config *pgconn.Config) string {
		return requireCode(t, code, refusal(t, config, func(*pgconn.Config) {})).Message
	}

	ann := connect(t, as("ann"))
	require.Equal(t, "ann,off", ann.run("SELECT current_user")+","+ann.ParameterStatus("is_superuser"))
	require.Equal(t, "staff,ann", connect(t, as("ann", "role", "staff")).run("RESET ROLE; SELECT current_user, session_user"))
	refused("42501", as("ann", "role", "dowse"))
	refused("42501", as("ann", "session_replication_role", "origin"))
	refused("0A000", as("ann", "session_authorization", "dowse"))
	refused("55P02", as("ann", "is_superuser", "on"))
	refused("28000", as("staff"))
	for _, user := range []string{"late", "mute", "nobody", "pg_monitor"} {
		require.Equal(t, `password authentication failed for user "`+user+`"`, refused("28P01", as(user)))
	}
	connect(t, as("single"))
	refused("53300", as("single"))

	admin.run("ALTER ROLE late VALID UNTIL 'infinity'; ALTER ROLE late SET role = staff; GRANT staff TO late")
	require.Equal(t, "staff", connect(t, as("late")).run("SELECT current_user"))
	admin.run("REVOKE staff FROM late; ALTER ROLE late RENAME TO early")
	require.Equal(t, "early", connect(t, as("early")).run("SELECT current_user"))
	admin.run("REVOKE CONNECT ON DATABASE dowse FROM PUBLIC; GRANT CONNECT ON DATABASE dowse TO staff")
	refused("42501", as("early"))
	connect(t, as("ann"))
}
