package main

import (
	"fmt"
	"math"
	"time"
)

const (
	// leastRatio is the goal for dowse's speed as a share of Postgres's.
	leastRatio = 0.5
	// A job that is in proportion to the tables may grow by growthSlack more, for logarithms and the processor's
	// caches. One that is not may grow by that, times the eighth root of the tables' growth.
	growthSlack = 2
	// Allocations below this are not held to grow: it is what one batch of rows may take.
	smallAllocation = 1 << 20
)

// widthResults collects the cases' figures, in the order of their first ones.
type widthResults struct {
	sizes    []int
	cases    []*widthResult
	byName   map[string]*widthResult
	resident []int // the server's bytes at each size
}

type widthResult struct {
	widthCase
	bySize map[int]*widthFigures
}

// widthFigures are a case's at one size.
type widthFigures struct {
	vias []string
	// times has, for each of vias, dowse's time and perhaps Postgres's.
	times     [][]time.Duration
	allocated uint64
}

func (w *widthResults) at(c widthCase, rows int) *widthFigures {
	result := w.byName[c.name]
	if result == nil {
		result = &widthResult{c, map[int]*widthFigures{}}
		w.byName[c.name], w.cases = result, append(w.cases, result)
	}
	if result.bySize[rows] == nil {
		result.bySize[rows] = &widthFigures{}
	}
	return result.bySize[rows]
}

func (w *widthResults) add(c widthCase, rows int, via string, times []time.Duration) {
	f := w.at(c, rows)
	f.vias, f.times = append(f.vias, via), append(f.times, times)
}

// ratios returns the best and worst speed against Postgres, and where the worst is. Without Postgres they are infinite.
func (f *widthFigures) ratios() (best, worst float64, via string) {
	worst = math.Inf(1)
	for i, times := range f.times {
		if len(times) < 2 {
			return worst, worst, ""
		}
		ratio := float64(times[1]) / float64(times[0])
		if best = max(best, ratio); ratio < worst {
			worst, via = ratio, f.vias[i]
		}
	}
	return best, worst, via
}

// growth returns how time and allocation grew over the last step in size, and how much they may.
func (w *widthResults) growth(c *widthResult) (inTime, inMemory, allowed float64) {
	for i := 1; i < len(w.sizes); i++ {
		small, large := c.bySize[w.sizes[i-1]], c.bySize[w.sizes[i]]
		if small == nil || large == nil {
			break
		}
		if allowed = float64(w.sizes[i]) / float64(w.sizes[i-1]); c.flat {
			allowed = math.Pow(allowed, 1.0/8)
		}
		inTime = float64(large.times[0][0]) / float64(small.times[0][0])
		inMemory = float64(max(large.allocated, smallAllocation)) / float64(max(small.allocated, smallAllocation))
	}
	return inTime, inMemory, allowed * growthSlack
}

// print gives each case a line, and two goals: its speed and its growth.
func (w *widthResults) print(h *harness) {
	fmt.Printf("\nFor each size: dowse's time as a simple query, then its speed as a multiple of Postgres's through the best and the\n"+
		"worst interface (goal >= %g). Last, the bytes that a call allocates, and how time and those grew in the last step.\n\n%-34s", leastRatio, "")
	for _, rows := range w.sizes {
		fmt.Printf("%-29s", fmt.Sprint("| ", rows, " rows"))
	}
	fmt.Println("|   bytes   time memory  goal")
	for _, c := range w.cases {
		line, fast, allocated := fmt.Sprintf("%-34s", c.name), true, uint64(0)
		compared := false
		for _, rows := range w.sizes {
			cell := "|"
			if f := c.bySize[rows]; f != nil {
				cell, allocated = fmt.Sprintf("| %7s", brief(f.times[0][0])), f.allocated
				if best, worst, via := f.ratios(); via != "" {
					cell += fmt.Sprintf(" %5s %5s %s", briefRatio(best), briefRatio(worst), via)
					compared, fast = true, fast && worst >= leastRatio
				}
			}
			line += fmt.Sprintf("%-29s", cell)
		}
		line += fmt.Sprintf("| %6dK", allocated>>10)
		var verdicts string
		if compared && !h.count(fast) {
			verdicts += " MISSED speed"
		}
		if inTime, inMemory, allowed := w.growth(c); allowed > 0 {
			line += fmt.Sprintf(" %6s %6s %5s", briefRatio(inTime), briefRatio(inMemory), briefRatio(allowed))
			if !h.count(max(inTime, inMemory) <= allowed) {
				verdicts += " MISSED growth"
			}
		}
		fmt.Println(line + verdicts)
	}
	for i, resident := range w.resident {
		fmt.Printf("After all cases at %d rows, the server holds %d MB.\n", w.sizes[i], resident/1e6)
	}
}

// brief writes a time to two or three digits.
func brief(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return briefRatio(d.Seconds()*1e6) + "µs"
	case d < time.Second:
		return briefRatio(d.Seconds()*1e3) + "ms"
	}
	return briefRatio(d.Seconds()) + "s"
}

func briefRatio(x float64) string {
	switch {
	case x < 1:
		return fmt.Sprintf("%.2f", x)
	case x < 10:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}
