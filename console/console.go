// Package console serves the web page on which a user compares BM25, vector and
// fused searches, and measures an index's recall.
//
// It is an ordinary client of the database. Each request connects afresh as the
// user who logged in and runs in a read-only transaction, so the server decides
// what the user may see, and nothing that a filter does outlasts its request.
//
// Start with Handler. The page is in static, and starts at main.js.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
)

//go:embed static
var static embed.FS

const (
	requestTimeout = 30 * time.Second
	recallTimeout  = 5 * time.Minute
	// These leave the server's other connections to its applications.
	quickConnections, slowConnections = 8, 16
)

// Options connects a console to its database.
type Options struct {
	// Config says how to connect as a user. The server must ask for the password.
	Config func(database, user, password string) (*pgx.ConnConfig, error)
	// KnowsHost reports whether the console is meant to be reached by a DNS name.
	// If it is nil, only addresses and localhost are answered.
	KnowsHost func(name string) bool
}

type console struct {
	Options
	logins logins
	// Logging in and reading the catalog never wait for a search.
	quick, slow *places
}

// Handler returns the console, to be served at /.
func Handler(options Options) http.Handler {
	c := &console{Options: options, quick: newPlaces(quickConnections), slow: newPlaces(slowConnections)}
	files, _ := fs.Sub(static, "static") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("POST /api/login", endpoint(requestTimeout, c.logIn))
	mux.Handle("POST /api/logout", endpoint(requestTimeout, c.logOut))
	mux.Handle("POST /api/overview", endpoint(requestTimeout, asUser(c, c.quick, readOverview)))
	mux.Handle("POST /api/table", endpoint(requestTimeout, asUser(c, c.quick, describeTable)))
	mux.Handle("POST /api/search", endpoint(requestTimeout, asUser(c, c.slow, runSearch)))
	mux.Handle("POST /api/recall", endpoint(recallTimeout, asUser(c, c.slow, measureRecall)))
	return c.guard(mux)
}
