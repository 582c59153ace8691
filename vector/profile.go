package vector

import "math"

// anchors are the values of k at which a segment measures itself.
var anchors = [...]int{10, 100}

// reaches are the values of walkRule.reach that it tries, in order.
var reaches = [...]float32{-0.06, -0.02, 0, 0.02, 0.04, 0.065, 0.09, 0.12, 0.15, 0.19, 0.24, 0.32, 0.45, 0.7, 1.2, 2.5}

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
	Curves       [len(anchors)]curve
	ScanRescored float32 // rows that a scan rescores per hit
}

// curve holds the first Len reaches' results.
type curve struct {
	Len    uint32
	Trials [len(reaches)]trial
}

// trial is the mean outcome of the sample queries at one k and one reach.
type trial struct {
	Missed   float32 // 1 - recall, and never quite zero
	Visits   float32
	Rescored float32 // per hit
}

// effort is a reach and the work that it takes.
type effort struct {
	reach, visits, rescored float64
}

// effortFor returns what a walk for k hits needs to reach the target recall. If
// none that was measured does, it returns the greatest effort and false. A target
// of 0 asks for a walk of fixed width.
func (p *profile) effortFor(k, target float64) (effort, bool) {
	low, lowOK := p.Curves[0].waryEffort(target, warySteps[0])
	if k <= float64(anchors[0]) {
		return low, lowOK
	}
	high, highOK := p.Curves[1].waryEffort(target, warySteps[1])
	t := math.Log(k/float64(anchors[0])) / math.Log(float64(anchors[1]/anchors[0]))
	if t <= 1 {
		return low.towards(high, t), lowOK && highOK
	}
	// A larger k needs no greater reach, and its work grows less than in proportion.
	high.visits *= math.Pow(k/float64(anchors[1]), 0.7)
	return high, highOK
}

func (c *curve) waryEffort(target float64, step int) (effort, bool) {
	e, ok := c.effortFor(target)
	if !ok || target < DefaultTargetRecall || e.reach >= float64(reaches[step]) || c.Len < 2 {
		return e, ok
	}
	// Past the last trial, the work is taken to grow as it did up to there.
	last := min(step, int(c.Len)-1)
	wary := c.effortAt(last-1).towards(c.effortAt(last), float64((reaches[step]-reaches[last-1])/(reaches[last]-reaches[last-1])))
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
	first = min(first, int(c.Len)-1)
	for i, t := range c.Trials[:c.Len] {
		switch {
		case i < first || float64(t.Missed) > tolerated:
		case i == first:
			return c.effortAt(i), true
		default: // misses fall about exponentially between two reaches
			before := float64(c.Trials[i-1].Missed)
			return c.effortAt(i-1).towards(c.effortAt(i), math.Log(before/tolerated)/math.Log(before/float64(t.Missed))), true
		}
	}
	return c.effortAt(int(c.Len) - 1), false
}

func (c *curve) effortAt(i int) effort {
	return effort{float64(reaches[i]), float64(c.Trials[i].Visits), float64(c.Trials[i].Rescored)}
}

// towards returns the effort that lies the fraction t of the way to other.
func (e effort) towards(other effort, t float64) effort {
	return effort{
		reach:    e.reach + t*(other.reach-e.reach),
		visits:   e.visits * math.Exp(t*math.Log(other.visits/e.visits)),
		rescored: e.rescored + t*(other.rescored-e.rescored),
	}
}
