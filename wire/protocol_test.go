package wire_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
)

func binaryVector(values ...float32) []byte {
	data := []byte{0, byte(len(values)), 0, 0}
	for _, v := range values {
		data = binary.BigEndian.AppendUint32(data, math.Float32bits(v))
	}
	return data
}

func TestEmptyQueries(t *testing.T) {
	c := start(t)
	for _, sql := range []string{"", ";", "-- ping"} {
		c.exchange(query(sql), "EmptyQueryResponse", idle)
		c.exchange(unnamed(sql, &pgproto3.Describe{ObjectType: 'S'}, sync), parsed, bound, "EmptyQueryResponse", "Parameters []", "NoData", idle)
	}
}

func TestParameterTypesAreInferred(t *testing.T) {
	c := start(t)
	c.run("INSERT INTO d VALUES (1, 'a', '[0,1,0]'), (2, 'b', '[1,1,0]'), (3, 'c', '[1,0,0]'), (4, 'd', '[1,0,0]')")
	statement, err := c.Prepare(c.ctx, "s", "SELECT id FROM d WHERE id = ANY($1) ORDER BY v <=> $2 LIMIT $3", nil)
	require.NoError(t, err)
	vectorOID, err := strconv.Atoi(c.run("SELECT 'vector'::regtype::oid"))
	require.NoError(t, err)
	require.Equal(t, []uint32{pgtype.Int4ArrayOID, uint32(vectorOID), pgtype.Int8OID}, statement.ParamOIDs)

	ids, err := pgtype.NewMap().Encode(pgtype.Int4ArrayOID, pgtype.BinaryFormatCode, []int32{1, 2, 3}, nil)
	require.NoError(t, err)
	bind := &pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1},
		Parameters: [][]byte{ids, binaryVector(1, 0, 0), binary.BigEndian.AppendUint64(nil, 2)}}
	c.exchange(messages{bind, &pgproto3.Execute{}, sync}, bound, "3", "2", "SELECT 2", idle)
}

func TestDeclaredTypesAreKept(t *testing.T) {
	c := start(t)
	c.exchange(messages{
		&pgproto3.Parse{Query: "SELECT $1 + 1 AS n, $2::text AS s LIMIT $3", ParameterOIDs: []uint32{pgtype.Int2OID, 0, pgtype.Int2OID}},
		&pgproto3.Describe{ObjectType: 'S'},
		&pgproto3.Bind{ParameterFormatCodes: []int16{1, 0, 0}, Parameters: [][]byte{{0, 7}, nil, []byte("1")}},
		&pgproto3.Execute{}, sync,
	}, parsed, "Parameters [21 25 21]", "Columns n/0 s/0", bound, "8,NULL", "SELECT 1", idle)
}

func TestPipelineIsOneTransaction(t *testing.T) {
	c := start(t)
	c.exchange(slices.Concat(unnamed("INSERT INTO d VALUES (1)"), unnamed("INSERT INTO d VALUES (1)"), unnamed("INSERT INTO d VALUES (2)", sync)),
		parsed, bound, "INSERT 0 1", parsed, bound, "ERROR 23505", idle)
	c.exchange(query("SELECT count(*) FROM d"), "Columns count/0", "0", "SELECT 1", idle)

	c.exchange(query("INSERT INTO d VALUES (1); COMMIT; INSERT INTO d VALUES (2); SELECT 1/0; INSERT INTO d VALUES (3)"),
		"INSERT 0 1", "WARNING 25P01", "COMMIT", "INSERT 0 1")
	for !strings.HasPrefix(summary(c.receive()), "Ready") {
	}
	require.Equal(t, "1", c.run("SELECT id FROM d"))
}

func (c *client) receive() pgproto3.BackendMessage {
	m, err := c.ReceiveMessage(c.ctx)
	require.NoError(c.t, err)
	return m
}

func TestErrorIsSentBeforeSync(t *testing.T) {
	c := start(t)
	c.exchange(messages{&pgproto3.Parse{Query: "SELECT nope"}, &pgproto3.Flush{}}, "ERROR 42703")
	c.exchange(messages{sync}, idle)
}

func TestStaleStatement(t *testing.T) {
	c := start(t)
	for name, sql := range map[string]string{"all": "SELECT * FROM d", "ids": "SELECT id FROM d"} {
		_, err := c.Prepare(c.ctx, name, sql, nil)
		require.NoError(t, err)
	}
	c.another().run("ALTER TABLE d ADD COLUMN extra int; INSERT INTO d VALUES (1)")
	failure := requireCode(t, "0A000", c.ExecPrepared(c.ctx, "all", nil, nil, nil).Read().Err)
	require.Equal(t, "cached plan must not change result type", failure.Message)
	require.Equal(t, "RevalidateCachedQuery", failure.Routine)

	c.exchange(messages{&pgproto3.Bind{PreparedStatement: "ids"}, &pgproto3.Execute{}, sync}, bound, "1", "SELECT 1", idle)
	c.exchange(unnamed("SELECT * FROM d", sync), parsed, bound, "1,NULL,NULL,NULL", "SELECT 1", idle)
}

func TestSuspendedPortal(t *testing.T) {
	c := start(t)
	c.run("INSERT INTO d SELECT generate_series(1, 5); COMMIT; BEGIN")
	c.exchange(messages{
		&pgproto3.Parse{Name: "s", Query: "SELECT id FROM d ORDER BY id"},
		&pgproto3.Bind{PreparedStatement: "s", DestinationPortal: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 2}, sync,
	}, parsed, bound, "1", "2", "PortalSuspended", "Ready T")
	c.run("DELETE FROM d WHERE id > 1")
	c.exchange(messages{&pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Execute{}, sync}, bound, "1", "SELECT 1", "Ready T")
	c.exchange(messages{&pgproto3.Execute{Portal: "p", MaxRows: 3}, &pgproto3.Execute{Portal: "p"}, &pgproto3.Execute{Portal: "p"}, sync},
		"3", "4", "5", "PortalSuspended", "SELECT 0", "SELECT 0", "Ready T")
	c.run("COMMIT")
	c.exchange(messages{&pgproto3.Execute{Portal: "p"}, sync}, "ERROR 34000", idle)
}

func TestWriteFinishesDespiteRowLimit(t *testing.T) {
	c := start(t)
	c.exchange(messages{
		&pgproto3.Parse{Query: "INSERT INTO d SELECT generate_series(1, 5000) RETURNING id"},
		&pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Execute{MaxRows: 1}, sync,
	}, parsed, bound, "1", "PortalSuspended", "2", "PortalSuspended", idle)
	require.Equal(t, "5000", c.run("SELECT count(*) FROM d"))

	c.exchange(messages{&pgproto3.Parse{Query: "DELETE FROM d"}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Execute{}, sync},
		parsed, bound, "DELETE 5000", "ERROR 55000", idle)
}

func TestResultFormats(t *testing.T) {
	c := start(t)
	c.run("INSERT INTO d VALUES (1, '', '[1,0,0]')")
	c.exchange(messages{&pgproto3.Parse{Query: "SELECT id, ARRAY[id], v FROM d"}}) // answered with the first bind
	const array = "0x00000001000000000000001700000001000000010000000400000001"
	bind := func(formats ...int16) messages {
		return messages{&pgproto3.Bind{ResultFormatCodes: formats}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, sync}
	}
	c.exchange(bind(1), parsed, bound, "Columns id/1 array/1 v/1", "0x00000001,"+array+",0x000300003f8000000000000000000000", "SELECT 1", idle)
	c.exchange(bind(0, 1, 0), bound, "Columns id/0 array/1 v/0", "1,"+array+",[1,0,0]", "SELECT 1", idle)
	c.exchange(bind(0, 1), "ERROR 08P01", idle)
}

func TestMisuseIsAnError(t *testing.T) {
	c := start(t)
	c.exchange(messages{&pgproto3.Parse{Name: "s", Query: "SELECT $1::int"}, sync}, parsed, idle)
	one := [][]byte{[]byte("1")}
	for code, sent := range map[string]messages{
		"42P05": {&pgproto3.Parse{Name: "s", Query: "SELECT 1"}},
		"42601": {&pgproto3.Parse{Query: "SELECT 1; SELECT 2"}},
		"42P18": {&pgproto3.Parse{Query: "SELECT $2::int"}},
		"26000": {&pgproto3.Bind{PreparedStatement: "none"}, &pgproto3.Describe{ObjectType: 'S', Name: "none"}},
		"34000": {&pgproto3.Execute{Portal: "none"}, &pgproto3.Describe{ObjectType: 'P', Name: "none"}},
		"22023": {&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ParameterFormatCodes: []int16{2}}},
		"22P02": {&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{{}}}},
		"08P01": {
			&pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Describe{ObjectType: 'X'},
			&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ParameterFormatCodes: []int16{0, 0}},
			&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ParameterFormatCodes: []int16{1}},
		},
	} {
		for _, m := range sent {
			c.run("BEGIN")
			c.exchange(messages{m, sync}, "ERROR "+code, "Ready E")
			c.exchange(unnamed("SELECT 1", sync), "ERROR 25P02", "Ready E")
			c.exchange(unnamed("COMMIT", sync), parsed, bound, "ROLLBACK", idle)
		}
	}
	c.exchange(messages{&pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Close{ObjectType: 'P', Name: "none"}, &pgproto3.Bind{PreparedStatement: "s"}, sync},
		"CloseComplete", "CloseComplete", "ERROR 26000", idle)
}

func TestSettingsAreReported(t *testing.T) {
	c := start(t)
	require.Equal(t, "UTF8", c.ParameterStatus("client_encoding"))
	c.exchange(query("BEGIN; SET TimeZone = 'Asia/Seoul'"), "BEGIN", "SET", "TimeZone=Asia/Seoul", "Ready T")
	c.exchange(query("ROLLBACK"), "ROLLBACK", "TimeZone=UTC", idle)

	config := c.config.Copy()
	config.RuntimeParams["client_encoding"] = "'utf-8'"
	config.RuntimeParams["options"] = `-c statement_timeout=90000 --application-name=two\ words`
	other := connect(t, config)
	require.Equal(t, "two words", other.ParameterStatus("application_name"))
	require.Equal(t, "90s", other.run("SET statement_timeout = 0; RESET ALL; SHOW statement_timeout"))
}

func TestLargeMessages(t *testing.T) {
	c := start(t)
	body := strings.Repeat("환불 ", 500_000)
	require.NoError(t, c.ExecParams(c.ctx, "INSERT INTO d VALUES (1, $1)", [][]byte{[]byte(body)}, nil, nil, nil).Read().Err)
	require.Equal(t, body, c.run("SELECT body FROM d"))
}
