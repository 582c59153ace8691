package executor

import (
	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

const (
	recallFunction   = "knn_recall"
	defaultRecallK   = 10
	maxRecallK       = 1000
	maxRecallQueries = 100_000
)

func init() {
	for _, args := range []string{"k int4 = 10, queries int4 = 200", "k int4, queries vector[]", "queries vector[]"} {
		f := function.Declare(recallFunction + "(index regclass, " + args + ", widths int4[] = {}) (num_candidates int4, recall float8, p50_ms float8, p99_ms float8) volatile")
		f.OpenRows = func(*function.Context, []types.Value, []*types.Type) (function.Rows, error) {
			return nil, sqlerr.Unsupported("%s outside a query", recallFunction)
		}
	}
}

// withStore returns a set-returning function, given the program's view of the
// store if it needs one.
func (p *Program) withStore(f *function.Func) *function.Func {
	if f.Name != recallFunction {
		return f
	}
	bound := *f
	bound.OpenRows = func(_ *function.Context, args []types.Value, argTypes []*types.Type) (function.Rows, error) {
		last := len(args) - 1
		points, err := p.measureRecall(args[:last], argTypes[last-1].Elem != nil, types.Array(args[last].Str))
		return func(out []*types.Column, limit int) (int, error) {
			n := min(limit, len(points))
			for _, point := range points[:n] {
				out[0].Append(types.Value{Int: int64(point.NumCandidates), Null: point.NumCandidates == 0})
				for i, figure := range []float64{point.Recall, milliseconds(point.P50), milliseconds(point.P99)} {
					out[1+i].Append(types.Value{Float: figure})
				}
			}
			points = points[n:]
			return n, nil
		}, err
	}
	return &bound
}

func (p *Program) measureRecall(args []types.Value, givenVectors bool, widths types.Array) ([]search.RecallPoint, error) {
	view, k, queries := p.env.View, int64(defaultRecallK), args[len(args)-1]
	if len(args) == 3 {
		k = args[1].Int
	}
	index, rights := catalog.Get[*catalog.Index](view.Catalog(), types.OID(args[0].Int)), catalog.RightsIn(p.env.Context)
	switch {
	case index == nil || !rights.Sees(index) || index.Method != catalog.HNSW:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s needs an hnsw index", recallFunction)
	case index.Keys[0].Expr.Type.OID == types.Sparsevec.OID:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "index %q is on sparse vectors, and always exact", index.Name)
	case k < 1 || k > maxRecallK:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "k must be between 1 and %d, got %d", maxRecallK, k)
	case !givenVectors && (queries.Int < 1 || queries.Int > maxRecallQueries):
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "queries must be between 1 and %d, got %d", maxRecallQueries, queries.Int)
	}
	if table := catalog.Get[*catalog.Table](view.Catalog(), index.Table); !rights.ReadsIndex(table, index) {
		return nil, catalog.Denied(table).WithDetail("%s reads the indexed column in every row.", recallFunction)
	}
	state, err := view.SearchIndex(p.ctx(), index)
	if err != nil {
		return nil, err
	}
	if state == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "index %q is newer than this transaction's snapshot", index.Name)
	}
	rows := txn.TableRows{View: view, Table: catalog.Get[*catalog.Table](view.Catalog(), index.Table)}
	options, err := search.VectorOptionsOf(index, rows.Table)
	if err != nil {
		return nil, err
	}
	test := search.RecallTest{K: int(k), TargetRecall: options.TargetRecall}
	for width := range widths.All() {
		if width.Null {
			width.Int = 0
		} else if width.Int < k {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a width must be at least k, which is %d, got %d", k, width.Int)
		}
		test.Widths = append(test.Widths, int(width.Int))
	}
	if test.Widths == nil {
		test.Widths = state.RecallWidths(test.K)
	}
	if givenVectors {
		test.Queries, err = recallQueries(index, state, types.Array(queries.Str))
	} else {
		test.Queries, err = state.SampleQueries(p.ctx(), rows, int(queries.Int))
	}
	if err != nil {
		return nil, err
	}
	return new(search.Searcher).Recall(p.ctx(), state, rows, test)
}

func recallQueries(index *catalog.Index, state *search.State, vectors types.Array) (queries []search.RecallQuery, err error) {
	key := index.Keys[0].Expr
	if key.Type.Category == types.BitCategory {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "index %q is on bits, and cannot be searched with vectors", index.Name)
	}
	for value := range vectors.All() {
		floats := types.Floats32(value.Str)
		if !value.Null && !state.Covers(len(floats)) {
			return nil, sqlerr.New(sqlerr.DataException, "index %q holds no vectors of %d dimensions", index.Name, len(floats))
		}
		if !value.Null && search.MetricOf(index).Eligible(floats) {
			queries = append(queries, search.RecallQuery{Vector: floats})
		}
	}
	return queries, nil
}
