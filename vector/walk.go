package vector

import (
	"math"
	"slices"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

var infinity = float32(math.Inf(1))

// lookAhead is the number of lists whose codes are being fetched at a time.
// Scoring the oldest hides the wait for the others.
const lookAhead = 3

// maxFrontier bounds the cost of an insertion, which is linear in the length.
const maxFrontier = 768

// noiseReach is the number of deviations of error that count, beside the score
// itself, towards the distance that a walk goes on for.
const noiseReach = 5

// boundedWidth is the width that remains when another segment's bound is
// tighter: the walk must still arrive before it can tell that nothing is near.
const boundedWidth = 4

// walkRule says how far a walk goes. With d the score of the width-th best
// allowed node, it stops when no unexpanded node lies within about (1+reach)*d.
// Unlike a fixed width alone, that gives hard queries more work than easy ones
// (Al-Jazzazi et al., "Distance Adaptive Beam Search", 2025).
type walkRule struct {
	width   int
	reach   float32
	origin  float32 // space.origin
	errors  errorModel
	keep    float32 // deviations of error beyond d within which nodes are still kept
	bound   float32 // the score that a node must beat to matter, or infinity
	allowed bitset
	budget  int // nodes to score before giving up
	// If patience is set, the walk also ends after that many expansions in a row
	// that leave the best guarded nodes as they were.
	patience, guarded int
}

// walker is the state of a best-first search of a graph.
type walker struct {
	graph *graph
	codes *codes
	probe *probe
	walkRule

	marks    []byte // equal to epoch for the nodes already seen
	epoch    byte
	frontier kernel.Queue                     // nodes to expand
	best     kernel.Queue                     // the width best allowed nodes
	found    []kernel.Key                     // every node that was within the limit when scored
	room     [2 * lookAhead * 2 * maxM]uint32 // for the nodes that wait to be scored
	better   []kernel.Key
	path     [maxLevel + 1]uint32 // the node at which descend left each level

	radius, limit float32    // greatest scores to expand, and to keep
	worst         kernel.Key // of best, once that is full
	horizon       kernel.Key // greater keys wait in found for room in the frontier
	visited       int
	calm          int // expansions since the guarded nodes changed
	longestCalm   int // that a change of theirs has ended
}

// begin points the walker at a graph of n rows and forgets all nodes.
func (w *walker) begin(g *graph, c *codes, p *probe, n int) {
	w.graph, w.codes, w.probe = g, c, p
	if len(w.marks) < n {
		w.marks = make([]byte, n+n/8)
	}
	if w.epoch++; w.epoch == 0 {
		clear(w.marks)
		w.epoch = 1
	}
	w.found, w.visited = w.found[:0], 0
}

// see marks a node as seen, so that it is not scored.
func (w *walker) see(node uint32) { w.marks[node] = w.epoch }

// enter scores a node to start from.
func (w *walker) enter(node uint32) {
	w.see(node)
	w.found = w.codes.score(w.found, w.probe, append(w.room[:0], node), infinity)
}

// descend goes greedily from the entry through the levels above the given one,
// and leaves every node that it scores in found.
func (w *walker) descend(level int) {
	g := w.graph
	for i := range w.path {
		w.path[i] = g.entry
	}
	if w.enter(g.entry); len(w.found) == 0 {
		return
	}
	nearest := w.found[0]
	for at := g.level(g.entry); at > level; {
		fresh := w.codes.Unvisited(w.room[:0], g.list(kernel.RowOf(nearest), at), w.marks, w.epoch)
		from, before := len(w.found), nearest
		w.found = w.codes.score(w.found, w.probe, fresh, infinity)
		for _, key := range w.found[from:] {
			nearest = min(nearest, key)
		}
		if nearest == before {
			w.path[at] = kernel.RowOf(nearest)
			at--
		}
	}
	w.visited += len(w.found)
}

// start makes the nodes in found, which must be marked, the first to expand.
func (w *walker) start(rule walkRule, level int) {
	w.walkRule, w.calm, w.longestCalm = rule, 0, 0
	w.frontier.Reset()
	w.best.Reset()
	w.radius, w.limit, w.worst, w.horizon = infinity, infinity, math.MaxUint64, math.MaxUint64
	// The last found are the nearest: ranking those first spares ranking the rest.
	for end := len(w.found); end > 0; end -= 8 {
		w.rank(w.found[max(0, end-8):end])
	}
	w.found = within(w.found, w.limit)
	w.enqueue(w.found, level)
}

// run expands nodes at one level until the rule stops it. It reports false if
// the budget ran out first, and can then be run again with a greater one.
func (w *walker) run(level int) bool {
	var sizes [lookAhead + 1]int // of the lists in waiting
	var pushed, popped uint
	waiting, due := w.room[:0], 0
	for {
		for pushed-popped < lookAhead && w.visited < w.budget && w.canExpand() {
			list, known := w.graph.list(kernel.RowOf(w.frontier.Pop()), level), len(waiting)
			w.calm++
			if known+len(list) > cap(waiting) {
				waiting = append(w.room[:0], waiting...)
			}
			waiting = w.codes.Unvisited(waiting, list, w.marks, w.epoch)
			if n := len(waiting) - known; n > 0 {
				sizes[pushed%uint(len(sizes))] = n
				w.visited += n
				pushed++
			}
		}
		if pushed == popped {
			if w.canExpand() {
				return false
			}
			if w.settled() || w.horizon >= kernel.MakeKey(w.radius, math.MaxUint32) {
				return true
			}
			w.refill(level)
			continue
		}
		// The oldest list borrows from the next to fill its last batch.
		due += sizes[popped%uint(len(sizes))]
		popped++
		from, n := len(w.found), min(roundUp(due, kernel.BatchRows), len(waiting))
		w.found = w.codes.scoreFirst(w.found, w.probe, waiting, n, w.limit)
		waiting, due = waiting[n:], due-n
		if keys := w.found[from:]; len(keys) > 0 {
			w.enqueue(keys, level)
			w.rank(keys)
		}
	}
}

func (w *walker) canExpand() bool {
	return w.frontier.Len() > 0 && kernel.ScoreOf(w.frontier.At(0)) <= w.radius && !w.settled()
}

func (w *walker) settled() bool { return w.patience > 0 && w.calm >= w.patience }

func (w *walker) enqueue(keys []kernel.Key, level int) {
	if level > 0 {
		w.frontier.Insert(keys, nil, 0)
	} else {
		w.frontier.Insert(keys, w.graph.bottom, 2*w.graph.m)
	}
	if w.frontier.Len() > maxFrontier {
		w.horizon = min(w.horizon, w.frontier.At(maxFrontier*3/4))
	}
	if w.horizon != math.MaxUint64 {
		w.frontier.DropAbove(w.horizon)
	}
}

// refill brings back the nodes beyond the horizon. Any that was expanded before
// there was one is expanded again, to no effect.
func (w *walker) refill(level int) {
	passed := w.horizon
	w.horizon = math.MaxUint64
	w.found = within(w.found, w.limit)
	for i, key := range w.found {
		if key > passed && key <= w.horizon {
			w.enqueue(w.found[i:i+1], level)
		}
	}
}

// rank offers nodes to best, and tightens the limits if it takes any.
func (w *walker) rank(keys []kernel.Key) {
	better, n := slab.Resized(w.better, len(keys)), 0
	w.better = better
	for _, key := range keys {
		better[n] = key
		if key < w.worst {
			n++
		}
	}
	better = better[:n]
	if w.allowed != nil {
		better = w.onlyAllowed(better)
	}
	if len(better) == 0 {
		return
	}
	if w.guarded > 0 && (w.best.Len() < w.guarded || slices.Min(better) < w.best.At(w.guarded-1)) {
		w.calm, w.longestCalm = 0, max(w.longestCalm, w.calm)
	}
	w.best.Insert(better, nil, 0)
	w.best.Truncate(w.width)

	d := infinity
	if w.best.Len() == w.width {
		w.worst = w.best.At(w.width - 1)
		d = kernel.ScoreOf(w.worst)
	}
	if w.bound < d && w.best.Len() >= boundedWidth {
		d = max(w.bound, kernel.ScoreOf(w.best.At(boundedWidth-1)))
	}
	if d < infinity {
		deviation := w.errors.deviation(d)
		span := d
		if w.origin > 0 {
			span = max(d-w.origin, min(d, (2-w.origin)/8))
		}
		w.radius = d + w.reach*(span+noiseReach*deviation)
		w.limit = d + w.keep*deviation
		if w.limit < w.radius {
			w.limit = w.radius
		}
		w.frontier.DropAbove(kernel.MakeKey(w.radius, math.MaxUint32))
	}
}

// onlyAllowed filters keys in place.
func (w *walker) onlyAllowed(keys []kernel.Key) []kernel.Key {
	kept := keys[:0]
	for _, key := range keys {
		if w.graph.anyCopyIn(w.allowed, kernel.RowOf(key)) {
			kept = append(kept, key)
		}
	}
	return kept
}

// within filters keys in place, to those that score at most limit.
func within(keys []kernel.Key, limit float32) []kernel.Key {
	n, last := 0, kernel.MakeKey(limit, math.MaxUint32)
	for _, key := range keys {
		keys[n] = key
		if key <= last {
			n++
		}
	}
	return keys[:n]
}
