package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const simpleAnalyzer = "analyzer = 'simple'"

// textThroughSQL times prepared statements from one client over loopback TCP.
func textThroughSQL(h *harness) error {
	onGCIDE := h.wants("opensearch") || h.wants("gin") || h.wants("churn")
	if !onGCIDE && !h.wants("nsmc-sql") {
		return nil
	}
	return withDowse(h, func(dowse *server, conn *pgx.Conn) (err error) {
		w := &wireRun{h: h, dowse: dowse, conn: conn}
		if onGCIDE {
			if w.set, err = loadGCIDE(h); err != nil {
				return err
			}
			if err := loadTexts(conn, "gcide", simpleAnalyzer, w.set.docs); err != nil {
				return err
			}
		}
		for _, part := range []struct {
			name string
			run  func() error
		}{{"opensearch", w.compareWithOpenSearch}, {"gin", w.compareWithGIN}, {"churn", w.churn}, {"nsmc-sql", w.searchReviews}} {
			if !h.wants(part.name) {
				continue
			}
			if err := part.run(); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
		return nil
	})
}

// wireRun is a dowse server that holds GCIDE.
type wireRun struct {
	h     *harness
	set   *textSet
	dowse *server
	conn  *pgx.Conn
}

func withDowse(h *harness, work func(*server, *pgx.Conn) error) error {
	dowse, err := h.startDowse()
	if err != nil {
		return err
	}
	return errors.Join(withConnection(dowse, func(conn *pgx.Conn) error { return work(dowse, conn) }), dowse.stop())
}

func withConnection(s *server, work func(*pgx.Conn) error) error {
	conn, err := s.connect()
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(context.Background()))
}

// copyTexts fills a table's id and body, with ids from 0, between other statements.
func copyTexts(conn *pgx.Conn, table string, texts, before, after []string) error {
	ctx := context.Background()
	run := func(statements []string) (err error) {
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = conn.Exec(ctx, statements[i])
		}
		return err
	}
	if err := run(before); err != nil {
		return err
	}
	rows := pgx.CopyFromSlice(len(texts), func(i int) ([]any, error) { return []any{int32(i), texts[i]}, nil })
	if _, err := conn.CopyFrom(ctx, pgx.Identifier{table}, []string{"id", "body"}, rows); err != nil {
		return err
	}
	return run(after)
}

// loadTexts makes an indexed, settled table in dowse.
func loadTexts(conn *pgx.Conn, table, options string, texts []string) error {
	return copyTexts(conn, table, texts, []string{
		"CREATE TABLE " + table + " (id int PRIMARY KEY, body text)",
		"CREATE INDEX ON " + table + " USING bm25 (body) WITH (" + options + ")",
	}, []string{"VACUUM " + table})
}

func matchSQL(column, table string, k int) string {
	return fmt.Sprintf("SELECT %s FROM %s, MATCH(body, $1) LIMIT %d", column, table, k)
}

func queryIDs(conn *pgx.Conn, sql, query string) (ids []int32, err error) {
	var id int32
	rows, _ := conn.Query(context.Background(), sql, query) // rows carry the error
	_, err = pgx.ForEachRow(rows, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// timeEach returns a timer of the mean wall time that a search takes.
func timeEach(queries []string, search func(query string) error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		for _, query := range queries {
			if err := search(query); err != nil {
				return 0, err
			}
		}
		return time.Since(start) / time.Duration(len(queries)), nil
	}
}

func timeSQL(conn *pgx.Conn, sql string, queries []string) func() (time.Duration, error) {
	return timeEach(queries, func(query string) error {
		_, err := queryIDs(conn, sql, query)
		return err
	})
}

// warmInterleave first runs each side for a while, since a server fills its
// caches only with what it is asked for repeatedly.
func (w *wireRun) warmInterleave(sides ...func() (time.Duration, error)) ([]time.Duration, error) {
	for _, side := range sides {
		for start := time.Now(); time.Since(start) < time.Second/2; {
			if _, err := side(); err != nil {
				return nil, err
			}
		}
	}
	return w.h.warmThenInterleave(sides...)
}

func (w *wireRun) compare(cell textCell, goal float64, ours, theirs func() (time.Duration, error)) error {
	times, err := w.warmInterleave(ours, theirs)
	if err == nil {
		w.h.atLeast(fmt.Sprintf("%v (%d µs against %d)", cell, times[0].Microseconds(), times[1].Microseconds()),
			float64(times[1])/float64(times[0]), goal, "x")
	}
	return err
}

// compareWithGIN gives Postgres a stored tsvector, so that ranking parses no text.
func (w *wireRun) compareWithGIN() error {
	fmt.Println("\ngcide through SQL, against Postgres's GIN with ts_rank")
	postgres, err := w.h.startPostgres()
	if err != nil {
		return err
	}
	err = withConnection(postgres, func(conn *pgx.Conn) error {
		err := copyTexts(conn, "gcide", w.set.docs,
			[]string{"CREATE TABLE gcide (id int, body text, terms tsvector GENERATED ALWAYS AS (to_tsvector('simple', body)) STORED)"},
			[]string{"CREATE INDEX ON gcide USING gin (terms)", "VACUUM ANALYZE gcide"})
		if err != nil {
			return err
		}
		const ranked = `SELECT id FROM gcide WHERE terms @@ $1::text::tsquery ORDER BY ts_rank(terms, $1::text::tsquery) DESC LIMIT 10`
		// Postgres ranks every match, which is slow enough to call for fewer queries.
		for _, c := range []struct {
			kind  string
			count int
		}{{"short", 100}, {"long", 6}} {
			queries, anyWord := w.set.queries[c.kind][:c.count], []string(nil)
			for _, query := range queries {
				anyWord = append(anyWord, strings.ReplaceAll(query, " ", " | "))
			}
			ours := timeSQL(w.conn, matchSQL("id", "gcide", 10), queries)
			if err := w.compare(textCell{c.kind, 10, 1}, 20, ours, timeSQL(conn, ranked, anyWord)); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, postgres.stop())
}

// churn compares the settled table with a copy that has lost a tenth of its
// rows, and takes single-row updates from another client while it is searched.
func (w *wireRun) churn() error {
	const writePeriod = 2 * time.Millisecond
	fmt.Println("\ngcide through SQL, a tenth deleted and updates going on, against the settled table")
	if err := loadTexts(w.conn, "busy", simpleAnalyzer, w.set.docs); err != nil {
		return err
	}
	if err := w.dowse.exec("DELETE FROM busy WHERE id % 10 = 0"); err != nil {
		return err
	}
	return withConnection(w.dowse, func(writer *pgx.Conn) error {
		rng, writes, spent := rand.New(rand.NewPCG(1, 1)), 0, time.Duration(0)
		write := func(until context.Context) (err error) {
			start, tick := time.Now(), time.NewTicker(writePeriod)
			defer tick.Stop()
			for ; until.Err() == nil && err == nil; writes++ {
				id := 10*rng.IntN(len(w.set.docs)/10) + 1 + rng.IntN(9)
				_, err = writer.Exec(context.Background(), "UPDATE busy SET body = $1 WHERE id = $2", w.set.docs[rng.IntN(len(w.set.docs))], id)
				<-tick.C
			}
			spent += time.Since(start)
			return err
		}
		for _, cell := range rankedCells {
			queries := slices.Repeat(w.set.queries[cell.kind], 4)
			busy := func() (time.Duration, error) {
				var writing errgroup.Group
				until, stop := context.WithCancel(context.Background())
				writing.Go(func() error { return write(until) })
				took, err := timeSQL(w.conn, matchSQL("id", "busy", cell.k), queries)()
				stop()
				return took, errors.Join(err, writing.Wait())
			}
			if err := w.compare(cell, 0.5, busy, timeSQL(w.conn, matchSQL("id", "gcide", cell.k), queries)); err != nil {
				return err
			}
		}
		fmt.Printf("  %d updates, %.0f a second\n", writes, float64(writes)/spent.Seconds())
		return nil
	})
}

// searchReviews loads all of nsmc as it was written, and searches it for the
// first three words of some reviews. Each must find its own review.
func (w *wireRun) searchReviews() error {
	reviews, err := loadReviews(w.h)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := loadTexts(w.conn, "reviews", "analyzer = 'auto'", reviews); err != nil {
		return err
	}
	fmt.Printf("\nnsmc through SQL: COPY into an indexed table and VACUUM took %.1f s\n", time.Since(start).Seconds())
	ctx, stored := context.Background(), 0
	if err := w.conn.QueryRow(ctx, "SELECT count(*) FROM reviews").Scan(&stored); err != nil {
		return err
	}
	w.h.atLeast(fmt.Sprintf("share of the %d reviews that is stored", len(reviews)), float64(stored)/float64(len(reviews)), 1, "")
	var queries []string
	found := 0
	for id := 0; id < len(reviews); id += len(reviews) / 400 {
		words := strings.Fields(reviews[id])
		if len(words) < 3 {
			continue
		}
		queries = append(queries, strings.Join(words[:3], " "))
		ids, err := queryIDs(w.conn, fmt.Sprintf("SELECT id FROM reviews, MATCH(body, $1, operator => 'and') WHERE id = %d", id), queries[len(queries)-1])
		if err != nil {
			return err
		}
		found += len(ids)
	}
	w.h.atLeast(fmt.Sprintf("share of %d reviews found by their first words", len(queries)), float64(found)/float64(len(queries)), 0.99, "")
	times, err := w.warmInterleave(timeSQL(w.conn, matchSQL("id", "reviews", 10), queries))
	if err == nil {
		fmt.Printf("  the top 10 for those words takes %d µs\n", times[0].Microseconds())
	}
	return err
}
