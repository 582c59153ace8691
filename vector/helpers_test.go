package vector

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// fixture is a segment beside its rows.
type fixture struct {
	*Segment
	t        *testing.T
	metric   Metric
	rows     [][]float32
	flat     Rows
	searcher Searcher
}

func newFixture(t *testing.T, rows [][]float32, opts Options) *fixture {
	return mergeFixture(t, rows, opts, nil, nil)
}

func mergeFixture(t *testing.T, rows [][]float32, opts Options, base *Segment, ordinals []uint32) *fixture {
	f := &fixture{t: t, metric: opts.Metric, rows: rows, flat: Rows{Flat: slices.Concat(rows...)}}
	if opts.Dims == 0 {
		opts.Dims = len(rows[0])
	}
	var err error
	f.Segment, err = Merge(t.Context(), len(rows), f.flat, opts, base, ordinals)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) search(req Request) ([]Hit, Stats) {
	if req.Rows.Read == nil {
		req.Rows = f.flat
	}
	hits, stats, err := f.searcher.Search(f.Segment, &req)
	require.NoError(f.t, err)
	return append([]Hit{}, hits...), stats
}

// exact answers a request by comparing every row.
func (f *fixture) exact(req Request) []Hit {
	hits := []Hit{}
	for i, v := range f.rows {
		if d := f.metric.Distance(v, req.Query); bitset(req.Allowed).has(uint32(i)) && !(req.Bounded && d > req.Bound) {
			hits = append(hits, Hit{uint32(i), d})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(a.Distance, b.Distance) })
	return hits[:min(req.K, len(hits))]
}

// recall runs req for each query, checks what every search promises, and returns
// the recall and the mean number of rows visited.
func (f *fixture) recall(req Request, queries [][]float32) (recall float64, visited int) {
	found, wanted := 0, 0
	for _, req.Query = range queries {
		want := f.exact(req)
		got, stats := f.search(req)
		require.Len(f.t, got, len(want))
		for i, hit := range got {
			require.True(f.t, bitset(req.Allowed).has(hit.Ordinal))
			require.True(f.t, hit.Distance == f.metric.Distance(f.rows[hit.Ordinal], req.Query))
			require.True(f.t, i == 0 || got[i-1].before(hit))
			if hit.Distance <= want[len(want)-1].Distance {
				found++
			}
		}
		wanted, visited = wanted+len(want), visited+stats.Visited
	}
	return float64(found) / float64(wanted), visited / len(queries)
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func normals(random *rand.Rand, n, dims int, scale float64) [][]float32 {
	rows := make([][]float32, n)
	for i := range rows {
		for range dims {
			rows[i] = append(rows[i], float32(random.NormFloat64()*scale))
		}
	}
	return rows
}

// embeddings are like real ones in having far fewer degrees of freedom than dimensions.
func embeddings(random *rand.Rand, n, dims int) [][]float32 {
	factors, rows := normals(random, 12, dims, 1), normals(random, n, dims, 0.3)
	for _, v := range rows {
		for _, factor := range factors {
			weight := float32(random.NormFloat64())
			for j := range v {
				v[j] += weight * factor[j]
			}
		}
	}
	return rows
}

// clusters lie around 20 centres, at the given relative distance.
func clusters(random *rand.Rand, n, dims int, spread float32) [][]float32 {
	centres, rows := normals(random, 20, dims, 3.5), embeddings(random, n, dims)
	for _, v := range rows {
		centre := centres[random.IntN(len(centres))]
		for j := range v {
			v[j] = centre[j] + spread*v[j]
		}
	}
	return rows
}

// scaled multiplies each row by its own factor.
func scaled(rows [][]float32, factor func() float64) [][]float32 {
	for _, v := range rows {
		f := factor()
		for j := range v {
			v[j] = float32(float64(v[j]) * f)
		}
	}
	return rows
}

// signs turns rows into bit strings.
func signs(rows [][]float32) [][]float32 {
	for i, v := range rows {
		bits := make([]byte, (len(v)+7)/8)
		for j, x := range v {
			if x > 0 {
				bits[j/8] |= 0x80 >> (j % 8)
			}
		}
		rows[i] = PackBits(nil, bits)
	}
	return rows
}

// fan has rows that turn away from [1,0,0] one by one.
func fan(n int) [][]float32 {
	rows := make([][]float32, n)
	for i := range rows {
		rows[i] = []float32{100, float32(i + 1), 0}
	}
	return rows
}

func setOf(n int, has func(i int) bool) []uint64 {
	set := newBitset(n)
	for i := range n {
		if has(i) {
			set.add(uint32(i))
		}
	}
	return set
}

func ordinalsOf(hits []Hit) (ordinals []int) {
	for _, hit := range hits {
		ordinals = append(ordinals, int(hit.Ordinal))
	}
	return ordinals
}

func span(from, to int) (all []int) {
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}
