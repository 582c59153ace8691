package ddl

import (
	"slices"
	"strconv"
	"strings"

	"dowse/internal/lock"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// These parameters tune Postgres's pages and vacuum, and never change a result.
// Dumps and tools such as pgbench name them, so they are taken and kept.
var (
	tableTuning = []string{
		"fillfactor", "parallel_workers", "toast_tuple_target", "vacuum_index_cleanup", "vacuum_truncate",
		"log_autovacuum_min_duration", "autovacuum_enabled", "autovacuum_vacuum_threshold", "autovacuum_vacuum_scale_factor",
		"autovacuum_vacuum_insert_threshold", "autovacuum_vacuum_insert_scale_factor", "autovacuum_analyze_threshold",
		"autovacuum_analyze_scale_factor", "autovacuum_vacuum_cost_delay", "autovacuum_vacuum_cost_limit",
		"autovacuum_freeze_min_age", "autovacuum_freeze_max_age", "autovacuum_freeze_table_age",
	}
	btreeTuning = []string{"fillfactor", "deduplicate_items"}
)

func checkTuning(options []catalog.Option, known []string) error {
	return each(options, func(o catalog.Option) error {
		if !slices.Contains(known, strings.TrimPrefix(o.Name, "toast.")) {
			return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, o.Name)
		}
		if percent, _ := strconv.Atoi(o.Value); o.Name == "fillfactor" && (percent < 10 || percent > 100) {
			return sqlerr.New(sqlerr.InvalidParameterValue, `value %s out of bounds for option "fillfactor"`, o.Value).
				WithDetail(`Valid values are between "10" and "100".`)
		}
		return nil
	})
}

func (r *runner) setOptions(s *bound.SetOptions) error {
	merge := func(options []catalog.Option) []catalog.Option {
		return append(slices.DeleteFunc(options, func(old catalog.Option) bool {
			return slices.Contains(s.Reset, old.Name) || slices.ContainsFunc(s.Set, func(o catalog.Option) bool { return o.Name == old.Name })
		}), s.Set...)
	}
	if view, ok := s.Object.(*catalog.View); ok {
		if err := r.lock(view, lock.AccessExclusive); err != nil {
			return err
		}
		return edit(r, view, func(v *catalog.View) { v.Options = merge(v.Options) })
	}
	if table, ok := s.Object.(*catalog.Table); ok {
		if err := checkTuning(s.Set, tableTuning); err != nil {
			return err
		}
		if err := r.lock(table, lock.ShareUpdateExclusive); err != nil {
			return err
		}
		return edit(r, table, func(t *catalog.Table) { t.Options = merge(t.Options) })
	}
	index := s.Object.(*catalog.Index)
	if err := r.lockIndex(index, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	index = catalog.Copy(catalog.Get[*catalog.Index](r.catalog(), index.OID))
	index.Options = merge(index.Options)
	if err := checkIndex(index, r.table(index.Table)); err != nil {
		return err
	}
	if err := r.put(index); err != nil || !search.IsIndex(index) {
		return err
	}
	return r.tx.CheckSearchIndex(r.ctx, index)
}
