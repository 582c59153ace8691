// Package eval measures how well SQL searches rank, against people's judgements.
//
// The measures are trec_eval's. Searches are compared on the same queries and
// one snapshot, with intervals from a paired bootstrap over the queries. A sweep
// chooses settings on some queries, and is reported only on the others.
//
// Start with Evaluate in evaluate.go.
package eval

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Grades are one query's judgements, by document.
type Grades map[string]int

// Metric is a measure of the first Depth rows of a ranking.
type Metric struct {
	measure *measure
	Depth   int
}

type measure struct {
	name  string
	score func(r ranking) float64
}

// ranking is a query's result, cut to a depth.
type ranking struct {
	docs     []string
	depth    int
	grades   Grades
	minGrade int
}

var measures = []*measure{
	{"nDCG", ndcg}, {"recall", recall}, {"MRR", reciprocalRank},
	{"precision", precision}, {"MAP", averagePrecision}, {"judged", judged},
}

// UnmarshalText reads a metric such as ndcg@10.
func (m *Metric) UnmarshalText(text []byte) error {
	name, depth, _ := strings.Cut(strings.TrimSpace(string(text)), "@")
	i := slices.IndexFunc(measures, func(m *measure) bool { return strings.EqualFold(m.name, name) })
	n, err := strconv.Atoi(depth)
	if i < 0 || err != nil || n < 1 {
		return fmt.Errorf("%q is not a metric: write ndcg, recall, mrr, precision, map or judged with a depth, as in ndcg@10", text)
	}
	*m = Metric{measures[i], n}
	return nil
}

func (m Metric) String() string { return fmt.Sprintf("%s@%d", m.measure.name, m.Depth) }

// Score measures a list of distinct documents, the best first. A document is
// relevant from minGrade, which is at least 1, up. nDCG takes the grades as they are.
func (m Metric) Score(docs []string, grades Grades, minGrade int) float64 {
	return m.measure.score(ranking{docs[:min(len(docs), m.Depth)], m.Depth, grades, minGrade})
}

// share is 0 of nothing, so that a query with no relevant document scores 0.
func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func ndcg(r ranking) float64 {
	gain := func(grade, place int) float64 { return float64(max(grade, 0)) / math.Log2(float64(place+2)) }
	var got, ideal float64
	for place, doc := range r.docs {
		got += gain(r.grades[doc], place)
	}
	best := slices.Sorted(maps.Values(r.grades))
	slices.Reverse(best)
	for place, grade := range best[:min(len(best), r.depth)] {
		ideal += gain(grade, place)
	}
	return share(got, ideal)
}

// hits returns the ranks of the relevant documents found, from 1.
func (r ranking) hits() (ranks []float64) {
	for place, doc := range r.docs {
		if r.grades[doc] >= r.minGrade {
			ranks = append(ranks, float64(place+1))
		}
	}
	return ranks
}

func (r ranking) relevant() (n float64) {
	for _, grade := range r.grades {
		if grade >= r.minGrade {
			n++
		}
	}
	return n
}

func recall(r ranking) float64 { return share(float64(len(r.hits())), r.relevant()) }

func precision(r ranking) float64 { return float64(len(r.hits())) / float64(r.depth) }

func reciprocalRank(r ranking) float64 {
	if ranks := r.hits(); len(ranks) > 0 {
		return 1 / ranks[0]
	}
	return 0
}

func averagePrecision(r ranking) float64 {
	var sum float64
	for i, rank := range r.hits() {
		sum += float64(i+1) / rank
	}
	return share(sum, r.relevant())
}

// judged is the share of the rows returned that have a judgement. TREC marks
// with a negative grade a document that was pooled but not judged.
func judged(r ranking) float64 {
	var n float64
	for _, doc := range r.docs {
		if grade, ok := r.grades[doc]; ok && grade >= 0 {
			n++
		}
	}
	return share(n, float64(len(r.docs)))
}
