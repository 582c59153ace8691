package executor

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"dowse/planner"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

// metricArgs are the values of KNN's metric argument: the library's metrics, in
// its order, and then the inner product of unit vectors.
var metricArgs = []string{"cosine", "l2", "inner_product", "l1", "hamming", "jaccard", "dot_product"}

var strategyArgs = []string{vector.Cheapest: "auto", vector.Graph: "hnsw", vector.Scan: "exact"}

// unitTolerance is how far a unit vector's squared length may be from 1. It
// allows for vectors that were rounded to half precision or a few decimals.
const unitTolerance = 0.01

// vectorRanker is KNN, or an ORDER BY on a distance.
type vectorRanker struct {
	*searchSite
	args    searchArgs
	key     *expr.Expr
	order   *planner.DistanceOrder
	options []vectorIndex // the indexes on the key

	metric vector.Metric
	unit   bool // the metric is dot_product
	query  types.Value
	floats []float32
	k      int
	index  *catalog.Index // nil to scan the table
	state  *search.State
	search search.Nearest

	hits      []search.Hit
	distances []float64
	measured  search.Measured // by the last scan of the table
	nans      int             // how many of the unmeasured rows have the distance NaN
	stats     search.Stats
}

type vectorIndex struct {
	*catalog.Index
	vector.Options
}

func (b *builder) vectorRanker(site *searchSite, call *bound.SearchCall, order *planner.DistanceOrder) *vectorRanker {
	v := &vectorRanker{searchSite: site, args: b.searchArgs(call), key: call.Fields[0].Expr, order: order}
	for _, index := range site.indexes {
		if index.Method == catalog.HNSW && expr.Equal(index.Keys[0].Expr, v.key) {
			options, err := search.VectorOptionsOf(index, site.table)
			b.fail(err)
			v.options = append(v.options, vectorIndex{index, options})
		}
	}
	b.onClose(func() {
		v.state, v.hits, v.distances, v.measured = nil, small(v.hits), small(v.distances), search.Measured{}
	})
	return v
}

func (v *vectorRanker) start() (err error) {
	a := &v.args
	a.evaluate()
	v.query, v.index, v.state, v.search = a.value("query"), nil, nil, search.Nearest{}
	if v.order != nil {
		v.metric = v.order.Metric
		if session := v.env.Context.Session; session != nil {
			if width, _ := session.Setting("hnsw.ef_search"); width != "auto" {
				v.search.NumCandidates, _ = strconv.Atoi(width)
			}
		}
	} else {
		v.readArguments()
	}
	if a.err != nil || v.query.Null {
		return a.err
	}
	v.search.Value = v.query
	dims, eligible, err := v.checkQuery()
	if !eligible || err != nil {
		return err
	}
	for _, option := range v.options {
		if option.Metric == v.metric && v.state == nil {
			if v.state, err = v.env.View.SearchIndex(v.ctx(), option.Index); err != nil {
				return err
			}
			v.index, v.search.TargetRecall = option.Index, option.TargetRecall
		}
	}
	if v.state != nil && !v.state.Covers(dims) {
		if v.state.Len() > 0 {
			v.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "index %q holds no vectors of %d dimensions, so the search is an exact scan", v.index.Name, dims).
				WithHint("Give each dimension a partial index on a cast, or REINDEX if the column now has only one."))
		}
		v.index, v.state = nil, nil
	} else if v.state == nil && v.search.Strategy == vector.Graph {
		v.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "KNN: no hnsw index serves the %s metric here, so the search is an exact scan", v.metric))
	}
	return nil
}

func (v *vectorRanker) readArguments() {
	a := &v.args
	if a.value("k").Null {
		_ = a.fail(sqlerr.NullValueNotAllowed, "k must not be null")
	}
	v.k = a.integer("k", 0, 0)
	v.search.NumCandidates = a.integer("num_candidates", 0, max(v.k, 1))
	v.search.Oversample = a.number("oversample", 0, 1, 1000)
	v.search.Strategy = vector.Strategy(a.choice("strategy", 0, strategyArgs))

	v.metric = vector.Cosine
	if v.key.Type.Category == types.BitCategory {
		v.metric = vector.Hamming
	}
	if len(v.options) > 0 {
		v.metric = v.options[0].Metric
	}
	if a.value("metric").Null && slices.ContainsFunc(v.options, func(o vectorIndex) bool { return o.Metric != v.metric }) {
		_ = a.fail(sqlerr.InvalidParameterValue, "metric is required, because the column's indexes have different ones").
			WithHint("Add an argument such as metric => '%s'.", v.metric)
	}
	named := a.choice("metric", int(v.metric), metricArgs)
	if v.metric, v.unit = vector.Metric(named), metricArgs[named] == "dot_product"; v.unit {
		v.metric = vector.InnerProduct
	}
	if onBits := v.metric == vector.Hamming || v.metric == vector.Jaccard; onBits != (v.key.Type.Category == types.BitCategory) {
		_ = a.fail(sqlerr.InvalidParameterValue, "metric %s does not apply to type %s", metricArgs[named], v.key.Type.Display)
	}
}

// checkQuery returns the query's dimension, and whether it has a distance to others.
func (v *vectorRanker) checkQuery() (dims int, eligible bool, err error) {
	floats, dims := search.Floats(v.key.Type, v.query.Str, v.floats)
	if v.search.Query = floats; v.key.Type.OID != types.Vector.OID && v.key.Type.OID != types.Sparsevec.OID {
		v.floats = floats
	}
	declared := search.DimsOf(v.key, v.table)
	wrong := declared > 0 && dims != declared
	switch {
	case v.order != nil:
		// Scanning gives what the operator would: its error, or NaN for every row.
		return dims, !wrong && v.metric.Eligible(floats), nil
	case wrong:
		return dims, false, v.args.fail(sqlerr.DataException, "expected %d dimensions, not %d", declared, dims)
	case !v.metric.Eligible(floats):
		return dims, false, v.args.fail(sqlerr.DataException, "a zero vector has no cosine distance to any other")
	case v.unit && !isUnit(floats):
		return dims, false, v.errNotUnit("the query")
	}
	return dims, true, nil
}

func isUnit(floats []float32) bool {
	return math.Abs(1+vector.InnerProduct.Distance(floats, floats)) <= unitTolerance
}

func (v *vectorRanker) errNotUnit(what string) error {
	return v.args.fail(sqlerr.DataException, "metric dot_product needs unit vectors, and %s is not one", what).
		WithHint("Use l2_normalize, or metric => 'inner_product'.")
}

// rank takes KNN's own k, so that pages of its result agree.
func (v *vectorRanker) rank(w *search.Searcher, k int) (hits []search.Hit, err error) {
	if v.order == nil {
		k = v.k
	}
	k = min(k, v.rowCount())
	w.Stats = search.Stats{}
	switch {
	case k == 0 || v.query.Null && v.order == nil:
	case v.state == nil:
		err = v.measure(k, nil)
		hits = v.measured.Hits
	default:
		hits, err = w.Nearest(v.ctx(), v.state, v.rows(), v.request(k), v.condition())
	}
	v.stats.Add(w.Stats)
	if err == nil {
		v.hits, err = v.keep(v.hits, hits)
	}
	if err == nil && v.unit {
		err = v.checkUnits()
	}
	v.distances = v.distances[:0]
	for i, hit := range v.hits {
		v.distances = append(v.distances, -hit.Score)
		if v.unit {
			v.hits[i].Score = max(0, (1+hit.Score)/2)
		} else if v.order == nil {
			v.hits[i].Score = search.Score(v.metric, -hit.Score)
		}
	}
	return v.hits, err
}

func (v *vectorRanker) request(k int) *search.Nearest {
	if v.search.K = k; v.search.NumCandidates > 0 {
		v.search.NumCandidates = max(v.search.NumCandidates, k)
	}
	return &v.search
}

// measure scans the candidates, or those that narrow leaves of them.
func (v *vectorRanker) measure(k int, narrow func([]int64) []int64) error {
	ids, err := v.candidateIDs()
	if err != nil {
		return err
	}
	if narrow != nil {
		ids = narrow(ids)
	}
	v.stats.Rescored += len(ids)
	v.measured, err = search.Measure(v.ctx(), v.rows(), ids, search.DistanceTo(v.metric, v.key, v.query), k)
	return err
}

// checkUnits fails if a row that was found has no unit vector.
func (v *vectorRanker) checkUnits() error {
	ids := mapSlice(v.hits, func(hit search.Hit) int64 { return hit.Row })
	slices.Sort(ids)
	squared := &expr.Expr{Kind: expr.Call, Type: types.Float8, Func: search.Operator(v.metric, v.key.Type), Args: []*expr.Expr{v.key, v.key}}
	lengths, err := search.Measure(v.ctx(), v.rows(), ids, squared, max(len(ids), 1))
	if slices.ContainsFunc(lengths.Hits, func(hit search.Hit) bool { return math.Abs(hit.Score-1) > unitTolerance }) {
		return v.errNotUnit("a row's vector")
	}
	return err
}

// unmeasured appends the candidates that have no distance: first those for which
// it is NaN, then those for which it is NULL. It takes k of each, or all.
func (v *vectorRanker) unmeasured(rows []int64, k int, all bool) ([]int64, error) {
	if k = min(k, v.rowCount()); all {
		k = v.rowCount()
	}
	var err error
	switch {
	case k == 0 || v.state != nil && v.state.Len() == v.rowCount():
		return rows, nil
	case v.state != nil:
		err = v.measure(k, v.state.Unindexed)
	case all:
		err = v.measure(k, nil)
	}
	v.nans = len(v.measured.NaN)
	return append(append(rows, v.measured.NaN...), v.measured.Null...), err
}

func (v *vectorRanker) distance(i int) types.Value { return types.Value{Float: v.distances[i]} }

func (v *vectorRanker) unmeasuredDistance(i int) types.Value {
	if i < v.nans {
		return types.Value{Float: math.NaN()}
	}
	return types.Null
}

func (v *vectorRanker) metricName() string {
	if v.unit {
		return "dot_product"
	}
	return v.metric.String()
}

func (v *vectorRanker) explain(_ *search.Searcher, n int) ([]any, error) {
	explanations := make([]any, n)
	for i := range explanations {
		explanations[i] = map[string]any{"metric": v.metricName(), "distance": jsonNumber(v.distances[i]), "score": jsonNumber(v.hits[i].Score)}
	}
	return explanations, nil
}

// jsonNumber spells out a distance that has overflowed, which JSON has no number for.
func jsonNumber(f float64) any {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return fmt.Sprint(f)
	}
	return f
}

func (v *vectorRanker) describe(printer expr.Printer, analyzed bool) ([]string, error) {
	title, choice := "Exact Scan", search.Choice{Strategy: vector.Scan}
	index, state := v.index, v.state
	if index == nil && v.query.Null {
		// The query comes from a row that only an execution has.
		if i := slices.IndexFunc(v.options, func(o vectorIndex) bool { return o.Metric == v.metric }); i >= 0 {
			var err error
			index = v.options[i].Index
			if state, err = v.env.View.SearchIndex(v.ctx(), index); err != nil {
				return nil, err
			}
		}
	}
	if state != nil {
		estimate := search.Estimate{Selectivity: 1}
		if v.filter != nil {
			var err error
			if estimate, err = v.filter.Estimate(); err != nil {
				return nil, err
			}
		}
		if choice = state.Choose(v.request(max(1, min(v.k, v.rowCount()))), estimate); choice.Strategy == vector.Graph {
			if title = "HNSW"; v.filter != nil {
				title = "Filtered HNSW"
			}
		}
		title += " using " + parser.QuoteName(index.Name)
	}
	lines := []string{title, v.args.describe(v.searchSite, printer), "Metric: " + v.metricName()}
	if !analyzed {
		return lines, nil
	}
	s := v.stats
	lines = append(lines, fmt.Sprintf("Vectors: %d visited, %d rescored", s.Visited, s.Rescored))
	switch {
	case s.Switches > 0:
		lines = append(lines, "Switched: to an exact scan, when the graph search had used up its visits")
	case choice.Strategy == vector.Graph && s.Graphs == 0 && s.Scans > 0:
		lines = append(lines, "Switched: to an exact scan, because fewer rows passed than estimated")
	case choice.Strategy == vector.Scan && s.Graphs > 0:
		lines = append(lines, "Switched: to the graph, because more rows passed than estimated")
	case s.FailedProbes > 0:
		lines = append(lines, "Switched: to filtering the whole table, because too few of the nearest rows passed")
	}
	return lines, nil
}
