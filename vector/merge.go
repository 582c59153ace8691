package vector

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// Dropped marks, in the ordinals given to Merge, a row that the new segment lacks.
const Dropped = math.MaxUint32

// Merge is Build for rows of which many are in base: ordinals[i] is the new
// ordinal of base's row i, or Dropped. It keeps base's links, mends those that
// led to dropped rows and inserts only the other rows, unless so little of base
// would remain that a fresh graph is better. The codes are always made anew.
func Merge(ctx context.Context, n int, rows Rows, opts Options, base *Segment, ordinals []uint32) (*Segment, error) {
	b, err := newBuilder(n, rows, opts)
	if err != nil {
		return nil, err
	}
	if base == nil || base.opts.M != b.opts.M || base.opts.Metric != b.opts.Metric {
		return b.build(ctx, nil)
	}
	if len(ordinals) != base.n || slices.ContainsFunc(ordinals, func(o uint32) bool { return o != Dropped && int(o) >= n }) {
		return nil, fmt.Errorf("the ordinals do not map %d rows into %d", base.n, n)
	}
	return b.build(ctx, &reuse{old: &base.graph, node: slices.Clone(ordinals)})
}

// reuse carries an old graph's links over to a new one.
type reuse struct {
	old *graph
	// node starts as Merge's ordinals. keep makes it the new node of each old one.
	node []uint32
}

// keep returns the new nodes that take over an old node's links, and gives them
// its level. It returns nil if the old graph is not worth keeping.
func (r *reuse) keep(b *builder, levels []uint8) bitset {
	if r == nil {
		return nil
	}
	copies := 0
	for _, next := range r.old.nextCopy {
		if next != 0 {
			r.node[next] = Dropped
			copies++
		}
	}
	kept, count := newBitset(b.n), 0
	for old, row := range r.node {
		if r.node[old] = Dropped; row != Dropped && !kept.has(b.leader[row]) {
			r.node[old] = b.leader[row]
			kept.add(b.leader[row])
			count++
		}
	}
	// Mending costs about as much as inserting once a third of the nodes are gone.
	if 3*count < 2*(len(r.node)-copies) || 8*count <= len(b.nodes) {
		return nil
	}
	top := -1
	for old, node := range r.node {
		if node == Dropped {
			continue
		}
		level := r.old.level(uint32(old))
		if levels[node] = uint8(level); level > top {
			top, b.graph.entry = level, node
		}
	}
	for row := range levels {
		levels[row] = min(levels[row], uint8(top))
	}
	return kept
}

// copyLinks fills the lists of the kept nodes.
func (r *reuse) copyLinks(ctx context.Context, b *builder) error {
	eachList := func(do func(l *linker, old uint32, level int)) error {
		return b.parallel(ctx, len(r.node), func(w *worker, old int) error {
			for level := 0; r.node[old] != Dropped && level <= r.old.level(uint32(old)); level++ {
				do(&w.linker, uint32(old), level)
			}
			return nil
		})
	}
	err := eachList(func(l *linker, old uint32, level int) {
		l.rows = r.survivors(l.rows[:0], old, level)
		b.graph.setList(r.node[old], level, l.rows)
	})
	if err != nil {
		return err
	}
	return eachList(r.mend)
}

// survivors appends the new nodes that an old node's list leads to.
func (r *reuse) survivors(nodes []uint32, old uint32, level int) []uint32 {
	for _, link := range r.old.list(old, level) {
		if link != old && r.node[link] != Dropped {
			nodes = append(nodes, r.node[link])
		}
	}
	return nodes
}

// mend makes up for a node's links to dropped nodes, by choosing among the
// nodes that those led to (as in FreshDiskANN; Singh et al., 2021).
func (r *reuse) mend(l *linker, old uint32, level int) {
	node := r.node[old]
	rows := r.survivors(l.rows[:0], old, level)
	intact := len(rows)
	for _, link := range r.old.list(old, level) {
		if r.node[link] == Dropped {
			rows = r.survivors(rows, link, level)
		}
	}
	if l.rows = rows; len(rows) == intact {
		return
	}
	l.beginWalk(node)
	rows = slices.DeleteFunc(rows, func(row uint32) bool {
		seen := l.walker.marks[row] == l.walker.epoch
		l.walker.see(row)
		return seen
	})
	l.chosen[0] = l.chooseAmong(l.chosen[0], node, rows, l.graph.m)
	for _, neighbour := range l.chosen[0] {
		l.link(node, neighbour, level)
	}
}
