package main

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConsoleNeedsTLSBeyondLoopback(t *testing.T) {
	t.Parallel()
	s := startServer(t, rand.Text(), "--http", ":0")
	certificate, err := tls.LoadX509KeyPair(s.dir+"/"+certificateFile, s.dir+"/"+keyFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	logIn := func(url, host string) (status int, cookie string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/api/login",
			strings.NewReader(`{"database": "dowse", "user": "dowse", "password": "`+s.password+`"}`))
		require.NoError(t, err)
		request.Host = host
		response, err := client.Do(request)
		if err != nil {
			return 0, ""
		}
		require.NoError(t, response.Body.Close())
		return response.StatusCode, response.Header.Get("Set-Cookie")
	}
	status, cookie := logIn(s.console, certificate.Leaf.DNSNames[len(certificate.Leaf.DNSNames)-1])
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, cookie, "; Secure")
	status, _ = logIn(s.console, "rebound.test")
	require.Equal(t, http.StatusMisdirectedRequest, status)
	status, _ = logIn(strings.Replace(s.console, "https", "http", 1), "")
	require.NotEqual(t, http.StatusOK, status)
}
