package recall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"dowse/internal/plot"
)

const (
	// A fixed width must save this share of the default's time, and this much, to
	// be recommended over it. The default keeps its recall as the table grows, and
	// a smaller gain is lost in a round trip.
	worthwhileShare, worthwhileMS = 0.2, 0.05
	// maxEfSearch is the most that hnsw.ef_search takes.
	maxEfSearch = 1000
)

// Advice is a recommended setting.
type Advice struct {
	// Point is the measurement that it rests on, or nil if none met the target.
	Point *Point `json:"point"`
	Text  string `json:"text"`
	SQL   string `json:"sql"` // empty if nothing is to change
	// Notes say what could make the measurement misleading.
	Notes []string `json:"notes"`
}

// Advise recommends the default if it meets the target at about the least cost,
// and otherwise the narrowest search that does.
func (r *Report) Advise() Advice {
	var narrowest *Point
	for i := len(r.Curve) - 1; i >= 0 && r.safelyMeets(r.Curve[i]); i-- {
		narrowest = &r.Curve[i]
	}
	a := Advice{Notes: r.notes()}
	switch {
	case r.Default.Recall >= r.Target && (narrowest == nil || r.Default.P50-narrowest.P50 < max(worthwhileShare*r.Default.P50, worthwhileMS)):
		a.Point = &r.Default
		a.Text = fmt.Sprintf("Keep the default. It reaches %s, which meets the target of %v, and it adjusts itself as the table grows.", r.Default, r.Target)
	case narrowest != nil:
		a.Point, a.SQL = narrowest, r.widthSQL(narrowest.NumCandidates)
		a.Text = fmt.Sprintf("Use num_candidates = %d, the narrowest search that clearly meets the target of %v. It reaches %s; the default, %s. Measure again when the table has grown.",
			narrowest.NumCandidates, r.Target, narrowest, r.Default)
	default:
		a.Text = fmt.Sprintf("No setting that was tried clearly meets the target of %v. Search exactly, or build a denser graph (a higher m) and measure again.", r.Target)
		a.SQL = fmt.Sprintf("ALTER INDEX %s SET (target_recall = 1);", r.Index.Name)
	}
	return a
}

// safelyMeets asks for two standard errors to spare. The first width to cross
// the target is apt to have done so by luck.
func (r *Report) safelyMeets(p Point) bool {
	return p.Recall-2*math.Sqrt(p.Recall*(1-p.Recall)/float64(r.Queries*r.K)) >= r.Target
}

func (p Point) String() string { return fmt.Sprintf("recall %.4f in %.3f ms", p.Recall, p.P50) }

func (r *Report) widthSQL(width int) string {
	index := r.Index
	// A row of the table stands in for the application's vector, so that this runs as it is.
	sql := fmt.Sprintf("-- In KNN, with your own query vector:\nSELECT * FROM %[1]s,\n"+
		"  KNN(%[2]s, (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT 1), %[4]d, num_candidates => %[5]d, metric => '%[6]s')",
		index.Table, index.Key, cmp.Or(index.Predicate, index.Key+" IS NOT NULL"), r.K, width, index.Metric)
	if index.Predicate != "" {
		sql += "\nWHERE " + index.Predicate
	}
	sql += ";"
	if width <= maxEfSearch {
		sql += fmt.Sprintf("\n-- For this connection's ORDER BY distance LIMIT %d:\nSET hnsw.ef_search = %d;", r.K, width)
	}
	return sql
}

func (r *Report) notes() (notes []string) {
	if r.Sampled {
		notes = append(notes, "The queries were the table's own rows. Real ones can be harder: measure with some.")
	}
	if misses := (1 - r.Target) * float64(r.Queries*r.K); r.Target < 1 && misses < 10 {
		notes = append(notes, fmt.Sprintf("%d queries are few for a target of %v: a handful of misses decides the outcome.", r.Queries, r.Target))
	}
	if slices.ContainsFunc(r.Curve, func(p Point) bool { return p.P99 > 1+20*p.P50 }) {
		notes = append(notes, "Some searches took far longer than most. If the server was busy with other work, p99 shows that work.")
	}
	if r.Index.Buffered*10 > r.Index.Rows {
		notes = append(notes, fmt.Sprintf("%d of the rows are not in a graph yet, and are scanned. VACUUM %s adds them.", r.Index.Buffered, r.Index.Table))
	}
	return notes
}

// Title says what was measured.
func (r *Report) Title() string {
	return fmt.Sprintf("%s: %d rows, %d queries", r.Index.Name, r.Index.Rows, r.Queries)
}

// Chart plots recall against latency.
func (r *Report) Chart() plot.Chart {
	p50, p99 := plot.Series{Label: "p50, by num_candidates"}, plot.Series{Label: "p99"}
	for _, p := range r.Curve {
		p50.Points = append(p50.Points, plot.Point{X: p.P50, Y: p.Recall, Label: strconv.Itoa(p.NumCandidates)})
		p99.Points = append(p99.Points, plot.Point{X: p.P99, Y: p.Recall})
	}
	return plot.Chart{
		Title:  r.Title(),
		X:      plot.Axis{Label: "latency (ms)", Scale: plot.Log},
		Y:      plot.Axis{Label: fmt.Sprint("recall@", r.K), Scale: plot.Share},
		Series: []plot.Series{p50, p99, {Label: "the default's p50", Points: []plot.Point{{X: r.Default.P50, Y: r.Default.Recall}}}},
		Goal:   plot.Level{Y: r.Target, Label: fmt.Sprint("target ", r.Target)},
	}
}
