package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dowse/embedding"
	service "dowse/embedding/embeddingtest"
	"dowse/sql/sqlerr"
)

// modelTest is a database with the models m and other, and a table that m embeds.
type modelTest struct {
	*testing.T
	*service.Server
	db       *DB
	conn     *Conn
	warnings []string
}

func newModelTest(t *testing.T, timeout time.Duration) *modelTest {
	m := &modelTest{T: t, Server: service.Start(t)}
	config := m.Config()
	config.Timeout, config.MaxAttempts, config.QueryPrefix, config.DocumentPrefix = timeout, 1, "q:", "d:"
	m.db = open(t, Options{Models: map[string]embedding.Config{"m": config, "other": config}})
	m.conn = connect(t, m.db)
	m.conn.OnNotice = func(severity sqlerr.Severity, notice *sqlerr.Error) {
		if severity == sqlerr.Warning {
			m.warnings = append(m.warnings, notice.Message)
		}
	}
	exec(t, m.conn, `CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(3));
		ALTER TABLE docs ALTER v SET (embed_model = 'm', embed_from = 'body');
		CREATE INDEX ON docs USING bm25 (body); CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);
		CREATE TABLE plain (id int, v vector(3));
		INSERT INTO docs VALUES (1, 'aaa refund', '[1,1,0]'), (2, 'refund', '[1,0,0]'), (3, 'bbb', '[1,0,1]')`)
	return m
}

// sends runs a statement and checks the batches that it sent, each a list of texts with spaces between.
func (m *modelTest) sends(sql string, want ...string) {
	m.Helper()
	exec(m.T, m.conn, sql)
	var got []string
	for _, batch := range m.Batches() {
		got = append(got, strings.Join(batch, " "))
	}
	require.ElementsMatch(m, want, got, sql)
}

func (m *modelTest) text(sql string, args ...any) string {
	m.Helper()
	return strings.Join(textRows(m.T, m.conn, sql, args...), " ")
}

func TestASearchCallsItsModelOnce(t *testing.T) {
	m := newModelTest(t, time.Minute)
	exec(t, m.conn, `INSERT INTO docs SELECT n, 'x', '[1,2,3]' FROM generate_series(10, 5000) n`)
	for _, sql := range []string{
		`SELECT id FROM docs, KNN(v, embed('m', 'a'), 2)`,
		`SELECT id FROM docs, RRF(MATCH(body, 'a'), KNN(v, try_embed('m', 'a'), 2), KNN(v, try_embed('m', 'a'), 9)) WHERE id > 1`,
		`SELECT v <=> embed('m', 'a') FROM docs WHERE v <=> embed('m', 'a') < 2 ORDER BY v <=> embed('m', 'a') LIMIT 2`,
		`SELECT count(*) FROM docs WHERE v <-> embed('m', 'a') < 9`,
		`INSERT INTO plain SELECT id, v FROM docs, KNN(v, (SELECT embed('m', 'a')), 2)`,
	} {
		for range 3 {
			m.sends(sql, "q:a")
		}
		m.sends("EXPLAIN " + sql)
		m.sends("EXPLAIN ANALYZE "+sql, "q:a")
	}
	m.sends(`PREPARE p AS SELECT id FROM docs ORDER BY v <=> embed('m', $1) LIMIT 1`)
	m.sends(`EXECUTE p('b')`, "q:b")
	require.Contains(t, m.text(`EXPLAIN EXECUTE p('b')`), "using docs_v_idx")
}

func TestStoredVectorsAreOfDocumentsAndBatched(t *testing.T) {
	m := newModelTest(t, time.Minute)
	m.sends(`SELECT embed('m', t) FROM unnest(ARRAY['a', NULL, '', ' ', 'b', 'a']) t`, "q:a q:b")
	m.sends(`SELECT embed('m', body) FROM docs ORDER BY id DESC LIMIT 1`, "q:bbb")
	m.sends(`SELECT embed('m', body) FROM docs LIMIT 1 OFFSET 1`, "q:refund")
	m.sends(`SELECT embed('m', 'a', 'document')`, "d:a")
	m.sends(`INSERT INTO plain VALUES (1, embed('m', 'a', purpose => 'query'))`, "q:a")
	m.sends(`INSERT INTO plain VALUES (1, embed('m', 'a')), (2, embed('m', 'b')), (3, embed('m', NULL))`, "d:a d:b")
	m.sends(`WITH e AS (SELECT embed('m', 'a') v UNION ALL SELECT NULL) INSERT INTO plain SELECT 1, l2_normalize(v) FROM e`, "d:a")
	m.sends(`UPDATE plain SET v = (SELECT embed('m', 'a'))`, "d:a")
	m.sends(`PREPARE store AS UPDATE plain SET v = embed('m', 'a', $1); EXECUTE store('auto')`, "d:a")
	m.sends(`CREATE TABLE made AS SELECT embed('m', id::text) FROM docs`, "d:1 d:2 d:3")
	m.sends(`ALTER TABLE plain ALTER v TYPE halfvec(3) USING embed('m', id::text)`, "d:1 d:2 d:3")

	exec(t, m.conn, `INSERT INTO docs (id, body) SELECT n, n::text FROM generate_series(101, 420) n`)
	require.Len(t, m.Batches(), 10)
}

func TestAColumnIsEmbeddedOnlyWhenItMustBe(t *testing.T) {
	m := newModelTest(t, time.Minute)
	m.sends(`INSERT INTO docs VALUES (4, 'a', DEFAULT), (5, 'b', NULL), (6, 'c', '[9,9,9]'), (7, NULL, NULL), (8, '', NULL)`, "d:a d:b")
	m.sends(`UPDATE docs SET id = id + 0`)
	m.sends(`UPDATE docs SET body = replace(body, 'c', 'ab')`, "d:ab")
	m.sends(`UPDATE docs SET body = 'new', v = '[7,7,7]' WHERE id = 1`)
	m.sends(`UPDATE docs SET body = NULL WHERE id = 2`)
	m.sends(`UPDATE docs SET v = DEFAULT WHERE id = 3`, "d:bbb")
	m.sends(`INSERT INTO docs VALUES (4, 'aa'), (9, 'bb') ON CONFLICT (id) DO UPDATE SET body = excluded.body`, "d:aa d:bb")
	m.sends(`INSERT INTO docs VALUES (4, 'aa'), (9, 'bb') ON CONFLICT DO NOTHING`)
	m.sends(`INSERT INTO docs VALUES (4, 'aa'), (3, 'b') ON CONFLICT (id) DO UPDATE SET body = excluded.body`, "d:b")
	m.sends(`INSERT INTO docs VALUES (4, 'aa'), (3, 'bbb') ON CONFLICT (id) DO UPDATE SET body = excluded.body, v = excluded.v`, "d:aa d:bbb")
	m.sends(`INSERT INTO docs VALUES (5, 'x', '[1,1,1]') ON CONFLICT (id) DO UPDATE SET body = docs.body || 'a'`, "d:ba")
	_, err := m.conn.CopyFrom(t.Context(), `COPY docs FROM STDIN`, strings.NewReader("10\taaa\t\\N\n11\tb\t[2,2,2]\n"))
	require.NoError(t, err)
	require.Equal(t, "[7,7,7] - [5,0,3] [4,2,0] [4,1,1] [4,1,1] - - [4,0,2] [5,3,0] [2,2,2]", m.text(`SELECT coalesce(v::text, '-') FROM docs ORDER BY id`))
	require.Equal(t, "4", m.text(`SELECT id FROM docs, KNN(v, '[4,2,0]', 1)`))
	m.Batches()

	m.sends(`SET check_function_bodies = false; INSERT INTO docs VALUES (12, 'a', NULL)`)
	m.sends(`INSERT INTO docs VALUES (13, 'a')`, "d:a")
}

func TestSearchesOutliveTheModelAndWritesFailWhole(t *testing.T) {
	const search = `SELECT id FROM docs, RRF(MATCH(body, $1), KNN(v, try_embed('m', $1), 50))`
	for name, fault := range map[string]service.Handler{
		"stopped": nil, "slow": service.Hang,
		"nonsense":        service.Reply(200, "<html>"),
		"short vectors":   service.Reply(200, `{"data": [{"index": 0, "embedding": [1, 2]}]}`),
		"zeros":           service.Reply(200, `{"data": [{"index": 0, "embedding": [0, 0, 0]}]}`),
		"rate-limited":    service.Fail(429, "slow down", "Retry-After", "3600"),
		"failing":         service.Fail(500, "oops"),
		"key not trusted": service.Fail(401, "who?"),
	} {
		t.Run(name, func(t *testing.T) {
			m := newModelTest(t, 50*time.Millisecond)
			if m.Answer(fault); fault == nil {
				m.Close()
			}
			for range 6 {
				require.Equal(t, "2 1", m.text(search, "refund"))
			}
			require.Len(t, m.warnings, 6)
			require.Contains(t, m.warnings[5], "was not asked")
			require.LessOrEqual(t, len(m.Batches()), 3)

			for _, sql := range []string{
				`SELECT id FROM docs, KNN(v, embed('m', 'a'), 1)`,
				`INSERT INTO docs VALUES (4, 'a', '[1,1,1]'), (5, 'b', NULL)`,
				`UPDATE docs SET body = body || 's'`,
				`INSERT INTO docs VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET body = excluded.body`,
			} {
				requireFails(t, sqlerr.ExternalRoutineException, m.conn, sql)
			}
			require.Equal(t, "aaa refund refund bbb", m.text(`SELECT body FROM docs ORDER BY id`))
		})
	}
}

func TestAFailureLateInALoadStoresNothing(t *testing.T) {
	m := newModelTest(t, time.Minute)
	m.Answer(func(w http.ResponseWriter, r service.Request) {
		if slices.Contains(r.Input, "d:2999") {
			service.Fail(503, "gone")(w, r)
		} else {
			service.Serve(w, r)
		}
	})
	var data strings.Builder
	for id := 10; id < 3000; id++ {
		fmt.Fprintf(&data, "%d\t%d\n", id, id)
	}
	_, err := m.conn.CopyFrom(t.Context(), `COPY docs (id, body) FROM STDIN`, strings.NewReader(data.String()))
	require.True(t, sqlerr.Is(err, sqlerr.ExternalRoutineException), err)
	require.Equal(t, "3", m.text(`SELECT count(*) FROM docs`))
}

func TestOthersCommitDuringACallWhichCanBeCancelled(t *testing.T) {
	m := newModelTest(t, time.Minute)
	other := connect(t, m.db)
	for i, sql := range []string{
		`INSERT INTO docs VALUES (4, 'a')`,
		`UPDATE docs SET body = 'a' WHERE id = 1`,
		`SELECT id FROM docs, RRF(MATCH(body, 'a'), KNN(v, try_embed('m', 'a'), 2))`,
	} {
		called, failed := make(chan struct{}), make(chan error)
		m.Answer(func(w http.ResponseWriter, r service.Request) { close(called); service.Hang(w, r) })
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, err := m.conn.Exec(ctx, sql)
			failed <- err
		}()
		<-called
		exec(t, other, `INSERT INTO docs VALUES ($1, 'x', '[1,1,1]')`, 4+i)
		cancel()
		require.True(t, sqlerr.Is(<-failed, sqlerr.QueryCanceled))
	}
	m.Answer(service.Hang)
	requireFails(t, sqlerr.QueryCanceled, m.conn, `SET statement_timeout = 20; SELECT try_embed('m', 'a')`)
	require.Empty(t, m.warnings)
}

func TestAnotherModelIsRefusedBeforeItIsCalled(t *testing.T) {
	m := newModelTest(t, time.Minute)
	exec(t, m.conn, `CREATE VIEW seen AS SELECT id, v AS w FROM docs`)
	for _, sql := range []string{
		`SELECT id FROM docs, KNN(v, embed($1, 'a'), 1)`,
		`SELECT id FROM docs, RRF(MATCH(body, 'a'), KNN(v, try_embed($1, 'a'), 1))`,
		`SELECT id FROM seen ORDER BY embed($1, 'a') <=> w LIMIT 1`,
		`SELECT cosine_distance(v::halfvec, embed($1, 'a')::halfvec) FROM docs`,
		`WITH q AS (SELECT embed($1, 'a') e) SELECT id FROM seen, KNN(w, (SELECT e FROM q), 1)`,
		`SELECT n.id FROM (SELECT embed($1, 'a') e) q, LATERAL (SELECT id FROM docs, KNN(v, e, 1)) n`,
		`UPDATE docs SET v = embed($1, 'a')`,
	} {
		requireFails(t, sqlerr.InvalidParameterValue, m.conn, sql, "other")
		requireFails(t, sqlerr.InvalidParameterValue, m.conn, strings.ReplaceAll(sql, "$1", "'other'"))
		require.Empty(t, m.Batches())
		exec(t, m.conn, sql, "m")
		require.Len(t, m.Batches(), 1)
	}
}
