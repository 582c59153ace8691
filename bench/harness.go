package main

import (
	"fmt"
	"slices"
	"time"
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

// wantsAmong is like wants, for one of several kinds of name. If --only has no
// name of the kind, all of them run.
func (h *harness) wantsAmong(kind []string, name string) bool {
	return h.wants(name) || !slices.ContainsFunc(kind, h.wants)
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

// faster reports how many times a peer's speed dowse has, with both times.
func (h *harness) faster(what string, ours, theirs time.Duration, goal float64) {
	times := fmt.Sprintf("%d µs against %d", ours.Microseconds(), theirs.Microseconds())
	if ours >= time.Second/10 {
		times = fmt.Sprintf("%.2f s against %.2f", ours.Seconds(), theirs.Seconds())
	}
	h.atLeast(what+" ("+times+")", float64(theirs)/float64(ours), goal, "x")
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
