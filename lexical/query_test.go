package lexical

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/lexical/analysis"
	"dowse/lexical/analysis/hangul"
)

func defaults() Options {
	return Options{Columns: []Column{{Boost: 1, BigramField: 1}}, K1: DefaultK1, B: DefaultB, Web: true}
}

// indexesOf returns the texts, as rows from 1, in a buffer and in a segment.
func indexesOf(t testing.TB, analyzer string, texts ...string) (indexes [2]*Index) {
	var tokens analysis.Tokens
	var ids []uint64
	a, buffers := analyzerFor(t, analyzer), [2]*Buffer{NewBuffer(), NewBuffer()}
	builders := [2]*Builder{NewBuilder(true), NewBuilder(false)}
	for i, text := range texts {
		a.Analyze(&tokens, text, analysis.Bigrams)
		for field, list := range [2][]analysis.Token{tokens.Terms, tokens.Bigrams} {
			buffers[field].Add(&tokens, list)
			builders[field].Add(&tokens, list)
		}
		ids = append(ids, uint64(i+1))
	}
	var fields [2][]Field
	for field := range 2 {
		enc, err := Encode(builders[field])
		fields[0], fields[1] = append(fields[0], Field{Buffer: buffers[field].View()}), append(fields[1], open(t, enc, err))
	}
	for i, f := range fields {
		indexes[i] = &Index{Parts: []Part{{Fields: f, RowIDs: ids}}, Totals: []Totals{f[0].LiveTotals(nil), f[1].LiveTotals(nil)}}
	}
	return indexes
}

func TestQueries(t *testing.T) {
	synonyms := NewSynonyms(analyzerFor(t, "auto"), [][]string{{"휴대폰", "핸드폰"}, {"nyc", "new york city", "!"}})
	plain := func(o *Options) { o.Web = false }
	and := func(o *Options) { o.And = true }
	fuzzy := func(n int) func(*Options) { return func(o *Options) { o.Fuzziness = n } }
	withSynonyms := func(o *Options) { o.Synonyms, o.And = synonyms, true }
	for _, c := range []struct {
		rows, query string
		option      func(*Options)
		want        []uint64
	}{
		{"a b|a x b|b a|a x x x b", `"a b"~1`, nil, []uint64{1, 2}},
		{"a x b|a b y|b a y|a x x x b", `"a b"~2`, nil, []uint64{2, 1, 3}},
		{"a x|a x a", `"a a"~5`, nil, []uint64{2}},
		{"a x x b", `"a b"~99999999999999999999999`, nil, []uint64{1}},
		{"a b|b a", `"a b`, nil, []uint64{1}},
		{"a b|a", `a -b`, nil, []uint64{2}},
		{"a b|a", `a -b`, plain, []uint64{1, 2}},
		{"a b|a", `-b`, nil, nil},
		{"a", `+ - * "" ~3 a`, nil, []uint64{1}},
		{"a|a b", "a a", func(o *Options) { o.MinShouldMatch = 2 }, nil},
		{"신용카드 분실|신용카드 결제|신용 결제", "신용카드 결제 x", func(o *Options) { o.MinShouldMatch = 2 }, []uint64{2}},
		{"과세 상품|비과세 상품", "비과세", nil, []uint64{2, 1}},
		{"과세 상품|비과세 상품", "비과세", and, []uint64{2}},
		{"corn 2024 a|CORN-2024-A", "CORN-2024-A", and, []uint64{2, 1}},
		{"corn 2024 a corn 2024 a|CORN-2024-A" + strings.Repeat(" x", 300) + "|x|x", "CORN-2024-A", nil, []uint64{2, 1}},
		{"신용카드 결제를 취소|취소 신용카드 결제", `"신용카드 결제를 취소"`, nil, []uint64{1}},
		{"신용카드 결제|신용 대출|카드", "신용카*", nil, []uint64{1}},
		{"Searching|research|sea", "SEARCH*", nil, []uint64{1}},
		{"appel appel appel|apple" + strings.Repeat(" x", 300) + "|maple", "apple", fuzzy(1), []uint64{2, 1}},
		{"maple|appel|apple", "apple", fuzzy(2), []uint64{3, 2, 1}},
		{"ab|ax", "ab", fuzzy(FuzzyAuto), []uint64{1}},
		{"환불 문의|배송 지연", "환볼", fuzzy(1), []uint64{1}},
		{"환불 문의|배송 문의", "환볼 문의", func(o *Options) { o.Fuzziness, o.And = FuzzyAuto, true }, []uint64{1}},
		{"휴대폰을 수리|수리", "핸드폰", withSynonyms, []uint64{1}},
		{"휴대폰을 수리|수리 휴대폰", `"핸드폰을 수리"`, withSynonyms, []uint64{1}},
		{"new york city taxi|nyc taxi|city york new taxi|nyc", "new york city taxi", withSynonyms, []uint64{2, 1}},
		{"in new york city now|in nyc now|in nyc", `"in nyc now"`, withSynonyms, []uint64{2, 1}},
		{"쫀듸기|배송", "쫀듸", func(o *Options) { o.Columns[0].BigramWeight = 0.3 }, []uint64{1}},
	} {
		t.Run(c.query, func(t *testing.T) {
			var q Query
			var s Searcher
			o := defaults()
			if c.option != nil {
				c.option(&o)
			}
			q.Parse(c.query, analyzerFor(t, "auto"), o)
			indexes := indexesOf(t, "auto", strings.Split(c.rows, "|")...)
			hits, err := s.Top(t.Context(), indexes[0], &q, 10)
			require.NoError(t, err)
			var ids []uint64
			for _, h := range hits {
				ids = append(ids, h.RowID)
			}
			require.Equal(t, c.want, ids)
			want := rowsAndScores(hits)
			for _, index := range indexes {
				checkSearches(t, &s, index, &q, want, c.query)
			}
		})
	}
}

func TestScoresAreLucenes(t *testing.T) {
	for length, want := range map[uint32]uint32{0: 0, 40: 40, 41: 40, 100: 96, 1000: 984} {
		require.Equal(t, want, normLength(normOf(length)))
	}
	var q Query
	var s Searcher
	q.Parse("환불", analyzerFor(t, "auto"), defaults())
	index := indexesOf(t, "auto", "환불 요청이 늦게 처리됨", "환불 문의", "돈을 돌려받고 싶음", "배송 지연 안내")[1]
	hits, err := s.Top(t.Context(), index, &q, 10)
	require.NoError(t, err)
	require.Equal(t, "0.364814 0.277259", fmt.Sprintf("%.6f %.6f", hits[0].Score, hits[1].Score))
}

// editDistance is the textbook recurrence, with swaps.
func editDistance(a, b []rune) int {
	if len(a) == 0 || len(b) == 0 {
		return len(a) + len(b)
	}
	if a[0] == b[0] {
		return editDistance(a[1:], b[1:])
	}
	d := min(editDistance(a[1:], b), editDistance(a, b[1:]), editDistance(a[1:], b[1:]))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, editDistance(a[2:], b[2:]))
	}
	return d + 1
}

func TestFuzzyWalkFindsEveryNearTerm(t *testing.T) {
	rng, letters := rand.New(rand.NewPCG(1, 1)), []rune("abc가각과개")
	keys := func(word string) (keys []rune) {
		for _, r := range word {
			keys = hangul.AppendJamo(keys, r)
		}
		return keys
	}
	words := make([]string, 400)
	for i := range words {
		for range 1 + rng.IntN(4) {
			words[i] += string(letters[rng.IntN(len(letters))])
		}
	}
	indexes := indexesOf(t, "keyword", words...)
	for i, target := range words[:12] {
		limit, want := 1+i%2, map[string]int{}
		for _, word := range words {
			if d := editDistance(keys(target), keys(word)); d <= limit {
				want[word] = d
			}
		}
		for _, index := range indexes {
			var e expander
			e.meter.reset([]byte(target), limit)
			e.findNear(&index.Parts[0].Fields[0])
			got := map[string]int{}
			for _, v := range e.variants {
				got[string(v.text)] = v.edits
			}
			require.Equal(t, want, got, target)
		}
	}
}

func TestNearnessAgreesWithTryingEveryPlacement(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	words := func(n int) (words []string) {
		for range n {
			words = append(words, string(rune('a'+rng.IntN(4))))
		}
		return words
	}
	var near func(doc, phrase []string, used []int, slop int) bool
	near = func(doc, phrase []string, used []int, slop int) bool {
		if len(used) == len(phrase) {
			var starts []int
			for i, at := range used {
				starts = append(starts, at-i)
			}
			return slices.Max(starts)-slices.Min(starts) <= slop
		}
		for at, word := range doc {
			if word == phrase[len(used)] && !slices.Contains(used, at) && near(doc, phrase, append(used, at), slop) {
				return true
			}
		}
		return false
	}
	var texts []string
	for range 150 {
		texts = append(texts, strings.Join(words(rng.IntN(10)), " "))
	}
	index := indexesOf(t, "simple", texts...)[1]
	var q Query
	var s Searcher
	for range 100 {
		phrase, slop, want := words(2+rng.IntN(3)), rng.IntN(5), 0
		for _, text := range texts {
			want += oneIf(near(strings.Fields(text), phrase, nil, slop))
		}
		q.Parse(fmt.Sprintf("%q~%d", strings.Join(phrase, " "), slop), analyzerFor(t, "simple"), defaults())
		got, err := s.Count(t.Context(), index, &q)
		require.NoError(t, err)
		require.Equal(t, want, got, "%v~%d", phrase, slop)
	}
}

func TestWarmSearchDoesNotAllocate(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	index, simple, o := randomIndex(t, rng, randomRows(rng, 2000)), analyzerFor(t, "simple"), defaults()
	var q Query
	var s Searcher
	for _, text := range []string{"w0 x1 w30", `+w0 "x1 w3" -w6 x1*`} {
		q.Parse(text, simple, o)
		require.Zero(t, testing.AllocsPerRun(5, func() {
			if _, err := s.Top(t.Context(), index, &q, 10); err != nil {
				t.Error(err)
			}
		}), text)
	}
}

func TestSearchErrors(t *testing.T) {
	index, simple := indexesOf(t, "simple", "a b")[1], analyzerFor(t, "simple")
	search := func(ctx context.Context, text string, o Options) error {
		var q Query
		q.Parse(text, simple, o)
		_, err := new(Searcher).Top(ctx, index, &q, 1)
		return err
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	o := defaults()
	require.ErrorIs(t, search(cancelled, "a", o), context.Canceled)
	require.ErrorIs(t, search(t.Context(), `"`+strings.Repeat("a ", MaxQueryTerms+1), o), ErrTooManyTerms)
	o.Synonyms = NewSynonyms(simple, [][]string{{"a", "b"}})
	require.ErrorIs(t, search(t.Context(), `"`+strings.Repeat("a ", 100), o), ErrTooManyTerms)
	o.Columns[0].Field = 1
	require.ErrorIs(t, search(t.Context(), `"x y"`, o), ErrNoPositions)
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	enc, err := Encode(NewBuilder(true))
	require.NoError(t, err)
	newer := slices.Clone(enc.Postings)
	binary.LittleEndian.PutUint32(newer[4:], formatVersion+1)
	for _, bad := range []Encoded{{}, {newer, enc.Positions}, {enc.Postings[:len(enc.Postings)-1], enc.Positions}, {enc.Postings, nil}} {
		_, err := Open(bad)
		require.ErrorIs(t, err, ErrFormat)
	}
}

func TestViewsAreReadWhileTheBufferGrows(t *testing.T) {
	var q Query
	var tokens analysis.Tokens
	var readers sync.WaitGroup
	simple, buffer := analyzerFor(t, "simple"), NewBuffer()
	q.Parse(`"a b" w999`, simple, defaults())
	for i := range 1000 {
		simple.Analyze(&tokens, fmt.Sprint("a b w", i), analysis.Document)
		if buffer.Add(&tokens, tokens.Terms); i%25 != 0 {
			continue
		}
		view := buffer.View()
		readers.Go(func() {
			index := &Index{Parts: []Part{{Fields: []Field{{Buffer: view}}}}, Totals: []Totals{view.Totals()}}
			if n, err := new(Searcher).Count(t.Context(), index, &q); n != i+1 || err != nil {
				t.Errorf("a view of %d documents matched %d: %v", i+1, n, err)
			}
		})
	}
	readers.Wait()
}
