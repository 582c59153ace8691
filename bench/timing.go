package main

import (
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// timer runs one side once, and returns the time that counts.
type timer = func() (time.Duration, error)

// interleave runs the sides in turn, --rounds times over, and returns each
// side's median. Taking turns makes a noisy spell hit all sides alike.
func (h *harness) interleave(sides ...timer) ([]time.Duration, error) {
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

// warmThenInterleave is interleave after one untimed run of each side.
func (h *harness) warmThenInterleave(sides ...timer) ([]time.Duration, error) {
	for _, side := range sides {
		if _, err := side(); err != nil {
			return nil, err
		}
	}
	return h.interleave(sides...)
}

// capped returns a harness that times at most so many rounds. It is only for
// timing: goals that it counts are lost.
func (h *harness) capped(rounds int) *harness {
	few := *h
	few.Rounds = min(h.Rounds, rounds)
	return &few
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// timeEach returns a timer of the mean wall time that a search takes.
func timeEach(queries []string, search func(query string) error) timer {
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
