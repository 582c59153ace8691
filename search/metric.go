package search

import (
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/vector"
)

// metricNames has each metric's operator and function. All but inner_product,
// which is its operator negated, give the distance.
var metricNames = map[vector.Metric][2]string{
	vector.Cosine:       {"<=>", "cosine_distance"},
	vector.L2:           {"<->", "l2_distance"},
	vector.InnerProduct: {"<#>", "inner_product"},
	vector.L1:           {"<+>", "l1_distance"},
	vector.Hamming:      {"<~>", "hamming_distance"},
	vector.Jaccard:      {"<%>", "jaccard_distance"},
}

// MetricNamed returns the metric of an operator or a function.
func MetricNamed(name string) (vector.Metric, bool) {
	for metric, names := range metricNames {
		if name == names[0] || name == names[1] {
			return metric, true
		}
	}
	return 0, false
}

// Operator returns a metric's operator on a type, or nil if it has none.
func Operator(metric vector.Metric, t *types.Type) *function.Func {
	if t.OID == types.Varbit.OID {
		t = types.Bit
	}
	for _, f := range function.Operators(metricNames[metric][0]) {
		if len(f.Args) == 2 && f.Args[0].OID == t.OID && f.Args[1].OID == t.OID {
			return f
		}
	}
	return nil
}

// DistanceTo returns the expression for the distance from a key to a value of its type.
func DistanceTo(metric vector.Metric, key *expr.Expr, query types.Value) *expr.Expr {
	return &expr.Expr{Kind: expr.Call, Type: types.Float8, Func: Operator(metric, key.Type), Args: []*expr.Expr{key, expr.NewConst(key.Type, query)}}
}

// Score turns a distance into a score that is positive and higher for nearer rows.
func Score(metric vector.Metric, distance float64) float64 {
	switch {
	case metric == vector.Cosine:
		return 1 - distance/2
	case metric == vector.L2:
		return 1 / (1 + distance*distance)
	case metric == vector.InnerProduct && distance < 0:
		return 1 - distance
	}
	return 1 / (1 + distance)
}
