package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Plan says what to measure.
type Plan struct {
	Queries    []Query
	Judgements map[string]Grades
	// Searches return a document's id in their first column, the best row first.
	// The first is the baseline for the others.
	Searches []Named
	// Fields are expressions, worked out once for each query.
	Fields []Named
	// A sweep goes by the first of the Metrics.
	Metrics  []Metric
	MinGrade int
	Seed     uint64

	Sweep bool
	// Knobs add to k1, b, rank_constant and weights, or replace their values.
	Knobs []Knob
	// HeldOut is the share of the queries that a sweep does not see.
	HeldOut float64
	// Progress, if set, is told of each setting that a sweep has tried.
	Progress func(search string, t Trial)
}

// Report is what was measured.
type Report struct {
	Metrics []string `json:"metrics"`
	// Queries are those that the Results are of. After a sweep they are the held-out ones.
	Queries       []string `json:"queries"`
	TuningQueries int      `json:"tuning_queries,omitempty"`
	Results       []Result `json:"results"`
	// Notes tell of what may make a figure misleading.
	Notes []string `json:"notes,omitempty"`
}

// Result is one search's figures. Its lists follow the report's Metrics and Queries.
type Result struct {
	Name      string      `json:"name"`
	Estimates []Estimate  `json:"estimates"`
	Scores    [][]float64 `json:"scores"`
	MedianMS  float64     `json:"median_ms"`
	// Comparisons are with the first search, and for a tuned one with its own defaults too.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	// Trials, of a tuned search, begin with the setting that was chosen.
	Trials   []Trial    `json:"trials,omitempty"`
	Rankings [][]string `json:"-"`
}

// Comparison has a result's differences from another, one for each metric.
type Comparison struct {
	Baseline    string       `json:"baseline"`
	Differences []Difference `json:"differences"`
}

type evaluation struct {
	Plan
	Report Report
}

// Evaluate runs the searches in one read-only transaction.
func Evaluate(ctx context.Context, conn *pgx.Conn, plan Plan) (*Report, error) {
	e := &evaluation{Plan: plan}
	queries, err := e.judgedQueries()
	if err != nil {
		return nil, err
	}
	return &e.Report, pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) error {
		searches, err := e.prepareSearches(ctx, conn)
		if err != nil {
			return err
		}
		for _, field := range e.Fields {
			if err := e.addField(ctx, conn, field, queries); err != nil {
				return fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
		return e.run(ctx, searches, queries)
	})
}

func (e *evaluation) note(format string, args ...any) {
	e.Report.Notes = append(e.Report.Notes, fmt.Sprintf(format, args...))
}

// judgedQueries returns the queries that both files have, in the order of their ids.
func (e *evaluation) judgedQueries() (queries []Query, err error) {
	absent, hopeless := maps.Clone(e.Judgements), 0
	for _, q := range e.Queries {
		if grades := e.Judgements[q.ID]; grades != nil {
			queries = append(queries, q)
			delete(absent, q.ID)
			if (ranking{grades: grades, minGrade: e.MinGrade}).relevant() == 0 {
				hopeless++
			}
		}
	}
	absentIDs := slices.Sorted(maps.Keys(absent))
	if queries == nil {
		return nil, fmt.Errorf("no query has judgements: the queries have ids such as %q, and the judgements such as %q", e.Queries[0].ID, absentIDs[0])
	}
	if unjudged := len(e.Queries) - len(queries); unjudged > 0 {
		e.note("Left out for having no judgements: %d of the %d queries.", unjudged, len(e.Queries))
	}
	if len(absent) > 0 {
		e.note("Left out for not being in the queries file: %d of the judged queries, such as %q.", len(absent), absentIDs[0])
	}
	if hopeless > 0 {
		e.note("No document has grade %d or more for %d of the queries. They count, with a recall of 0.", e.MinGrade, hopeless)
	}
	slices.SortFunc(queries, func(a, b Query) int { return cmp.Compare(a.ID, b.ID) })
	return queries, nil
}

func (e *evaluation) prepareSearches(ctx context.Context, conn *pgx.Conn) (searches []*statement, err error) {
	for _, search := range e.Searches {
		if slices.ContainsFunc(searches, func(s *statement) bool { return s.Name == search.Name }) {
			return nil, fmt.Errorf("two searches are named %s", search.Name)
		}
		s, err := prepare(ctx, conn, search, slices.Concat(e.Knobs, standardKnobs))
		if err != nil {
			return nil, fmt.Errorf("search %s: %w", search.Name, err)
		}
		searches = append(searches, s)
	}
	for _, knob := range e.Knobs {
		if !slices.ContainsFunc(searches, func(s *statement) bool { return s.turns(knob.Name) }) {
			return nil, fmt.Errorf("no search has @%s to vary", knob.Name)
		}
	}
	if e.Sweep && !slices.ContainsFunc(searches, func(s *statement) bool { return s.knobs != nil }) {
		return nil, errors.New("no search has anything to sweep: write k1 => @k1, b => @b, rank_constant => @rank_constant or weights => @weights in one")
	}
	return searches, nil
}

func (e *evaluation) addField(ctx context.Context, conn *pgx.Conn, field Named, queries []Query) error {
	s, err := prepare(ctx, conn, Named{field.Name, "SELECT " + field.SQL}, nil)
	nulls := 0
	for i := 0; i < len(queries) && err == nil; i++ {
		result := nullField
		err = s.each(ctx, queries[i], nil, func(value []byte) {
			if value != nil {
				result = string(value)
			}
		})
		if queries[i].Set(field.Name, result); result == nullField {
			nulls++
		}
	}
	if nulls > 0 {
		e.note("@%s is NULL for %d of the queries.", field.Name, nulls)
	}
	return err
}

func (e *evaluation) run(ctx context.Context, searches []*statement, queries []Query) error {
	var tuning []Query
	if e.Sweep {
		if len(queries) < 2 {
			return errors.New("a sweep needs at least two judged queries")
		}
		tuning, queries = holdOut(queries, e.HeldOut, e.Seed)
	}
	report := &e.Report
	report.TuningQueries = len(tuning)
	for _, metric := range e.Metrics {
		report.Metrics = append(report.Metrics, metric.String())
	}
	for _, q := range queries {
		report.Queries = append(report.Queries, q.ID)
	}
	const fewQueries = 30
	if len(queries) < fewQueries {
		e.note("With fewer than %d queries, the intervals are narrower than they should be.", fewQueries)
	}
	for _, s := range searches {
		err := e.addResult(ctx, s, queries, Result{Name: s.Name})
		if err == nil && e.Sweep && s.knobs != nil {
			tuned := Result{Name: s.Name + "-tuned"}
			if tuned.Trials, err = e.tune(ctx, s, tuning); err == nil {
				err = e.addResult(ctx, s, queries, tuned)
			}
		}
		if err != nil {
			return fmt.Errorf("search %s: %w", s.Name, err)
		}
	}
	return nil
}

func (e *evaluation) tune(ctx context.Context, s *statement, queries []Query) ([]Trial, error) {
	metric, scores := e.Metrics[0], make([]float64, len(queries))
	return sweep(s.knobs, func(setting Setting) (float64, error) {
		for i, q := range queries {
			docs, _, err := s.rank(ctx, q, setting, metric.Depth)
			if err != nil {
				return 0, fmt.Errorf("with %v: %w", setting, err)
			}
			scores[i] = metric.Score(docs, e.Judgements[q.ID], e.MinGrade)
		}
		if e.Progress != nil {
			e.Progress(s.Name, Trial{setting, mean(scores)})
		}
		return mean(scores), nil
	})
}

// addResult measures a search at its best trial, if it has any.
func (e *evaluation) addResult(ctx context.Context, s *statement, queries []Query, r Result) error {
	var setting Setting
	if r.Trials != nil {
		setting = r.Trials[0].Setting
	}
	deepest := slices.MaxFunc(e.Metrics, func(a, b Metric) int { return cmp.Compare(a.Depth, b.Depth) })
	times, repeated := make([]time.Duration, len(queries)), 0
	for i, q := range queries {
		start := time.Now()
		docs, repeats, err := s.rank(ctx, q, setting, deepest.Depth)
		if err != nil {
			return err
		}
		if times[i], r.Rankings = time.Since(start), append(r.Rankings, docs); repeats {
			repeated++
		}
	}
	slices.Sort(times)
	r.MedianMS = times[len(times)/2].Seconds() * 1000
	for _, metric := range e.Metrics {
		scores := make([]float64, len(queries))
		for i, q := range queries {
			scores[i] = metric.Score(r.Rankings[i], e.Judgements[q.ID], e.MinGrade)
		}
		r.Scores, r.Estimates = append(r.Scores, scores), append(r.Estimates, estimate(scores, e.Seed))
	}
	for i, base := range e.Report.Results {
		if i == 0 || r.Trials != nil && base.Name == s.Name {
			c := Comparison{Baseline: base.Name}
			for m := range e.Metrics {
				c.Differences = append(c.Differences, compare(r.Scores[m], base.Scores[m], e.Seed))
			}
			r.Comparisons = append(r.Comparisons, c)
		}
	}
	if r.Trials == nil {
		e.noteOddities(r, queries, deepest, repeated)
	}
	e.Report.Results = append(e.Report.Results, r)
	return nil
}

func (e *evaluation) noteOddities(r Result, queries []Query, deepest Metric, repeated int) {
	var longest []string
	empty, anyJudged := 0, false
	for i, docs := range r.Rankings {
		if len(docs) > len(longest) {
			longest = docs
		} else if len(docs) == 0 {
			empty++
		}
		anyJudged = anyJudged || judged(ranking{docs: docs, grades: e.Judgements[queries[i].ID]}) > 0
	}
	if empty > 0 {
		e.note("%s found nothing for %d of the queries, which score 0.", r.Name, empty)
	}
	if repeated > 0 {
		e.note("%s returned a document twice for %d of the queries. Only its first row counts.", r.Name, repeated)
	}
	if longest != nil && !anyJudged {
		e.note("%s returned no judged document. Its first column has values such as %q, and the judgements have ids such as %q.",
			r.Name, longest[0], slices.Min(slices.Collect(maps.Keys(e.Judgements[queries[0].ID]))))
	}
	if longest != nil && len(longest) < deepest.Depth {
		e.note("%s never returned more than %d documents, and %v looks at %d. Check its LIMIT.", r.Name, len(longest), deepest, deepest.Depth)
	}
}
