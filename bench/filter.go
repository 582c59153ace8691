package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	filterRecallGoal = 0.97
	filterSpeedGoal  = 5
	// With fewer rows than this to scan, the wire is most of either side's time.
	fewRows, fewRowsSpeedGoal = 200, 2
	plannerGoal               = 1.3

	filterQueries = 100 // that judge recall
	// A timing ends after this long or filterQueries queries, whichever is first.
	filterSpan = 100 * time.Millisecond
)

var filterShares = []float64{0.9, 0.5, 0.1, 0.01, 0.001, 0.0001}

// filterSuite compares filtered searches of the word vectors through SQL: dowse
// under default settings against pgvector's fastest plan that reaches the recall.
// Every query has a new range. --only picks kinds of filter.
func filterSuite(h *harness) error {
	set, err := wordVectors(h)
	if err != nil {
		return err
	}
	defer set.memory.Free()
	return h.compareFilters(set)
}

func (h *harness) compareFilters(set *vectorSet) error {
	layout := newFilterLayout(set)
	kinds := slices.DeleteFunc(layout.kinds(), func(k filterKind) bool { return !h.wants(k.name) })
	if len(kinds) == 0 {
		return nil
	}
	return h.withVectorServers(set, func(ours, theirs *vectorTable) error {
		columns := layout.columns()
		data := set.copyData(set.everyRow(1), 0, columns...)
		for _, t := range []*vectorTable{ours, theirs} {
			if _, _, err := t.load(data, columns...); err != nil {
				return err
			}
			err := t.exec("CREATE INDEX ON items (shuffled)", "CREATE INDEX ON items (place)",
				"CREATE INDEX ON items (((meta->>'n')::int))", "VACUUM ANALYZE items")
			if err != nil {
				return err
			}
		}
		for _, kind := range kinds {
			fmt.Printf("\n%s: %s\n", kind.name, kind.about)
			for _, share := range filterShares {
				if err := h.compareFiltered(newFilterCase(set, kind, share), ours, theirs); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// filterCase is one kind of filter at one selectivity.
type filterCase struct {
	filterKind
	set   *vectorSet
	label string
	kept  int
	where string
	kth   []float64 // the true k-th distance of each query that judges recall
}

func newFilterCase(set *vectorSet, kind filterKind, share float64) *filterCase {
	c := &filterCase{filterKind: kind, set: set, kept: int(math.Round(share * float64(set.rows)))}
	c.label = fmt.Sprintf("%s %g%%", kind.name, 100*share)
	c.where = fmt.Sprintf("WHERE %s BETWEEN $2 AND $3", kind.expression)
	if kind.window(0, c.kept).outside {
		c.where = fmt.Sprintf("WHERE %s NOT BETWEEN $2 AND $3", kind.expression)
	}
	windows := make([]window, filterQueries)
	for q := range windows {
		windows[q] = kind.window(q, c.kept)
	}
	c.kth = set.kthDistances(filterQueries, func(row, q int) bool { return windows[q].holds(kind.values[row]) })
	return c
}

// filterPlan is one way to run a case on a server.
type filterPlan struct {
	*filterCase
	table    *vectorTable
	name     string
	sql      string
	settings []string
	next     int // query
	recall   float64
	short    int // queries with fewer than k rows
}

func (p *filterPlan) run(found []int, q int) ([]int, error) {
	w := p.window(q, p.kept)
	return p.table.nearest(found[:0], p.sql, p.set.timed(q), int4(w.low), int4(w.high))
}

// judge measures recall, and returns the mean time of a query. It gives up, with
// no recall, once the goal is out of reach or the plan is plainly slower than limit.
func (p *filterPlan) judge(limit time.Duration) (took time.Duration, err error) {
	if err := p.table.exec(p.settings...); err != nil {
		return 0, err
	}
	const wanted = vectorK * filterQueries
	var found []int
	missed, start := 0, time.Now()
	for q := range filterQueries {
		if found, err = p.run(found, q); err != nil {
			return 0, err
		}
		for _, row := range found {
			if row < 0 || !p.window(q, p.kept).holds(p.values[row]) || p.set.distance(row, q) > p.kth[q] {
				missed++
			}
		}
		if found[vectorK-1] < 0 {
			p.short++
		}
		took = time.Since(start) / time.Duration(q+1)
		if limit > 0 && (float64(missed) > (1-filterRecallGoal)*wanted || q >= 10 && took > 2*limit) {
			return took, nil
		}
	}
	p.recall, p.next = 1-float64(missed)/wanted, filterQueries
	return took, nil
}

// time returns the mean time of the next queries.
func (p *filterPlan) time() (took time.Duration, err error) {
	if err := p.table.exec(p.settings...); err != nil {
		return 0, err
	}
	var found []int
	count, start := 0, time.Now()
	for ; err == nil && count < filterQueries && time.Since(start) < filterSpan; count++ {
		found, err = p.run(found, p.next%p.set.queries)
		p.next++
	}
	return time.Since(start) / time.Duration(count), err
}

// bestPostgresPlan tries an exact plan, and iterative index scans of growing width.
func (c *filterCase) bestPostgresPlan(t *vectorTable) (*filterPlan, error) {
	operator, _ := c.set.operator()
	// Adding zero hides the order from the vector index, and leaves the B-tree usable.
	best := &filterPlan{
		filterCase: c, table: t, name: "exact", recall: 1, settings: []string{"RESET ALL"},
		sql: fmt.Sprintf("SELECT id FROM items %s ORDER BY (v %s $1) + 0 LIMIT %d", c.where, operator, vectorK),
	}
	limit, err := best.time()
	if err != nil {
		return nil, err
	}
	for _, ef := range []int{40, 100, 160, 250, 400, 640, maxEfSearch} {
		p := &filterPlan{filterCase: c, table: t, name: fmt.Sprint("hnsw at ef_search ", ef), sql: c.set.nearestSQL(c.where), settings: []string{
			"SET enable_sort = off", "SET hnsw.iterative_scan = relaxed_order", "SET hnsw.max_scan_tuples = 1000000",
			"SET hnsw.scan_mem_multiplier = 100", fmt.Sprint("SET hnsw.ef_search = ", ef),
		}}
		took, err := p.judge(limit)
		switch {
		case err != nil:
			return nil, err
		case took > limit:
			return best, nil
		case p.recall >= filterRecallGoal:
			return p, nil
		}
	}
	return best, nil
}

func (h *harness) compareFiltered(c *filterCase, ours, theirs *vectorTable) error {
	forced := func(strategy string) *filterPlan {
		return &filterPlan{filterCase: c, table: ours,
			sql: fmt.Sprintf("SELECT id FROM items, KNN(v, $1, %d, strategy => '%s') %s", vectorK, strategy, c.where)}
	}
	usual, graph, exact := &filterPlan{filterCase: c, table: ours, sql: c.set.nearestSQL(c.where)}, forced("hnsw"), forced("exact")
	_, err1 := usual.judge(0)
	peer, err2 := c.bestPostgresPlan(theirs)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	// Far apart in the list of queries, so that none runs a range that another just did.
	graph.next, exact.next = c.set.queries/2, c.set.queries*3/4
	// The first of dowse's turns only warms what the peer's turn pushed out of cache.
	times, err := h.interleave(usual.time, usual.time, graph.time, exact.time, peer.time)
	if err != nil {
		return err
	}
	times = times[1:]
	fmt.Printf("  %s: dowse %d µs (forced hnsw %d, exact %d), pgvector %d µs (%s, recall %.3f)\n", c.label,
		times[0].Microseconds(), times[1].Microseconds(), times[2].Microseconds(), times[3].Microseconds(), peer.name, peer.recall)
	h.report(c.label+": always k rows, and recall", fmt.Sprintf("%.3f", usual.recall), fmt.Sprint(">= ", filterRecallGoal),
		usual.short == 0 && usual.recall >= filterRecallGoal)
	goal := float64(filterSpeedGoal)
	if c.kept < fewRows {
		goal = fewRowsSpeedGoal
	}
	h.atLeast(c.label+": speed against pgvector's best plan", times[3].Seconds()/times[0].Seconds(), goal, "x")
	h.atMost(c.label+": time against the better forced strategy", times[0].Seconds()/min(times[1], times[2]).Seconds(), plannerGoal, "x")
	return nil
}
