package plot

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
)

const (
	svgWidth, plotHeight = 680.0, 300.0
	svgLeft, svgRight    = 72.0, svgWidth - 24
	// letterWidth is a generous guess, as the viewer chooses the font.
	letterWidth = 6.8
)

// style follows the viewer's light or dark theme. The series' colours are from
// Okabe and Ito's set, which colour-blind readers can tell apart.
const style = `<style>
svg{--paper:#fff;--ink:#1c2330;--soft:#5b6575;--grid:#e4e7ec;--c0:#0072b2;--c1:#d55e00;--c2:#009e73;--c3:#cc79a7;--c4:#e69f00;--c5:#777}
@media(prefers-color-scheme:dark){svg{--paper:#181c23;--ink:#e6e9ef;--soft:#9aa4b4;--grid:#2b313c;--c0:#56b4e9;--c1:#f08a3c;--c2:#35c79b;--c5:#aaa}}
.paper{fill:var(--paper)}.ink{fill:var(--ink)}.soft{fill:var(--soft)}.grid{stroke:var(--grid)}.goal{stroke:var(--soft)}
.c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}.c4{color:var(--c4)}.c5{color:var(--c5)}
</style>`

// colours are the light theme's, for viewers that know no CSS variables.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#777"}

type drawing struct {
	strings.Builder
	// labelled holds the places of the points' labels so far.
	labelled [][2]float64
}

func (d *drawing) add(format string, args ...any) { _, _ = fmt.Fprintf(d, format+"\n", args...) }

func (d *drawing) text(x, y float64, anchor, class, text string) {
	d.add(`<text x="%.1f" y="%.1f" text-anchor="%s" class="%s">%s</text>`, x, y, anchor, class, escape(text))
}

// escape also replaces the control characters that XML forbids.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
	return escaped.String()
}

// inColour draws in the colour of the i-th series.
func (d *drawing) inColour(i int, draw func()) {
	i %= len(colours)
	d.add(`<g class="c%d" color="%s" fill="currentColor">`, i, colours[i])
	draw()
	d.add(`</g>`)
}

func (d *drawing) marker(x, y float64, lone bool) {
	if lone {
		d.add(`<path d="M%.1f %.1fm0 -7l7 7l-7 7l-7 -7z"/>`, x, y)
	} else {
		d.add(`<circle cx="%.1f" cy="%.1f" r="3.2"/>`, x, y)
	}
}

// label names a point, unless that would cover another's label.
func (d *drawing) label(x, y float64, label string) {
	for _, other := range d.labelled {
		if math.Abs(other[0]-x) < letterWidth*float64(len(label)+1) && math.Abs(other[1]-y) < 13 {
			return
		}
	}
	d.labelled = append(d.labelled, [2]float64{x, y})
	d.text(x-6, y-6, "end", "", label)
}

// legend lists the series in as many lines as they need, and returns where it ends.
func (d *drawing) legend(series []Series) (bottom float64) {
	x, y := svgLeft, 48.0
	for i, s := range series {
		width := 36 + letterWidth*float64(len(s.Label))
		if x > svgLeft && x+width > svgWidth {
			x, y = svgLeft, y+20
		}
		d.inColour(i, func() { d.marker(x+6, y-4, len(s.Points) == 1) })
		d.text(x+18, y, "start", "ink", s.Label)
		x += width
	}
	return y
}

// SVG returns the chart as a standalone image.
func (c Chart) SVG() string {
	var d drawing
	d.add(`<text x="%.0f" y="24" class="ink" font-size="14" font-weight="600">%s</text>`, svgLeft, escape(c.Title))
	top := d.legend(c.Series) + 28
	bottom := top + plotHeight
	across, up := c.rulers()
	x := func(v float64) float64 { return svgLeft + (svgRight-svgLeft)*across.at(v) }
	y := func(v float64) float64 { return bottom - plotHeight*up.at(v) }

	for _, tick := range across.ticks {
		d.add(`<path d="M%.1f %.1fV%.1f" stroke="#e4e7ec" class="grid"/>`, x(tick), top, bottom)
		d.text(x(tick), bottom+18, "middle", "soft", tickLabel(tick))
	}
	for _, tick := range up.ticks {
		d.add(`<path d="M%.1f %.1fH%.1f" stroke="#e4e7ec" class="grid"/>`, svgLeft, y(tick), svgRight)
		d.text(svgLeft-8, y(tick)+4, "end", "soft", tickLabel(tick))
	}
	d.text((svgLeft+svgRight)/2, bottom+40, "middle", "ink", c.X.Label)
	d.add(`<g transform="rotate(-90)">`)
	d.text(-(top+bottom)/2, 16, "middle", "ink", c.Y.Label)
	d.add(`</g>`)
	if c.Goal.Label != "" {
		d.add(`<path d="M%.1f %.1fH%.1f" stroke="#5b6575" stroke-dasharray="5 4" class="goal"/>`, svgLeft, y(c.Goal.Y), svgRight)
		d.text(svgRight-4, y(c.Goal.Y)-6, "end", "soft", c.Goal.Label)
	}
	for i, series := range c.Series {
		d.inColour(i, func() {
			var line []string
			for _, p := range series.Points {
				line = append(line, fmt.Sprintf("%.1f,%.1f", x(p.X), y(p.Y)))
				d.marker(x(p.X), y(p.Y), len(series.Points) == 1)
				if p.Label != "" {
					d.label(x(p.X), y(p.Y), p.Label)
				}
			}
			d.add(`<polyline points="%s" fill="none" stroke="currentColor" stroke-width="2" stroke-linejoin="round"/>`, strings.Join(line, " "))
		})
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="system-ui, sans-serif" font-size="12">
%s
<rect width="100%%" height="100%%" fill="#fff" class="paper"/>
%s</svg>
`, svgWidth, bottom+54, style, d.String())
}
