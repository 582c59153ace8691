package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	hybridGoal, hybridLegsGoal = 15, 1.2
	// hybridDepth is how many rows each leg gives, and hybridPage how many are returned.
	hybridDepth, hybridPage = 100, 10
	// hybridRecall is what both vector legs must reach, on so many queries.
	hybridRecall, hybridRecallQueries = 0.95, 30
)

// hybridCase is a kind of query under a condition.
type hybridCase struct {
	name, where string
	queries     []hybridItem
}

// hybridSuite times RRF of a text leg and a vector leg, as prepared statements from
// one client over loopback TCP. Its parts are legs and postgres.
func hybridSuite(h *harness) error {
	set, err := loadHybridSet(h)
	if err != nil {
		return err
	}
	var cases []hybridCase
	for _, kind := range []string{"short", "long"} {
		cases = append(cases, hybridCase{kind + " queries", "true", set.queries[kind]},
			hybridCase{fmt.Sprintf("%s queries, 1 tenant of %d", kind, hybridTenants), "tenant = :tenant", set.queries[kind]})
	}
	dowse, err := h.startDowse()
	if err != nil {
		return err
	}
	return errors.Join(h.compareHybrid(set, cases, dowse), dowse.stop())
}

func (h *harness) compareHybrid(set *hybridSet, cases []hybridCase, dowse *server) error {
	fmt.Printf("%d paragraphs of GCIDE, with averaged word vectors of %d dimensions\n", len(set.rows), wordDims)
	err := set.loadDowse(dowse)
	if err != nil {
		return err
	}
	ours, err := connectVectorTable(dowseName, dowse.url, nil)
	if err != nil {
		return err
	}
	defer ours.close()
	if h.wants("legs") {
		fmt.Println("\nthe fusion's time against the sum of its legs', run alone")
		for _, c := range cases {
			if err := h.compareWithLegs(c, ours); err != nil {
				return err
			}
		}
	}
	if !h.wants("postgres") {
		return nil
	}
	// Compiling would add a tenth of a second to the plans that Postgres thinks costly.
	postgres, err := h.startPostgres("jit=off", "random_page_cost=1.1", "hnsw.iterative_scan=relaxed_order")
	if err != nil {
		return err
	}
	if err = set.loadPostgres(postgres); err == nil {
		err = h.compareWithPostgresFusion(cases, ours, postgres)
	}
	return errors.Join(err, postgres.stop())
}

func (c hybridCase) fusion(ours *vectorTable) hybridSearch {
	return hybridSearch{ours, fmt.Sprintf("SELECT id, score FROM docs, RRF(MATCH(body, :text), KNN(v, :vector, %d)) WHERE %s LIMIT %d", hybridDepth, c.where, hybridPage)}
}

func (c hybridCase) nearest(ours *vectorTable, limit int) hybridSearch {
	return hybridSearch{ours, fmt.Sprintf("SELECT id, score FROM docs, KNN(v, :vector, %d) WHERE %s LIMIT %d", hybridDepth, c.where, limit)}
}

// timer returns a timer of the mean time of a search, which must return rows.
func (s hybridSearch) timer(queries []hybridItem) timer {
	return func() (time.Duration, error) {
		start, rows := time.Now(), 0
		err := s.each(queries, func(int, int) { rows++ })
		if err == nil && rows == 0 {
			err = errors.New("no rows from " + s.sql)
		}
		return time.Since(start) / time.Duration(len(queries)), err
	}
}

// compareWithLegs has each leg rank as deep as in the fusion, and return no more rows than it.
func (h *harness) compareWithLegs(c hybridCase, ours *vectorTable) error {
	words := hybridSearch{ours, fmt.Sprintf("SELECT id, score FROM docs, MATCH(body, :text) WHERE %s LIMIT %d OFFSET %d", c.where, hybridPage, hybridDepth-hybridPage)}
	queries := slices.Repeat(c.queries, 600/len(c.queries))
	times, err := h.warmThenInterleave(c.fusion(ours).timer(queries), words.timer(queries), c.nearest(ours, hybridPage).timer(queries))
	if err == nil {
		h.atMost(fmt.Sprintf("%s (%d µs against %d + %d)", c.name, times[0].Microseconds(), times[1].Microseconds(), times[2].Microseconds()),
			float64(times[0])/float64(times[1]+times[2]), hybridLegsGoal, "x")
	}
	return err
}

// postgresFusion takes the condition, the vector leg, the depth and the page's size.
const postgresFusion = `
	WITH words AS (
		SELECT id, row_number() OVER (ORDER BY score DESC) AS rank FROM (
			SELECT id, ts_rank(terms, query) AS score FROM docs, to_tsquery('english', :anyword) query
			WHERE terms @@ query AND %[1]s ORDER BY score DESC LIMIT %[3]d) best
	), near AS (SELECT id, row_number() OVER (ORDER BY distance) AS rank FROM (%[2]s) best)
	SELECT id, coalesce(1 / (60 + words.rank)::float8, 0) + coalesce(1 / (60 + near.rank)::float8, 0) AS score
	FROM words FULL JOIN near USING (id) ORDER BY score DESC LIMIT %[4]d`

// postgresNearest is the vector leg. Adding zero keeps it off the hnsw index.
func (c hybridCase) postgresNearest(exact bool) string {
	distance := "v <=> :vector"
	if exact {
		distance = "(" + distance + ") + 0"
	}
	return fmt.Sprintf("SELECT id, %s AS distance FROM docs WHERE %s ORDER BY distance LIMIT %d", distance, c.where, hybridDepth)
}

// compareWithPostgresFusion gives Postgres, under a filter, the faster of its two vector legs.
func (h *harness) compareWithPostgresFusion(cases []hybridCase, ours *vectorTable, postgres *server) error {
	fmt.Println("\nagainst the same fusion as SQL on Postgres, with GIN and pgvector")
	theirs, err := connectVectorTable(pgvectorName, postgres.url, nil)
	if err != nil {
		return err
	}
	defer theirs.close()
	for _, c := range cases {
		if err := c.matchRecall(h, ours, theirs); err != nil {
			return err
		}
		fusion := func(exact bool) timer {
			return hybridSearch{theirs, fmt.Sprintf(postgresFusion, c.where, c.postgresNearest(exact), hybridDepth, hybridPage)}.timer(c.queries)
		}
		sides := []timer{c.fusion(ours).timer(c.queries), fusion(false)}
		if c.where != "true" {
			sides = append(sides, fusion(true))
		}
		times, err := h.warmThenInterleave(sides...)
		if err != nil {
			return err
		}
		h.faster(c.name, times[0], slices.Min(times[1:]), hybridGoal)
	}
	return nil
}

// matchRecall checks dowse's vector leg under its default settings, and leaves
// pgvector at the narrowest search that reaches hybridRecall.
func (c hybridCase) matchRecall(h *harness, ours, theirs *vectorTable) error {
	queries, truth := c.queries[:hybridRecallQueries], map[[2]int]bool{}
	if err := (hybridSearch{theirs, c.postgresNearest(true)}).each(queries, func(query, id int) { truth[[2]int{query, id}] = true }); err != nil {
		return err
	}
	recallOf := func(s hybridSearch) (recall float64, err error) {
		err = s.each(queries, func(query, id int) {
			if truth[[2]int{query, id}] {
				recall++
			}
		})
		return recall / float64(len(truth)), err
	}
	ourRecall, err := recallOf(c.nearest(ours, hybridDepth))
	if err != nil {
		return err
	}
	width, theirRecall := 0, 0.0
	for next := hybridDepth; theirRecall < hybridRecall && width < maxEfSearch; next += next / 5 {
		width = min(next, maxEfSearch)
		if err := theirs.setEffort(width); err != nil {
			return err
		}
		if theirRecall, err = recallOf(hybridSearch{theirs, c.postgresNearest(false)}); err != nil {
			return err
		}
	}
	h.atLeast(fmt.Sprintf("%s: recall (pgvector %.3f at ef_search %d)", c.name, theirRecall, width), ourRecall, hybridRecall, "")
	return nil
}
