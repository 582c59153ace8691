package vector

import (
	"cmp"
	"math"
)

// Times in nanoseconds, for a row and for each of its cache lines. Only their
// ratios matter.
const (
	visitCost, visitLineCost     = 6.0, 2.6
	scanCost, scanLineCost       = 2.5, 1.45
	rescoreCost, rescoreLineCost = 40.0, 3.0
	floatCodeCost                = 1.5    // more per row, under None
	readCost                     = 2500.0 // more per row, through Rows.Read
	queueCost                    = 0.02   // more per visit, for each unit of a walk's width
	walkCost                     = 500.0  // the wait at each step of the descent
	bitsetWordCost               = 0.7
)

// plan is what a graph search would do, and its price beside that of a scan.
type plan struct {
	width   int
	reach   float32
	rescore int // a fixed number of candidates, or 0 to go by their error
	budget  int
	cost    Cost
}

// Cost estimates a search of the given number of allowed rows. Of the request it
// reads K, NumCandidates, TargetRecall, Oversample, and whether Rows has only Read.
// Graph is infinite if the segment measured that no walk reaches the target recall.
func (s *Segment) Cost(req *Request, allowed int) Cost { return s.plan(req, allowed).cost }

func (s *Segment) plan(req *Request, allowed int) plan {
	allowed = max(1, min(allowed, s.n))
	return s.planAt(req, allowed, float64(allowed)/float64(max(1, s.n)))
}

// planAt takes the share of the rows around the query that are allowed.
func (s *Segment) planAt(req *Request, allowed int, share float64) plan {
	k := max(1, min(req.K, allowed))
	// A narrower walk would stop at a copy of the query, whose score is zero.
	p := plan{width: max(k, anchors[0], req.NumCandidates)}
	if req.Oversample > 0 {
		p.rescore = int(min(float64(allowed), math.Ceil(float64(k)*max(1, req.Oversample))))
		p.width = max(p.width, p.rescore)
	}
	// To find a width of allowed nodes, a walk goes as far as one for this many of all.
	unfiltered := min(float64(p.width)/share, float64(s.n))
	var target float64
	if req.NumCandidates == 0 {
		target = cmp.Or(req.TargetRecall, s.opts.TargetRecall)
	}
	effort, attainable := s.profile.effortFor(unfiltered, target)
	p.reach, p.width = float32(effort.reach), max(p.width, int(effort.width*share))
	unfiltered = max(unfiltered, effort.width)
	visits := min(effort.visits, float64(s.n))

	lines := float64(s.codes.Stride / cacheLine)
	perVisit := visitCost + visitLineCost*lines + queueCost*unfiltered
	perScan := scanCost + scanLineCost*lines
	if s.codes.quantization == None {
		perVisit, perScan = perVisit+floatCodeCost, perScan+floatCodeCost
	}
	perRescore := rescoreCost + rescoreLineCost*float64(4*s.space.width)/cacheLine
	if req.Rows.Flat == nil && req.Rows.Read != nil {
		perRescore += readCost
	}
	rescoring := func(rows float64) float64 { return min(rows, float64(allowed)) * perRescore }
	// The rows that a scan cannot rule out beyond the k are a share of those allowed.
	scanRescored := float64(k)*min(3, float64(s.profile.ScanRescored)) + float64(k)*max(0, float64(s.profile.ScanRescored)-3)*float64(allowed)/float64(max(1, s.n))
	p.cost = Cost{
		Graph: walkCost + visits*perVisit + rescoring(cmp.Or(float64(p.rescore), float64(k)*effort.rescored)),
		Scan:  float64(allowed)*perScan + float64(s.n)/64*bitsetWordCost + rescoring(scanRescored),
	}
	p.budget = cmp.Or(req.VisitBudget, int(max(p.cost.Scan/perVisit, 3*visits, 1000)))
	if !attainable {
		p.cost.Graph = math.Inf(1)
	}
	return p
}
