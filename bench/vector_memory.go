package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// memoryRecall is the recall at which the server's memory is compared.
	memoryRecall       = 0.95
	restartGoalSeconds = 3
)

// memoryCase is a kind of code, with the server's --memory and the goal for its
// resident size as shares of hnswlib's memory.
type memoryCase struct {
	quantization string
	budget, goal float64
}

var memoryCases = []memoryCase{{"int8", 0.42, 0.45}, {"bbq", 0.16, 0.2}}

func (c memoryCase) flags(set *vectorSet) []string {
	return []string{"--memory", fmt.Sprintf("%.0fMB", c.budget*float64(hnswlibBytes(set))/(1<<20))}
}

// compareMemory loads a set once, and indexes it with each kind of code in a server
// whose --memory leaves the full-precision vectors on disk.
func (h *harness) compareMemory(name string, judge recallJudge) (err error) {
	set := judge.set
	s, err := h.startDowse(memoryCases[0].flags(set)...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := withVectorTable(s, set, (*vectorTable).loadInPieces); err != nil {
		return err
	}
	for i, c := range memoryCases {
		if i > 0 {
			if err := s.exec("DROP INDEX items_v"); err != nil {
				return err
			}
			if _, err := s.restart(c.flags(set)...); err != nil {
				return err
			}
		}
		if err := withVectorTable(s, set, func(t *vectorTable) error { return h.measureResident(name, judge, c, s, t) }); err != nil {
			return err
		}
		if err := h.measureRestart(name+": restart to the first answer, "+c.quantization, s, set); err != nil {
			return err
		}
	}
	return nil
}

func withVectorTable(s *server, set *vectorSet, work func(*vectorTable) error) error {
	t, err := connectVectorTable(dowseName, s.url, set)
	if err != nil {
		return err
	}
	defer t.close()
	return work(t)
}

// loadInPieces makes the table without holding a second copy of the whole set.
func (t *vectorTable) loadInPieces() error {
	if err := t.create(); err != nil {
		return err
	}
	start := time.Now()
	for rows := range slices.Chunk(t.set.everyRow(1), 100_000) {
		if err := t.copyIn(t.set.copyData(rows, 0)); err != nil {
			return err
		}
	}
	fmt.Printf("  COPY %.1f s; hnswlib needs %d MB\n", time.Since(start).Seconds(), hnswlibBytes(t.set)/1e6)
	return nil
}

// measureResident reads the server's size after it has built the index and
// answered all queries.
func (h *harness) measureResident(name string, judge recallJudge, c memoryCase, s *server, t *vectorTable) error {
	start := time.Now()
	if err := t.index(fmt.Sprintf(", quantization = '%s', target_recall = %v", c.quantization, memoryRecall)); err != nil {
		return err
	}
	indexing := time.Since(start)
	took, found, err := t.pass()
	if err != nil {
		return err
	}
	resident, err1 := s.statusBytes("VmRSS")
	peak, err2 := s.statusBytes("VmHWM")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	recall, ratio := judge.recall(found), float64(resident)/float64(hnswlibBytes(t.set))
	fmt.Printf("  %s under %s: CREATE INDEX %.1f s, %d MB resident (%d at the peak), %.0f queries/s at recall %.4f\n",
		c.quantization, strings.Join(c.flags(t.set), " "), indexing.Seconds(), resident/1e6, peak/1e6, t.set.rate(took), recall)
	h.report(fmt.Sprintf("%s: resident memory against hnswlib, %s", name, c.quantization),
		fmt.Sprintf("%.3fx", ratio), fmt.Sprintf("<= %gx", c.goal), ratio <= c.goal && recall >= memoryRecall)
	return nil
}

// statusBytes reads one of the sizes that Linux keeps for the server's process.
func (s *server) statusBytes(field string) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field+":")
	var kilobytes int
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10, err
}

// measureRestart gives the new server room for the full vectors, so that its first
// search competes with their loading.
func (h *harness) measureRestart(what string, s *server, set *vectorSet) error {
	began, err := s.restart("--memory", fmt.Sprintf("%dMB", serverMemoryMB))
	if err != nil {
		return err
	}
	return withVectorTable(s, set, func(t *vectorTable) error {
		found, err := t.nearest(nil, set.nearestSQL(""), set.timed(0))
		if err != nil {
			return err
		}
		if slices.Contains(found, -1) {
			return errors.New("the first search after a restart returned too few rows")
		}
		h.atMost(what, time.Since(began).Seconds(), restartGoalSeconds, " s")
		return nil
	})
}
