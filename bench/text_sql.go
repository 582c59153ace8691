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
// Every server gets the same terms: on nsmc, the morphemes that dowse finds.
func textThroughSQL(h *harness) error {
	wants := func(part string) bool { return h.wantsAmong(textParts, part) }
	compares, reviews := slices.ContainsFunc([]string{"opensearch", "gin", "churn"}, wants), wants("reviews") && h.wantsAmong(textSets, "nsmc")
	if !compares && !reviews {
		return nil
	}
	return withDowse(h, func(dowse *server, conn *pgx.Conn) (err error) {
		w := &wireRun{h: h, dowse: dowse, conn: conn, churns: wants("churn")}
		if reviews {
			if err := w.searchReviews(); err != nil || !compares {
				return err
			}
		}
		if wants("opensearch") {
			if w.openSearch, err = startOpenSearch(h); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, w.openSearch.stop()) }()
		}
		if wants("gin") {
			if w.postgres, err = h.startPostgres(); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, w.postgres.stop()) }()
		}
		return h.eachTextSet(w.run)
	})
}

// wireRun is a dowse server and its peers, which hold one data set at a time.
type wireRun struct {
	h     *harness
	set   *textSet
	dowse *server
	conn  *pgx.Conn

	// What is not wanted is nil or false.
	openSearch *openSearch
	postgres   *server
	churns     bool
}

func (w *wireRun) run(set *textSet) error {
	w.set = set
	type part struct{ load, compare, drop func() error }
	dropper := func(s *server, table string) func() error {
		return func() error { return s.exec("DROP TABLE " + table) }
	}
	parts := []part{{
		func() error { return loadTexts(w.conn, "docs", simpleAnalyzer, set.docs) }, func() error { return nil }, dropper(w.dowse, "docs"),
	}}
	if o := w.openSearch; o != nil {
		parts = append(parts, part{func() error { return o.load(set.docs) }, w.compareWithOpenSearch, o.drop})
	}
	if w.postgres != nil {
		parts = append(parts, part{w.loadGIN, w.compareWithGIN, dropper(w.postgres, "docs")})
	}
	if w.churns {
		parts = append(parts, part{w.loadBusy, w.churn, dropper(w.dowse, "busy")})
	}
	// Loading is not timed, so the servers do it side by side.
	var loading errgroup.Group
	for _, p := range parts {
		loading.Go(p.load)
	}
	err := loading.Wait()
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].compare()
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].drop()
	}
	return err
}

// loadTexts makes an indexed, settled table in dowse, with ids from 0.
func loadTexts(conn *pgx.Conn, table, options string, texts []string) error {
	err := execEach(conn, "CREATE TABLE "+table+" (id int PRIMARY KEY, body text)", "CREATE INDEX ON "+table+" USING bm25 (body) WITH ("+options+")")
	if err != nil {
		return err
	}
	rows := pgx.CopyFromSlice(len(texts), func(i int) ([]any, error) { return []any{int32(i), texts[i]}, nil })
	if _, err := conn.CopyFrom(context.Background(), pgx.Identifier{table}, []string{"id", "body"}, rows); err != nil {
		return err
	}
	return execEach(conn, "VACUUM "+table)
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

func timeSQL(conn *pgx.Conn, sql string, queries []string) timer {
	return timeEach(queries, func(query string) error {
		_, err := queryIDs(conn, sql, query)
		return err
	})
}

// warmInterleave first runs each side for a while, since a server fills its
// caches only with what it is asked for repeatedly.
func (w *wireRun) warmInterleave(sides ...timer) ([]time.Duration, error) {
	for _, side := range sides {
		for start := time.Now(); time.Since(start) < time.Second/2; {
			if _, err := side(); err != nil {
				return nil, err
			}
		}
	}
	return w.h.warmThenInterleave(sides...)
}

func (w *wireRun) compare(cell textCell, goal float64, ours, theirs timer) error {
	times, err := w.warmInterleave(ours, theirs)
	if err == nil {
		w.h.faster(cell.String(), times[0], times[1], goal)
	}
	return err
}

func (w *wireRun) loadBusy() error {
	return withConnection(w.dowse, func(conn *pgx.Conn) error { return loadTexts(conn, "busy", simpleAnalyzer, w.set.docs) })
}

// churn compares the settled table with a copy that has lost a tenth of its
// rows, and takes single-row updates from another client while it is searched.
func (w *wireRun) churn() error {
	const writePeriod = 2 * time.Millisecond
	fmt.Printf("\n%s through SQL, a tenth deleted and updates going on, against the settled table\n", w.set.name)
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
			if err := w.compare(cell, 0.5, busy, timeSQL(w.conn, matchSQL("id", "docs", cell.k), queries)); err != nil {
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
