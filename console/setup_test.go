package console

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"dowse/embedding"
	"dowse/embedding/embeddingtest"
	"dowse/engine"
	"dowse/wire"
)

const password = "secret"

// object is a JSON request.
type object = map[string]any

// site is a console on a database with the tables of testdata.
type site struct {
	t       *testing.T
	options Options
	server  *httptest.Server
	model   *embeddingtest.Server
	admin   *pgx.Conn
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, model: embeddingtest.Start(t)}
	db, err := engine.Open(engine.Options{Models: map[string]embedding.Config{"my-model": s.model.Config()}})
	require.NoError(t, err)
	require.NoError(t, db.SetPassword(engine.Superuser, password))
	local := wire.ServeLocal(db, wire.ByPassword)
	s.options = Options{Config: local.Config, KnowsHost: func(name string) bool { return name == "db.test" }}
	s.server = httptest.NewServer(Handler(s.options))
	config, err := local.Config(engine.DefaultDatabase, engine.Superuser, password)
	require.NoError(t, err)
	s.admin, err = pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		s.server.Close()
		require.NoError(t, s.admin.Close(context.Background()))
		require.NoError(t, local.Close())
		require.NoError(t, db.Close())
	})
	for _, name := range []string{"testdata/sample.sql", "testdata/awkward.sql"} {
		script, err := os.ReadFile(name)
		require.NoError(t, err)
		s.exec(string(script))
	}
	return s
}

// exec sends SQL as psql does, and returns the last statement's rows as text.
func (s *site) exec(sql string) (rows [][]string) {
	s.t.Helper()
	results, err := s.admin.PgConn().Exec(s.t.Context(), sql).ReadAll()
	require.NoError(s.t, err, sql)
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(cell)
		}
		rows = append(rows, cells)
	}
	return rows
}

// visitor does what the page does in a browser.
type visitor struct {
	*site
	client *http.Client
	header http.Header
}

func (s *site) visit() *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	return &visitor{s, &http.Client{Jar: jar, Transport: s.server.Client().Transport}, http.Header{}}
}

func (s *site) logIn(user string) *visitor {
	v := s.visit()
	v.header.Set(keyHeader, call[map[string]string](v, "login", credentials{engine.DefaultDatabase, user, password})["key"])
	return v
}

type response struct {
	status int
	header http.Header
	body   string
}

func (v *visitor) send(method, path string, body any) response {
	encoded, err := json.Marshal(body)
	require.NoError(v.t, err)
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.server.URL+path, bytes.NewReader(encoded))
	require.NoError(v.t, err)
	request.Header, request.Host = v.header.Clone(), v.header.Get("Host")
	answer, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer func() { _ = answer.Body.Close() }()
	text, err := io.ReadAll(answer.Body)
	require.NoError(v.t, err)
	return response{answer.StatusCode, answer.Header, string(text)}
}

func (v *visitor) post(name string, body any) response {
	return v.send(http.MethodPost, "/api/"+name, body)
}

func call[Reply any](v *visitor, name string, body any) (reply Reply) {
	v.t.Helper()
	answer := v.post(name, body)
	require.Equal(v.t, http.StatusOK, answer.status, answer.body)
	require.NoError(v.t, json.Unmarshal([]byte(answer.body), &reply))
	return reply
}

// searching returns a hybrid search of articles, with some changes.
func searching(changes object) object {
	request := object{
		"table": "articles", "limit": 4, "text": "late refund", "columns": columns("title", "body"),
		"vectorColumn": "topics", "vector": "[0.8,0.5,0.4,0,0]", "k": 4,
	}
	for name, value := range changes {
		request[name] = value
	}
	return request
}

func columns(names ...string) (list []object) {
	for _, name := range names {
		list = append(list, object{"name": name})
	}
	return list
}

func (v *visitor) search(changes object) searchReply {
	v.t.Helper()
	return call[searchReply](v, "search", searching(changes))
}

// keys returns the first key column of a ranking's rows.
func keys(t *testing.T, r *ranking) (keys []string) {
	t.Helper()
	require.NotNil(t, r)
	require.Nil(t, r.Failure, r.SQL)
	for _, h := range r.Hits {
		keys = append(keys, h.Key[0])
	}
	return keys
}
