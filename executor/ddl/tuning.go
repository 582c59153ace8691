package ddl

import (
	"math"
	"strconv"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// tuning is a parameter of Postgres's pages and vacuum, which never changes a result.
// Dumps and tools such as pgbench name them, so they are checked and kept.
type tuning struct {
	kind        string // as errors name it
	least, most float64
	toast       bool // it may also be given as toast.name
}

const (
	booleanTuning = "boolean"
	onOffOrAuto   = "enum"
	integerTuning = "integer"
	realTuning    = "floating point"
)

var (
	tableTuning = map[string]tuning{
		"fillfactor":                            {integerTuning, 10, 100, false},
		"parallel_workers":                      {integerTuning, 0, 1024, false},
		"toast_tuple_target":                    {integerTuning, 128, 8160, false},
		"vacuum_index_cleanup":                  {kind: onOffOrAuto, toast: true},
		"vacuum_truncate":                       {kind: booleanTuning, toast: true},
		"log_autovacuum_min_duration":           {integerTuning, -1, math.MaxInt32, true},
		"autovacuum_enabled":                    {kind: booleanTuning, toast: true},
		"autovacuum_vacuum_threshold":           {integerTuning, 0, math.MaxInt32, true},
		"autovacuum_vacuum_scale_factor":        {realTuning, 0, 100, true},
		"autovacuum_vacuum_insert_threshold":    {integerTuning, -1, math.MaxInt32, true},
		"autovacuum_vacuum_insert_scale_factor": {realTuning, 0, 100, true},
		"autovacuum_analyze_threshold":          {integerTuning, 0, math.MaxInt32, false},
		"autovacuum_analyze_scale_factor":       {realTuning, 0, 100, false},
		"autovacuum_vacuum_cost_delay":          {realTuning, 0, 100, true},
		"autovacuum_vacuum_cost_limit":          {integerTuning, 1, 10000, true},
		"autovacuum_freeze_min_age":             {integerTuning, 0, 1e9, true},
		"autovacuum_freeze_max_age":             {integerTuning, 1e5, 2e9, true},
		"autovacuum_freeze_table_age":           {integerTuning, 0, 2e9, true},
	}
	btreeTuning = map[string]tuning{"fillfactor": tableTuning["fillfactor"], "deduplicate_items": {kind: booleanTuning}}
)

func checkTuning(options []catalog.Option, known map[string]tuning) error {
	return each(options, func(o catalog.Option) error {
		name, ofToast := strings.CutPrefix(o.Name, "toast.")
		t, ok := known[name]
		if !ok || ofToast && !t.toast {
			return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, o.Name)
		}
		n, ok := t.read(o.Value)
		if !ok {
			return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for %s option "%s": %s`, t.kind, name, o.Value)
		}
		if n < t.least || n > t.most {
			return sqlerr.New(sqlerr.InvalidParameterValue, `value %s out of bounds for option "%s"`, o.Value, name).
				WithDetail(`Valid values are between "%.0f" and "%.0f".`, t.least, t.most)
		}
		return nil
	})
}

// read returns a value's number, or 0 for a kind that has none.
func (t tuning) read(value string) (n float64, ok bool) {
	if t.kind == booleanTuning || t.kind == onOffOrAuto {
		_, err := types.Bool.Parse(nil, value)
		return 0, err == nil || t.kind == onOffOrAuto && strings.EqualFold(value, "auto")
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if t.kind == integerTuning {
		n = math.RoundToEven(n)
	}
	return n, err == nil && !math.IsNaN(n)
}
