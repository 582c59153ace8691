package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

func TestAccessRulesSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(Options{Dir: dir})
	require.NoError(t, err)
	admin, err := db.Connect()
	require.NoError(t, err)
	exec(t, admin, `CREATE ROLE staff; CREATE USER ann PASSWORD 'secret' IN ROLE staff;
		ALTER ROLE ann IN DATABASE dowse SET app.tenant = 2;
		CREATE TABLE docs (tenant int, body text); INSERT INTO docs VALUES (1, 'a'), (2, 'b');
		GRANT SELECT (tenant) ON docs TO staff; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON docs TO staff USING (tenant = (SELECT current_setting('app.tenant')::int));
		REVOKE EXECUTE ON FUNCTION md5(text) FROM PUBLIC`)
	admin.Close()
	require.NoError(t, db.Close())

	db = open(t, Options{Dir: dir})
	require.True(t, db.PasswordIs("ann", "secret"))
	ann := connectAs(t, db, "ann")
	require.Equal(t, []string{"2"}, textRows(t, ann, "SELECT tenant FROM docs"))
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SELECT body FROM docs")
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SELECT md5('a')")
}

func TestOrdinaryRolesKeepToTheirOwnConnections(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, "CREATE USER ann; CREATE USER bob; CREATE USER watcher IN ROLE pg_monitor, pg_signal_backend")
	ann, bob, watcher := connectAs(t, db, "ann"), connectAs(t, db, "bob"), connectAs(t, db, "watcher")
	exec(t, bob, "CREATE TEMP TABLE mine AS SELECT 'private'")
	const ofBob = "SELECT query FROM pg_stat_activity WHERE usename = 'bob'"
	require.Equal(t, []string{"<insufficient privilege>"}, textRows(t, ann, ofBob))
	require.Contains(t, textRows(t, watcher, ofBob)[0], "private")

	cancel := func(target *Conn) string { return fmt.Sprintf("SELECT pg_cancel_backend(%d)", target.session.ID()) }
	requireFails(t, sqlerr.InsufficientPrivilege, ann, cancel(bob))
	requireFails(t, sqlerr.InsufficientPrivilege, watcher, cancel(admin))
	exec(t, watcher, cancel(bob))
	exec(t, connectAs(t, db, "bob"), cancel(bob))

	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SELECT * FROM "+bob.session.temporaryName()+".mine")
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SET SESSION AUTHORIZATION dowse")
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "BEGIN; SELECT next_backup_piece()")
	exec(t, bob, "DISCARD ALL")
	exec(t, admin, "DROP USER bob")
}

func TestANameDoesNotCarryADroppedRolesConnections(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, "CREATE USER ann; CREATE TABLE t (a int)")
	ann := connectAs(t, db, "ann")
	exec(t, admin, "DROP USER ann; CREATE USER ann SUPERUSER")
	for _, reset := range []string{"RESET ROLE", "RESET SESSION AUTHORIZATION", "DISCARD ALL"} {
		exec(t, ann, reset)
		requireFails(t, sqlerr.InsufficientPrivilege, ann, "SELECT * FROM t")
	}
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SET ROLE ann")
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SET SESSION AUTHORIZATION ann")
	requireFails(t, sqlerr.UndefinedObject, ann, "CREATE TEMP TABLE mine (a int)")
}

func TestErrorsShowOnlyValuesThatTheUserCouldRead(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, `CREATE USER ann;
		CREATE TABLE parents (id int, code int UNIQUE, pin int CHECK (pin > id));
		CREATE TABLE children (code int REFERENCES parents (code));
		INSERT INTO parents VALUES (1, 777, 888), (2, 778, 889); INSERT INTO children VALUES (777);
		GRANT SELECT (id), UPDATE, DELETE ON parents TO ann; GRANT UPDATE ON children TO ann`)
	ann := connectAs(t, db, "ann")
	check := func(shown bool) {
		for _, sql := range []string{
			"UPDATE parents SET code = 777 WHERE id = 2", "UPDATE parents SET id = 999 WHERE id = 1",
			"DELETE FROM parents", "UPDATE children SET code = 7770",
		} {
			_, err := ann.Exec(t.Context(), sql)
			require.Equal(t, "23", string(sqlerr.From(err).Code[:2]), sql)
			if shown {
				require.Contains(t, sqlerr.From(err).Detail, "777", sql)
			} else {
				require.NotRegexp(t, `\d`, sqlerr.From(err).Detail, sql)
			}
		}
	}
	check(false)
	exec(t, admin, "GRANT SELECT ON parents, children TO ann")
	check(true)
	exec(t, admin, `ALTER TABLE parents ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON parents USING (true);
		ALTER TABLE children ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON children USING (true)`)
	check(false)
}

func TestAnOIDReachesNothingInAnotherDatabase(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, `CREATE USER ann; CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id serial, v vector(1));
		CREATE INDEX near ON t USING hnsw (v vector_l2_ops); GRANT ALL ON t, t_id_seq TO PUBLIC; REVOKE CONNECT ON DATABASE dowse FROM PUBLIC`)
	exec(t, admin, "CREATE DATABASE other")
	oids := strings.Fields(textRows(t, admin, "SELECT 't_id_seq'::regclass::oid, 'near'::regclass::oid, 'mood'::regtype::oid")[0])
	ann, err := db.ConnectAs(Login{User: "ann", Database: "other"})
	require.NoError(t, err)
	defer ann.Close()
	requireFails(t, sqlerr.UndefinedTable, ann, "SELECT setval("+oids[0]+", 7)")
	requireFails(t, sqlerr.WrongObjectType, ann, "SELECT * FROM knn_recall("+oids[1]+"::regclass)")
	requireFails(t, sqlerr.InsufficientPrivilege, ann, "SELECT pg_database_size('dowse')")
	require.Equal(t, []string{oids[1] + " " + oids[2] + " ???"},
		textRows(t, ann, fmt.Sprintf("SELECT %s::regclass, %s::regtype, format_type(%[2]s, NULL)", oids[1], oids[2])))
}

func TestAPolicyCommentStaysInItsDatabase(t *testing.T) {
	db := open(t, Options{})
	admin := connect(t, db)
	exec(t, admin, "CREATE USER ann; CREATE TABLE t (id int); CREATE POLICY p ON t USING (true); COMMENT ON POLICY p ON t IS 'why'")
	exec(t, admin, "CREATE DATABASE other")
	isShown := "SELECT count(obj_description(" + textRows(t, admin, "SELECT oid FROM pg_policy")[0] + ", 'pg_policy'))"
	ann, err := db.ConnectAs(Login{User: "ann", Database: "other"})
	require.NoError(t, err)
	defer ann.Close()
	require.Equal(t, []string{"1"}, textRows(t, admin, isShown))
	require.Equal(t, []string{"0"}, textRows(t, ann, isShown))
}
