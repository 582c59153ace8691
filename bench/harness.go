package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// harness carries the command line to a suite and counts its goals.
type harness struct {
	flags
	met, missed int
}

// wants reports whether --only lets a data set run.
func (h *harness) wants(set string) bool {
	return len(h.Only) == 0 || slices.Contains(h.Only, set)
}

// atLeast reports a figure whose goal is a floor. The unit is printed after
// both numbers: "x" for a ratio, "" for a plain figure.
func (h *harness) atLeast(what string, got, goal float64, unit string) {
	h.report(what, fmt.Sprintf("%.4g%s", got, unit), fmt.Sprintf(">= %g%s", goal, unit), got >= goal)
}

// atMost reports a figure whose goal is a ceiling.
func (h *harness) atMost(what string, got, goal float64, unit string) {
	h.report(what, fmt.Sprintf("%.4g%s", got, unit), fmt.Sprintf("<= %g%s", goal, unit), got <= goal)
}

func (h *harness) report(what, got, goal string, met bool) {
	verdict := "met"
	if !h.count(met) {
		verdict = "MISSED"
	}
	fmt.Printf("  %-58s %9s   goal %-9s %s\n", what, got, goal, verdict)
}

// count adds a goal to the totals, and returns met.
func (h *harness) count(met bool) bool {
	if met {
		h.met++
	} else {
		h.missed++
	}
	return met
}

// interleave runs the sides in turn, --rounds times over, and returns each
// side's median. Taking turns makes a noisy spell hit all sides alike.
func (h *harness) interleave(sides ...func() (time.Duration, error)) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(sides))
	for range h.Rounds {
		for i, side := range sides {
			took, err := side()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	medians := make([]time.Duration, len(sides))
	for i, s := range samples {
		medians[i] = median(s)
	}
	return medians, nil
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// threadTime returns the CPU time that work spends on the calling goroutine,
// which other processes disturb far less than they do the wall clock.
func threadTime(work func() error) (time.Duration, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var start, end unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &start); err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &end)
	return time.Duration(end.Nano() - start.Nano()), err
}
