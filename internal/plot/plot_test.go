package plot

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTicksEncloseTheValues(t *testing.T) {
	require.InDeltaSlice(t, []float64{0.02, 0.05, 0.1, 0.2, 0.5}, Log.ticks(0.03, 0.4), 1e-12)
	require.Equal(t, []float64{100, 1000, 10_000, 100_000, 1_000_000}, Log.ticks(300, 300_000))
	require.Equal(t, []float64{0.8, 0.9, 0.95, 0.98}, Share.ticks(0.85, 0.98))
	require.Equal(t, []float64{0.995, 0.998, 1}, Share.ticks(1, 1))
}

func TestTextPlacesPoints(t *testing.T) {
	chart := Chart{Y: Axis{Scale: Share}, Series: []Series{{"a", []Point{{X: 1, Y: 0.5}, {X: 10, Y: 1}}}}}
	lines := strings.Split(chart.Text(), "\n")
	require.Regexp(t, `^     1 \|[ .]{63}\*$`, lines[1])
	require.Regexp(t, `^   0.5 \|\*\.*$`, lines[textRows])
	require.Equal(t, []string{"1", "2", "5", "10"}, strings.Fields(lines[textRows+2]))
}

func TestSVGKeepsLabelsAsText(t *testing.T) {
	const hostile = `</text><script>&"`
	for _, points := range [][]Point{nil, {{0, 0, hostile}}, {{1, 1, hostile}, {1, 1, ""}}} {
		chart := Chart{hostile, Axis{"\x01", Log}, Axis{hostile, Share}, []Series{{hostile, points}}, Level{0.9, hostile}}
		var image struct {
			Texts []string `xml:"text"`
		}
		require.NoError(t, xml.Unmarshal([]byte(chart.SVG()), &image))
		require.Equal(t, hostile, image.Texts[0])
		require.NotContains(t, chart.SVG(), "<script")
		require.NotContains(t, chart.SVG()+chart.Text(), "NaN")
	}
}
