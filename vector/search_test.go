package vector

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var quantizations = []Quantization{Auto, None, Int8, Int4, BBQ}

// awkwardRows returns data of a random kind that strains the error model.
func awkwardRows(random *rand.Rand, n, dims int) [][]float32 {
	switch random.IntN(8) {
	case 0:
		return clusters(random, n, dims, float32(math.Pow(10, -6*random.Float64())))
	case 1:
		magnitude := math.Pow(10, float64(random.IntN(70)-36))
		return scaled(embeddings(random, n, dims), func() float64 { return magnitude })
	case 2:
		return scaled(embeddings(random, n, dims), func() float64 { return math.Pow(10, float64(random.IntN(60)-30)) })
	case 3: // many ties and copies
		rows := normals(random, n, dims, 0)
		for _, v := range rows {
			v[0], v[random.IntN(dims)] = 1, float32(1+random.IntN(3))
		}
		return rows
	case 4: // far from the origin
		rows := normals(random, n, dims, 1)
		for _, v := range rows {
			v[0] += 1e4
		}
		return rows
	case 5:
		return scaled(normals(random, n, dims, 1), func() float64 { return math.Exp(random.NormFloat64()) })
	default:
		return embeddings(random, n, dims)
	}
}

func TestScanEqualsFullPrecisionScan(t *testing.T) {
	for seed := range uint64(150) {
		random := seeded(seed)
		n, dims := 1+random.IntN([]int{40, 400, 1500}[seed%3]), []int{1, 2, 3, 17, 64, 100, 200}[random.IntN(7)]
		opts := Options{Metric: Metric(random.IntN(9) % 6), Dims: dims, M: 2 + random.IntN(4), EfConstruction: 12}
		rows := awkwardRows(random, n+8, dims)
		if opts.Metric.onBits() {
			rows = signs(rows)
		}
		if opts.Metric.euclidean() {
			opts.Quantization = quantizations[random.IntN(len(quantizations))]
			if random.IntN(4) == 0 {
				opts.ReducedDims, opts.Reduction = 1+random.IntN(min(dims, 24)), Reduction(random.IntN(2))
			}
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFixture(t, rows[:n], opts)
			for _, query := range rows[max(0, n-4):] {
				req := Request{Query: query, K: 1 + random.IntN([]int{3, 20, n + 5}[random.IntN(3)]), Strategy: Scan}
				if share := random.Float64() * 1.5; share < 1 {
					req.Allowed = setOf(n, func(int) bool { return random.Float64() < share })
				}
				want := f.exact(req)
				got, _ := f.search(req)
				require.True(t, slices.Equal(want, got), "%+v\nwant %v\ngot %v", opts, want, got)
				if len(want) == 0 {
					continue
				}
				req.Strategy = Graph
				f.recall(req, [][]float32{query})

				req.Strategy, req.Bounded, req.Bound = Scan, true, want[len(want)/2].Distance
				got, _ = f.search(req)
				require.True(t, slices.Equal(f.exact(req), got), "%+v", opts)
			}
		})
	}
}

func TestGraphReachesTargetRecall(t *testing.T) {
	const n, dims = 3000, 72
	random := seeded(1)
	plain := embeddings(random, n+100, dims)
	outliers := embeddings(random, n+100, dims)
	for _, v := range outliers {
		v[3], v[40] = 10*v[3], 10*v[40]
	}
	lengths := scaled(embeddings(random, n+100, dims), func() float64 { return math.Exp(random.NormFloat64() / 3) })
	for name, c := range map[string]struct {
		rows [][]float32
		opts Options
	}{
		"cosine":             {plain, Options{Metric: Cosine}},
		"floats":             {plain, Options{Metric: L2, Quantization: None}},
		"int8":               {plain, Options{Metric: L2, Quantization: Int8}},
		"bbq":                {plain, Options{Metric: Cosine, Quantization: BBQ}},
		"pca":                {plain, Options{Metric: L2, ReducedDims: 20}},
		"truncate":           {plain, Options{Metric: Cosine, ReducedDims: 40, Reduction: Truncate}},
		"l1":                 {plain, Options{Metric: L1}},
		"outlier dimensions": {outliers, Options{Metric: L2, Quantization: Int4}},
		"inner product":      {lengths, Options{Metric: InnerProduct}},
		"tight clusters":     {clusters(random, n+100, dims, 0.05), Options{Metric: Cosine}},
		"hamming":            {signs(embeddings(random, n+100, 200)), Options{Metric: Hamming, Dims: 200}},
		"jaccard":            {signs(embeddings(random, n+100, 200)), Options{Metric: Jaccard, Dims: 200}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.rows[:n], c.opts)
			recall, visited := f.recall(Request{K: 10, Strategy: Graph}, c.rows[n:])
			t.Log(f.Quantization(), recall, visited)
			require.GreaterOrEqual(t, recall, 0.97)
			require.Less(t, visited, n/2)
		})
	}
}

func TestSearchOptions(t *testing.T) {
	const n = 6000
	random := seeded(2)
	rows := embeddings(random, n+40, 48)
	f, queries := newFixture(t, rows[:n], Options{Metric: L2, Quantization: Int4}), rows[n:]
	walk := func(req Request) (float64, int) {
		req.Strategy = Graph
		return f.recall(req, queries)
	}

	t.Run("any k", func(t *testing.T) {
		for _, k := range []int{1, 40, 300} {
			recall, _ := walk(Request{K: k})
			require.GreaterOrEqual(t, recall, 0.97, "k = %d", k)
		}
	})
	t.Run("filters", func(t *testing.T) {
		for name, has := range map[string]func(int) bool{
			"half":       func(int) bool { return random.IntN(2) == 0 },
			"few":        func(int) bool { return random.IntN(50) == 0 },
			"correlated": func(i int) bool { return rows[i][0] > 3 },
		} {
			recall, _ := walk(Request{K: 10, Allowed: setOf(n, has)})
			require.GreaterOrEqual(t, recall, 0.97, name)
		}
	})
	t.Run("a lower target or width does less", func(t *testing.T) {
		_, usual := walk(Request{K: 10})
		_, hasty := walk(Request{K: 10, TargetRecall: 0.7})
		require.Less(t, hasty, usual)
		narrowRecall, narrow := walk(Request{K: 10, NumCandidates: 10})
		wideRecall, wide := walk(Request{K: 10, NumCandidates: 200})
		require.Less(t, 2*narrow, wide)
		require.Less(t, narrowRecall, wideRecall)
	})
	t.Run("perfect recall scans", func(t *testing.T) {
		_, stats := f.search(Request{Query: queries[0], K: 10, TargetRecall: 1})
		require.Equal(t, Scan, stats.Strategy)
	})
	t.Run("the cost follows the filter", func(t *testing.T) {
		require.Equal(t, Graph, f.Cost(&Request{K: 10}, n).Cheapest())
		require.Equal(t, Scan, f.Cost(&Request{K: 10}, n/100).Cheapest())
		require.Equal(t, Scan, f.Cost(&Request{K: n / 4}, n).Cheapest())
	})
	t.Run("oversample fixes the number rescored", func(t *testing.T) {
		_, stats := f.search(Request{Query: queries[0], K: 10, Strategy: Graph, Oversample: 3.5})
		require.Equal(t, 35, stats.Rescored)
	})
	t.Run("a spent budget ends in a scan", func(t *testing.T) {
		req := Request{Query: queries[0], K: 10, Strategy: Graph, VisitBudget: 20}
		got, stats := f.search(req)
		require.True(t, stats.Switched)
		require.Equal(t, f.exact(req), got)
	})
	t.Run("a filter that shuns the query ends in a scan, early", func(t *testing.T) {
		req := Request{Query: queries[0], K: 10}
		median := f.exact(Request{Query: req.Query, K: n})[n/2].Distance
		req.Allowed = setOf(n, func(i int) bool { return L2.Distance(rows[i], req.Query) >= median })
		got, stats := f.search(req)
		require.Equal(t, f.exact(req), got)
		require.True(t, stats.Switched)
		require.Less(t, stats.Visited, n/2+n/8)
	})
	t.Run("a bound saves work", func(t *testing.T) {
		var bounded, free, found int
		for _, query := range queries {
			req := Request{Query: query, K: 20, Strategy: Graph}
			_, stats := f.search(req)
			free += stats.Visited
			req.Bounded, req.Bound = true, f.exact(req)[2].Distance
			got, stats := f.search(req)
			require.Subset(t, f.exact(req), got)
			bounded, found = bounded+stats.Visited, found+len(got)
		}
		require.Less(t, bounded, free*3/4)
		require.GreaterOrEqual(t, found, 3*len(queries)*95/100)
	})
	t.Run("rows come through Read, and only allowed ones", func(t *testing.T) {
		for _, strategy := range []Strategy{Graph, Scan} {
			req := Request{Query: queries[0], K: 10, Strategy: strategy, Allowed: setOf(n, func(i int) bool { return i%2 == 0 })}
			want, _ := f.search(req)
			req.Rows.Read = func(_ int, i uint32, buf []float32) ([]float32, error) {
				require.Zero(t, i%2)
				return append(buf[:0], rows[i]...), nil
			}
			got, _ := f.search(req)
			require.Equal(t, want, got)
		}
	})
	t.Run("errors end the search", func(t *testing.T) {
		stop := errors.New("stop")
		for _, req := range []Request{
			{Query: queries[0], K: 10, Rows: Rows{Read: func(int, uint32, []float32) ([]float32, error) { return nil, stop }}},
			{Query: queries[0], K: n, Rows: f.flat, Interrupt: func() error { return stop }},
		} {
			_, _, err := f.searcher.Search(f.Segment, &req)
			require.ErrorIs(t, err, stop)
		}
		for _, req := range []Request{
			{Query: queries[0][1:], K: 10, Rows: f.flat},
			{Query: queries[0], K: 10},
			{Query: queries[0], K: 10, Rows: f.flat, Allowed: []uint64{1}},
		} {
			_, _, err := f.searcher.Search(f.Segment, &req)
			require.Error(t, err)
		}
	})
	t.Run("no allocation", func(t *testing.T) {
		for _, strategy := range []Strategy{Graph, Scan} {
			req := Request{Query: queries[0], K: 10, Strategy: strategy, Rows: f.flat}
			require.Zero(t, testing.AllocsPerRun(5, func() { _, _, _ = f.searcher.Search(f.Segment, &req) }))
		}
	})
}

// These are the ways in which other systems have returned too few or wrong rows.
func TestResultsAreNeverShort(t *testing.T) {
	q := []float32{1, 0, 0}
	for _, quantization := range quantizations {
		for _, strategy := range []Strategy{Graph, Scan} {
			t.Run(fmt.Sprint(quantization, " ", strategy), func(t *testing.T) {
				opts := Options{Metric: Cosine, Quantization: quantization}
				find := func(f *fixture, req Request) []int {
					req.Strategy = strategy
					hits, _ := f.search(req)
					return ordinalsOf(hits)
				}
				f := newFixture(t, append(fan(500), []float32{0, 0, 1}), opts)
				last := setOf(501, func(i int) bool { return i >= 490 })
				require.Equal(t, span(490, 493), find(f, Request{Query: q, K: 3, NumCandidates: 10, Allowed: last}))
				require.Equal(t, span(0, 105), find(f, Request{Query: q, K: 105}))
				require.Equal(t, span(0, 501), find(f, Request{Query: q, K: 999}))
				require.Equal(t, []int{500}, find(f, Request{Query: []float32{0, 0, 1}, K: 1}))
				require.Empty(t, find(f, Request{Query: q, K: 5, Allowed: newBitset(501)}))
				require.Empty(t, find(f, Request{Query: q}))

				f = newFixture(t, slices.Concat(slices.Repeat([][]float32{q}, 100), slices.Repeat([][]float32{{0, 1, 0}}, 100)), opts)
				require.Equal(t, span(0, 100), find(f, Request{Query: q, K: 100}))
				require.Equal(t, span(100, 200), find(f, Request{Query: []float32{0, 1, 0}, K: 100}))
				late := setOf(200, func(i int) bool { return i%100 >= 97 })
				require.Equal(t, []int{97, 98, 99, 197}, find(f, Request{Query: q, K: 4, Allowed: late}))
			})
		}
	}
}

func TestQueriesThatCodesCannotRank(t *testing.T) {
	rows := embeddings(seeded(3), 300, 20)
	for _, metric := range []Metric{L2, InnerProduct, L1} {
		f := newFixture(t, rows, Options{Metric: metric})
		for _, x := range []float32{0, 1e-42, 3e38} {
			req := Request{Query: slices.Repeat([]float32{x}, 20), K: 5}
			got, _ := f.search(req)
			require.Equal(t, f.exact(req), got)
		}
	}
}

func TestWidestVectors(t *testing.T) {
	rows := embeddings(seeded(4), 65, MaxDims)
	for _, quantization := range []Quantization{Int8, Int4, BBQ} {
		f := newFixture(t, rows[:60], Options{Metric: InnerProduct, Quantization: quantization})
		recall, _ := f.recall(Request{K: 5, Strategy: Graph}, rows[60:])
		require.Equal(t, 1.0, recall)
	}
}

func TestRecallHoldsForAnyKAndForQueriesBetweenRows(t *testing.T) {
	const n, dims = 4000, 48
	random := seeded(2)
	rows := scaled(embeddings(random, n+200, dims), func() float64 { return math.Exp(random.NormFloat64() / 2) })
	queries := rows[n:]
	for _, v := range queries {
		for j, x := range rows[random.IntN(n)] {
			v[j] = (v[j] + x) / 2
		}
	}
	for _, metric := range []Metric{Cosine, L2, InnerProduct} {
		f := newFixture(t, rows[:n], Options{Metric: metric, Workers: 1})
		for k, count := range map[int]int{1: 200, 10: 50, 1000: 3} {
			recall, _ := f.recall(Request{K: k, Strategy: Graph}, queries[:count])
			require.GreaterOrEqual(t, recall, DefaultTargetRecall, "%v, k = %d", metric, k)
		}
	}
}

// Each row is a topic and a detail, so the other topics lie about equally far away
// and a few neighbours hide in them.
func TestLikeClustersAreSearchedByWidth(t *testing.T) {
	const n, dims, queries = 60000, 64, 100
	random := seeded(3)
	topics, details := normals(random, 400, dims, 1), normals(random, 20000, dims, 0.8)
	rows := make([][]float32, n+queries)
	for i := range rows {
		rows[i] = slices.Clone(topics[random.IntN(len(topics))])
		for j, x := range details[random.IntN(len(details))] {
			rows[i][j] += x
		}
	}
	f := newFixture(t, rows[:n], Options{Metric: L2, Workers: 1})
	require.Positive(t, f.profile.ByWidth[0].Len, "%v", f.profile.ByReach[0])
	// At this size a reach still suffices, so rule it out.
	for i := range f.profile.ByReach[0].Trials {
		f.profile.ByReach[0].Trials[i].Missed = 1
	}
	recall, visited := f.recall(Request{K: 10}, rows[n:])
	require.GreaterOrEqual(t, recall, DefaultTargetRecall)
	require.Less(t, visited, 1000)
}

func TestTheCheaperOfReachAndWidthIsTaken(t *testing.T) {
	var p profile
	reach, width := &p.ByReach[0], &p.ByWidth[0]
	reach.Len, width.Len = 8, 2
	for i := range reach.Len {
		reach.Trials[i] = trial{Missed: 0.04, Visits: 500, Rescored: 1}
	}
	reach.Trials[7] = trial{Missed: 0.0001, Visits: 200000, Rescored: 1}
	width.Trials[0] = trial{Missed: 0.009, Visits: 900, Rescored: 1}
	width.Trials[1] = trial{Missed: 0.008, Visits: 1000, Rescored: 1}

	for target, wantWidth := range map[float64]float64{0.9: 0, 0.98: float64(widths[0]), 0.999: 0} {
		e, ok := p.effortFor(10, target)
		require.True(t, ok)
		require.Equal(t, wantWidth, e.width, "target %v", target)
	}
}
