package planner

import (
	"cmp"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// The shares of rows assumed to pass a condition that cannot be measured.
const (
	unknownShare    = 0.5
	equalShare      = 1.0 / unknownDistinct
	inequalityShare = 1.0 / 3
	rangeShare      = 0.005
	unknownListSize = 10
)

// selectivity estimates the share of rows that pass all the conditions. Those on
// one table with constant values are measured together on its sample, which sees
// skew and correlation; the rest are taken to be independent.
func (e *Estimator) selectivity(conditions []*expr.Expr) float64 {
	share := 1.0
	var scan *bound.Scan
	var measurable []*expr.Expr
	var lower, upper []*expr.Expr
	for _, condition := range conditions {
		if on := e.measurableOn(condition); on != nil && (scan == nil || scan == on) {
			scan, measurable = on, append(measurable, condition)
			continue
		}
		share *= e.guess(condition)
		if compared, comparison, _ := comparisonOf(condition); comparison >= function.Greater {
			lower = append(lower, compared)
		} else if comparison >= function.Less {
			upper = append(upper, compared)
		}
	}
	if len(lower) > 0 && len(upper) > 0 && expr.Equal(lower[0], upper[0]) {
		share *= rangeShare / (inequalityShare * inequalityShare)
	}
	if scan != nil {
		share *= e.measure(scan, measurable)
	}
	return share
}

// measurableOn returns the one scan whose sample can answer a condition, or nil.
func (e *Estimator) measurableOn(condition *expr.Expr) *bound.Scan {
	var scan *bound.Scan
	foreign := condition.Contains(func(part *expr.Expr) bool {
		if part.Kind != expr.Column {
			return false
		}
		from := e.origins[part.ID]
		if scan == nil {
			scan = from.scan
		}
		return from.scan == nil || from.scan != scan || from.number == bound.RowID
	})
	// A sample has hidden rows too, and a plan would tell what was found in them.
	if foreign || condition.Volatility() != function.Immutable || scan != nil && e.hidesRows(scan) {
		return nil
	}
	return scan
}

func (e *Estimator) measure(scan *bound.Scan, conditions []*expr.Expr) float64 {
	// Each index and each order of joins asks again.
	for _, known := range e.measured {
		if slices.EqualFunc(known.conditions, conditions, expr.Equal) {
			return known.share
		}
	}
	share := e.measureAnew(scan, conditions)
	e.measured = append(e.measured, measurement{conditions, share})
	return share
}

type measurement struct {
	conditions []*expr.Expr
	share      float64
}

func (e *Estimator) measureAnew(scan *bound.Scan, conditions []*expr.Expr) float64 {
	guessed := func() float64 {
		share := 1.0
		for _, condition := range conditions {
			share *= e.guess(condition)
		}
		return share
	}
	e.tableRows(scan.Table) // so that the plan goes stale with the table's size
	cheapFirst := slices.SortedStableFunc(slices.Values(conditions), func(a, b *expr.Expr) int { return cmp.Compare(conditionCost(a), conditionCost(b)) })
	share, err := e.sampledShare(scan, expr.Conjoin(cheapFirst))
	if err != nil { // a row that makes a condition fail here may never reach it in the execution
		return guessed()
	}
	if share < 2.0/types.BatchSize { // too rare for a sample to tell
		return min(share, guessed())
	}
	return share
}

// sampledShare returns the share of a table's sample that passes a condition. If
// none of it does, that is half of what one row would stand for.
func (e *Estimator) sampledShare(scan *bound.Scan, condition *expr.Expr) (float64, error) {
	read := columnSet{}
	read.addReads(condition)
	used := &bound.Scan{Reads: keepNeeded(read, scan.Reads)}
	predicate, err := e.compiler.CompilePredicate(condition, used.Columns())
	if err != nil {
		return 0, err
	}
	sample, err := e.view.Sample(scan.Table, bound.NumbersOf(used.Reads))
	if err != nil || len(sample.Rows) == 0 {
		return unknownShare, err
	}
	// A part of the sample tells well enough how common a common thing is.
	const enough = 24
	parts, passed, seen := 1, 0, 0
	if len(sample.Rows) > types.BatchSize/4 {
		parts = 8
	}
	some := make([]int32, 0, len(sample.Rows)/parts+1)
	for part := 0; part < parts && passed < enough; part++ {
		some = some[:0]
		for first := 0; first < len(sample.Rows); first += parts {
			// Shifting each pick keeps it out of step with a pattern in the rows.
			if at := first + (first/parts+part)%parts; at < len(sample.Rows) {
				some = append(some, sample.Rows[at])
			}
		}
		kept, err := predicate.Select(sample.Columns, some)
		if err != nil {
			return 0, err
		}
		passed, seen = passed+len(kept), seen+len(some)
	}
	return max(float64(passed), 0.5) / float64(seen), nil
}

// guess estimates a condition's share from its form and the columns' statistics.
func (e *Estimator) guess(condition *expr.Expr) float64 {
	switch condition.Kind {
	case expr.Const:
		return float64(condition.Value.Int)
	case expr.And:
		return e.selectivity(condition.Args)
	case expr.Or:
		failing := 1.0
		for _, arg := range condition.Args {
			failing *= 1 - e.guess(arg)
		}
		return 1 - failing
	case expr.Not:
		return 1 - e.guess(condition.Args[0])
	case expr.IsNull:
		if statistics, ok := e.statistics(condition.Args[0]); ok {
			return statistics.NullFraction
		}
		return equalShare
	case expr.Any:
		if condition.Func.Comparison == function.Equal {
			return min(1, listSize(condition.Args[1])*e.equalSelectivity(condition.Args[0], condition.Args[1]))
		}
	}
	switch left, comparison, right := comparisonOf(condition); comparison {
	case function.NotComparison:
		return unknownShare
	case function.Equal:
		return e.equalSelectivity(left, right)
	case function.NotEqual:
		return 1 - e.equalSelectivity(left, right)
	}
	return inequalityShare
}

func listSize(array *expr.Expr) float64 {
	switch {
	case isNull(array):
		return 0
	case isConst(array):
		return float64(types.Array(array.Value.Str).Len())
	case array.Func == function.MakeArray:
		return float64(len(array.Args))
	}
	return unknownListSize
}

// equalSelectivity assumes that the side with fewer values has none that the
// other lacks.
func (e *Estimator) equalSelectivity(a, b *expr.Expr) float64 {
	distinctA, knownA := e.distinct(a)
	distinctB, knownB := e.distinct(b)
	if !knownA && !knownB {
		return equalShare
	}
	return 1 / max(distinctA, distinctB)
}
