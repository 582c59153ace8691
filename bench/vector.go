package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"dowse/vector"
)

const (
	vectorK         = 10
	vectorBuildGoal = 5
)

// speedGoal is how many times hnswlib's queries per second dowse must answer at a recall.
type speedGoal struct{ recall, ratio float64 }

// vectorCase is a data set and its goals.
type vectorCase struct {
	name      string
	load      func(*harness) (*vectorSet, error)
	goals     []speedGoal
	sqlRecall float64 // at which to compare with pgvector, if at all
	large     bool    // such a set also has its memory measured
}

var vectorCases = []vectorCase{
	{name: "fashion", load: fashionMNIST, goals: []speedGoal{{0.95, 5.5}, {0.99, 7}}, sqlRecall: 0.99},
	{name: "words", load: wordVectors, goals: []speedGoal{{0.95, 12}, {0.99, 14}}, sqlRecall: 0.95},
	{name: "passages", load: bgePassages, goals: []speedGoal{{0.99, 3}}},
	{name: "clusters", load: tightClusters, goals: []speedGoal{{0.99, 3}}},
	{name: "million", load: millionMixtures, goals: []speedGoal{{0.99, 3}}, large: true},
}

// vectorSuite compares one segment with hnswlib in process: builds on all cores
// by the wall clock, and searches on one core by CPU time, each side at the
// least effort that reaches the recall. It then compares the server with pgvector.
// For --only, a set's name picks the first, NAME-sql the second, and
// million-memory the server's memory and its restart.
func vectorSuite(h *harness) error {
	for _, c := range vectorCases {
		if c.large && !h.Large {
			continue
		}
		if err := h.runVectorCase(c); err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) runVectorCase(c vectorCase) error {
	inProcess, sql, memory := h.wants(c.name), c.sqlRecall > 0 && h.wants(c.name+"-sql"), c.large && h.wants(c.name+"-memory")
	if !inProcess && !sql && !memory {
		return nil
	}
	set, err := c.load(h)
	if err != nil {
		return err
	}
	defer set.memory.Free()
	fmt.Printf("\n%s: %d rows of %d dimensions, %v\n", c.name, set.rows, set.dims, set.metric)
	judge, err := h.judgeOf(set)
	if err != nil {
		return err
	}
	if inProcess {
		peer, err := h.startHnswlib(set)
		if err != nil {
			return err
		}
		if err := errors.Join(h.compareVectors(c.name, judge, peer, c.goals), peer.close()); err != nil {
			return err
		}
	}
	if sql {
		return h.compareThroughSQL(c.name, judge, c.sqlRecall)
	}
	if memory {
		return h.compareMemory(c.name, judge)
	}
	return nil
}

func (h *harness) compareVectors(name string, judge recallJudge, peer *hnswlib, goals []speedGoal) error {
	set := judge.set
	theirWall, theirCPU, err := peer.build()
	if err != nil {
		return err
	}
	ours, err := buildSegment(set, vector.Options{})
	if err != nil {
		return err
	}
	defer ours.Close()
	fmt.Printf("  build on %d threads: dowse %.2f s (%.2f s of CPU; %v, %.1f MB), hnswlib %.2f s (%.2f s of CPU)\n",
		runtime.GOMAXPROCS(0), ours.wall.Seconds(), ours.cpu.Seconds(), ours.Quantization(),
		float64(len(ours.Bytes()))/1e6, theirWall.Seconds(), theirCPU.Seconds())
	h.atLeast(name+": build speed against hnswlib", theirWall.Seconds()/ours.wall.Seconds(), vectorBuildGoal, "x")

	took, found, err := ours.search(0)
	if err != nil {
		return err
	}
	fmt.Printf("  default settings: dowse %.0f queries/s at recall %.4f\n", set.rate(took), judge.recall(found))
	h.atLeast(name+": recall under default settings", judge.recall(found), vector.DefaultTargetRecall, "")

	ef := vectorK
	for _, goal := range goals {
		ourEffort, ourRecall, err := judge.leastEffort(ours.search, 1, maxEffort, goal.recall)
		if err != nil {
			return err
		}
		var theirRecall float64
		if ef, theirRecall, err = judge.leastEffort(peer.search, ef, maxEf, goal.recall); err != nil {
			return err
		}
		times, err := h.interleave(timeAt(ours.search, ourEffort), timeAt(peer.search, ef))
		if err != nil {
			return err
		}
		fmt.Printf("  dowse %.0f queries/s at recall %.4f (target_recall %.4f), hnswlib %.0f at %.4f (ef %d)\n",
			set.rate(times[0]), ourRecall, targetRecall(ourEffort), set.rate(times[1]), theirRecall, ef)
		ratio := times[1].Seconds() / times[0].Seconds()
		if ourRecall < goal.recall {
			ratio = 0
		}
		h.atLeast(fmt.Sprintf("%s: search speed against hnswlib at recall %v", name, goal.recall), ratio, goal.ratio, "x")
	}
	if h.Curves != "" {
		return h.measureCurves(name, judge, peer)
	}
	return nil
}

// vectorSide runs the warm-up queries, then the timed ones, and returns the time
// and the rows of the latter. More effort gives more recall.
type vectorSide func(effort int) (took time.Duration, found []int, err error)

func timeAt(side vectorSide, effort int) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		took, _, err := side(effort)
		return took, err
	}
}

func (s *vectorSet) rate(took time.Duration) float64 { return float64(s.queries) / took.Seconds() }

// recallJudge counts a row as right if it is no farther than the true k-th.
type recallJudge struct {
	set *vectorSet
	kth []float64
}

// judgeOf keeps the true k-th neighbours' distances in the cache, by the data's checksum.
func (h *harness) judgeOf(set *vectorSet) (recallJudge, error) {
	name := fmt.Sprintf("kth-%d-%d-%08x.json", vectorK, set.rows, crc32.ChecksumIEEE(set.memory.Bytes()))
	judge, path := recallJudge{set: set}, filepath.Join(h.Cache, name)
	if saved, err := os.ReadFile(path); err == nil && json.Unmarshal(saved, &judge.kth) == nil {
		return judge, nil
	}
	judge.kth = set.kthDistances(set.queries, nil)
	saved, err := json.Marshal(judge.kth)
	if err != nil {
		return judge, err
	}
	return judge, os.WriteFile(path, saved, 0o644)
}

func (j recallJudge) recall(found []int) float64 {
	right := 0
	for i, row := range found {
		if q := i / vectorK; row >= 0 && j.set.distance(row, q) <= j.kth[q] {
			right++
		}
	}
	return float64(right) / float64(vectorK*j.set.queries)
}

// leastEffort finds, to within 2%, the least effort that reaches a recall. If
// even the most does not, it returns that.
func (j recallJudge) leastEffort(side vectorSide, least, most int, goal float64) (effort int, recall float64, err error) {
	failed, enough := least-1, false
	for try := least; ; {
		_, found, err := side(try)
		if err != nil {
			return 0, 0, err
		}
		if got := j.recall(found); got >= goal || try == most {
			effort, recall, enough = try, got, true
		} else {
			failed = try
		}
		switch {
		case !enough:
			try = min(try+min(try, max(8, try/2)), most)
		case recall < goal || effort-failed <= max(1, effort/50):
			return effort, recall, nil
		default:
			try = (failed + effort) / 2
		}
	}
}

const (
	maxEf     = 20480
	maxEffort = 100
)

// targetRecall maps an effort to the setting; each step tolerates 8% fewer misses.
// Effort 0 is the default.
func targetRecall(effort int) float64 {
	if effort == 0 {
		return 0
	}
	return 1 - 0.5*math.Pow(0.92, float64(effort))
}

// segmentSide is dowse's side of the comparison.
type segmentSide struct {
	*vector.Segment
	set       *vectorSet
	searcher  vector.Searcher
	wall, cpu time.Duration // of the build
}

func buildSegment(set *vectorSet, opts vector.Options) (*segmentSide, error) {
	opts.Metric, opts.Dims = set.metric, set.dims
	var before, after unix.Timespec
	start, err1 := time.Now(), unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &before)
	segment, err := vector.Build(context.Background(), set.rows, set.flat(), opts)
	wall, err2 := time.Since(start), unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &after)
	return &segmentSide{Segment: segment, set: set, wall: wall, cpu: time.Duration(after.Nano() - before.Nano())},
		errors.Join(err, err1, err2)
}

// search is a vectorSide. It makes the request that the server makes for a
// table with one segment and no filter.
func (s *segmentSide) search(effort int) (took time.Duration, found []int, err error) {
	req := vector.Request{K: vectorK, Rows: s.set.flat(), TargetRecall: targetRecall(effort)}
	found = make([]int, 0, vectorK*s.set.queries)
	run := func(query func(int) []float32) error {
		found = found[:0]
		for q := range s.set.queries {
			req.Query = query(q)
			hits, _, err := s.searcher.Search(s.Segment, &req)
			if err != nil {
				return err
			}
			for _, hit := range hits {
				found = append(found, int(hit.Ordinal))
			}
		}
		return nil
	}
	if err := run(s.set.warm); err != nil {
		return 0, nil, err
	}
	took, err = threadTime(func() error { return run(s.set.timed) })
	return took, found, err
}
