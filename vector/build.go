package vector

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dowse/internal/cores"
	"dowse/internal/progress"
	"dowse/internal/slab"
	"dowse/sql/sqlerr"
)

// MaxRows is the most rows that one segment holds.
const MaxRows = 1 << 30

const (
	maxLevel = 15
	// Workers do not see the nodes that others are inserting, so those must be few among many.
	rowsPerWorker = 256
	// Up to this many dimensions, floats take no more room than any code.
	autoFloatDims = 16
)

// Build indexes n rows, which must all be finite and Eligible.
func Build(ctx context.Context, n int, rows Rows, opts Options) (*Segment, error) {
	return Merge(ctx, n, rows, opts, nil, nil)
}

// BuildBytes returns the most memory that Build or Merge holds for each row, the
// segment's own included.
func BuildBytes(opts Options) int {
	const bookkeeping = 64 // hashes, leaders, the order of insertion, the walks' marks
	opts = opts.forBuilding()
	s := shapeOf(opts)
	fine, coarse := codesToBuild(&s, opts.Quantization)
	return fine.Stride + coarse.Stride + 8*opts.M + 12 + bookkeeping
}

func (o Options) forBuilding() Options {
	if o = o.withDefaults(); o.Quantization == Auto && (!o.Metric.euclidean() || o.ReducedDims <= autoFloatDims) {
		o.Quantization = None
	}
	return o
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
	tracker *progress.Tracker
}

type worker struct {
	id        int
	row       []float32
	placer    placer
	quantized quantized
	linker    linker
	searcher  Searcher
}

func newBuilder(n int, rows Rows, opts Options) (*builder, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if n < 0 || n > MaxRows {
		return nil, fmt.Errorf("a segment holds at most %d rows, not %d", MaxRows, n)
	}
	opts = opts.forBuilding()
	if opts.Workers <= 0 {
		opts.Workers = cores.Count()
	}
	opts.Workers = min(opts.Workers, 1+n/rowsPerWorker)
	b := &builder{n: n, rows: rows, opts: opts, space: newSpace(opts), random: rand.New(rand.NewPCG(uint64(n), 0))}
	for id := range opts.Workers {
		b.workers = append(b.workers, &worker{id: id, row: make([]float32, b.space.width), linker: linker{builder: b}, searcher: Searcher{worker: id}})
	}
	return b, rows.check(n, b.space.width)
}

func (b *builder) build(ctx context.Context, base *reuse) (*Segment, error) {
	defer func() {
		for _, block := range b.blocks {
			block.Free()
		}
	}()
	b.tracker = progress.Of(ctx)
	b.tracker.Enter("building index: encoding vectors", 0)
	if err := b.fitSpace(ctx); err != nil {
		return nil, err
	}
	hashes, err := b.encode(ctx)
	if err != nil {
		return nil, err
	}
	nextCopy, err := b.findCopies(hashes)
	if err != nil {
		return nil, err
	}
	if err := b.linkAll(ctx, base); err != nil {
		return nil, err
	}
	b.tracker.Enter("building index: measuring recall", 0)
	s, err := b.measure(ctx)
	if err != nil {
		return nil, err
	}
	s.graph.nextCopy = nextCopy // not before: the samples' true neighbours are all nodes
	return s.store()
}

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
	work := func(w *worker) error {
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
	}
	for _, w := range b.workers[:min(n, len(b.workers))] {
		group.Go(func() error { return sqlerr.Guard(func() error { return work(w) }) })
	}
	return group.Wait()
}

// codesToBuild returns the empty fine and coarse codes of a builder.
func codesToBuild(s *space, q Quantization) (fine, coarse codes) {
	if q == None || q == Int8 {
		return newCodes(s, q), codes{}
	}
	return newCodes(s, Int8), newCodes(s, cmp.Or(q, Int4))
}

// encode fills the codes, and returns a hash of each row.
func (b *builder) encode(ctx context.Context) (hashes []uint64, err error) {
	all := []*codes{&b.fine}
	if b.fine, b.coarse = codesToBuild(&b.space, b.opts.Quantization); b.coarse.Bits != 0 {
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
		v, err := b.rows.at(w.id, uint32(i), w.row)
		if err != nil {
			return err
		}
		point, lift := w.placer.placeRow(&b.space, v)
		for j, c := range all {
			noises[j][i] = c.encode(uint32(i), point, lift, &w.quantized)
		}
		hashes[i] = maphash.Bytes(seed, slab.Recast[byte](v))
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
	b.nodes = make([]uint32, 0, b.n)
	// latest is an open-addressed table of the last row with each hash, plus one.
	latest := make([]uint32, 2*b.n+1)
	bufs := [2][]float32{make([]float32, b.space.width), make([]float32, b.space.width)}
	for row := range uint32(b.n) {
		slot := hashes[row] % uint64(len(latest))
		for latest[slot] != 0 && hashes[latest[slot]-1] != hashes[row] {
			slot = (slot + 1) % uint64(len(latest))
		}
		earlier, same := latest[slot]-1, latest[slot] != 0
		latest[slot] = row + 1
		if same {
			v, err1 := b.rows.at(0, row, bufs[0])
			w, err2 := b.rows.at(0, earlier, bufs[1])
			if err := cmp.Or(err1, err2); err != nil {
				return nil, err
			}
			same = slices.Equal(slab.Recast[uint32](v), slab.Recast[uint32](w))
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
