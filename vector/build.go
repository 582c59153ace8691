package vector

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// MaxRows is the most rows that one segment holds.
const MaxRows = 1 << 30

const (
	maxLevel = 15
	// Up to this many dimensions, floats take no more room than any code.
	autoFloatDims = 16
)

// Build indexes n rows, which must all be finite and Eligible.
func Build(ctx context.Context, n int, rows Rows, opts Options) (*Segment, error) {
	return Merge(ctx, n, rows, opts, nil, nil)
}

// builder makes one segment.
type builder struct {
	n      int
	rows   Rows
	opts   Options
	space  space
	fine   codes // Int8 or None, which the graph is built on
	coarse codes // Int4 or BBQ, if the segment may keep those
	graph  graph
	leader []uint32 // for each row, the first with the same vector
	nodes  []uint32 // the rows that lead

	random  *rand.Rand
	workers []*worker
	locks   [4096]sync.Mutex // each guards writes to the lists of some nodes
	blocks  []*Memory
}

type worker struct {
	id        int
	row       []float32
	placer    placer
	quantized quantized
	linker    linker
	searcher  Searcher
	others    bitset
}

func newBuilder(n int, rows Rows, opts Options) (*builder, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if n < 0 || n > MaxRows {
		return nil, fmt.Errorf("a segment holds at most %d rows, not %d", MaxRows, n)
	}
	opts = opts.withDefaults()
	if opts.Workers <= 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if opts.Quantization == Auto && (!opts.Metric.euclidean() || opts.ReducedDims <= autoFloatDims) {
		opts.Quantization = None
	}
	b := &builder{n: n, rows: rows, opts: opts, space: newSpace(opts), random: rand.New(rand.NewPCG(uint64(n), 0))}
	for id := range opts.Workers {
		b.workers = append(b.workers, &worker{id: id, row: make([]float32, b.space.width), linker: linker{builder: b}})
	}
	return b, rows.check(n, b.space.width)
}

func (b *builder) build(ctx context.Context, base *reuse) (*Segment, error) {
	defer func() {
		for _, block := range b.blocks {
			block.Free()
		}
	}()
	if err := b.fitSpace(ctx); err != nil {
		return nil, err
	}
	phase("fit")
	hashes, err := b.encode(ctx)
	if err != nil {
		return nil, err
	}
	phase("encode")
	nextCopy, err := b.findCopies(hashes)
	if err != nil {
		return nil, err
	}
	phase("copies")
	if err := b.linkAll(ctx, base); err != nil {
		return nil, err
	}
	phase("link")
	s, err := b.measure(ctx)
	if err != nil {
		return nil, err
	}
	phase("measure")
	defer phase("store")
	s.graph.nextCopy = nextCopy // not before: the samples' true neighbours are all nodes
	return s.store()
}

var phase = func(string) {}

// alloc returns zeroed memory that lasts as long as the build.
func (b *builder) alloc(size int) ([]byte, error) {
	block, err := Alloc(size)
	if err != nil {
		return nil, err
	}
	b.blocks = append(b.blocks, block)
	return block.Bytes(), nil
}

// parallel calls do for 0..n-1, roughly in order, on all workers.
func (b *builder) parallel(ctx context.Context, n int, do func(w *worker, i int) error) error {
	chunk := min(1+n/(16*len(b.workers)), 64)
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range b.workers[:min(n, len(b.workers))] {
		group.Go(func() error {
			for ctx.Err() == nil {
				start := int(next.Add(int64(chunk))) - chunk
				if start >= n {
					return nil
				}
				for i := start; i < min(start+chunk, n); i++ {
					if err := do(w, i); err != nil {
						return err
					}
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// encode fills the codes, and returns a hash of each row.
func (b *builder) encode(ctx context.Context) (hashes []uint64, err error) {
	all := []*codes{&b.fine}
	switch q := b.opts.Quantization; q {
	case None, Int8:
		b.fine = newCodes(&b.space, q)
	default:
		b.fine, b.coarse = newCodes(&b.space, Int8), newCodes(&b.space, cmp.Or(q, Int4))
		all = append(all, &b.coarse)
	}
	noises := make([][]float32, len(all))
	for j, c := range all {
		if c.Data, err = b.alloc(b.n * c.Stride); err != nil {
			return nil, err
		}
		noises[j] = make([]float32, b.n)
	}
	hashes = make([]uint64, b.n)
	seed := maphash.MakeSeed()
	err = b.parallel(ctx, b.n, func(w *worker, i int) error {
		v, err := b.rows.at(uint32(i), w.row)
		if err != nil {
			return err
		}
		point := w.placer.placeRow(&b.space, v)
		for j, c := range all {
			noises[j][i] = c.encode(uint32(i), point, &w.quantized)
		}
		hashes[i] = maphash.Bytes(seed, view[byte](v))
		return nil
	})
	for j, c := range all {
		sum := 0.0
		for _, x := range noises[j] {
			sum, c.noise.Max = sum+float64(x), max(c.noise.Max, x)
		}
		c.noise.Mean = float32(sum / float64(max(1, b.n)))
	}
	return hashes, err
}

// findCopies sets leader and nodes, and returns graph.nextCopy.
func (b *builder) findCopies(hashes []uint64) (nextCopy []uint32, err error) {
	b.leader = make([]uint32, b.n)
	latest := make(map[uint64]uint32, b.n)
	bufs := [2][]float32{make([]float32, b.space.width), make([]float32, b.space.width)}
	for row := range uint32(b.n) {
		earlier, same := latest[hashes[row]]
		latest[hashes[row]] = row
		if same {
			v, err1 := b.rows.at(row, bufs[0])
			w, err2 := b.rows.at(earlier, bufs[1])
			if err := cmp.Or(err1, err2); err != nil {
				return nil, err
			}
			same = slices.Equal(view[uint32](v), view[uint32](w))
		}
		if !same {
			b.leader[row], b.nodes = row, append(b.nodes, row)
			continue
		}
		if nextCopy == nil {
			nextCopy = make([]uint32, b.n)
		}
		b.leader[row], nextCopy[earlier] = b.leader[earlier], row
	}
	return nextCopy, nil
}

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
	// Sorted input would keep workers from seeing each other's latest nodes. High
	// nodes go first, so the entry never changes and later walks start near.
	fresh := slices.DeleteFunc(slices.Clone(b.nodes), func(node uint32) bool { return kept != nil && kept.has(node) })
	b.random.Shuffle(len(fresh), func(i, j int) { fresh[i], fresh[j] = fresh[j], fresh[i] })
	slices.SortStableFunc(fresh, func(x, y uint32) int { return int(levels[y]) - int(levels[x]) })
	if kept == nil {
		b.graph.entry, fresh = fresh[0], fresh[1:]
	} else if err := base.copyLinks(ctx, b); err != nil {
		return err
	}
	// Workers would be blind to much of a graph that is still tiny.
	alone := min(len(fresh), 64*len(b.workers))
	for _, node := range fresh[:alone] {
		b.workers[0].linker.insert(node)
	}
	fresh = fresh[alone:]
	err := b.parallel(ctx, len(fresh), func(w *worker, i int) error {
		w.linker.insert(fresh[i])
		return nil
	})
	if err != nil {
		return err
	}
	phase("insert")
	return b.workers[0].linker.connect(ctx)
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
	links := view[uint32](block)
	g.bottom, g.upper = links[:2*g.m*b.n], links[2*g.m*b.n:]
	for row, top := range levels {
		for level := range int(top) + 1 {
			g.setList(uint32(row), level, nil)
		}
	}
	return nil
}

// measure returns a calibrated segment on the builder's memory. Under Auto it
// tries Int8 too, if the error of Int4 causes much work.
func (b *builder) measure(ctx context.Context) (*Segment, error) {
	on := func(c codes) *Segment {
		s := &Segment{n: b.n, opts: b.opts, space: b.space, codes: c, graph: b.graph}
		s.opts.Quantization = c.quantization
		return s
	}
	s := on(b.fine)
	if b.coarse.Bits != 0 {
		s = on(b.coarse)
	}
	samples, scanRescored, err := b.drawSamples(ctx, s)
	if err != nil {
		return nil, err
	}
	phase("samples")
	s.profile.ScanRescored = scanRescored
	if err := b.calibrate(ctx, s, samples); err != nil || b.opts.Quantization != Auto || len(samples) == 0 {
		return s, err
	}
	req := &Request{K: anchors[0]}
	if effort, ok := s.profile.effortFor(float64(req.K), b.opts.TargetRecall); ok && effort.rescored < 2 {
		return s, nil
	}
	fine := on(b.fine)
	if samples, fine.profile.ScanRescored, err = b.drawSamples(ctx, fine); err != nil {
		return nil, err
	}
	if err := b.calibrate(ctx, fine, samples); err != nil {
		return nil, err
	}
	if a, c := fine.Cost(req, b.n), s.Cost(req, b.n); min(a.Graph, a.Scan) < min(c.Graph, c.Scan) {
		return fine, nil
	}
	return s, nil
}
