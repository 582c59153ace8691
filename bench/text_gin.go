package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
)

func quoteLexeme(term string) string { return "'" + strings.ReplaceAll(term, "'", "''") + "'" }

// loadGIN gives Postgres a table of nothing but ids and stored tsvectors, so
// that ranking reads as little as it can and parses no text.
func (w *wireRun) loadGIN() error {
	if err := w.postgres.exec("CREATE UNLOGGED TABLE docs (id int, terms tsvector)"); err != nil {
		return err
	}
	rows, writer := io.Pipe()
	go func() {
		const batchBytes = 1 << 20
		var batch []byte
		for id, doc := range w.set.docs {
			batch = fmt.Appendf(batch, "%d\t", id)
			for i, term := range strings.Fields(doc) {
				batch = fmt.Appendf(batch, "%s:%d ", quoteLexeme(term), i+1)
			}
			if batch = append(batch, '\n'); len(batch) > batchBytes || id == len(w.set.docs)-1 {
				if _, err := writer.Write(batch); err != nil {
					return // the COPY has failed
				}
				batch = batch[:0]
			}
		}
		_ = writer.Close()
	}()
	err := withConnection(w.postgres, func(conn *pgx.Conn) error {
		_, err := conn.PgConn().CopyFrom(context.Background(), rows, "COPY docs FROM STDIN")
		return err
	})
	if err = errors.Join(err, rows.Close()); err != nil {
		return err
	}
	return w.postgres.exec("CREATE INDEX ON docs USING gin (terms)", "VACUUM ANALYZE docs")
}

// compareWithGIN runs only the first queries on both sides, and fewer on more
// rows, since Postgres ranks every match.
func (w *wireRun) compareWithGIN() error {
	const ranked = `SELECT id FROM docs WHERE terms @@ $1::text::tsquery ORDER BY ts_rank(terms, $1::text::tsquery) DESC LIMIT 10`
	fmt.Printf("\n%s through SQL, against Postgres's GIN with ts_rank\n", w.set.name)
	return withConnection(w.postgres, func(conn *pgx.Conn) error {
		for _, c := range []struct {
			kind         string
			count, large int
		}{{"short", 60, 15}, {"long", 6, 2}} {
			if w.set.large {
				c.count = c.large
			}
			queries, anyWord := w.set.queries[c.kind][:c.count], []string(nil)
			for _, query := range queries {
				terms := strings.Fields(query)
				for i, term := range terms {
					terms[i] = quoteLexeme(term)
				}
				anyWord = append(anyWord, strings.Join(terms, " | "))
			}
			times, err := w.h.capped(3).warmThenInterleave(timeSQL(w.conn, matchSQL("id", "docs", 10), queries), timeSQL(conn, ranked, anyWord))
			if err != nil {
				return err
			}
			w.h.faster(fmt.Sprintf("%d %s top 10", c.count, c.kind), times[0], times[1], 20)
		}
		return nil
	})
}
