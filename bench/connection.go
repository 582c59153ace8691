package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

func (s *server) connect() (*pgx.Conn, error) { return pgx.Connect(context.Background(), s.url) }

func withConnection(s *server, work func(*pgx.Conn) error) error {
	conn, err := s.connect()
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(context.Background()))
}

// execEach runs statements, each in its own transaction.
func execEach(conn *pgx.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.Exec(context.Background(), statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// exec is execEach on a new connection.
func (s *server) exec(statements ...string) error {
	if err := withConnection(s, func(conn *pgx.Conn) error { return execEach(conn, statements...) }); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

// expectCount fails unless a query counts as many rows as were loaded.
func (s *server) expectCount(query string, want int) error {
	return withConnection(s, func(conn *pgx.Conn) error {
		var count int
		err := conn.QueryRow(context.Background(), query).Scan(&count)
		if err == nil && count != want {
			err = fmt.Errorf("%s gives %d, not %d", query, count, want)
		}
		return err
	})
}
