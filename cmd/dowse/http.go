package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"dowse/console"
	"dowse/engine"
	"dowse/wire"
)

// website is what --http serves: the console, /health and /metrics.
type website struct {
	listener net.Listener
	url      string
	// host is the name in --http, and certificate is nil on loopback.
	host        string
	certificate *tls.Certificate
}

// listenHTTP takes the address of --http. Beyond loopback it speaks only TLS,
// since the console is sent passwords.
func (c *config) listenHTTP() (*website, error) {
	listener, err := listen("--http", c.HTTP)
	if err != nil {
		return nil, err
	}
	w := &website{listener: listener, url: "http://" + reachable(listener.Addr()).String()}
	w.host, _, _ = net.SplitHostPort(c.HTTP) // Listen has read it
	if wire.IsLoopback(listener.Addr()) {
		return w, nil
	}
	if w.certificate, err = c.certificate(listener.Addr()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	w.listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*w.certificate}})
	w.url = strings.Replace(w.url, "http", "https", 1)
	return w, nil
}

func (w *website) knowsHost(name string) bool {
	return strings.EqualFold(name, w.host) || w.certificate != nil && w.certificate.Leaf.VerifyHostname(name) == nil
}

// serve answers until ctx ends.
func (w *website) serve(ctx context.Context, db *engine.DB) (err error) {
	local := wire.ServeLocal(db, wire.ByPassword)
	defer func() { err = errors.Join(err, local.Close()) }()
	mux := statusMux(db)
	mux.Handle("/", console.Handler(console.Options{Config: local.Config, KnowsHost: w.knowsHost}))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(w.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
