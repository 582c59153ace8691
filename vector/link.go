package vector

import (
	"context"
	"math"
	"slices"

	"dowse/internal/slab"
	"dowse/vector/kernel"
)

// newLinkSlack lets a new node keep a few more links on the bottom level (the
// alpha of DiskANN), which helps walks reach outlying nodes. Elsewhere it would
// let near links crowd out the far ones that hold tight clusters together.
const newLinkSlack = 1.1

// A walk is lost if its best scores so many times more against its goal than
// against one of its own neighbours. A walk that was cut short is doubted sooner.
const lostRatio, doubtfulRatio = 8, 1.5

// linker is one worker's scratch space for changing the graph. It scores on the
// builder's fine codes.
//
// A list is written under its node's lock, and read under none: every word in
// it is at all times a node of that level, so a stale one costs only quality.
type linker struct {
	*builder
	walker      walker
	pace        pace
	node, other probe
	candidates  []kernel.Key
	scored      []kernel.Key
	rows        []uint32
	chosen      [maxLevel + 1][]uint32
	kept        []uint32
}

// insert links a node into the graph.
func (l *linker) insert(node uint32) {
	l.approach(node, l.graph.level(node))
	l.attach(node)
}

// insertFrom links a node of the bottom level, given one that is near it.
func (l *linker) insertFrom(node, near uint32) {
	l.fine.prepareRow(&l.node, node)
	l.beginWalk(node)
	l.walker.enter(near)
	l.attach(node)
}

// attach links a node whose walk has come down to the node's top level.
func (l *linker) attach(node uint32) {
	top, w := l.graph.level(node), &l.walker
	for level := top; level >= 0; level-- {
		l.gather(node, level)
		if level > 0 { // the next level starts from this one's best
			l.beginWalk(node)
			w.found = append(w.found, l.candidates...)
			slices.Reverse(w.found)
			for _, key := range w.found {
				w.see(kernel.RowOf(key))
			}
		}
		slack := float32(1)
		if level == 0 {
			slack = newLinkSlack
		}
		l.chosen[level] = l.choose(l.chosen[level], l.candidates, l.graph.m, slack)
		l.graph.setList(node, level, l.chosen[level])
	}
	// Only now can other workers come upon the node.
	for level, links := range l.chosen[:top+1] {
		for _, neighbour := range links {
			l.link(neighbour, node, level)
		}
	}
}

func (l *linker) beginWalk(node uint32) {
	l.walker.begin(&l.graph, &l.fine, &l.node, l.n)
	l.walker.see(node)
}

// approach starts a walk towards a node and takes it down to a level.
func (l *linker) approach(node uint32, level int) {
	l.fine.prepareRow(&l.node, node)
	l.beginWalk(node)
	l.walker.descend(level)
}

// gather finishes a walk at one level and leaves its best in candidates.
func (l *linker) gather(node uint32, level int) {
	rule := walkRule{width: l.opts.EfConstruction, bound: infinity, budget: math.MaxInt}
	if level == 0 {
		l.pace.shorten(&rule, l.graph.m)
	}
	l.walker.start(rule, level)
	l.walker.run(level)
	if level == 0 && rule.patience == 0 {
		l.pace.learn(l.walker.longestCalm)
	}
	if rule.patience > 0 && l.lost(l.walker.best.At(0), 0, doubtfulRatio) && l.pace.repeats() {
		l.walkAgain(node)
	}
	if level > 0 && l.lost(l.walker.best.At(0), level, lostRatio) {
		l.searchWidely(node, level)
	}
	l.candidates = append(l.candidates[:0], l.walker.best.Keys()...)
}

// walkAgain repeats a shortened walk with a width that can lead out of a cluster.
func (l *linker) walkAgain(node uint32) {
	before := l.walker.best.At(0)
	l.beginWalk(node)
	l.walker.enter(kernel.RowOf(before))
	l.walker.start(walkRule{width: 4 * l.opts.EfConstruction, bound: infinity, budget: math.MaxInt}, 0)
	l.walker.run(0)
	l.walker.best.Truncate(l.opts.EfConstruction)
	l.pace.learnFromRepeat(l.walker.best.At(0) < before)
}

// route returns the nodes of levels 3, 2 and 1 that are nearest to a node, or nearly.
func (l *linker) route(node uint32) [3]uint32 {
	l.approach(node, 0)
	path := l.walker.path
	if l.graph.level(l.graph.entry) > 0 && l.lost(slices.Min(l.walker.found), 1, lostRatio) {
		l.searchWidely(node, 1)
		path[1] = kernel.RowOf(l.walker.best.At(0))
	}
	return [3]uint32{path[3], path[2], path[1]}
}

// lost reports whether a walk's best lies much farther from its goal than from
// its own neighbours. Among tight clusters that means the wrong cluster, and a
// node linked in there would be hidden from searches in its own.
func (l *linker) lost(best kernel.Key, level int, ratio float32) bool {
	node := kernel.RowOf(best)
	l.fine.prepareRow(&l.other, node)
	l.scored = l.fine.score(l.scored[:0], &l.other, l.graph.list(node, level), kernel.ScoreOf(best)/ratio)
	return slices.ContainsFunc(l.scored, func(key kernel.Key) bool { return kernel.RowOf(key) != node })
}

// searchWidely walks an upper level in all directions, until it is no longer lost.
func (l *linker) searchWidely(node uint32, level int) {
	w := &l.walker
	// Start afresh, as the nodes that the narrow walk passed over are marked as seen.
	nearest := kernel.RowOf(slices.Min(w.found))
	l.beginWalk(node)
	w.enter(nearest)
	w.start(walkRule{width: l.opts.EfConstruction, reach: 1, bound: infinity, budget: w.visited}, level)
	for limit := w.visited + 40*l.opts.EfConstruction; w.budget < limit; {
		if w.budget += l.opts.EfConstruction; w.run(level) {
			return
		}
		if !l.lost(w.best.At(0), level, lostRatio) { // it has arrived, and has only to finish
			limit = min(limit, w.budget+2*l.opts.EfConstruction)
		}
	}
}

// choose returns, in buf, up to limit of the sorted candidates, which it
// overwrites. It passes over any that is nearer, by the factor slack, to one
// already chosen than to the node, so the links point in different directions.
func (l *linker) choose(buf []uint32, candidates []kernel.Key, limit int, slack float32) []uint32 {
	chosen, rows := buf[:0], slab.Resized(l.rows, len(candidates))
	l.rows = rows
	for i, key := range candidates {
		rows[i] = kernel.RowOf(key)
	}
	for len(rows) > 0 {
		chosen = append(chosen, rows[0])
		if len(chosen) == limit || len(rows) == 1 {
			break
		}
		l.fine.prepareRow(&l.other, rows[0])
		rows, candidates = rows[1:], candidates[1:]
		l.scored = l.fine.score(l.scored[:0], &l.other, rows, infinity)
		n := 0
		for i, key := range l.scored {
			candidate := candidates[i]
			rows[n], candidates[n] = kernel.RowOf(key), candidate
			if slack*kernel.ScoreOf(key) > kernel.ScoreOf(candidate) {
				n++
			}
		}
		rows, candidates = rows[:n], candidates[:n]
	}
	return chosen
}

// link adds to a node's list. A full list is chosen afresh.
func (l *linker) link(from, to uint32, level int) {
	lock := &l.locks[from%uint32(len(l.locks))]
	lock.Lock()
	defer lock.Unlock()
	list := l.graph.list(from, level)
	for i, link := range list {
		if link == from || link == to {
			list[i] = to
			return
		}
	}
	l.rows = append(append(l.rows[:0], list...), to)
	l.kept = l.chooseAmong(l.kept, from, l.rows, len(list))
	l.graph.setList(from, level, l.kept)
}

// chooseAmong is choose for rows that have no scores yet.
func (l *linker) chooseAmong(buf []uint32, node uint32, rows []uint32, limit int) []uint32 {
	l.fine.Prefetch(rows, 0)
	l.fine.prepareRow(&l.other, node)
	l.scored = l.fine.score(l.scored[:0], &l.other, rows, infinity)
	sorter := &l.walker.best
	sorter.Reset()
	sorter.Insert(l.scored, nil, 0)
	l.candidates = append(l.candidates[:0], sorter.Keys()...)
	return l.choose(buf, l.candidates, limit, 1)
}

// connect makes every node reachable from the entry on the bottom level.
// Choosing links afresh can take away the last one that led to a node.
func (l *linker) connect(ctx context.Context) error {
	g, reached := &l.graph, newBitset(l.n)
	var queue []uint32
	spread := func(from uint32) {
		reached.add(from)
		queue = append(queue[:0], from)
		for i := 0; i < len(queue); i++ {
			for _, link := range g.list(queue[i], 0) {
				if !reached.has(link) {
					reached.add(link)
					queue = append(queue, link)
				}
			}
		}
	}
	spread(g.entry)
	for _, node := range l.nodes {
		if reached.has(node) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		l.approach(node, 0)
		l.gather(node, 0)
		l.adopt(node, slices.DeleteFunc(l.candidates, func(key kernel.Key) bool { return !reached.has(kernel.RowOf(key)) }))
		spread(node)
	}
	return nil
}

// adopt links to a node from the nearest of the reachable hosts that has room.
// If none has, the node is spliced into a link, which strands no other.
func (l *linker) adopt(node uint32, hosts []kernel.Key) {
	g := &l.graph
	hosts = append(hosts, kernel.MakeKey(infinity, g.entry))
	last := 2*g.m - 1
	for _, key := range hosts[:min(len(hosts), g.m)] {
		if host := kernel.RowOf(key); g.list(host, 0)[last] == host {
			l.link(host, node, 0)
			return
		}
	}
	hostList, list := g.list(kernel.RowOf(hosts[0]), 0), g.list(node, 0)
	slot := slices.IndexFunc(list, func(link uint32) bool { return link == node || link == hostList[last] })
	if slot < 0 {
		slot = last
	}
	list[slot], hostList[last] = hostList[last], node
}
