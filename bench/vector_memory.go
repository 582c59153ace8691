package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// memoryRecall is the recall at which the server's memory is compared.
const memoryRecall = 0.95

// compareMemory loads a set into a server whose --memory is below each goal, so
// that most full-precision vectors stay on disk, and reads its resident size after
// it has answered all queries.
func (h *harness) compareMemory(name string, judge recallJudge) error {
	peerBytes := float64(hnswlibBytes(judge.set))
	for _, c := range []struct {
		quantization string
		budget, goal float64 // as shares of hnswlib's memory
	}{{"int8", 0.40, 0.45}, {"bbq", 0.16, 0.2}} {
		s, err := h.startDowse("--memory", fmt.Sprintf("%.0fMB", c.budget*peerBytes/(1<<20)))
		if err != nil {
			return err
		}
		resident, recall, err := residentAfterSearching(s, judge, c.quantization)
		if err := errors.Join(err, s.stop()); err != nil {
			return err
		}
		ratio := float64(resident) / peerBytes
		h.report(fmt.Sprintf("%s: resident memory against hnswlib, %s", name, c.quantization),
			fmt.Sprintf("%.3fx", ratio), fmt.Sprintf("<= %gx", c.goal), ratio <= c.goal && recall >= memoryRecall)
	}
	return nil
}

func residentAfterSearching(s *server, judge recallJudge, quantization string) (resident int, recall float64, err error) {
	set := judge.set
	t, err := connectVectorTable(dowseName, s.url, set)
	if err != nil {
		return 0, 0, err
	}
	defer t.close()
	if err := t.create(); err != nil {
		return 0, 0, err
	}
	for rows := range slices.Chunk(set.everyRow(1), 100_000) {
		if err := t.copyIn(set.copyData(rows, 0)); err != nil {
			return 0, 0, err
		}
	}
	if err := t.index(fmt.Sprintf(", quantization = '%s', target_recall = %v", quantization, memoryRecall)); err != nil {
		return 0, 0, err
	}
	took, found, err := t.pass()
	if err != nil {
		return 0, 0, err
	}
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.process.Process.Pid))
	if err != nil {
		return 0, 0, err
	}
	var mapped, pages int
	if _, err := fmt.Sscan(string(statm), &mapped, &pages); err != nil {
		return 0, 0, err
	}
	resident, recall = pages*os.Getpagesize(), judge.recall(found)
	fmt.Printf("  %s: dowse %d MB resident, %.0f queries/s at recall %.4f; hnswlib needs %d MB\n",
		quantization, resident/1e6, set.rate(took), recall, hnswlibBytes(set)/1e6)
	return resident, recall, nil
}
