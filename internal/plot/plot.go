// Package plot draws line charts of speed and recall, as SVG or as text for a
// terminal. Each axis fits itself to the points.
//
// Start with Chart.
package plot

import (
	"math"
	"slices"
	"strconv"
)

// Chart is some series on a pair of axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Goal, if it has a label, is a level of Y to draw across the chart.
	Goal Level
}

// Series is points that are joined in order. One of a single point stands out.
type Series struct {
	Label  string
	Points []Point
}

// Point is a measurement. An SVG shows its Label where there is room.
type Point struct {
	X, Y  float64
	Label string
}

// Level is a named value of Y.
type Level struct {
	Y     float64
	Label string
}

// Axis names a quantity, and says how its values are spaced.
type Axis struct {
	Label string
	Scale Scale
}

// Scale spaces an axis's values.
type Scale int

const (
	// Log gives equal ratios equal room. It suits times and rates.
	Log Scale = iota
	// Share is for 0 to 1, and gives each halving of the distance to 1 about
	// equal room, since a recall of 0.99 is far from one of 0.98.
	Share
)

// smallest is where a Log axis puts a time that was too short to measure.
const smallest = 1e-6

func (s Scale) transform(v float64) float64 {
	if s == Share {
		return -math.Log(1.001 - v) // the excess gives 1 itself a place
	}
	return math.Log(max(v, smallest))
}

// ticks returns round values, of which the first and last enclose low and high.
func (s Scale) ticks(low, high float64) []float64 {
	round := []float64{0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 1}
	if s == Log {
		steps := []float64{1, 2, 5}
		if high/low > 300 {
			steps = steps[:1]
		}
		round = nil
		for power := -6; power <= 15; power++ {
			for _, step := range steps {
				round = append(round, step*math.Pow10(power))
			}
		}
	}
	first, exact := slices.BinarySearch(round, low)
	if !exact {
		first--
	}
	last, _ := slices.BinarySearch(round, high)
	first = min(max(first, 0), len(round)-3)
	return round[first:min(max(last, first+2)+1, len(round))]
}

// ruler is an axis fitted to its values.
type ruler struct {
	scale Scale
	ticks []float64
}

// at returns where a value lies, from 0 at the first tick to 1 at the last.
func (r ruler) at(v float64) float64 {
	from, to := r.scale.transform(r.ticks[0]), r.scale.transform(r.ticks[len(r.ticks)-1])
	return min(max((r.scale.transform(v)-from)/(to-from), 0), 1)
}

func (c Chart) rulers() (x, y ruler) {
	var xs, ys []float64
	for _, series := range c.Series {
		for _, point := range series.Points {
			xs, ys = append(xs, point.X), append(ys, point.Y)
		}
	}
	if c.Goal.Label != "" {
		ys = append(ys, c.Goal.Y)
	}
	fit := func(scale Scale, values []float64) ruler {
		if len(values) == 0 {
			values = []float64{1}
		}
		return ruler{scale, scale.ticks(slices.Min(values), slices.Max(values))}
	}
	return fit(c.X.Scale, xs), fit(c.Y.Scale, ys)
}

func tickLabel(v float64) string { return strconv.FormatFloat(v, 'f', -1, 32) }
