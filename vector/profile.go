package vector

import (
	"cmp"
	"math"
	"slices"
)

// anchors are the values of k at which a segment measures itself.
var anchors = [...]int{10, 100}

// reaches are the values of walkRule.reach that it tries, in order.
var reaches = [...]float32{-0.06, -0.02, 0, 0.02, 0.04, 0.065, 0.09, 0.12, 0.15, 0.19, 0.24, 0.32, 0.45, 0.7, 1.2, 2.5}

// widths are the values of walkRule.width that it tries, with no reach, if the work
// leaps from one reach to the next. That happens when all other clusters lie about
// equally far away: a reach takes in none of them or all, and a width the nearest few.
var widths = [len(reaches)]int{128, 160, 200, 256, 320, 400, 512, 640, 800, 1024, 1400, 2048, 2800, 4096, 5800, 8192}

// However easy the samples were, a high target gets some reach: rows unlike all
// others, and queries unlike the rows, are rare in a sample.
const (
	zeroStep = 2 // the index of reach 0
	safeStep = 4
)

// A query that lies between the rows, as a question does between passages, needs
// more reach than they do where the data is easy. So a high target goes on towards
// these steps, one for each anchor, for as long as that at most doubles the work.
var warySteps = [len(anchors)]int{6, 5}

// missMargin is the part of the tolerated misses that a search plans to use.
// The rest covers sampling error, and queries that are harder than the rows.
const missMargin = 0.5

// profile is what a segment measured about itself when it was built.
type profile struct {
	ByReach, ByWidth [len(anchors)]curve
	ScanRescored     float32 // rows that a scan rescores per hit
}

// curve holds the results of the first Len reaches or widths.
type curve struct {
	Len    uint32
	Trials [len(reaches)]trial
}

// trial is the mean outcome of the sample queries at one k and one step.
type trial struct {
	Missed   float32 // 1 - recall, and never quite zero
	Visits   float32
	Rescored float32 // per hit
}

// effort is a reach or a width, and the work that it takes.
type effort struct {
	reach, width, visits, rescored float64
}

// effortFor returns what a walk for k hits needs to reach the target recall. If
// none that was measured does, it returns the greatest effort and false. A target
// of 0 asks for a walk of fixed width.
func (p *profile) effortFor(k, target float64) (effort, bool) {
	low, lowOK := p.cheapest(0, target)
	if k <= float64(anchors[0]) {
		return low, lowOK
	}
	high, highOK := p.cheapest(1, target)
	t := math.Log(k/float64(anchors[0])) / math.Log(float64(anchors[1]/anchors[0]))
	if t <= 1 {
		if (low.width > 0) != (high.width > 0) { // nothing between a reach and a width was measured
			return slices.MaxFunc([]effort{low, high}, func(a, b effort) int { return cmp.Compare(a.visits, b.visits) }), lowOK && highOK
		}
		return low.towards(high, t), lowOK && highOK
	}
	// A larger k needs no greater reach, and its work grows less than in proportion.
	high.visits *= math.Pow(k/float64(anchors[1]), 0.7)
	return high, highOK
}

// cheapest chooses between a reach and a width, for one anchor.
func (p *profile) cheapest(anchor int, target float64) (effort, bool) {
	far, farOK := p.ByReach[anchor].waryEffort(target, warySteps[anchor])
	if c := &p.ByWidth[anchor]; c.Len > 0 && target > 0 {
		if wide, ok := c.search(0, (1-target)*missMargin, c.widthAt); ok && (!farOK || wide.visits < far.visits) {
			return wide, true
		}
	}
	return far, farOK
}

func (c *curve) waryEffort(target float64, step int) (effort, bool) {
	e, ok := c.effortFor(target)
	if !ok || target < DefaultTargetRecall || e.reach >= float64(reaches[step]) || c.Len < 2 {
		return e, ok
	}
	// Past the last trial, the work is taken to grow as it did up to there.
	last := min(step, int(c.Len)-1)
	wary := c.reachAt(last-1).towards(c.reachAt(last), float64((reaches[step]-reaches[last-1])/(reaches[last]-reaches[last-1])))
	if wary.visits > 2*e.visits {
		return e.towards(wary, math.Ln2/math.Log(wary.visits/e.visits)), true
	}
	return wary, true
}

func (c *curve) effortFor(target float64) (effort, bool) {
	if c.Len == 0 { // too few rows to measure, so visit them all
		return effort{reach: 1e9, visits: math.MaxUint32, rescored: 1}, true
	}
	tolerated, first := (1-target)*missMargin, 0
	switch {
	case target == 0:
		tolerated, first = 1, zeroStep
	case target >= DefaultTargetRecall:
		first = safeStep
	case target >= 0.9:
		first = zeroStep
	}
	return c.search(min(first, int(c.Len)-1), tolerated, c.reachAt)
}

// search returns the least effort, from step first on, that misses no more than tolerated.
func (c *curve) search(first int, tolerated float64, at func(step int) effort) (effort, bool) {
	for i, t := range c.Trials[:c.Len] {
		switch {
		case i < first || float64(t.Missed) > tolerated:
		case i == first:
			return at(i), true
		default: // misses fall about exponentially between two steps
			before := float64(c.Trials[i-1].Missed)
			return at(i-1).towards(at(i), math.Log(before/tolerated)/math.Log(before/float64(t.Missed))), true
		}
	}
	return at(int(c.Len) - 1), false
}

func (c *curve) reachAt(i int) effort {
	return effort{reach: float64(reaches[i]), visits: float64(c.Trials[i].Visits), rescored: float64(c.Trials[i].Rescored)}
}

func (c *curve) widthAt(i int) effort {
	return effort{width: float64(widths[i]), visits: float64(c.Trials[i].Visits), rescored: float64(c.Trials[i].Rescored)}
}

// leaps reports whether some reach took many times the work of the one before.
func (c *curve) leaps() bool {
	const leap = 5
	for i := 1; i < int(c.Len); i++ {
		if c.Trials[i].Visits > leap*c.Trials[i-1].Visits {
			return true
		}
	}
	return false
}

// towards returns the effort that lies the fraction t of the way to other.
func (e effort) towards(other effort, t float64) effort {
	return effort{
		reach:    e.reach + t*(other.reach-e.reach),
		width:    e.width + t*(other.width-e.width),
		visits:   e.visits * math.Exp(t*math.Log(other.visits/e.visits)),
		rescored: e.rescored + t*(other.rescored-e.rescored),
	}
}
