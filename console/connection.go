package console

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/sql/sqlerr"
)

const (
	// maxMessageBytes bounds a row or an error from the database. Long values are
	// cut short before they come near it.
	maxMessageBytes = 1 << 20
	maxNotices      = 8
)

// refusals are the errors of a connection that end a login.
var refusals = []sqlerr.Code{
	sqlerr.InvalidPassword, sqlerr.InvalidAuthorizationSpecification, sqlerr.InvalidCatalogName, sqlerr.InsufficientPrivilege,
}

// transaction is a request's read-only view of the database.
type transaction struct {
	pgx.Tx
	notices []string
}

func (tx *transaction) notice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	text := strings.Join(slices.DeleteFunc([]string{notice.Message, notice.Detail, notice.Hint}, func(s string) bool { return s == "" }), "\n")
	if len(tx.notices) < maxNotices && !slices.Contains(tx.notices, text) {
		tx.notices = append(tx.notices, text)
	}
}

// attempt runs a step whose failure leaves the transaction usable, and returns its notices.
func (tx *transaction) attempt(ctx context.Context, step func() error) (notices []string, err error) {
	savepoint, err := tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = savepoint.Rollback(ctx) }() // if this fails, so does the next step
	tx.notices = nil
	err = step()
	return tx.notices, err
}

// connect calls use on a connection of its own, with one snapshot for all its
// statements. It never commits.
func (c *console) connect(ctx context.Context, among *places, as credentials, use func(*transaction) error) error {
	config, err := c.Config(as.Database, as.User, as.Password)
	if err != nil {
		return err
	}
	tx := &transaction{}
	config.OnNotice, config.MaxProtocolMessageBodyLen = tx.notice, maxMessageBytes
	config.RuntimeParams["application_name"] = "dowse console"
	if err := among.take(ctx, as.User); err != nil {
		return err
	}
	defer among.give(as.User)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		f := failureOf(err)
		if f.status = http.StatusServiceUnavailable; slices.Contains(refusals, sqlerr.Code(f.Code)) {
			f.status = http.StatusUnauthorized
		}
		return f
	}
	defer func() { _ = conn.Close(ctx) }()
	if tx.Tx, err = conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}); err != nil {
		return err
	}
	return use(tx)
}

// asUser makes a handler that runs work as the user who is logged in.
func asUser[Request, Reply any](c *console, among *places, work func(context.Context, *transaction, Request) (Reply, error)) handler {
	return func(_ http.ResponseWriter, r *http.Request) (reply any, err error) {
		as, err := c.loggedIn(r)
		if err != nil {
			return nil, err
		}
		request, err := decode[Request](r)
		if err != nil {
			return nil, err
		}
		err = c.connect(r.Context(), among, as, func(tx *transaction) (err error) {
			reply, err = work(r.Context(), tx, request)
			return err
		})
		return reply, err
	}
}
