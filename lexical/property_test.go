package lexical

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/lexical/analysis"
)

func analyzerFor(t testing.TB, name string) *analysis.Analyzer {
	a, err := analysis.New(name, analysis.Options{})
	require.NoError(t, err)
	return a
}

// randomWord is skewed, so that dense, packed and short lists all occur. Some
// words share more leading bytes than the dictionary's heads hold.
func randomWord(rng *rand.Rand) string {
	n := rng.IntN(1 << rng.IntN(12))
	return [...]string{"w", "x", "averylongsharedbeginning"}[n%3] + fmt.Sprint(n)
}

func randomRows(rng *rand.Rand, n int) []row {
	rows, deleted := make([]row, n), []float64{0, 0.1, 0.8}[rng.IntN(3)]
	for i := range rows {
		rows[i] = row{id: uint64(i), live: rng.Float64() >= deleted, columns: make([][]string, 2)}
		for c := range rows[i].columns {
			for range rng.IntN(1 + 1<<rng.IntN(4+3*c)) {
				rows[i].columns[c] = append(rows[i].columns[c], randomWord(rng))
			}
		}
	}
	return rows
}

func open(t testing.TB, enc Encoded, err error) Field {
	require.NoError(t, err)
	segment, err := OpenVerified(enc)
	require.NoError(t, err)
	return Field{Segment: segment}
}

func addColumn(t testing.TB, rows []row, column int, add func(*analysis.Tokens, []analysis.Token)) {
	var tokens analysis.Tokens
	simple := analyzerFor(t, "simple")
	for _, r := range rows {
		simple.Analyze(&tokens, strings.Join(r.columns[column], " "), analysis.Document)
		add(&tokens, tokens.Terms)
	}
}

func buffered(t testing.TB, rows []row, column int) Field {
	b := NewBuffer()
	addColumn(t, rows, column, b.Add)
	view := b.View()
	addColumn(t, rows[:len(rows)/4], column, b.Add) // which the view must not see
	return Field{Buffer: view}
}

func built(t testing.TB, rows []row, column int) Field {
	encode := func(shares int) (Encoded, error) {
		builders := make([]*Builder, shares)
		for i := range builders {
			builders[i] = NewBuilder(true)
			addColumn(t, rows[i*len(rows)/shares:(i+1)*len(rows)/shares], column, builders[i].Add)
		}
		return Encode(builders...)
	}
	enc, err := encode(1)
	field := open(t, enc, err)
	shared, err := encode(2 + len(rows)%4)
	require.NoError(t, err)
	require.Equal(t, enc, shared, "several builders must give the same bytes as one")
	return field
}

// merged deals the rows out to two segments and a shuffled buffer, among rows
// that the merge drops.
func merged(t testing.TB, rng *rand.Rand, rows []row, column int) Field {
	shares, inputs := make([][]row, 3), make([]MergeInput, 3)
	for ord, r := range rows {
		i := rng.IntN(3)
		r.id = uint64(ord)
		if shares[i] = append(shares[i], r); rng.IntN(9) == 0 {
			shares[i] = append(shares[i], row{id: Dropped, columns: [][]string{{"w0", "gone"}, {"x1"}}})
		}
	}
	rng.Shuffle(len(shares[1]), func(i, j int) { shares[1][i], shares[1][j] = shares[1][j], shares[1][i] })
	for i, store := range []func(testing.TB, []row, int) Field{built, buffered, built} {
		inputs[i].Field = store(t, shares[i], column)
		for _, r := range shares[i] {
			inputs[i].NewOrds = append(inputs[i].NewOrds, uint32(r.id))
		}
	}
	enc, err := Merge(t.Context(), inputs, len(rows))
	return open(t, enc, err)
}

type countsByTerm []uint32

func (c countsByTerm) Count(ord uint32) uint32 { return c[ord] }

func bitsetOf(rows []row, part *Part, has func(row) bool) (set []uint64, n int) {
	set = make([]uint64, wordsFor(part.docs()))
	for ord, id := range part.RowIDs {
		if has(rows[id]) {
			setBits(set, []uint32{uint32(ord)})
			n++
		}
	}
	if n == len(part.RowIDs) {
		return nil, n
	}
	return set, n
}

// randomIndex spreads the rows over parts whose row ids interleave.
func randomIndex(t testing.TB, rng *rand.Rand, rows []row) *Index {
	shares := make([][]row, 1+rng.IntN(3))
	for _, r := range rows {
		i := rng.IntN(len(shares)) * rng.IntN(2)
		shares[i] = append(shares[i], r)
	}
	index := &Index{Totals: make([]Totals, 2)}
	for _, share := range shares {
		var part Part
		switch rng.IntN(4) {
		case 0:
			rng.Shuffle(len(share), func(i, j int) { share[i], share[j] = share[j], share[i] })
			part.Fields = []Field{buffered(t, share, 0), buffered(t, share, 1)}
		case 1:
			part.Fields = []Field{merged(t, rng, share, 0), merged(t, rng, share, 1)}
		default:
			part.Fields = []Field{built(t, share, 0), built(t, share, 1)}
		}
		for _, r := range share {
			part.RowIDs = append(part.RowIDs, r.id)
		}
		part.Live, _ = bitsetOf(rows, &part, func(r row) bool { return r.live })
		for i, f := range part.Fields {
			totals := f.LiveTotals(part.Live)
			if deleted, _ := bitsetOf(rows, &part, func(r row) bool { return !r.live }); f.Segment != nil && deleted != nil && i == 1 {
				part.Fields[i].Deleted = countsByTerm(f.Segment.CountDeleted(deleted))
			}
			index.Totals[i] = Totals{index.Totals[i].Docs + totals.Docs, index.Totals[i].Length + totals.Length}
		}
		index.Parts = append(index.Parts, part)
	}
	return index
}

func randomQuery(rng *rand.Rand) (query []wanted, o Options) {
	o = Options{Columns: []Column{{Field: 1, Boost: 1}}, K1: DefaultK1, B: DefaultB, Web: true}
	rarely := func() bool { return rng.IntN(6) == 0 }
	if rng.IntN(3) == 0 {
		o.Columns, o.Sum = append(o.Columns, Column{Field: 0, Boost: float32(rng.IntN(4))}), rng.IntN(2) == 0
	}
	if rarely() {
		o.K1, o.B = float32(rng.IntN(4)), float32(rng.IntN(3))/2
	}
	if o.And = rarely(); rarely() {
		o.MinShouldMatch = rng.IntN(5)
	}
	operators, seen := rng.IntN(2) == 0, map[string]bool{}
	for range 1 + rng.IntN(1<<rng.IntN(5)) {
		w := wanted{words: []string{randomWord(rng)}, prefix: operators && rarely()}
		for !w.prefix && operators && rng.IntN(3) == 0 {
			w.words = append(w.words, randomWord(rng))
		}
		if key := w.String(); !seen[key] {
			if seen[key] = true; operators && rng.IntN(3) == 0 {
				w.occur = occur(1 + rng.IntN(2))
			}
			query = append(query, w)
		}
	}
	return query, o
}

func rowsAndScores(hits []Hit) (out []Hit) {
	for _, h := range hits {
		out = append(out, Hit{RowID: h.RowID, Score: h.Score})
	}
	return out
}

func TestSearchEqualsExhaustiveScoring(t *testing.T) {
	var s Searcher
	var q Query
	for seed, size := range []int{0, 1, 9, 64, 130, 300, 700, 1500, 2500, 4000, 6000, 3000, 2000, 40000} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		rows := randomRows(rng, size)
		index := randomIndex(t, rng, rows)
		for range min(150, 600_000/(size+1)) {
			kept := []float64{1, 1, 1, 0.5, 0.1, 0.01}[rng.IntN(6)]
			for i := range rows {
				rows[i].allowed = rows[i].live && rng.Float64() < kept
			}
			for i := range index.Parts {
				part := &index.Parts[i]
				part.Allowed, part.AllowedCount = bitsetOf(rows, part, func(r row) bool { return r.allowed })
			}
			query, o := randomQuery(rng)
			text := strings.Trim(fmt.Sprint(query), "[]")
			q.Parse(text, analyzerFor(t, "simple"), o)
			checkSearches(t, &s, index, &q, exhaustive(rows, query, o), fmt.Sprintf("seed %d: %s %+v", seed, text, o))
		}
	}
}

func checkSearches(t *testing.T, s *Searcher, index *Index, q *Query, want []Hit, what string) {
	ctx := t.Context()
	hits, err := s.All(ctx, index, q)
	require.NoError(t, err)
	sortHits(hits)
	require.True(t, slices.Equal(want, rowsAndScores(hits)), "all of %s", what)

	for _, k := range []int{1, 100, 10} {
		hits, err = s.Top(ctx, index, q, k)
		require.NoError(t, err)
		require.Equal(t, want[:min(k, len(want))], rowsAndScores(hits), "top %d of %s", k, what)
	}
	explanations, err := s.Explain(ctx, index, q, hits)
	require.NoError(t, err)
	for i, e := range explanations {
		require.Equal(t, hits[i].Score, e.Score, what)
	}

	n, err := s.Count(ctx, index, q)
	require.NoError(t, err)
	require.Equal(t, len(want), n, what)

	var wantIDs, ids []uint64
	for _, h := range want {
		wantIDs = append(wantIDs, h.RowID)
	}
	require.NoError(t, s.Matches(ctx, index, q, func(part int, ords []uint64) {
		for _, ord := range appendBits(nil, ords, 0, uint32(64*len(ords))) {
			ids = append(ids, index.Parts[part].RowIDs[ord])
		}
	}))
	slices.Sort(wantIDs)
	slices.Sort(ids)
	require.True(t, slices.Equal(wantIDs, ids), "matches of %s", what)
}

func TestMergeEqualsBuild(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := randomRows(rng, 3000)
	want, got := built(t, rows, 1).Segment, merged(t, rng, rows, 1).Segment
	require.True(t, slices.Equal(want.data, got.data))
	require.True(t, slices.Equal(want.positions.data, got.positions.data))
}

func TestBuilderNumbersOfEverySize(t *testing.T) {
	var want, got []uint32
	data := make([]byte, 0, 1024)
	for width := range 33 {
		most := uint32(1<<width - 1)
		want = append(want, most, most+1)
		data = appendNumber(appendNumber(data, most), most+1)
	}
	for at := 0; at < len(data); {
		var value uint32
		value, at = numberAt(data, at)
		got = append(got, value)
	}
	require.Equal(t, want, got)
}
