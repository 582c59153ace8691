package main

import (
	"fmt"
	"os"
	"path/filepath"

	"dowse/internal/plot"
	"dowse/vector"
)

// measureCurves prints and plots recall against speed, for hnswlib and for each kind of code.
func (h *harness) measureCurves(name string, judge recallJudge, peer *hnswlib) error {
	set := judge.set
	chart := plot.Chart{
		Title: fmt.Sprintf("%s: %d rows of %d dimensions, one core", name, set.rows, set.dims),
		X:     plot.Axis{Label: "recall@10", Scale: plot.Share},
		Y:     plot.Axis{Label: "queries per second", Scale: plot.Log},
	}
	measure := func(label string, rowBytes int, side vectorSide, efforts ...int) error {
		c := plot.Series{Label: fmt.Sprintf("%s, %d B a row", label, rowBytes)}
		fmt.Printf("  %-36s", c.Label)
		defer fmt.Println()
		for _, effort := range efforts {
			took, found, err := side(effort)
			if err != nil {
				return err
			}
			c.Points = append(c.Points, plot.Point{X: judge.recall(found), Y: set.rate(took)})
			fmt.Printf("  %.4f %6.0f", judge.recall(found), set.rate(took))
		}
		chart.Series = append(chart.Series, c)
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
	return os.WriteFile(filepath.Join(h.Curves, "vector-"+name+".svg"), []byte(chart.SVG()), 0o644)
}
