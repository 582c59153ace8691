package lexical

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/internal/damage"
)

// Any text is a query, and a buffer and a segment answer it alike.
func FuzzQuery(f *testing.F) {
	f.Add(`+환불 -"배송 지연"~2 신용카* nyc "in new york city`, uint8(0))
	f.Add(`CORN-2024-A 환볼 appel +* -"" "a"~99999999999`, uint8(0xff))
	analyzers := []string{"auto", "english", "ngram", "autocomplete"}
	var indexes [][2]*Index
	var synonyms []*Synonyms
	for _, name := range analyzers {
		indexes = append(indexes, indexesOf(f, name, "환불 요청이 늦게 처리됨", "배송 지연 환불", "신용카드 결제", "in nyc now", "a apple a", "CORN-2024-A"))
		synonyms = append(synonyms, NewSynonyms(analyzerFor(f, name), [][]string{{"환불", "반품"}, {"nyc", "new york city"}}))
	}
	var q Query
	var s Searcher
	f.Fuzz(func(t *testing.T, text string, flags uint8) {
		o, which := defaults(), flags&3
		o.And, o.Fuzziness, o.Synonyms = flags&4 != 0, int(flags>>3&3)-1, synonyms[which]
		o.MinShouldMatch, o.Columns[0].BigramWeight, o.Web = int(flags>>5&1)*2, float32(flags>>6&1), flags>>7 == 0
		q.Parse(text, analyzerFor(t, analyzers[which]), o)
		want, err := s.All(t.Context(), indexes[which][0], &q)
		if err != nil {
			require.ErrorIs(t, err, ErrTooManyTerms)
			return
		}
		sortHits(want)
		checkSearches(t, &s, indexes[which][1], &q, rowsAndScores(want), text)
	})
}

// A segment that is damaged behind its checksum is refused, or else harmless.
func FuzzSegment(f *testing.F) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows, ids, ords := make([]row, 3200), make([]uint64, 3200), make([]uint32, 3200)
	for i := range rows {
		var words []string
		// Dense lists, packed lists of two blocks and of one, and short ones.
		for word, every := range []int{9, 20, 25, 100, 700} {
			if i%every == 0 {
				words = append(words, strings.Repeat("t"+string(rune('a'+word))+" ", 1+rng.IntN(3)))
			}
		}
		if i%80 == 0 {
			words = append(words, randomWord(rng))
		}
		rows[i], ids[i], ords[i] = row{columns: [][]string{words}}, uint64(i), uint32(i)
	}
	sound := built(f, rows, 0).Segment
	whole := slices.Concat(sound.data, sound.positions.data)
	f.Add([]byte{})
	for _, edits := range damage.Spread(len(whole), 200) {
		f.Add(edits)
	}
	half := slices.Repeat([]uint64{0x5555555555555555}, len(rows)/64)
	var q Query
	var s Searcher
	f.Fuzz(func(t *testing.T, edits []byte) {
		data := damage.Apply(whole, edits)
		segment, err := OpenVerified(Encoded{slices.Clip(data[:len(sound.data)]), slices.Clip(data[len(sound.data):])})
		if err != nil {
			require.NotEmpty(t, edits)
			require.ErrorIs(t, err, ErrFormat)
			return
		}
		if segment.Docs() != len(rows) {
			return // its owner compares it with its rows
		}
		field := Field{Segment: segment}
		index := &Index{Parts: []Part{{Fields: []Field{field}, RowIDs: ids}}, Totals: []Totals{segment.Totals()}}
		for _, text := range []string{"ta tb tc td te w1", `+tc +ta -te`, `"ta tb" "tc td"~3 "td te"`, "t* avery*"} {
			q.Parse(text, analyzerFor(t, "simple"), defaults())
			_, err = s.Top(t.Context(), index, &q, 10)
			require.NoError(t, err)
			_, err = s.Count(t.Context(), index, &q)
			require.NoError(t, err)
		}
		segment.CountDeleted(half)
		_, err = Merge(t.Context(), []MergeInput{{Field: field, NewOrds: ords}}, len(rows))
		require.NoError(t, err)
	})
}
