package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dowse/lexical"
	"dowse/lexical/analysis"
)

// textCell is one kind of search.
type textCell struct {
	kind  string // of queries
	k     int    // 0 counts the matches
	oneIn int    // above 1, a filter keeps one document in this many
}

var (
	rankedCells = []textCell{{"short", 10, 1}, {"short", 100, 1}, {"long", 10, 1}, {"long", 100, 1}}
	otherCells  = []textCell{
		{"and", 10, 1}, {"phrase", 10, 1},
		{"short", 0, 1}, {"and", 0, 1}, {"phrase", 0, 1},
		{"short", 10, 2}, {"short", 10, 10}, {"short", 10, 100}, {"long", 10, 10},
	}
)

func (c textCell) String() string {
	name := fmt.Sprintf("%s top %d", c.kind, c.k)
	if c.k == 0 {
		name = c.kind + " count"
	}
	if c.oneIn > 1 {
		name += fmt.Sprintf(", filter keeps %d%%", 100/c.oneIn)
	}
	return name
}

// The names that --only takes in the text suite: any parts, on any data sets.
var (
	textParts = []string{"lucene", "nori", "opensearch", "gin", "churn", "reviews"}
	textSets  = []string{"gcide", "nsmc", "gcide-1m"}
)

// eachTextSet loads the wanted data sets, one at a time.
func (h *harness) eachTextSet(work func(*textSet) error) error {
	for i, load := range []func(*harness) (*textSet, error){loadGCIDE, loadNSMC, loadEnlargedGCIDE} {
		if name := textSets[i]; !h.wantsAmong(textSets, name) || name == "gcide-1m" && !h.Large {
			continue
		}
		set, err := load(h)
		if err == nil {
			err = work(set)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", textSets[i], err)
		}
	}
	return nil
}

func textSuite(h *harness) error {
	for _, name := range h.Only {
		if known := slices.Concat(textParts, textSets); !slices.Contains(known, name) {
			return fmt.Errorf("--only takes %s, not %s", strings.Join(known, ", "), name)
		}
	}
	if h.wantsAmong(textParts, "lucene") {
		if err := withLucene(h, "Driver.java", nil, func(l *lucene) error { return compareWithLucene(h, l) }); err != nil {
			return err
		}
	}
	if h.wantsAmong(textParts, "nori") && h.wantsAmong(textSets, "nsmc") {
		if err := compareWithNori(h); err != nil {
			return fmt.Errorf("nori: %w", err)
		}
	}
	return textThroughSQL(h)
}

// compareWithLucene times dowse/lexical in process: one thread, one segment,
// the same terms, and queries that are built before the clock starts. It fails
// unless both give the same documents, order and score bits.
func compareWithLucene(h *harness, l *lucene) error {
	simple, err := analysis.New("simple", analysis.Options{})
	if err != nil {
		return err
	}
	return h.eachTextSet(func(set *textSet) error {
		return (&textRun{h: h, set: set, analyzer: simple, lucene: l}).run()
	})
}

// textRun compares the engines on one data set.
type textRun struct {
	h        *harness
	set      *textSet
	analyzer *analysis.Analyzer
	lucene   *lucene
	segment  *lexical.Segment
	searcher lexical.Searcher
}

func (r *textRun) run() error {
	fmt.Printf("\n%s: %d documents, against Lucene\n", r.set.name, len(r.set.docs))
	if err := r.compareIndexing(); err != nil {
		return err
	}
	product := 1.0
	for i, cell := range append(rankedCells, otherCells...) {
		ratio, err := r.compareSearches(cell)
		if err != nil {
			return fmt.Errorf("%v: %w", cell, err)
		}
		if product *= ratio; i == len(rankedCells)-1 {
			r.h.atLeast("geometric mean of those", math.Pow(product, 1/float64(len(rankedCells))), 3, "x")
		}
	}
	return nil
}

func (r *textRun) prepare(cell textCell) (*lexical.Index, []lexical.Query) {
	part := lexical.Part{Fields: []lexical.Field{{Segment: r.segment}}, RowIDs: make([]uint64, len(r.set.docs))}
	for doc := range part.RowIDs {
		part.RowIDs[doc] = uint64(doc)
	}
	if cell.oneIn > 1 {
		part.Allowed = make([]uint64, (len(r.set.docs)+63)/64)
		for doc := 0; doc < len(r.set.docs); doc += cell.oneIn {
			part.Allowed[doc/64] |= 1 << (doc % 64)
			part.AllowedCount++
		}
	}
	options := lexical.Options{
		Columns: []lexical.Column{{Boost: 1}}, K1: lexical.DefaultK1, B: lexical.DefaultB,
		And: cell.kind == "and", Web: cell.kind == "phrase",
	}
	queries := make([]lexical.Query, len(r.set.queries[cell.kind]))
	for i, text := range r.set.queries[cell.kind] {
		if options.Web {
			text = `"` + text + `"`
		}
		queries[i].Parse(text, r.analyzer, options)
	}
	return &lexical.Index{Parts: []lexical.Part{part}, Totals: []lexical.Totals{r.segment.Totals()}}, queries
}

func (r *textRun) search(index *lexical.Index, q *lexical.Query, k int) (hits []lexical.Hit, count int, err error) {
	if k == 0 {
		count, err = r.searcher.Count(context.Background(), index, q)
	} else {
		hits, err = r.searcher.Top(context.Background(), index, q, k)
	}
	return hits, count, err
}

func (r *textRun) checkResults(cell textCell, index *lexical.Index, queries []lexical.Query) error {
	answer, err := r.lucene.ask("results")
	if err != nil {
		return err
	}
	theirs := strings.Split(answer, ";")
	for i := range queries {
		hits, count, err := r.search(index, &queries[i], cell.k)
		if err != nil {
			return err
		}
		var ours []byte
		if cell.k == 0 {
			ours = fmt.Append(ours, count)
		}
		for _, hit := range hits {
			ours = fmt.Appendf(ours, "%d:%d ", hit.RowID, math.Float32bits(hit.Score))
		}
		if string(ours) != theirs[i] {
			return fmt.Errorf("results differ for %q:\ndowse  %s\nLucene %s", r.set.queries[cell.kind][i], ours, theirs[i])
		}
	}
	return nil
}

// compareSearches returns how many times faster than Lucene dowse is.
func (r *textRun) compareSearches(cell textCell) (float64, error) {
	passes := 3 // timed in each round, after one that refills the caches
	if r.set.large {
		passes = 1
	}
	index, queries := r.prepare(cell)
	if err := r.lucene.load(cell, r.set.queries[cell.kind]); err != nil {
		return 0, err
	}
	if err := r.checkResults(cell, index, queries); err != nil {
		return 0, err
	}
	theirs := func(passes int) (time.Duration, error) {
		took, _, err := r.lucene.timed("time\t%d", passes)
		return took, err
	}
	ours := func(passes int) (time.Duration, error) {
		return threadTime(func() error {
			for i := range passes * len(queries) {
				if _, _, err := r.search(index, &queries[i%len(queries)], cell.k); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := r.lucene.warmUp(cell); err != nil {
		return 0, err
	}
	warmed := func(side func(int) (time.Duration, error)) timer {
		return func() (time.Duration, error) {
			if _, err := side(1); err != nil {
				return 0, err
			}
			return side(passes)
		}
	}
	times, err := r.h.interleave(warmed(ours), warmed(theirs))
	if err != nil {
		return 0, err
	}
	micros := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(passes*len(queries)) }
	ratio := float64(times[1]) / float64(times[0])
	r.h.atLeast(fmt.Sprintf("%v (%.1f µs against %.1f)", cell, micros(times[0]), micros(times[1])), ratio, 2, "x")
	return ratio, nil
}
