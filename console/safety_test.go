package console

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFilterOnlyReads(t *testing.T) {
	v := newSite(t).logIn("dowse")
	v.exec("CREATE SEQUENCE counter")
	for _, filter := range []string{
		"true); COMMIT; DELETE FROM articles; SELECT (1",
		"true) UNION SELECT (1",
		"true /*",
		"topics = $1",
	} {
		answer := v.post("search", searching(object{"filter": filter}))
		require.Equal(t, http.StatusBadRequest, answer.status, filter)
		require.Contains(t, answer.body, "in the filter")
	}
	for _, filter := range []string{
		"nextval('counter') > 0",
		"set_config('transaction_read_only', 'off', false) = 'off'",
		"set_config('default_transaction_read_only', 'off', false) = 'off' AND nextval('counter') > 0",
		"WITH gone AS (DELETE FROM articles RETURNING 1) SELECT true FROM gone LIMIT 1",
		"id IN (SELECT id FROM articles FOR UPDATE)",
		"repeat('x', 2000000 + id)::int = 1",
	} {
		answer := v.post("search", searching(object{"filter": filter}))
		require.NotContains(t, answer.body, `"rank"`, filter)
		require.Less(t, len(answer.body), maxMessageBytes, filter)
	}
	require.Equal(t, [][]string{{"12", "1"}}, v.exec("SELECT (SELECT count(*) FROM articles), nextval('counter')"))

	require.Len(t, keys(t, v.search(object{"filter": "set_config('app.mark', 'set', false) = 'set'"}).Fused), 4)
	require.Empty(t, keys(t, v.search(object{"filter": "current_setting('app.mark', true) = 'set'"}).Fused))
}

func TestSlowFilterIsCancelled(t *testing.T) {
	s := newSite(t)
	c := &console{Options: s.options, slow: newPlaces(1)}
	id, key, err := c.logins.add(credentials{"dowse", "dowse", password})
	require.NoError(t, err)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(
		`{"table": "articles", "limit": 1, "filter": "set_config('statement_timeout', '0', false) || pg_sleep(3600)::text = ''"}`))
	request.AddCookie(loginCookie(request, id))
	request.Header.Set(keyHeader, key)
	answer := httptest.NewRecorder()
	endpoint(300*time.Millisecond, asUser(c, c.slow, runSearch)).ServeHTTP(answer, request)
	require.Equal(t, http.StatusGatewayTimeout, answer.Code, answer.Body)
	require.Equal(t, 1, c.slow.free)
	for len(s.exec("SELECT 1 FROM pg_stat_activity WHERE application_name = 'dowse console'")) > 0 {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestSlowSearchesDoNotHoldUpOthers(t *testing.T) {
	s := newSite(t)
	s.exec("CREATE ROLE other LOGIN PASSWORD 'secret'; GRANT SELECT ON articles TO other")
	v := s.logIn("dowse")
	var searches sync.WaitGroup
	defer searches.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range slowConnections {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.server.URL+"/api/search",
			strings.NewReader(`{"table": "articles", "limit": 1, "filter": "pg_sleep(3600)::text = ''"}`))
		require.NoError(t, err)
		request.Header = v.header.Clone()
		searches.Go(func() {
			if answer, err := v.client.Do(request); err == nil {
				_ = answer.Body.Close()
			}
		})
	}
	sleeping := func() int {
		return len(s.exec("SELECT 1 FROM pg_stat_activity WHERE application_name = 'dowse console' AND query LIKE '%pg_sleep%'"))
	}
	for sleeping() < slowConnections/2 {
		time.Sleep(20 * time.Millisecond)
	}
	require.NotEmpty(t, call[overview](s.logIn("dowse"), "overview", object{}).Tables)
	require.Len(t, keys(t, s.logIn("other").search(nil).Fused), 4)
	require.Equal(t, slowConnections/2, sleeping())
}

func TestLogin(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"overview", "table", "search", "recall"} {
		require.Equal(t, http.StatusUnauthorized, s.visit().post(name, object{}).status)
	}
	for _, wrong := range []credentials{
		{"dowse", "dowse", "wrong"}, {"dowse", "dowse", ""}, {"dowse", "nobody", password}, {"missing", "dowse", password},
		{"dowse", "", password}, {"dowse\x00options\x00", "dowse", password}, {"dowse", "dowse", strings.Repeat("x", maxLoginBytes)},
	} {
		answer := s.visit().post("login", wrong)
		require.Equal(t, 4, answer.status/100, answer.body)
		require.Empty(t, answer.header.Get("Set-Cookie"))
	}
	cookie := s.visit().post("login", credentials{"dowse", "dowse", password}).header.Get("Set-Cookie")
	require.Regexp(t, `; HttpOnly; SameSite=Strict$`, cookie)
	require.True(t, loginCookie(&http.Request{TLS: &tls.ConnectionState{}}, "id").Secure)

	v := s.logIn("dowse")
	cookieAlone, keyAlone := s.visit(), s.visit()
	cookieAlone.client, keyAlone.header = v.client, v.header
	require.Equal(t, http.StatusUnauthorized, cookieAlone.post("overview", object{}).status)
	require.Equal(t, http.StatusUnauthorized, keyAlone.post("overview", object{}).status)

	replay := s.visit()
	replay.header = v.header.Clone()
	replay.header.Set("Cookie", v.client.Jar.Cookies(httptest.NewRequestWithContext(t.Context(), http.MethodGet, s.server.URL, nil).URL)[0].String())
	require.Equal(t, http.StatusOK, replay.post("overview", object{}).status)
	v.post("logout", object{})
	require.Equal(t, http.StatusUnauthorized, replay.post("overview", object{}).status)

	v = s.logIn("dowse")
	s.exec("ALTER ROLE dowse PASSWORD 'changed'")
	require.Equal(t, http.StatusUnauthorized, v.post("overview", object{}).status)
}

func TestLoginsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all logins
		add := func(user string) (works func() bool) {
			id, key, err := all.add(credentials{User: user})
			require.NoError(t, err)
			return func() bool {
				_, err := all.open(id, key)
				return err == nil
			}
		}
		idle, busy := add("a"), add("b")
		for elapsed := time.Duration(0); elapsed <= loginLifetime; elapsed += idleLifetime {
			require.True(t, busy())
			require.Equal(t, elapsed <= idleLifetime, len(all.all) == 2)
			time.Sleep(idleLifetime)
		}
		require.False(t, idle() || busy())

		other, first := add("a"), add("b")
		for range maxLoginsOfUser {
			add("b")
		}
		require.False(t, first())
		for len(all.all) < maxLogins {
			add(strconv.Itoa(len(all.all)))
		}
		_, _, err := all.add(credentials{User: "one more"})
		require.ErrorContains(t, err, "too many")
		require.True(t, other())
	})
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Host", "LOCALHOST:8080", http.StatusOK}, {"Host", "[::1]:80", http.StatusOK}, {"Host", "db.test", http.StatusOK},
		{"Host", "rebound.test:8080", http.StatusMisdirectedRequest}, {"Host", "127.0.0.1.rebound.test", http.StatusMisdirectedRequest},
		{"Origin", s.server.URL, http.StatusOK},
		{"Origin", "http://other.test", http.StatusForbidden}, {"Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden}, {"Sec-Fetch-Site", "same-site", http.StatusForbidden},
	} {
		v := s.visit()
		v.header.Set(c.header, c.value)
		require.Equal(t, c.want, v.post("login", credentials{"dowse", "dowse", password}).status, c.value)
	}
	page := s.visit().send(http.MethodGet, "/", nil)
	require.Contains(t, page.body, "<title>dowse console</title>")
	require.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
}
