package executor

import (
	"encoding/json"
	"math"
	"slices"

	"dowse/planner"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// ranked is the operator of a search. It finds all its rows when it is opened.
type ranked struct {
	searchSite
	node   *planner.Ranked
	reads  *dependencies
	page   page
	ranker ranker

	// The result is the hits, then the rows in rest, which have no score. When
	// only their number matters, it is that many rows of nothing.
	hits         []search.Hit
	rest         []int64
	total        int
	explanations []string

	emitted, batchSize int
	fills              []func(column *types.Column, from, to int)
	out                *types.Batch
}

func (b *builder) ranked(n *planner.Ranked) operator {
	r := &ranked{
		searchSite: b.searchSite(n.Table, n.Indexes),
		node:       n, reads: b.dependencies(planner.FindDependencies(n)), page: b.page(n.Count, n.Offset),
		out: types.NewBatch(typesOf(n.Columns())),
	}
	if n.Filter != nil {
		r.filter = b.searchFilter(n)
	}
	if r.permitted = r.filter; !n.OnlyPolicies {
		r.permitted = b.permittedRows(n.Permitted)
	}
	r.ranker = b.ranker(&r.searchSite, n.Call, n.Order)
	if text, ok := r.ranker.(*textRanker); ok {
		text.unordered = n.Unordered && !r.adds("rank")
	}
	if n.Row != 0 {
		r.fills = append(r.fills, r.fillRows)
	}
	for _, column := range n.Adds {
		r.fills = append(r.fills, r.filler(column.Name))
	}
	b.onClose(func() { r.hits, r.rest, r.explanations = nil, small(r.rest), nil })
	if n.Latest {
		return &latestRanked{ranked: r}
	}
	return r
}

func (r *ranked) adds(column string) bool {
	return slices.ContainsFunc(r.node.Adds, func(c bound.SearchColumn) bool { return c.Name == column })
}

// small returns a buffer emptied for reuse, unless it is too large to keep idle.
func small[T any](buffer []T) []T {
	if cap(buffer) > types.BatchSize {
		return nil
	}
	return buffer[:0]
}

// firstSearchBatch keeps the Fetch above from reading far past a LIMIT that the
// search was not told of.
const firstSearchBatch = 128

func (r *ranked) open() error {
	r.emitted, r.batchSize = 0, firstSearchBatch
	if !r.reads.changed() {
		return nil
	}
	r.account.Clear()
	r.hits, r.rest, r.total = nil, r.rest[:0], 0
	if err := r.start(); err != nil {
		return err
	}
	w := searchers.Get().(*search.Searcher)
	err := r.search(w)
	searchers.Put(w)
	return err
}

func (r *ranked) start() error {
	if r.filter != nil {
		r.filter.start()
	}
	if r.permitted != nil && r.permitted != r.filter {
		r.permitted.start()
	}
	return r.ranker.start()
}

func (r *ranked) search(w *search.Searcher) error {
	k, err := r.page.end()
	if err != nil {
		return err
	}
	if text, ok := r.ranker.(*textRanker); ok && r.node.Unordered && len(r.node.Adds) == 0 && !r.node.KeepMisses {
		if r.node.Row == 0 {
			r.total, err = text.count(w)
			return err
		}
		rows, err := text.matching(w)
		if err != nil {
			return err
		}
		r.rest, r.total = rows.AppendTo(r.rest), rows.Len()
		return r.account.Grow(8 * int64(r.total))
	}
	if r.hits, err = r.best(w, k); err != nil {
		return err
	}
	switch ranker := r.ranker.(type) {
	case *fusedRanker:
		ranker.checkPage(k)
	case *vectorRanker:
		if order := r.node.Order; order != nil && (order.Unmeasured || len(r.hits) < k) {
			r.rest, err = ranker.unmeasured(r.rest, k, r.node.Ties)
		}
	}
	if r.node.KeepMisses && len(r.hits) < k {
		r.rest, err = r.misses()
	}
	if r.total = len(r.hits) + len(r.rest); err != nil {
		return err
	}
	return r.explainHits(w)
}

// best returns the first k hits, and if the query needs them those that tie with the last.
func (r *ranked) best(w *search.Searcher, k int) ([]search.Hit, error) {
	if !r.node.Ties || k == 0 || k == math.MaxInt {
		hits, err := r.ranker.rank(w, k)
		return hits[:min(k, len(hits))], err
	}
	for asked := k + 1; ; asked *= 4 {
		hits, err := r.ranker.rank(w, asked)
		if len(hits) <= k || err != nil {
			return hits, err
		}
		n := k
		for n < len(hits) && hits[n].Score == hits[k-1].Score {
			n++
		}
		if n < len(hits) || len(hits) < asked {
			return hits[:n], nil
		}
	}
}

// misses lists the candidates that are not among the hits.
func (r *ranked) misses() ([]int64, error) {
	var found search.RowSet
	for _, hit := range r.hits {
		found.Add(hit.Row)
	}
	ids, err := r.candidateIDs()
	return slices.DeleteFunc(ids, found.Has), err
}

func (r *ranked) explainHits(w *search.Searcher) error {
	if !r.adds("explanation") {
		return nil
	}
	explanations, err := r.ranker.explain(w, len(r.hits))
	if err != nil {
		return err
	}
	r.explanations = r.explanations[:0]
	for _, explanation := range explanations {
		text, err := json.Marshal(explanation)
		if err != nil {
			return err
		}
		value, err := types.JSONB.Parse(&r.env.Context.Env, string(text))
		if err == nil {
			err = r.account.Grow(int64(len(value.Str)))
		}
		if err != nil {
			return err
		}
		r.explanations = append(r.explanations, value.Str)
	}
	return nil
}

func (r *ranked) next() (*types.Batch, error) {
	from, to := r.emitted, min(r.emitted+r.batchSize, r.total)
	if err := r.interrupted(); err != nil || from == to {
		return nil, err
	}
	for i, fill := range r.fills {
		r.out.Columns[i].Resize(to - from)
		fill(r.out.Columns[i], from, to)
	}
	r.emitted, r.batchSize = to, min(4*r.batchSize, types.BatchSize)
	r.out.Rows = types.FirstRows(to - from)
	return r.out, nil
}

func (r *ranked) fillRows(column *types.Column, from, to int) {
	i := from
	for ; i < min(to, len(r.hits)); i++ {
		column.Ints[i-from] = r.hits[i].Row
	}
	if i < to {
		copy(column.Ints[i-from:], r.rest[i-len(r.hits):])
	}
}

// filler returns what fills one of the search's columns for a range of its rows.
func (r *ranked) filler(name string) func(*types.Column, int, int) {
	ofHit, ofRest := func(i int) types.Value { return types.Value{Float: r.hits[i].Score} }, func(int) types.Value { return types.Null }
	switch name {
	case "rank":
		ofHit = func(i int) types.Value { return types.Value{Int: int64(i + 1)} }
	case "explanation":
		ofHit = func(i int) types.Value { return types.Value{Str: r.explanations[i]} }
	case "ranks":
		ofHit = r.ranker.(*fusedRanker).ranks
	case "scores":
		ofHit = r.ranker.(*fusedRanker).scores
	case "distance":
		vectors := r.ranker.(*vectorRanker)
		ofHit, ofRest = vectors.distance, vectors.unmeasuredDistance
	}
	if name == "rank" && r.node.Order != nil {
		ofRest = func(i int) types.Value { return ofHit(len(r.hits) + i) }
	}
	return func(column *types.Column, from, to int) {
		for i := from; i < to; i++ {
			if i < len(r.hits) {
				column.Set(int32(i-from), ofHit(i))
			} else {
				column.Set(int32(i-from), ofRest(i-len(r.hits)))
			}
		}
	}
}

func (r *ranked) describe(printer expr.Printer, analyzed bool) (title string, details []string, err error) {
	if !analyzed || !r.reads.current {
		if err := r.start(); err != nil {
			return "", nil, err
		}
	}
	if vectors, ok := r.ranker.(*vectorRanker); ok && r.node.Order != nil {
		if vectors.k, err = r.page.end(); err != nil {
			return "", nil, err
		}
	}
	// How far a search went depends on hidden rows too.
	lines, err := r.ranker.describe(printer, analyzed && r.permitted == nil)
	if err != nil {
		return "", nil, err
	}
	title = lines[0] + " on " + planner.TableName(&bound.Scan{Table: r.table, Alias: r.node.Alias})
	details = lines[1:]
	if _, ok := r.ranker.(*textRanker); ok {
		details = append(details, "Ranking: "+r.describeRanking(printer))
	}
	if r.filter != nil && r.permitted != nil {
		lines, err := r.filter.describeWithin(r.permitted, printer, analyzed)
		return title, append(details, lines...), err
	}
	if r.filter != nil {
		lines, err := r.filter.describe(printer, analyzed)
		return title, append(details, lines...), err
	}
	return title, details, nil
}

func (r *ranked) describeRanking(printer expr.Printer) string {
	switch n := r.node; {
	case n.Count != nil && n.Offset != nil:
		return "top " + printArgument(n.Count, printer) + " after " + printArgument(n.Offset, printer)
	case n.Count != nil:
		return "top " + printArgument(n.Count, printer)
	case n.Unordered && len(n.Adds) == 0 && !n.KeepMisses:
		return "none"
	}
	return "all matches"
}
