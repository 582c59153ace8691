package vector

import (
	"context"
	"math"
	"slices"

	"dowse/internal/slab"
)

// linkAll builds the graph, starting from what it can keep of base.
func (b *builder) linkAll(ctx context.Context, base *reuse) error {
	levels := make([]uint8, b.n)
	for _, node := range b.nodes {
		levels[node] = uint8(min(maxLevel, b.random.ExpFloat64()/math.Log(float64(b.opts.M))))
	}
	kept := base.keep(b, levels)
	if err := b.layOut(levels); err != nil || b.n == 0 {
		return err
	}
	// Upper nodes go first, highest first, so the entry never changes and the others
	// have regions to be sorted into. They are shuffled, as the rows may be sorted.
	var upper, bottom []uint32
	for _, node := range b.nodes {
		switch {
		case kept != nil && kept.has(node):
		case levels[node] > 0 || kept == nil && len(upper) == 0:
			upper = append(upper, node)
		default:
			bottom = append(bottom, node)
		}
	}
	for _, nodes := range [][]uint32{upper, bottom} {
		b.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	}
	slices.SortStableFunc(upper, func(x, y uint32) int { return int(levels[y]) - int(levels[x]) })
	if kept == nil {
		b.graph.entry, upper = upper[0], upper[1:]
	} else if err := base.copyLinks(ctx, b); err != nil {
		return err
	}
	b.tracker.Enter("building index: linking vectors", len(upper)+len(bottom))
	if err := b.insertAll(ctx, upper); err != nil {
		return err
	}
	if err := b.insertByRegion(ctx, bottom); err != nil {
		return err
	}
	return b.workers[0].linker.connect(ctx)
}

// insertAll inserts nodes in about the given order. One worker does the first,
// as several would be blind to much of a graph that is still tiny.
func (b *builder) insertAll(ctx context.Context, nodes []uint32) error {
	alone := min(len(nodes), 16*len(b.workers))
	for _, node := range nodes[:alone] {
		b.workers[0].linker.insert(node)
	}
	return b.parallel(ctx, len(nodes)-alone, func(w *worker, i int) error {
		w.linker.insert(nodes[alone+i])
		b.tracker.Add(1)
		return nil
	})
}

// layOut allocates a graph with no links.
func (b *builder) layOut(levels []uint8) error {
	g := &b.graph
	g.m, g.firstUpper = b.opts.M, make([]uint32, b.n+1)
	for row, level := range levels {
		g.firstUpper[row+1] = g.firstUpper[row] + uint32(level)
	}
	block, err := b.alloc(4 * g.m * (2*b.n + int(g.firstUpper[b.n])))
	if err != nil {
		return err
	}
	links := slab.Recast[uint32](block)
	g.bottom, g.upper = links[:2*g.m*b.n], links[2*g.m*b.n:]
	for row, top := range levels {
		for level := range int(top) + 1 {
			g.setList(uint32(row), level, nil)
		}
	}
	return nil
}

// insertByRegion inserts shuffled nodes of the bottom level. Near ones go in one
// after another, so that most of the codes that a walk needs are still in cache.
func (b *builder) insertByRegion(ctx context.Context, nodes []uint32) error {
	type stop struct {
		region [3]uint32 // the nearest nodes of levels 3, 2 and 1
		node   uint32
	}
	stops := make([]stop, len(nodes))
	err := b.parallel(ctx, len(nodes), func(w *worker, i int) error {
		stops[i] = stop{w.linker.route(nodes[i]), nodes[i]}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(stops, func(x, y stop) int { return slices.Compare(x.region[:], y.region[:]) })
	return b.parallel(ctx, len(stops), func(w *worker, i int) error {
		w.linker.insertFrom(stops[i].node, stops[i].region[2])
		b.tracker.Add(1)
		return nil
	})
}
