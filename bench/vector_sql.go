package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	wireGoal, loadGoal = 8, 8
	churnRecallGoal    = 0.97
	churnSpeedGoal     = 0.5
	maxEfSearch        = 1000 // pgvector's limit
)

// compareThroughSQL loads a set into both servers and compares them over TCP,
// with prepared statements and binary vectors, at equal recall.
func (h *harness) compareThroughSQL(name string, judge recallJudge, recall float64) error {
	set := judge.set
	return h.withVectorServers(set, func(ours, theirs *vectorTable) error {
		data := set.copyData(set.everyRow(1), 0)
		var loads [2]time.Duration
		for i, t := range []*vectorTable{ours, theirs} {
			copying, indexing, err := t.load(data)
			if err != nil {
				return err
			}
			fmt.Printf("  %s: COPY %.2f s, CREATE INDEX %.2f s\n", t.name, copying.Seconds(), indexing.Seconds())
			loads[i] = copying + indexing
			if err := t.exec("VACUUM ANALYZE items"); err != nil {
				return err
			}
		}
		h.atLeast(name+": COPY and CREATE INDEX against pgvector", loads[1].Seconds()/loads[0].Seconds(), loadGoal, "x")

		_, found, err := ours.search(0)
		if err != nil {
			return err
		}
		h.atLeast(name+": recall through SQL under default settings", judge.recall(found), max(recall, 0.98), "")
		if err := h.checkFilterPlans(name, ours); err != nil {
			return err
		}
		if err := h.compareWire(name, judge, recall, ours, theirs); err != nil {
			return err
		}
		return h.measureChurn(name, judge, ours)
	})
}

// checkFilterPlans shows that the plan follows the filter's selectivity.
func (h *harness) checkFilterPlans(name string, t *vectorTable) error {
	for _, c := range []struct {
		share float64
		plan  string
	}{{0.5, "Filtered HNSW"}, {0.001, "Exact Scan"}} {
		sql := t.set.nearestSQL(fmt.Sprint("WHERE id < ", int(c.share*float64(t.set.rows))))
		plan, err1 := t.explain(sql, t.set.timed(0))
		found, err2 := t.nearest(nil, sql, t.set.timed(0))
		if err := cmp.Or(err1, err2); err != nil {
			return err
		}
		planned, full := strings.Contains(plan, c.plan), found[vectorK-1] >= 0
		h.report(fmt.Sprintf("%s: keeping %g%% plans as %s, with k rows", name, 100*c.share, c.plan), fmt.Sprint(planned && full), "true", planned && full)
	}
	return nil
}

func (h *harness) compareWire(name string, judge recallJudge, recall float64, ours, theirs *vectorTable) error {
	effort, ourRecall, err := judge.leastEffort(ours.search, 1, maxEffort, recall)
	if err != nil {
		return err
	}
	ef, theirRecall, err := judge.leastEffort(theirs.search, vectorK, maxEfSearch, recall)
	if err != nil {
		return err
	}
	if err := ours.setEffort(effort); err != nil {
		return err
	}
	for _, clients := range []int{1, 8} {
		times, err := h.interleave(
			func() (time.Duration, error) { return ours.throughput(clients) },
			func() (time.Duration, error) {
				return theirs.throughput(clients, fmt.Sprint("SET hnsw.ef_search = ", ef))
			})
		if err != nil {
			return err
		}
		fmt.Printf("  dowse %.0f queries/s at recall %.4f (target_recall %.4f), pgvector %.0f at %.4f (ef_search %d)\n",
			1/times[0].Seconds(), ourRecall, targetRecall(effort), 1/times[1].Seconds(), theirRecall, ef)
		ratio := times[1].Seconds() / times[0].Seconds()
		if ourRecall < recall {
			ratio = 0
		}
		h.atLeast(fmt.Sprintf("%s: over TCP against pgvector at %v, clients: %d", name, recall, clients), ratio, wireGoal, "x")
	}
	return ours.setEffort(0)
}

// throughput has new connections go through all queries in turn, for a fixed
// time after a warm-up. It returns that time divided by the queries answered.
func (t *vectorTable) throughput(clients int, settings ...string) (time.Duration, error) {
	const warmUp, span = 200 * time.Millisecond, 500 * time.Millisecond
	var conns []*vectorTable
	for range clients {
		c, err := connectVectorTable(t.name, t.url, t.set)
		if err != nil {
			return 0, err
		}
		defer c.close()
		if err := c.exec(settings...); err != nil {
			return 0, err
		}
		conns = append(conns, c)
	}
	var next, answered atomic.Int64
	var group errgroup.Group
	sql, start := t.set.nearestSQL(""), time.Now().Add(warmUp)
	for _, c := range conns {
		group.Go(func() (err error) {
			for found := []int{}; err == nil; {
				found, err = c.nearest(found[:0], sql, t.set.at(t.set.rows+int(next.Add(1))%(2*t.set.queries)))
				if at := time.Since(start); at > span {
					break
				} else if at > 0 {
					answered.Add(1)
				}
			}
			return err
		})
	}
	err := group.Wait()
	return span / time.Duration(max(1, answered.Load())), err
}

// measureChurn deletes every other row and inserts it again under a new id, so
// the true neighbours stay the same. It then searches, with no VACUUM, while
// another client replaces the remaining rows one transaction at a time.
func (h *harness) measureChurn(name string, judge recallJudge, t *vectorTable) error {
	const writeEvery = 5 * time.Millisecond
	set, recall := t.set, 1.0
	pass := func() (time.Duration, error) {
		took, found, err := t.pass()
		recall = min(recall, judge.recall(found))
		return took, err
	}
	settled, err := h.interleave(pass)
	if err != nil {
		return err
	}
	if err := t.exec("DELETE FROM items WHERE id % 2 = 0"); err != nil {
		return err
	}
	if err := t.copyIn(set.copyData(set.everyRow(2), set.rows)); err != nil {
		return err
	}
	writer, err := connectVectorTable(t.name, t.url, set)
	if err != nil {
		return err
	}
	defer writer.close()
	var stop atomic.Bool
	var writing errgroup.Group
	replaced := 0
	writing.Go(func() error {
		for row := 1; row < set.rows && !stop.Load(); row += 2 {
			err := cmp.Or(writer.exec("BEGIN"),
				writer.run("DELETE FROM items WHERE id = $1", [][]byte{int4(row)}, nil),
				writer.run("INSERT INTO items VALUES ($1, $2)", [][]byte{int4(row + set.rows), appendVector(nil, set.at(row))}, nil),
				writer.exec("COMMIT"))
			if err != nil {
				return err
			}
			replaced++
			time.Sleep(writeEvery)
		}
		return nil
	})
	// Whole seconds, so that the flushes and merges that the writes cause are inside them.
	var spent time.Duration
	passes := 0
	for start := time.Now(); err == nil && time.Since(start) < time.Duration(h.Rounds)*time.Second; passes++ {
		var took time.Duration
		took, err = pass()
		spent += took
	}
	stop.Store(true)
	if err := errors.Join(err, writing.Wait()); err != nil {
		return err
	}
	churning := spent / time.Duration(passes)
	fmt.Printf("  dowse %.0f queries/s settled, %.0f with half the rows replaced and %d more commits\n", set.rate(settled[0]), set.rate(churning), replaced)
	h.atLeast(name+": lowest recall under writes, with no VACUUM", recall, churnRecallGoal, "")
	h.atLeast(name+": speed under writes against settled", settled[0].Seconds()/churning.Seconds(), churnSpeedGoal, "x")
	return nil
}
