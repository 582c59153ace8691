package executor

import (
	"math"

	"dowse/search"
	"dowse/search/fusion"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

const (
	defaultRankConstant = 60
	defaultRankWindow   = 100
	maxWeight           = 1e9
)

// normalizationArgs follow fusion's methods from MinMax on.
var normalizationArgs = []string{"minmax", "zscore", "none"}

// fusedRanker is RRF or WEIGHTED.
type fusedRanker struct {
	*searchSite
	args     searchArgs
	rankers  []ranker
	schedule []legSchedule
	// listed says that the last execution came to list the filter's rows, or had no filter.
	listed bool

	window int
	legs   []fusion.Leg
	fuser  fusion.Fuser
	ranked bool
	fused  []fusion.Fused
	hits   []search.Hit

	rankArray, scoreArray types.ArrayBuilder
}

func (b *builder) fusedRanker(site *searchSite, call *bound.SearchCall) *fusedRanker {
	f := &fusedRanker{
		searchSite: site, args: b.searchArgs(call), legs: make([]fusion.Leg, len(call.Legs)),
		rankers:   mapSlice(call.Legs, func(leg *bound.SearchCall) ranker { return b.ranker(site, leg, nil) }),
		rankArray: types.NewArrayBuilder(types.Int8), scoreArray: types.NewArrayBuilder(types.Float8),
	}
	f.schedule = b.legSchedules(call, f.rankers)
	b.onClose(func() {
		if clear(f.legs); cap(f.hits) > types.BatchSize {
			f.fuser, f.fused, f.hits = fusion.Fuser{}, nil, nil
		}
	})
	return f
}

func (f *fusedRanker) start() error {
	a := &f.args
	a.evaluate()
	f.ranked, f.window = false, a.integer("rank_window_size", defaultRankWindow, 1)
	if a.call.Kind == bound.RRF {
		f.fuser.Method, f.fuser.RankConstant = fusion.ReciprocalRank, float64(a.integer("rank_constant", defaultRankConstant, 0))
	} else {
		f.fuser.Method = fusion.MinMax + fusion.Method(a.choice("normalization", 0, normalizationArgs))
	}
	if f.readWeights(); a.err != nil {
		return a.err
	}
	return f.startLegs()
}

func (f *fusedRanker) readWeights() {
	given := f.args.value("weights")
	if weights := types.Array(given.Str); !given.Null && weights.Len() != len(f.legs) {
		_ = f.args.fail(sqlerr.InvalidParameterValue, "weights must have one number for each of the %d legs, got %d", len(f.legs), weights.Len())
		return
	}
	for i := range f.legs {
		weight := types.Value{Float: 1}
		if !given.Null {
			weight = types.Array(given.Str).At(i)
		}
		if weight.Null {
			_ = f.args.fail(sqlerr.NullValueNotAllowed, "weights must not contain nulls")
		}
		f.args.checkRange("weights", weight.Float, 0, maxWeight)
		f.legs[i].Weight = weight.Float
	}
}

// rank ignores k: a leg's depth does not follow the page, so pages agree.
func (f *fusedRanker) rank(w *search.Searcher, _ int) ([]search.Hit, error) {
	if f.ranked {
		return f.hits, nil
	}
	if err := f.rankLegs(w); err != nil {
		return nil, err
	}
	f.fused, f.hits, f.ranked = f.fuser.Fuse(f.legs), f.hits[:0], true
	for _, row := range f.fused {
		f.hits = append(f.hits, row.Hit)
	}
	return f.hits, f.account.Grow(64 * int64(len(f.hits)))
}

// checkPage tells the user when a page ends past the window.
func (f *fusedRanker) checkPage(end int) {
	if end > f.window && end != math.MaxInt {
		f.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "%s: the page ends at row %d, past the rank_window_size of %d", f.args.call.Kind, end, f.window).
			WithDetail("Each leg gives at most that many rows.").
			WithHint("Raise rank_window_size, and use the same value for every page."))
	}
}

func (f *fusedRanker) ranks(hit int) types.Value {
	return f.perLeg(&f.rankArray, hit, func(_ int, rank int32) types.Value { return types.Value{Int: int64(rank)} })
}

func (f *fusedRanker) scores(hit int) types.Value {
	return f.perLeg(&f.scoreArray, hit, func(leg int, rank int32) types.Value { return types.Value{Float: f.legs[leg].Hits[rank-1].Score} })
}

func (f *fusedRanker) perLeg(array *types.ArrayBuilder, hit int, element func(leg int, rank int32) types.Value) types.Value {
	array.Reset()
	for leg, source := range f.fuser.Sources(f.fused[hit]) {
		if source.Rank == 0 {
			array.Append(types.Null)
		} else {
			array.Append(element(leg, source.Rank))
		}
	}
	encoded, _ := array.Build() // it fails only for an array of a gigabyte
	return types.Value{Str: encoded}
}

func (f *fusedRanker) explain(w *search.Searcher, n int) ([]any, error) {
	ofLegs := make([][]any, len(f.legs))
	for i, leg := range f.rankers {
		var err error
		if ofLegs[i], err = leg.explain(w, len(f.legs[i].Hits)); err != nil {
			return nil, err
		}
	}
	return mapSlice(f.fused[:n], func(row fusion.Fused) any {
		legs := make([]any, len(f.legs))
		for i, source := range f.fuser.Sources(row) {
			if source.Rank > 0 {
				legs[i] = map[string]any{
					"rank": source.Rank, "weight": f.legs[i].Weight,
					"contribution": jsonNumber(source.Earned), "explanation": ofLegs[i][source.Rank-1],
				}
			}
		}
		explanation := map[string]any{"score": jsonNumber(row.Score), "legs": legs}
		if f.fuser.Method == fusion.ReciprocalRank {
			explanation["rank_constant"] = f.fuser.RankConstant
		} else {
			explanation["normalization"] = normalizationArgs[f.fuser.Method-fusion.MinMax]
		}
		return explanation
	}), nil
}

func (f *fusedRanker) describe(printer expr.Printer, analyzed bool) ([]string, error) {
	lines := []string{string(f.args.call.Kind)}
	if len(f.args.call.Args) > 0 {
		lines = append(lines, f.args.describe(f.searchSite, printer))
	}
	for _, leg := range f.rankers {
		ofLeg, err := leg.describe(printer, analyzed)
		if err != nil {
			return nil, err
		}
		lines = append(lines, "Leg: "+ofLeg[0])
		for _, detail := range ofLeg[1:] {
			lines = append(lines, "  "+detail)
		}
	}
	return lines, nil
}
