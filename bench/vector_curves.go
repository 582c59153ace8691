package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"dowse/vector"
)

// curve is one index's speed at growing recall.
type curve struct {
	label          string
	recalls, rates []float64
}

// measureCurves prints and plots recall against speed, for hnswlib and for each kind of code.
func (h *harness) measureCurves(name string, judge recallJudge, peer *hnswlib) error {
	set := judge.set
	var curves []curve
	measure := func(label string, rowBytes int, side vectorSide, efforts ...int) error {
		c := curve{label: fmt.Sprintf("%s, %d B a row", label, rowBytes)}
		fmt.Printf("  %-36s", c.label)
		defer fmt.Println()
		for _, effort := range efforts {
			took, found, err := side(effort)
			if err != nil {
				return err
			}
			c.recalls, c.rates = append(c.recalls, judge.recall(found)), append(c.rates, set.rate(took))
			fmt.Printf("  %.4f %6.0f", judge.recall(found), set.rate(took))
		}
		curves = append(curves, c)
		return nil
	}
	fmt.Println("  recall and queries/s as the effort grows; dowse's last pair is the default, and its sizes leave out the cached vectors:")
	if err := measure("hnswlib", hnswlibBytes(set)/set.rows, peer.search, 10, 25, 60, 160, 500); err != nil {
		return err
	}
	for _, opts := range []vector.Options{
		{Quantization: vector.None}, {Quantization: vector.Int8}, {Quantization: vector.Int4}, {Quantization: vector.BBQ},
		{ReducedDims: set.dims / 3},
	} {
		side, err := buildSegment(set, opts)
		if err != nil {
			return err
		}
		label := "dowse " + side.Quantization().String()
		if opts.ReducedDims > 0 {
			label += fmt.Sprint(" on PCA ", opts.ReducedDims)
		}
		err = measure(label, len(side.Bytes())/set.rows, side.search, 8, 16, 24, 32, 0)
		if side.Close(); err != nil {
			return err
		}
	}
	title := fmt.Sprintf("%s: %d rows of %d dimensions, one core", name, set.rows, set.dims)
	return os.WriteFile(filepath.Join(h.Curves, "vector-"+name+".svg"), []byte(plotCurves(title, curves)), 0o644)
}

// plotCurves returns an SVG. Both axes are logarithmic: the misses, and the speed.
func plotCurves(title string, curves []curve) string {
	const left, right, top, bottom = 70.0, 520.0, 40.0, 340.0
	const mostMisses, fewestMisses, slowest, fastest = 0.4, 0.001, 300, 300_000
	between := func(v, from, to float64) float64 { return max(0, min(1, math.Log(v/from)/math.Log(to/from))) }
	x := func(recall float64) float64 { return left + (right-left)*between(1-recall, mostMisses, fewestMisses) }
	y := func(rate float64) float64 { return bottom - (bottom-top)*between(rate, slowest, fastest) }

	var svg strings.Builder
	add := func(format string, args ...any) { svg.WriteString(fmt.Sprintf(format, args...) + "\n") }
	text := func(x, y float64, anchor, colour string, label any) {
		add(`<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%v</text>`, x, y, anchor, colour, label)
	}
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="780" height="390" font-family="sans-serif" font-size="12">`)
	add(`<rect width="780" height="390" fill="white"/>`)
	text(left, 22, "start", "black", "Queries per second. "+title)
	text((left+right)/2, bottom+38, "middle", "black", "recall@10")
	for _, recall := range []float64{0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999} {
		add(`<path d="M%.0f %.0fV%.0f" stroke="#ddd"/>`, x(recall), top, bottom)
		text(x(recall), bottom+18, "middle", "black", recall)
	}
	for _, rate := range []float64{300, 1000, 3000, 10_000, 30_000, 100_000, 300_000} {
		add(`<path d="M%.0f %.0fH%.0f" stroke="#ddd"/>`, left, y(rate), right)
		text(left-8, y(rate)+4, "end", "black", rate)
	}
	colours := []string{"#000000", "#999999", "#0072b2", "#d55e00", "#009e73", "#cc79a7"}
	for i, c := range curves {
		var points []string
		for j, recall := range c.recalls {
			points = append(points, fmt.Sprintf("%.0f,%.0f", x(recall), y(c.rates[j])))
		}
		add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, strings.Join(points, " "), colours[i%len(colours)])
		text(right+16, top+12+20*float64(i), "start", colours[i%len(colours)], c.label)
	}
	add(`</svg>`)
	return svg.String()
}
