package vector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Quantization is the form of the codes that a search walks and scans. Its
// values are stored in segments.
type Quantization uint8

// The quantizations.
const (
	Auto Quantization = iota // whichever does less work at the target recall
	None                     // 32-bit floats
	Int8
	Int4
	BBQ // one bit per dimension
)

var quantizationNames = []string{"auto", "none", "int8", "int4", "bbq"}

func (q Quantization) String() string { return nameOf(quantizationNames, int(q)) }

// ParseQuantization is the inverse of Quantization.String.
func ParseQuantization(name string) (Quantization, bool) {
	i := slices.Index(quantizationNames, name)
	return Quantization(i), i >= 0
}

// Reduction is a way to drop dimensions.
type Reduction uint8

// The reductions.
const (
	PCA      Reduction = iota // keep the directions in which the rows vary most
	Truncate                  // keep the leading dimensions, for Matryoshka models
)

var reductionNames = []string{"pca", "truncate"}

func (r Reduction) String() string { return nameOf(reductionNames, int(r)) }

// ParseReduction is the inverse of Reduction.String.
func ParseReduction(name string) (Reduction, bool) {
	i := slices.Index(reductionNames, name)
	return Reduction(i), i >= 0
}

// Defaults and limits of Options. Those of M and EfConstruction are pgvector's,
// but for the default EfConstruction.
const (
	DefaultM              = 16
	DefaultEfConstruction = 100
	DefaultTargetRecall   = 0.98

	MaxDims = 16000
	MaxBits = 64000

	minM, maxM                           = 2, 100
	minEfConstruction, maxEfConstruction = 4, 1000
)

// Options describe the segment to build. Past Metric and Dims, zero values
// mean the defaults.
type Options struct {
	Metric Metric
	Dims   int // for Hamming and Jaccard, the number of bits

	M              int // links per node; twice as many on the bottom layer
	EfConstruction int // most candidates considered for a node's links
	Quantization   Quantization
	ReducedDims    int // dimensions that the codes keep; rescoring uses all
	Reduction      Reduction
	TargetRecall   float64 // what a search aims at unless it says otherwise

	Workers int // goroutines to build on; all cores by default
}

func (o Options) withDefaults() Options {
	o.M = cmp.Or(o.M, DefaultM)
	o.EfConstruction = cmp.Or(o.EfConstruction, max(DefaultEfConstruction, 2*o.M))
	o.ReducedDims = cmp.Or(o.ReducedDims, o.Dims)
	o.TargetRecall = cmp.Or(o.TargetRecall, DefaultTargetRecall)
	return o
}

// Validate says what is wrong with the options, by their names in SQL.
func (o Options) Validate() error {
	o = o.withDefaults()
	maxDims := MaxDims
	if o.Metric.onBits() {
		maxDims = MaxBits
	}
	switch {
	case o.Metric > Jaccard || o.Quantization > BBQ || o.Reduction > Truncate:
		return fmt.Errorf("metric %v, quantization %v or reduce %v does not exist", o.Metric, o.Quantization, o.Reduction)
	case o.Dims < 1 || o.Dims > maxDims:
		return fmt.Errorf("an hnsw index needs between 1 and %d dimensions, got %d", maxDims, o.Dims)
	case o.M < minM || o.M > maxM:
		return fmt.Errorf("m must be between %d and %d, got %d", minM, maxM, o.M)
	case o.EfConstruction < minEfConstruction || o.EfConstruction > maxEfConstruction:
		return fmt.Errorf("ef_construction must be between %d and %d, got %d", minEfConstruction, maxEfConstruction, o.EfConstruction)
	case o.EfConstruction < 2*o.M:
		return errors.New("ef_construction must be greater than or equal to 2 * m")
	case o.ReducedDims < 1 || o.ReducedDims > o.Dims:
		return fmt.Errorf("dims must be between 1 and %d, got %d", o.Dims, o.ReducedDims)
	case !(o.TargetRecall > 0 && o.TargetRecall <= 1):
		return fmt.Errorf("target_recall must be above 0 and at most 1, got %v", o.TargetRecall)
	case !o.Metric.euclidean() && o.Quantization > None:
		return fmt.Errorf("quantization %v does not apply to the %v metric", o.Quantization, o.Metric)
	case !o.Metric.euclidean() && o.ReducedDims != o.Dims:
		return fmt.Errorf("dims does not apply to the %v metric", o.Metric)
	}
	return nil
}
