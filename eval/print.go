package eval

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// shownTrials is how many of a sweep's settings are printed.
const shownTrials = 5

// String lays the report out as tables.
func (r *Report) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // to memory
	for _, result := range r.Results {
		if result.Trials != nil {
			line("%s: the best of %d settings, by %s on %d tuning queries", result.Name, len(result.Trials), r.Metrics[0], r.TuningQueries)
			for i, trial := range result.Trials {
				if i < shownTrials || len(trial.Setting) == 0 {
					line("  %.4f  %v", trial.Score, trial.Setting)
				}
			}
			line("")
		}
	}
	kind := "queries"
	if r.TuningQueries > 0 {
		kind = "held-out queries"
	}
	line("%d %s, with 95%% confidence intervals\n", len(r.Queries), kind)
	line("search\t%s\tmedian ms", strings.Join(r.Metrics, "\t"))
	for _, result := range r.Results {
		cells := result.Name
		for _, e := range result.Estimates {
			cells += fmt.Sprintf("\t%.4f [%.4f, %.4f]", e.Mean, e.Low, e.High)
		}
		line("%s\t%.2f", cells, result.MedianMS)
	}
	if len(r.Results) > 1 {
		line("\ndifference\t%s\tbetter/worse", strings.Join(r.Metrics, "\t"))
		for _, result := range r.Results {
			for _, c := range result.Comparisons {
				cells := result.Name + " - " + c.Baseline
				for _, d := range c.Differences {
					if cells += fmt.Sprintf("\t%+.4f [%+.4f, %+.4f]", d.Mean, d.Low, d.High); d.Clear() {
						cells += " *"
					}
				}
				line("%s\t%d/%d", cells, c.Differences[0].Better, c.Differences[0].Worse)
			}
		}
		line("\n* The interval leaves out 0. better/worse counts queries, by %s.", r.Metrics[0])
	}
	if r.Notes != nil {
		line("\n%s", strings.Join(r.Notes, "\n"))
	}
	_ = table.Flush()
	return out.String()
}

// Run returns a result's rankings as a TREC run file. Its scores only give the
// order, since trec_eval would put rows with equal scores in an order of its own.
func (r *Report) Run(result Result) (run []byte, err error) {
	for i, docs := range result.Rankings {
		for place, doc := range docs {
			if doc == "" || strings.ContainsFunc(r.Queries[i]+doc, unicode.IsSpace) {
				return nil, fmt.Errorf("a run file cannot hold query %q with document %q: its ids have no spaces", r.Queries[i], doc)
			}
			run = fmt.Appendf(run, "%s Q0 %s %d %d %s\n", r.Queries[i], doc, place+1, len(docs)-place, result.Name)
		}
	}
	return run, nil
}
