package lexical

import (
	"math"
	"slices"
	"strings"
)

// The oracle scores every row from its words, with no index and no pruning.

type row struct {
	id            uint64
	columns       [][]string
	live, allowed bool
}

// wanted is a word, a phrase or a prefix in a test's query.
type wanted struct {
	occur  occur
	words  []string
	prefix bool
}

func (w wanted) String() string {
	text := strings.Join(w.words, " ")
	if len(w.words) > 1 {
		text = `"` + text + `"`
	} else if w.prefix {
		text += "*"
	}
	return [...]string{should: "", must: "+", mustNot: "-"}[w.occur] + text
}

func (w wanted) frequency(words []string) (tf int) {
	for i := 0; i+len(w.words) <= len(words); i++ {
		if w.prefix && strings.HasPrefix(words[i], w.words[0]) || slices.Equal(words[i:i+len(w.words)], w.words) {
			tf++
		}
	}
	return tf
}

func (w wanted) scores(rows []row, column int, boost float32, o Options) map[uint64]float32 {
	var docs, length, idf float64
	for _, r := range rows {
		if n := len(r.columns[column]); r.live && n > 0 {
			docs, length = docs+1, length+float64(n)
		}
	}
	for i := range w.words {
		n, word := 0.0, wanted{words: w.words[i : i+1], prefix: w.prefix}
		for _, r := range rows {
			if r.live && word.frequency(r.columns[column]) > 0 {
				n++
			}
		}
		idf += float64(float32(math.Log(1 + (docs-n+0.5)/(n+0.5))))
	}
	scores, weight := map[uint64]float32{}, boost*float32(idf)
	for _, r := range rows {
		if tf := w.frequency(r.columns[column]); tf > 0 && r.allowed {
			dl := float32(normLength(normOf(uint32(len(r.columns[column])))))
			inverse := 1 / float32(o.K1*((1-o.B)+float32(o.B*dl)/float32(length/docs)))
			scores[r.id] = weight - weight/(1+float32(float32(tf)*inverse))
		}
	}
	return scores
}

// exhaustive returns all matches in rank order. The query's items are distinct.
func exhaustive(rows []row, query []wanted, o Options) (hits []Hit) {
	scores := make([][]map[uint64]float32, len(query))
	for i, w := range query {
		for _, c := range o.Columns {
			scores[i] = append(scores[i], w.scores(rows, c.Field, c.Boost, o))
		}
	}
	for _, r := range rows {
		sums, held, ok := make([]float64, len(o.Columns)), 0, true
		for i, w := range query {
			has := false
			for column := range o.Columns {
				if score, found := scores[i][column][r.id]; found {
					sums[column*oneIf(!o.Sum)] += float64(score)
					has = true
				}
			}
			held += oneIf(has)
			if w.occur == mustNot {
				ok = ok && !has
			} else if w.occur == must || o.And {
				ok = ok && has
			}
		}
		if ok && held >= max(1, o.MinShouldMatch) {
			hits = append(hits, Hit{RowID: r.id, Score: float32(slices.Max(sums))})
		}
	}
	sortHits(hits)
	return hits
}
