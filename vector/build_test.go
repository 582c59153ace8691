package vector

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// requireAllReachable also checks that no list holds a link twice or after its padding.
func requireAllReachable(t *testing.T, s *Segment) {
	g, reached := &s.graph, newBitset(s.n)
	reached.add(g.entry)
	for queue := []uint32{g.entry}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		for row := g.copyAfter(node); row != 0; row = g.copyAfter(row) {
			reached.add(row)
		}
		list := g.list(node, 0)
		for i, link := range list {
			require.True(t, link == node || !slices.Contains(list[:i], link) && !slices.Contains(list[:i], node))
			if !reached.has(link) {
				reached.add(link)
				queue = append(queue, link)
			}
		}
	}
	require.Equal(t, s.n, reached.count(s.n))
}

func TestEveryRowIsReachable(t *testing.T) {
	for seed := range uint64(24) {
		random := seeded(seed)
		opts := Options{Metric: Metric(seed % 4), M: 2 + random.IntN(3), EfConstruction: 8, Workers: 1 + random.IntN(4)}
		requireAllReachable(t, newFixture(t, awkwardRows(random, 800, 24), opts).Segment)
	}
}

func TestAutoQuantizationFollowsTheData(t *testing.T) {
	random := seeded(1)
	for want, rows := range map[Quantization][][]float32{
		None: embeddings(random, 500, 8),
		Int4: embeddings(random, 3000, 200),
		Int8: clusters(random, 3000, 100, 0.05),
	} {
		require.Equal(t, want, newFixture(t, rows, Options{Metric: L2}).Quantization())
	}
}

func TestSamplesKnowTheirTrueNeighbours(t *testing.T) {
	rows := embeddings(seeded(1), 1500, 200) // as floats, three blocks
	opts := Options{Metric: L2, Dims: 200, Quantization: None, M: 4, EfConstruction: 8}
	f := newFixture(t, rows, opts)
	b, err := newBuilder(len(rows), Rows{Read: func(_ int, i uint32, _ []float32) ([]float32, error) { return rows[i], nil }}, opts)
	require.NoError(t, err)
	b.graph = f.graph
	for row := range rows {
		b.nodes = append(b.nodes, uint32(row))
	}
	samples, err := b.drawSamples(t.Context(), f.Segment)
	require.NoError(t, err)
	require.Len(t, samples, minSamples)
	for _, q := range samples {
		require.Equal(t, f.exact(Request{Query: q.query, K: q.k + 2})[1:], q.nearest)
	}
}

func TestPCAKeepsWhatVaries(t *testing.T) {
	rows := embeddings(seeded(1), 300, 100) // twelve factors and a little noise
	f := newFixture(t, rows, Options{Metric: L2, ReducedDims: 12, Quantization: None})
	var p, q placer
	for i := range 50 {
		a, _ := p.placeRow(&f.space, rows[i])
		b, _ := q.placeRow(&f.space, rows[i+50])
		kept := L2.Distance(a, b) / f.space.scale / L2.Distance(rows[i], rows[i+50])
		require.InDelta(t, 0.98, kept, 0.02)
	}
}

func TestMergeKeepsTheGraph(t *testing.T) {
	const n = 3000
	random := seeded(1)
	all := embeddings(random, n+1100, 40)
	copy(all[100:], slices.Repeat(all[:5], 20))
	opts, queries := Options{Metric: Cosine}, all[n+1000:]
	base := newFixture(t, all[:n], opts)
	for _, c := range []struct {
		dropEvery, added int
		sharedLinks      float64
	}{{n + 1, 0, 1}, {4, 1000, 0.6}, {2, 1000, 0}, {1, 1000, 0}} {
		rows, ordinals := slices.Clone(all[n:n+c.added]), make([]uint32, n)
		for i := range ordinals {
			if ordinals[i] = Dropped; (i+1)%c.dropEvery != 0 {
				ordinals[i], rows = uint32(len(rows)), append(rows, all[i])
			}
		}
		merged := mergeFixture(t, rows, opts, base.Segment, ordinals)
		requireAllReachable(t, merged.Segment)
		recall, _ := merged.recall(Request{K: 10, Strategy: Graph}, queries)
		require.GreaterOrEqual(t, recall, 0.97)

		shared, links := 0.0, 0.0
		for old, node := range ordinals {
			for _, link := range base.graph.list(uint32(old), 0) {
				if node != Dropped && ordinals[link] != Dropped && int(link) != old {
					if links++; slices.Contains(merged.graph.list(node, 0), ordinals[link]) {
						shared++
					}
				}
			}
		}
		require.GreaterOrEqual(t, shared, c.sharedLinks*links)
	}
	_, err := Merge(t.Context(), 1, base.flat, Options{Dims: 40}, base.Segment, slices.Repeat([]uint32{1}, n))
	require.ErrorContains(t, err, "do not map")
}

func TestLongWalksOutgrowTheFrontier(t *testing.T) {
	const n = 5000
	rows := normals(seeded(1), n+1, 32, 1)
	f := newFixture(t, rows[:n], Options{Metric: L2, Quantization: Int8})
	req := Request{Query: rows[n], K: n, Strategy: Graph}
	got, stats := f.search(req)
	require.Equal(t, f.exact(req), got)
	require.Equal(t, Stats{Strategy: Graph, Visited: n, Rescored: n}, stats)
}

func TestBuildRefusesBadInput(t *testing.T) {
	good := Rows{Flat: []float32{1, 2}}
	for message, opts := range map[string]Options{
		"between 1 and 16000 dimensions": {Dims: MaxDims + 1},
		"m must be between":              {Dims: 2, M: 1},
		"2 * m":                          {Dims: 2, M: 40, EfConstruction: 60},
		"dims must be between":           {Dims: 2, ReducedDims: 3},
		"target_recall":                  {Dims: 2, TargetRecall: math.NaN()},
		"does not apply to the l1":       {Dims: 2, Metric: L1, Quantization: Int4},
		"do not fit":                     {Dims: 3},
	} {
		_, err := Build(t.Context(), 1, good, opts)
		require.ErrorContains(t, err, message)
	}
	for _, x := range []float64{0, math.NaN(), math.Inf(1)} {
		_, err := Build(t.Context(), 1, Rows{Flat: []float32{float32(x)}}, Options{Dims: 1})
		require.ErrorContains(t, err, "no cosine distance")
	}
}

func TestBuildStopsAtAnyStage(t *testing.T) {
	rows, broken := embeddings(seeded(1), 400, 20), errors.New("broken")
	for _, after := range []int{1, 500, 900, 1300} {
		for _, want := range []error{broken, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			reads := 0
			read := func(_ int, i uint32, _ []float32) ([]float32, error) {
				if reads++; reads == after && want == broken {
					return nil, broken
				} else if reads == after {
					cancel()
				}
				return rows[i], nil
			}
			_, err := Build(ctx, len(rows), Rows{Read: read}, Options{Dims: 20, Workers: 1})
			require.ErrorIs(t, err, want)
			cancel()
		}
	}
}

func TestEmptySegment(t *testing.T) {
	hits, _ := newFixture(t, nil, Options{Dims: 30, ReducedDims: 20}).search(Request{Query: make([]float32, 30), K: 3})
	require.Empty(t, hits)
}

func TestRowsAreLinkedIntoTheirOwnCluster(t *testing.T) {
	const n, centres = 6000, 40
	random := seeded(1)
	rows := normals(random, n, 64, 0.03)
	for i, centre := range slices.Repeat(normals(random, centres, 64, 1), n/centres) {
		for j, x := range centre {
			rows[i][j] += x
		}
	}
	f, strays := newFixture(t, rows, Options{Metric: L2, M: 6, EfConstruction: 20, Workers: 1}), 0
	reached := newBitset(n)
	for centre := range uint32(centres) {
		// Count what lies outside the largest part of the cluster that hangs together.
		largest := 0
		for start := centre; start < n; start += centres {
			var part []uint32
			visit := func(row uint32) {
				if row%centres == centre && !reached.has(row) {
					reached.add(row)
					part = append(part, row)
				}
			}
			visit(start)
			for i := 0; i < len(part); i++ {
				for _, link := range f.graph.list(part[i], 0) {
					visit(link)
				}
			}
			largest = max(largest, len(part))
		}
		strays += n/centres - largest
	}
	require.Less(t, strays, n/200)
}
