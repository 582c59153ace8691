package plot

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

const (
	textColumns, textRows = 64, 16
	// gutter is the room for the labels of Y.
	gutter  = 8
	markers = "*o#x+@"
)

// Text returns the chart, without its title, in ASCII for an 80-column terminal.
func (c Chart) Text() string {
	across, up := c.rulers()
	column := func(share float64) int { return int(math.Round(share * (textColumns - 1))) }
	row := func(share float64) int { return int(math.Round((1 - share) * (textRows - 1))) }
	grid := make([][]byte, textRows)
	for i := range grid {
		grid[i] = bytes.Repeat([]byte{' '}, textColumns)
	}
	if c.Goal.Label != "" {
		grid[row(up.at(c.Goal.Y))] = bytes.Repeat([]byte("- "), textColumns/2)
	}
	for _, series := range c.Series {
		for i := 1; i < len(series.Points); i++ {
			from, to := series.Points[i-1], series.Points[i]
			x, y := across.at(from.X), up.at(from.Y)
			dx, dy := across.at(to.X)-x, up.at(to.Y)-y
			steps := max(math.Abs(dx)*textColumns, math.Abs(dy)*textRows)
			for step := 1.0; step < steps; step++ {
				grid[row(y+dy*step/steps)][column(x+dx*step/steps)] = '.'
			}
		}
	}
	var legend []string
	for i, series := range c.Series {
		marker := markers[i%len(markers)]
		legend = append(legend, fmt.Sprintf("%c %s", marker, series.Label))
		for _, p := range series.Points {
			grid[row(up.at(p.Y))][column(across.at(p.X))] = marker
		}
	}
	if c.Goal.Label != "" {
		legend = append(legend, "- - "+c.Goal.Label)
	}

	labels := make([]string, textRows)
	for _, tick := range up.ticks {
		labels[row(up.at(tick))] = tickLabel(tick)
	}
	lines := []string{c.Y.Label}
	for i, cells := range grid {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%*s |%s", gutter-2, labels[i], cells), " "))
	}
	rule, numbers := bytes.Repeat([]byte{'-'}, textColumns), ""
	for _, tick := range across.ticks {
		at, label := column(across.at(tick)), tickLabel(tick)
		if start := gutter + at - len(label)/2; start > len(numbers) {
			rule[at], numbers = '+', fmt.Sprintf("%-*s%s", start, numbers, label)
		}
	}
	indent := strings.Repeat(" ", gutter)
	lines = append(lines, indent+string(rule), numbers, fmt.Sprintf("%*s", gutter+(textColumns+len(c.X.Label))/2, c.X.Label),
		"", indent+strings.Join(legend, "   "))
	return strings.Join(lines, "\n") + "\n"
}
