package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"dowse/vector/kernel"
)

// filterLayout gives each row two numbers, both permutations of the row numbers,
// so that a range of either keeps a known share of the rows.
type filterLayout struct {
	set      *vectorSet
	shuffled []int // unrelated to the vectors
	place    []int // along a tour of the space, so that near vectors have near places
	homes    []int // the place of each timed query
}

func newFilterLayout(set *vectorSet) *filterLayout {
	const stops = 256
	random := rand.New(rand.NewPCG(3, 3))
	l := &filterLayout{set: set, shuffled: random.Perm(set.rows), place: make([]int, set.rows)}

	// The tour goes greedily through a sample of the rows. Each row joins its nearest stop.
	var tour [][]float32
	for row := range stops {
		tour = append(tour, set.at(row))
	}
	for i := 1; i < stops; i++ {
		next := i + nearestOf(tour[i:], tour[i-1])
		tour[i], tour[next] = tour[next], tour[i]
	}
	rows, stopOf := set.everyRow(1), make([]int, set.rows)
	for row := range rows {
		stopOf[row] = nearestOf(tour, set.at(row))
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(stopOf[a], stopOf[b]) })
	places := make([][]int, stops)
	for place, row := range rows {
		l.place[row], places[stopOf[row]] = place, append(places[stopOf[row]], place)
	}
	for q := range set.queries {
		near := places[nearestOf(tour, set.timed(q))]
		l.homes = append(l.homes, near[random.IntN(len(near))])
	}
	return l
}

func (l *filterLayout) columns() []column {
	return []column{
		{"shuffled int", func(row int) []byte { return int4(l.shuffled[row]) }},
		{"place int", func(row int) []byte { return int4(l.place[row]) }},
		{"meta jsonb", func(row int) []byte {
			return fmt.Appendf(nil, "\x01"+`{"source": "page %d", "n": %d}`, row%1000, l.shuffled[row])
		}},
	}
}

// window is a range of values, or with outside set all the others.
type window struct {
	low, high int
	outside   bool
}

func (w window) holds(value int) bool { return (w.low <= value && value <= w.high) != w.outside }

// filterKind is an expression, its value for each row, and for each query a
// window that keeps the given number of rows.
type filterKind struct {
	name, about, expression string
	values                  []int
	window                  func(q, kept int) window
}

func (l *filterLayout) kinds() []filterKind {
	n := l.set.rows
	around := func(centre, size int) window {
		low := max(0, min(centre-size/2, n-size))
		return window{low: low, high: low + size - 1}
	}
	anywhere := func(q, kept int) window {
		low := l.shuffled[q] % (n - kept + 1)
		return window{low: low, high: low + kept - 1}
	}
	return []filterKind{
		{"random", "a range of a column unrelated to the vectors", "shuffled", l.shuffled, anywhere},
		{"correlated", "a range that holds the rows around the query", "place", l.place,
			func(q, kept int) window { return around(l.homes[q], kept) }},
		{"hostile", "a range that leaves out the rows around the query", "place", l.place, func(q, kept int) window {
			if 2*kept <= n {
				return around((l.homes[q]+n/2)%n, kept)
			}
			w := around(l.homes[q], n-kept)
			w.outside = true
			return w
		}},
		{"jsonb", "a range of a number inside a jsonb column", "(meta->>'n')::int", l.shuffled, anywhere},
	}
}

// nearestOf returns the index of the vector nearest to v.
func nearestOf(vectors [][]float32, v []float32) (nearest int) {
	least := math.Inf(1)
	for i, other := range vectors {
		if d := kernel.L2Squared(other, v); d < least {
			nearest, least = i, d
		}
	}
	return nearest
}
