package search

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"dowse/lexical"
	"dowse/lexical/analysis"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

// TextOptions is the WITH clause of a bm25 index.
type TextOptions struct {
	Analyzer     string
	K1, B        float64
	BigramWeight float64
	// Synonyms and UserWords name tables, or are empty.
	Synonyms, UserWords string
}

// DefaultTextOptions also serve a search that has no index.
var DefaultTextOptions = TextOptions{Analyzer: analysis.Default, K1: lexical.DefaultK1, B: lexical.DefaultB}

// Limits of the BM25 parameters, in an index and in a query.
const (
	MaxK1           = 1000
	maxBigramWeight = 100
)

// IsIndex reports whether this package serves the index.
func IsIndex(index *catalog.Index) bool {
	return index.Method == catalog.BM25 || index.Method == catalog.HNSW || index.Method == catalog.GIN
}

// Validate checks the keys, operator classes and options of a bm25, hnsw or gin
// index, for CREATE INDEX and ALTER INDEX.
func Validate(index *catalog.Index, table *catalog.Table) error {
	refuse := func(what string) error {
		return sqlerr.New(sqlerr.FeatureNotSupported, "access method %q does not support %s", index.Method, what)
	}
	switch {
	case index.Unique:
		return refuse("unique indexes")
	case slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Descending }):
		return refuse("ASC/DESC options")
	case slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.NullsFirst }):
		return refuse("NULLS FIRST/LAST options")
	case index.Method == catalog.GIN:
		return validateGIN(index)
	case index.Method == catalog.HNSW && len(index.Keys) > 1:
		return refuse("multicolumn indexes")
	case index.Method == catalog.HNSW:
		_, err := VectorOptionsOf(index, table)
		return err
	}
	for _, key := range index.Keys {
		if key.OpClass != "" {
			return unknownOpClass(key.OpClass, index.Method)
		}
		if !isText(key.Expr.Type) {
			return noDefaultOpClass(key.Expr.Type, index.Method).WithHint("A bm25 index takes text, varchar and text[].")
		}
	}
	_, err := TextOptionsOf(index)
	return err
}

// isText reports whether MATCH can search values of the type.
func isText(t *types.Type) bool {
	if t.Elem != nil {
		t = t.Elem
	}
	return t.Category == types.StringCategory
}

// TextOptionsOf reads the options of a bm25 index.
func TextOptionsOf(index *catalog.Index) (TextOptions, error) {
	o := DefaultTextOptions
	err := parseOptions(index.Options, map[string]optionParser{
		"analyzer":      choice(&o.Analyzer, parseAnalyzer, analysis.Names()...),
		"k1":            number(&o.K1, 0, MaxK1),
		"b":             number(&o.B, 0, 1),
		"bigram_weight": number(&o.BigramWeight, 0, maxBigramWeight),
		"synonyms":      tableName(&o.Synonyms),
		"user_words":    tableName(&o.UserWords),
	})
	return o, err
}

func parseAnalyzer(name string) (string, bool) { return name, slices.Contains(analysis.Names(), name) }

// opClasses lists the operator classes of hnsw.
var opClasses = map[string]struct {
	typeName string
	metric   vector.Metric
}{
	"vector_cosine_ops":    {"vector", vector.Cosine},
	"vector_l2_ops":        {"vector", vector.L2},
	"vector_ip_ops":        {"vector", vector.InnerProduct},
	"vector_l1_ops":        {"vector", vector.L1},
	"halfvec_cosine_ops":   {"halfvec", vector.Cosine},
	"halfvec_l2_ops":       {"halfvec", vector.L2},
	"halfvec_ip_ops":       {"halfvec", vector.InnerProduct},
	"halfvec_l1_ops":       {"halfvec", vector.L1},
	"sparsevec_cosine_ops": {"sparsevec", vector.Cosine},
	"sparsevec_l2_ops":     {"sparsevec", vector.L2},
	"sparsevec_ip_ops":     {"sparsevec", vector.InnerProduct},
	"sparsevec_l1_ops":     {"sparsevec", vector.L1},
	"bit_hamming_ops":      {"bit", vector.Hamming},
	"bit_jaccard_ops":      {"bit", vector.Jaccard},
}

// MetricOf returns the metric of a valid hnsw index.
func MetricOf(index *catalog.Index) vector.Metric { return opClasses[index.Keys[0].OpClass].metric }

// VectorOptionsOf reads the key and the options of an hnsw index.
func VectorOptionsOf(index *catalog.Index, table *catalog.Table) (vector.Options, error) {
	key := index.Keys[0]
	class, known := opClasses[key.OpClass]
	o := vector.Options{Metric: class.metric, Dims: max(DimsOf(key.Expr, table), 0)}
	switch {
	case key.OpClass == "":
		return o, noDefaultOpClass(key.Expr.Type, index.Method).
			WithHint("Name one after the column, such as vector_cosine_ops.")
	case !known:
		return o, unknownOpClass(key.OpClass, index.Method)
	case class.typeName != key.Expr.Type.Name:
		return o, sqlerr.New(sqlerr.DatatypeMismatch, "operator class %q does not accept data type %s",
			key.OpClass, key.Expr.Type.Display)
	case o.Dims == 0 && slices.ContainsFunc(index.Options, func(option catalog.Option) bool { return option.Name == "dims" }):
		return o, sqlerr.New(sqlerr.InvalidParameterValue, `option "dims" needs a column that has dimensions`).
			WithHint("Declare them in the column's type, as in vector(768), or index a cast to such a type.")
	}
	err := parseOptions(index.Options, map[string]optionParser{
		"m":               number(&o.M, 2, 100),
		"ef_construction": number(&o.EfConstruction, 4, 1000),
		"quantization":    choice(&o.Quantization, vector.ParseQuantization, "auto", "none", "int8", "int4", "bbq"),
		"dims":            number(&o.ReducedDims, 1, o.Dims),
		"reduce":          choice(&o.Reduction, vector.ParseReduction, "pca", "truncate"),
		"target_recall":   number(&o.TargetRecall, 0.01, 1),
	})
	if err != nil {
		return o, err
	}
	checked := o
	checked.Dims = max(o.Dims, 1) // the first vector decides what is not declared
	if class.typeName == "sparsevec" {
		if o.Quantization > vector.None || o.ReducedDims != 0 {
			return o, sqlerr.New(sqlerr.InvalidParameterValue, "quantization and dims do not apply to sparsevec")
		}
		checked.Dims = 1 // the limit on dense vectors does not apply
	}
	if err := checked.Validate(); err != nil {
		return o, sqlerr.New(sqlerr.InvalidParameterValue, "%v", err)
	}
	return o, nil
}

// DimsOf returns the declared dimensions of a column or a cast, or -1.
func DimsOf(key *expr.Expr, table *catalog.Table) int {
	switch key.Kind {
	case expr.Column:
		return int(table.Columns[key.ID-1].Modifier)
	case expr.Fit:
		return int(key.Index)
	}
	return int(types.NoModifier)
}

func unknownOpClass(name string, method catalog.Method) error {
	return sqlerr.New(sqlerr.UndefinedObject, "operator class %q does not exist for access method %q", name, method)
}

func noDefaultOpClass(t *types.Type, method catalog.Method) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, "data type %s has no default operator class for access method %q", t.Display, method)
}

// optionParser checks an option's value and stores it.
type optionParser func(option catalog.Option) error

func parseOptions(options []catalog.Option, parsers map[string]optionParser) error {
	for i, option := range options {
		parse := parsers[option.Name]
		if parse == nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter %q", option.Name)
		}
		if slices.ContainsFunc(options[:i], func(o catalog.Option) bool { return o.Name == option.Name }) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "parameter %q specified more than once", option.Name)
		}
		if err := parse(option); err != nil {
			return err
		}
	}
	return nil
}

func number[T int | float64](dst *T, lowest, highest T) optionParser {
	return func(option catalog.Option) error {
		value, err := strconv.ParseFloat(strings.TrimSpace(option.Value), 64)
		kind := "floating point"
		if _, whole := any(lowest).(int); whole {
			kind, value = "integer", math.RoundToEven(value)
		}
		if errors.Is(err, strconv.ErrSyntax) || math.IsNaN(value) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for %s option %q: %s", kind, option.Name, option.Value)
		}
		if value < float64(lowest) || value > float64(highest) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "value %s out of bounds for option %q", option.Value, option.Name).
				WithDetail(`Valid values are between "%v" and "%v".`, lowest, highest)
		}
		*dst = T(value)
		return nil
	}
}

func choice[T any](dst *T, parse func(string) (T, bool), names ...string) optionParser {
	return func(option catalog.Option) error {
		value, ok := parse(strings.ToLower(option.Value))
		if !ok {
			return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for enum option %q: %s", option.Name, option.Value).
				WithDetail("Valid values are %s.", strings.Join(names, ", "))
		}
		*dst = value
		return nil
	}
}

func tableName(dst *string) optionParser {
	return func(option catalog.Option) error {
		*dst = option.Value
		return nil
	}
}
